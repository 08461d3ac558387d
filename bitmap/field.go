package bitmap

import "encoding/binary"

// A Field is an integer that starts at any bit, with its highest bit first. One that is signed is
// in two's complement. In the string "d",
//
//	0 1 1 0 0 1 0 0
//	  `-----'          4 bits at offset 1 are 12, or if they are signed, -4
type Field struct {
	Offset int
	Width  int // 1 to 64 bits, or to 63 if it is not signed
	Signed bool
}

// word returns the 64 bits from an offset on. They lie in up to nine bytes.
func (b Bitmap) word(offset int) uint64 {
	var padded [9]byte
	window := &padded
	if rest := b[min(offset>>3, len(b)):]; len(rest) >= len(padded) {
		window = (*[9]byte)(rest)
	} else {
		copy(padded[:], rest)
	}
	shift := offset & 7
	return binary.BigEndian.Uint64(window[:])<<shift | uint64(window[8])>>(8-shift)
}

// Read returns a field's value.
func (b Bitmap) Read(f Field) int64 { return f.fromTop(b.word(f.Offset)) }

// fromTop takes the field's value from the highest bits of a word.
func (f Field) fromTop(w uint64) int64 {
	if f.Signed {
		return int64(w) >> (64 - f.Width)
	}
	return int64(w >> (64 - f.Width))
}

// Write stores as many of n's low bits as the field has.
func (b Bitmap) Write(f Field, n int64) {
	flips := uint64(n^b.Read(f)) << (64 - f.Width)
	i, shift := f.Offset>>3, f.Offset&7
	b[i] ^= byte(flips >> (56 + shift))
	for flips <<= 8 - shift; flips != 0; flips <<= 8 {
		i++
		b[i] ^= byte(flips >> 56)
	}
}

// Limits returns the lowest value that the field can hold, and the highest.
func (f Field) Limits() (lowest, highest int64) {
	if f.Signed {
		lowest = -1 << (f.Width - 1)
		return lowest, ^lowest
	}
	return 0, int64(uint64(1)<<f.Width - 1)
}

// Add returns n + increment, and whether the field can hold that. If not, the sum wraps round, or
// with saturate it stops at the limit that it passed. The field must be able to hold n.
func (f Field) Add(n, increment int64, saturate bool) (sum int64, fits bool) {
	lowest, highest := f.Limits()
	limit, room, step := highest, uint64(highest-n), uint64(increment) // unsigned, they cannot overflow
	if increment < 0 {
		limit, room, step = lowest, uint64(n-lowest), -step
	}
	if step > room && saturate {
		return limit, false
	}
	return f.fromTop(uint64(n+increment) << (64 - f.Width)), step <= room
}
