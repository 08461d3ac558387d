package ziplist

import (
	"encoding/binary"

	"github.com/redglass/redglass/scalar"
)

// prevlen is one byte for a size below 254. Otherwise it is FE and four bytes,
// little-endian. (FF cannot start an entry: it is the end.)
const (
	wideMarker  = 0xFE
	narrowWidth = 1
	wideWidth   = 5
)

// The top two bits of the encoding say what follows. String lengths (L) are big-endian, and
// integers little-endian:
//
//	encoding                     content
//	00LLLLLL                     a string of up to 63 bytes
//	01LLLLLL LLLLLLLL            of up to 16,383
//	10000000 and 4 bytes of L    of any length
//	11......                     an integer, of the width that the whole byte stands for
//
// So the kinds are in rising order, and encoding < string14 means a string6.
const (
	string6          = 0b00_000000
	string14         = 0b01_000000
	string32         = 0b10_000000
	firstIntEncoding = 0b11_000000

	int16Encoding = 0xC0
	int32Encoding = 0xD0
	int64Encoding = 0xE0
	int24Encoding = 0xF0
	int8Encoding  = 0xFE
	immediateZero = 0xF1 // F1 to FD are the integers 0 to 12, with no content
	maxImmediate  = 12
)

// prevlenWidth is the bytes that a prevlen needs to hold a size.
func prevlenWidth(size int) int {
	if size < wideMarker {
		return narrowWidth
	}
	return wideWidth
}

// prevlenWidthAt is the bytes that the prevlen at p does take. Its first byte is either a size
// below 254 or wideMarker, so prevlenWidth can tell.
func (z Ziplist) prevlenWidthAt(p Pos) int { return prevlenWidth(int(z[p])) }

func (z Ziplist) prevlen(p Pos) int {
	if z[p] < wideMarker {
		return int(z[p])
	}
	return int(binary.LittleEndian.Uint32(z[p+1:]))
}

// decode finds the parts of the entry at p. Its content is z[content:next].
func (z Ziplist) decode(p Pos) (encoding byte, content, next Pos) {
	p += Pos(z.prevlenWidthAt(p))
	encoding = z[p]
	switch {
	case encoding < string14: // string6, whose encoding is its length
		return encoding, p + 1, p + 1 + Pos(encoding)
	case encoding >= firstIntEncoding:
		return encoding, p + 1, p + 1 + Pos(intWidth(encoding))
	case encoding < string32: // string14
		const low14Bits = 1<<14 - 1
		return encoding, p + 2, p + 2 + Pos(binary.BigEndian.Uint16(z[p:])&low14Bits)
	default: // string32
		return encoding, p + 5, p + 5 + Pos(binary.BigEndian.Uint32(z[p+1:]))
	}
}

// shortHead is the size of a one-byte prevlen and a one-byte encoding.
const shortHead = 2

// sizeIfShort is a shortcut past decode, small enough to be inlined, for the commonest kind of
// entry: a string6 with a one-byte prevlen. Its callers would give the same results without it.
func (z Ziplist) sizeIfShort(p Pos) (size Pos, ok bool) {
	return shortHead + Pos(z[p+1]), z[p] < wideMarker && z[p+1] < string14
}

// Read returns the entry at p and the position after it. The value borrows the
// ziplist's bytes.
func (z Ziplist) Read(p Pos) (scalar.Value, Pos) {
	if size, ok := z.sizeIfShort(p); ok {
		return scalar.Text(z[p+shortHead : p+size]), p + size
	}
	encoding, content, next := z.decode(p)
	if encoding < firstIntEncoding {
		return scalar.Text(z[content:next]), next
	}
	return scalar.Int(decodeInt(encoding, z[content:next])), next
}

// intWidth is the bytes of content that an integer has.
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
	if len(content) == 0 { // an immediate
		return int64(encoding - immediateZero)
	}
	n := int64(int8(content[len(content)-1])) // the highest byte carries the sign
	for i := len(content) - 2; i >= 0; i-- {
		n = n<<8 | int64(content[i])
	}
	return n
}
