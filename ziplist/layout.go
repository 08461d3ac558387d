package ziplist

import (
	"fmt"
	"strings"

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
	encoding, content, next := z.locate(p)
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

// Layout shows a person the ziplist's bytes: its header, and a line for each entry.
func (z Ziplist) Layout() string {
	const maxShown = 40 // characters of a string
	var text strings.Builder
	fmt.Fprintf(&text, "zlbytes %d, zltail %d, zllen %d\n", len(z), z.Last(), z.zllen())
	const row = "%6v  %-14v  %-14v  %v\n"
	fmt.Fprintf(&text, row, "offset", "prevlen", "encoding", "value")
	for p := First; p != z.End(); p = z.Next(p) {
		parts := z.Parts(p)
		shown := fmt.Sprintf("%.*q", maxShown, parts.Value.Text())
		if parts.Value.IsInt() {
			shown = parts.Value.String()
		}
		fmt.Fprintf(&text, row, p, fmt.Sprintf("% X", parts.Prevlen), fmt.Sprintf("% X", parts.Encoding), shown)
	}
	return text.String()
}
