// Package scalar is about the one thing that Redis stores: a string of bytes
// that may spell a number.
//
// A string that spells an integer in the only way that Redis would print it
// ("12", but not "012" or "+12") is *canonical*. Compact encodings keep such a
// string as an integer, because printing it gives the same bytes back. A Value
// is a string in either form, or a sorted set's score that is yet to be printed.
//
// The package also reads and prints floating-point numbers exactly as Redis 7.4
// does on x86-64: doubles for scores, and 80-bit long doubles for INCRBYFLOAT.
package scalar

import (
	"bytes"
	"math"
)

// MaxIntLen is the length of the longest canonical integer, math.MinInt64.
const MaxIntLen = 20

// A Value is a string, held as its bytes or as the number that they spell. It
// borrows the bytes, and is valid only as long as they are. With four words and
// no more, it travels in registers:
//
//	held as   text        n
//	bytes     not nil     0
//	integer   nil         the integer
//	double    empty       its bits, which are not 0
type Value struct {
	text []byte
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

// Double holds the string that AppendFloat prints for f.
func Double(f float64) Value {
	if math.Abs(f) <= 1<<62 && math.Float64bits(f) == math.Float64bits(float64(int64(f))) {
		return Int(int64(f))
	}
	return Value{text: []byte{}, n: int64(math.Float64bits(f))}
}

// Compact holds b as an integer if it is canonical, and otherwise as bytes.
func Compact(b []byte) Value {
	if n, ok := ParseInt(b); ok {
		return Int(n)
	}
	return Text(b)
}

// IsInt reports whether v is held as an integer.
func (v Value) IsInt() bool { return v.text == nil }

// IsText reports whether v is held as bytes.
func (v Value) IsText() bool { return v.text != nil && v.n == 0 }

// Text returns the bytes of a value that is held as bytes.
func (v Value) Text() []byte { return v.text }

// Int returns the integer that v spells, in whichever form it is held.
func (v Value) Int() (int64, bool) {
	if v.IsInt() {
		return v.n, true
	}
	if v.IsText() {
		return ParseInt(v.text)
	}
	return ParseInt(v.print(new(Digits)))
}

// Float returns the score that v spells, in whichever form it is held.
func (v Value) Float() (float64, bool) {
	switch {
	case v.IsInt():
		return float64(v.n), true
	case v.IsText():
		return ParseFloat(v.text)
	}
	return math.Float64frombits(uint64(v.n)), true
}

// Digits is room to print any number without allocating.
type Digits [32]byte

// Bytes returns v's bytes, printing them into room if it has to.
func (v Value) Bytes(room *Digits) []byte {
	if v.IsText() {
		return v.text
	}
	return v.print(room)
}

func (v Value) print(room *Digits) []byte {
	if v.IsInt() {
		return AppendInt(room[:0], v.n)
	}
	return AppendFloat(room[:0], math.Float64frombits(uint64(v.n)))
}

// Len is the length of the string.
func (v Value) Len() int {
	if v.IsText() {
		return len(v.text)
	}
	return len(v.print(new(Digits)))
}

// Equal reports whether v and w are the same string.
func (v Value) Equal(w Value) bool {
	if v.IsInt() || w.IsInt() {
		m, isInt := v.Int()
		n, bothAre := w.Int()
		return isInt && bothAre && m == n
	}
	return v.n == w.n && bytes.Equal(v.text, w.text) || v.IsText() != w.IsText() && v.String() == w.String()
}

// String returns a copy of the string.
func (v Value) String() string { return string(v.Bytes(new(Digits))) }

// ParseInt reads a canonical integer. Redis accepts no other kind as an
// argument (string2ll in util.c). For anything else it returns 0 and false.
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
	switch {
	case negative && n <= -math.MinInt64:
		return -int64(n), true
	case n <= math.MaxInt64:
		return int64(n), true
	}
	return 0, false
}
