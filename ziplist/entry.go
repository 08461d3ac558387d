package ziplist

import (
	"encoding/binary"
	"math"

	"github.com/redglass/redglass/scalar"
)

// prevlen is one byte for a size below 254. Otherwise it is FE and four bytes,
// little-endian. (FF cannot start an entry: it is the end.)
const (
	wideMarker  = 0xFE
	narrowWidth = 1
	wideWidth   = 5
)

// The encoding's first byte says what follows. String lengths are big-endian,
// and integers little-endian.
const (
	string6  = 0b00_000000 // 00llllll: a string of up to 63 bytes
	string14 = 0b01_000000 // 01llllll llllllll: up to 16,383
	string32 = 0b10_000000 // and four bytes of length

	firstIntEncoding = 0b11_000000
	int16Encoding    = 0xC0
	int32Encoding    = 0xD0
	int64Encoding    = 0xE0
	int24Encoding    = 0xF0
	int8Encoding     = 0xFE
	immediateZero    = 0xF1 // F1 to FD are the integers 0 to 12, with no content
	maxImmediate     = 12
)

func prevlenWidth(size int) int {
	if size < wideMarker {
		return narrowWidth
	}
	return wideWidth
}

// prevlenWidthAt goes by the first byte, which is either a size below 254 or wideMarker.
func (z Ziplist) prevlenWidthAt(p Pos) int { return prevlenWidth(int(z[p])) }

func (z Ziplist) prevlen(p Pos) int {
	if z[p] < wideMarker {
		return int(z[p])
	}
	return int(binary.LittleEndian.Uint32(z[p+1:]))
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

// locate decodes the head of the entry at p. Its content is z[content:next].
func (z Ziplist) locate(p Pos) (encoding byte, content, next Pos) {
	p += Pos(z.prevlenWidthAt(p))
	encoding = z[p]
	switch {
	case encoding < string14: // string6, whose encoding is its length
		return encoding, p + 1, p + 1 + Pos(encoding)
	case encoding >= firstIntEncoding:
		return encoding, p + 1, p + 1 + Pos(intWidth(encoding))
	case encoding < string32: // string14
		return encoding, p + 2, p + 2 + Pos(binary.BigEndian.Uint16(z[p:])&(1<<14-1))
	default: // string32
		return encoding, p + 5, p + 5 + Pos(binary.BigEndian.Uint32(z[p+1:]))
	}
}

// shortHead is the size of a one-byte prevlen and a one-byte encoding.
const shortHead = 2

// short returns the size of the entry at p if it is of the commonest kind, a short
// string after a small entry. Unlike locate, it is small enough to be inlined.
func (z Ziplist) short(p Pos) (size Pos, ok bool) {
	return shortHead + Pos(z[p+1]), z[p] < wideMarker && z[p+1] < string14
}

// Next is the position after the entry at p.
func (z Ziplist) Next(p Pos) Pos { return z.Skip(p, 1) }

// Skip is the position n entries after p.
func (z Ziplist) Skip(p Pos, n int) Pos {
	for range n {
		if size, ok := z.short(p); ok {
			p += size
		} else {
			_, _, p = z.locate(p)
		}
	}
	return p
}

// Read returns the entry at p and the position after it. The value borrows the
// ziplist's bytes.
func (z Ziplist) Read(p Pos) (scalar.Value, Pos) {
	if size, ok := z.short(p); ok {
		return scalar.Text(z[p+shortHead : p+size]), p + size
	}
	encoding, content, next := z.locate(p)
	if encoding < firstIntEncoding {
		return scalar.Text(z[content:next]), next
	}
	return scalar.Int(decodeInt(encoding, z[content:next])), next
}

func intWidth(encoding byte) int {
	switch encoding {
	case int8Encoding:
		return 1
	case int16Encoding:
		return 2
	case int24Encoding:
		return 3
	case int32Encoding:
		return 4
	case int64Encoding:
		return 8
	}
	return 0
}

func decodeInt(encoding byte, content []byte) int64 {
	if len(content) == 0 {
		return int64(encoding - immediateZero)
	}
	n := int64(int8(content[len(content)-1])) // the highest byte carries the sign
	for i := len(content) - 2; i >= 0; i-- {
		n = n<<8 | int64(content[i])
	}
	return n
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

// A body is an entry without its prevlen, ready to be written.
type body struct {
	head    [9]byte // the encoding, with an integer's content
	headLen int
	text    []byte
}

// encode makes b hold v: as an integer, if v spells one.
func (b *body) encode(v scalar.Value) {
	if n, isInt := v.Int(); isInt {
		b.head[0] = intEncoding(n)
		binary.LittleEndian.PutUint64(b.head[1:], uint64(n))
		b.headLen = 1 + intWidth(b.head[0])
		return
	}
	b.text = v.Text()
	if !v.IsText() {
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

// entrySize is the size of b as an entry, after one of prevSize bytes.
func (b *body) entrySize(prevSize int) int { return prevlenWidth(prevSize) + b.headLen + len(b.text) }

func (z Ziplist) putEntry(p Pos, prevSize int, b *body) (next Pos) {
	p = z.putPrevlen(p, prevSize, prevlenWidth(prevSize))
	for _, c := range b.head[:b.headLen] {
		z[p] = c
		p++
	}
	return p + Pos(copy(z[p:], b.text))
}

// MaxOverhead is the most bytes that an entry takes beyond its string's length.
const MaxOverhead = wideWidth + 5
