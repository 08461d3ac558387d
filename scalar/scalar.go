// Package scalar is about the one thing that Redis stores: a string of bytes
// that may spell a number.
//
// A string that spells an integer in the only way that Redis would print it
// ("12", but not "012" or "+12") is *canonical*. Compact encodings keep such a
// string as an integer, because printing it gives the same bytes back. A Value
// is a string in either form.
//
// The package also reads and prints floating-point numbers exactly as Redis 7.4
// does on x86-64: doubles for scores, and 80-bit long doubles for INCRBYFLOAT.
package scalar

import (
	"math"
	"strconv"
)

// MaxIntLen is the length of the longest canonical integer, math.MinInt64.
const MaxIntLen = 20

// A Value is a string, held as its bytes or as the integer that they spell. It
// borrows the bytes, and is valid only as long as they are.
type Value struct {
	text []byte // nil in the integer form
	n    int64
}

// Text holds b as bytes, whatever they spell.
func Text(b []byte) Value {
	if b == nil {
		b = []byte{}
	}
	return Value{text: b}
}

// Int holds the string that spells n.
func Int(n int64) Value { return Value{n: n} }

// Compact holds b as an integer if it is canonical, and otherwise as bytes.
func Compact(b []byte) Value {
	if n, ok := ParseInt(b); ok {
		return Int(n)
	}
	return Text(b)
}

// IsInt reports whether v is held as an integer.
func (v Value) IsInt() bool { return v.text == nil }

// Int returns the integer that v spells, in whichever form it is held.
func (v Value) Int() (int64, bool) {
	if v.IsInt() {
		return v.n, true
	}
	return ParseInt(v.text)
}

// Digits is room to print an integer without allocating.
type Digits [MaxIntLen]byte

// Bytes returns v's bytes, printing them into room if it has to.
func (v Value) Bytes(room *Digits) []byte {
	if v.IsInt() {
		return strconv.AppendInt(room[:0], v.n, 10)
	}
	return v.text
}

// Len is the length of the string.
func (v Value) Len() int { return len(v.Bytes(new(Digits))) }

// String returns a copy of the string.
func (v Value) String() string { return string(v.Bytes(new(Digits))) }

// ParseInt reads a canonical integer. Redis accepts no other kind as an
// argument (string2ll in util.c).
func ParseInt(b []byte) (int64, bool) {
	negative := len(b) > 0 && b[0] == '-'
	if negative {
		b = b[1:]
	}
	// Nineteen digits cannot overflow a uint64.
	if len(b) == 0 || len(b) > 19 || b[0] == '0' && (negative || len(b) > 1) {
		return 0, false
	}
	var n uint64
	for _, c := range b {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	if negative {
		return -int64(n), n <= -math.MinInt64
	}
	return int64(n), n <= math.MaxInt64
}
