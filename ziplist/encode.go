package ziplist

import (
	"encoding/binary"
	"math"

	"github.com/redglass/redglass/scalar"
)

// A body is an entry without its prevlen, ready to be written. An edit must know the sizes of
// its entries before it can make room for them.
type body struct {
	head    [9]byte // the encoding, with an integer's content
	headLen int
	text    []byte // a string's content
}

// encode makes b hold v: as an integer, if v spells one.
func (b *body) encode(v scalar.Value) {
	if n, isInt := v.Int(); isInt {
		b.head[0] = intEncoding(n)
		binary.LittleEndian.PutUint64(b.head[1:], uint64(n))
		b.headLen = 1 + intWidth(b.head[0]) // little-endian, so the bytes that matter come first
		return
	}
	b.text = v.Text()
	if !v.IsText() { // a score, which is kept as its digits
		b.text = []byte(v.String())
	}
	switch n := len(b.text); {
	case n < 1<<6:
		b.head[0], b.headLen = string6|byte(n), 1
	case n < 1<<14:
		b.head[0], b.head[1], b.headLen = string14|byte(n>>8), byte(n), 2
	default:
		b.head[0], b.headLen = string32, 5
		binary.BigEndian.PutUint32(b.head[1:], uint32(n))
	}
}

// intEncoding is the narrowest encoding that holds n.
func intEncoding(n int64) byte {
	switch {
	case 0 <= n && n <= maxImmediate:
		return immediateZero + byte(n)
	case math.MinInt8 <= n && n <= math.MaxInt8:
		return int8Encoding
	case math.MinInt16 <= n && n <= math.MaxInt16:
		return int16Encoding
	case -1<<23 <= n && n < 1<<23:
		return int24Encoding
	case math.MinInt32 <= n && n <= math.MaxInt32:
		return int32Encoding
	}
	return int64Encoding
}

// entrySize is the size of b as an entry, after one of prevSize bytes.
func (b *body) entrySize(prevSize int) int { return prevlenWidth(prevSize) + b.headLen + len(b.text) }

// MaxOverhead is the most bytes that an entry takes beyond its string's length.
const MaxOverhead = wideWidth + 5 // the widest prevlen, and string32's encoding

func (z Ziplist) putEntry(p Pos, prevSize int, b *body) (next Pos) {
	p = z.putPrevlen(p, prevSize, prevlenWidth(prevSize))
	for _, c := range b.head[:b.headLen] {
		z[p] = c
		p++
	}
	return p + Pos(copy(z[p:], b.text))
}

// putPrevlen writes a prevlen of the given width, and returns where it ends.
func (z Ziplist) putPrevlen(p Pos, size, width int) Pos {
	if width == narrowWidth {
		z[p] = byte(size)
	} else {
		z[p] = wideMarker
		binary.LittleEndian.PutUint32(z[p+1:], uint32(size))
	}
	return p + Pos(width)
}
