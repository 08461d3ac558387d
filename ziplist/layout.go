package ziplist

import (
	"fmt"

	"github.com/redglass/redglass/scalar"
)

// Parts are the bytes of an entry, field by field, and what they mean.
type Parts struct {
	Prevlen, Encoding, Content []byte

	PrevSize int
	Kind     string // the encoding's name: "str6", "int16", "immediate"
	Value    scalar.Value
}

// Parts takes the entry at p apart.
func (z Ziplist) Parts(p Pos) Parts {
	encodingAt := p + Pos(z.prevlenWidthAt(p))
	encoding, content, next := z.decode(p)
	v, _ := z.Read(p)
	return Parts{z[p:encodingAt], z[encodingAt:content], z[content:next], z.prevlen(p), kindOf(encoding), v}
}

func kindOf(encoding byte) string {
	switch {
	case encoding < string14:
		return "str6"
	case encoding < string32:
		return "str14"
	case encoding < firstIntEncoding:
		return "str32"
	case intWidth(encoding) == 0:
		return "immediate"
	}
	return fmt.Sprint("int", 8*intWidth(encoding))
}

// Header returns the three fields that a ziplist starts with. Unlike Len, it never counts.
func (z Ziplist) Header() (zlbytes, zltail, zllen int) { return len(z), int(z.Last()), z.zllen() }
