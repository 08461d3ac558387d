// Package bitmap treats a string of bytes as an array of bits.
//
// Bit 0 is the highest bit of the first byte, so the bits read from left to right as they are
// written. The string "d", with bits 1, 2 and 5 set, is
//
//	offset   0 1 2 3 4 5 6 7
//	bit      0 1 1 0 0 1 0 0
//
// In that order, eight bytes read as a big-endian integer are 64 bits in a row. So everything here
// works a word at a time, and deals apart with the ragged ends.
//
// Bits past the end read as 0. To write one, the caller first makes the string long enough.
// Redis's counterpart is bitops.c.
package bitmap

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
)

// A Bitmap is any string of bytes.
type Bitmap []byte

// Len is the number of bits.
func (b Bitmap) Len() int { return 8 * len(b) }

// Get returns a bit.
func (b Bitmap) Get(offset int) bool {
	return offset>>3 < len(b) && b[offset>>3]&(0x80>>(offset&7)) != 0
}

// Flip inverts a bit.
func (b Bitmap) Flip(offset int) { b[offset>>3] ^= 0x80 >> (offset & 7) }

// A block is as many bytes as one turn of a loop takes. Its fixed size spares the checks of bounds.
type block [32]byte

const blockLen = len(block{})

// word is for work in which the order of the bits does not matter.
func (b *block) word(i int) uint64       { return binary.NativeEndian.Uint64(b[8*i:]) }
func (b *block) setWord(i int, w uint64) { binary.NativeEndian.PutUint64(b[8*i:], w) }

// Count is the number of ones from start up to but not including end.
func (b Bitmap) Count(start, end int) int {
	if start >= end {
		return 0
	}
	// Count whole bytes, and take off what sticks out of the range at each end.
	b = b[start>>3 : (end+7)>>3]
	before := b[0] &^ (0xff >> (start & 7))
	after := b[len(b)-1] &^ (0xff << (-end & 7)) // -end&7 is the bits from end up to the next whole byte
	return b.ones() - bits.OnesCount8(before) - bits.OnesCount8(after)
}

func (b Bitmap) ones() (n int) {
	i := 0
	for ; i+2*blockLen <= len(b); i += 2 * blockLen {
		both := (*[2 * blockLen]byte)(b[i : i+2*blockLen])
		x, y := (*block)(both[:blockLen]), (*block)(both[blockLen:])
		n += bits.OnesCount64(x.word(0)) + bits.OnesCount64(x.word(1))
		n += bits.OnesCount64(x.word(2)) + bits.OnesCount64(x.word(3))
		n += bits.OnesCount64(y.word(0)) + bits.OnesCount64(y.word(1))
		n += bits.OnesCount64(y.word(2)) + bits.OnesCount64(y.word(3))
	}
	for ; i+8 <= len(b); i += 8 {
		n += bits.OnesCount64(binary.NativeEndian.Uint64(b[i:]))
	}
	for _, c := range b[i:] {
		n += bits.OnesCount8(c)
	}
	return n
}

// Find returns the offset of the first such bit from start up to but not including end. If there is
// none, it returns end.
func (b Bitmap) Find(bit bool, start, end int) int {
	dull := uint64(0) // a word that has no such bit; XOR with it turns the bits that are sought into ones
	if !bit {
		dull = ^dull
	}
	b = b[:(end+7)>>3]
	for at := start; at < end; {
		if w := b.word(at) ^ dull; w != 0 {
			return min(at+bits.LeadingZeros64(w), end)
		}
		at = 8 * b.skipRepeats(at>>3+7)
	}
	return end
}

// skipRepeats returns an index after i, up to which all bytes are the same as byte i. It compares
// them with their neighbours, for which the standard library has vector instructions.
func (b Bitmap) skipRepeats(i int) int {
	for _, stride := range [...]int{1024, 64} {
		for i+stride < len(b) && bytes.Equal(b[i:i+stride], b[i+1:i+1+stride]) {
			i += stride
		}
	}
	return i + 1
}

// An Op makes dst a combination of a and b, of which the shorter is padded with zeros. dst is at
// least as long as both. It may be a, but must not otherwise overlap them.
type Op func(dst, a, b Bitmap)

// And is the Op that keeps the bits that are in both.
func And(dst, a, b Bitmap) {
	i, shared := 0, min(len(a), len(b))
	for ; i+blockLen <= shared; i += blockLen {
		d, x, y := (*block)(dst[i:i+blockLen]), (*block)(a[i:i+blockLen]), (*block)(b[i:i+blockLen])
		d.setWord(0, x.word(0)&y.word(0))
		d.setWord(1, x.word(1)&y.word(1))
		d.setWord(2, x.word(2)&y.word(2))
		d.setWord(3, x.word(3)&y.word(3))
	}
	for ; i < shared; i++ {
		dst[i] = a[i] & b[i]
	}
	clear(dst[shared:])
}

// Or is the Op that keeps the bits that are in either.
func Or(dst, a, b Bitmap) {
	i, shared := 0, min(len(a), len(b))
	for ; i+blockLen <= shared; i += blockLen {
		d, x, y := (*block)(dst[i:i+blockLen]), (*block)(a[i:i+blockLen]), (*block)(b[i:i+blockLen])
		d.setWord(0, x.word(0)|y.word(0))
		d.setWord(1, x.word(1)|y.word(1))
		d.setWord(2, x.word(2)|y.word(2))
		d.setWord(3, x.word(3)|y.word(3))
	}
	for ; i < shared; i++ {
		dst[i] = a[i] | b[i]
	}
	copyRest(dst, a, b)
}

// Xor is the Op that keeps the bits that are in just one.
func Xor(dst, a, b Bitmap) {
	subtle.XORBytes(dst, a, b)
	copyRest(dst, a, b)
}

// copyRest copies what only the longer of a and b has.
func copyRest(dst, a, b Bitmap) {
	if len(a) < len(b) {
		a, b = b, a
	}
	copy(dst[len(b):], a[len(b):])
	clear(dst[len(a):])
}

// Not is the Op that inverts a, which is as long as dst. It has no use for a second bitmap.
func Not(dst, a, _ Bitmap) {
	i := 0
	for ; i+blockLen <= len(a); i += blockLen {
		d, x := (*block)(dst[i:i+blockLen]), (*block)(a[i:i+blockLen])
		d.setWord(0, ^x.word(0))
		d.setWord(1, ^x.word(1))
		d.setWord(2, ^x.word(2))
		d.setWord(3, ^x.word(3))
	}
	for ; i < len(a); i++ {
		dst[i] = ^a[i]
	}
}
