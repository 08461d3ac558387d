package stream

import (
	"encoding/binary"
	"math/bits"

	"github.com/redglass/redglass/scalar"
)

// An Entry is a view into a block. It is valid until the stream's entries change.
type Entry struct {
	ID  ID
	Len int // in fields

	shared []byte // the names, unless they are among the strings
	own    []byte // the strings, and whatever follows them
}

// SharesNames reports whether the entry's names are those of its block.
func (e Entry) SharesNames() bool { return e.shared != nil }

// Fields yields each name and value.
func (e Entry) Fields(yield func(name, value scalar.Value) bool) {
	shared, own := e.shared, e.own
	for range e.Len {
		var name, value scalar.Value
		if e.shared != nil {
			name, shared = readString(shared)
		} else {
			name, own = readString(own)
		}
		if value, own = readString(own); !yield(name, value) {
			return
		}
	}
}

// A string starts with a byte that says what follows:
//
//	00 to EF   that many bytes
//	F0         a varint, and that many bytes
//	F1 to F8   the integer that the string spells, in 1 to 8 bytes, the lowest first
const longString = 0xF0

func readString(b []byte) (v scalar.Value, rest []byte) {
	first, b := int(b[0]), b[1:]
	switch {
	case first < longString:
		return scalar.Text(b[:first]), b[first:]
	case first == longString:
		size, b := readNumber(b)
		return scalar.Text(b[:size]), b[size:]
	}
	width := first - longString
	n := int64(int8(b[width-1]))
	for i := width - 2; i >= 0; i-- {
		n = n<<8 | int64(b[i])
	}
	return scalar.Int(n), b[width:]
}

func appendString(out []byte, v scalar.Value) []byte {
	switch text := v.Text(); {
	case v.IsInt():
		n, _ := v.Int()
		width := intWidth(n)
		out = append(out, longString+byte(width))
		for i := range width {
			out = append(out, byte(n>>(8*i)))
		}
		return out
	case len(text) < longString:
		return append(append(out, byte(len(text))), text...)
	default:
		return append(binary.AppendUvarint(append(out, longString), uint64(len(text))), text...)
	}
}

func stringSize(v scalar.Value) int {
	switch size := len(v.Text()); {
	case v.IsInt():
		n, _ := v.Int()
		return 1 + intWidth(n)
	case size < longString:
		return 1 + size
	default:
		return 1 + numberSize(uint64(size)) + size
	}
}

// intWidth is the bytes that n needs, with its sign.
func intWidth(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

// A column is strings on their way into a block: all of a slice, or with a step of 2 every other
// one, as the names or the values of some fields are.
type column struct {
	strings []scalar.Value
	step    int
}

// len divides by the step, rounding up. As that is 1 or 2, a shift does it.
func (c column) len() int { return (len(c.strings) + c.step - 1) >> (c.step - 1) }

func (c column) all(yield func(scalar.Value) bool) {
	for i := 0; i < len(c.strings) && yield(c.strings[i]); {
		i += c.step
	}
}

func (c column) size() (bytes int) {
	for v := range c.all {
		bytes += stringSize(v)
	}
	return bytes
}

func (c column) appendTo(out []byte) []byte {
	for v := range c.all {
		out = appendString(out, v)
	}
	return out
}
