package lzf

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	hashBits = 14

	patience, shortInput = 64, 256 // bytes
)

// A Compressor holds the hash table, 64 KiB, so that a call need not allocate
// or clear one. The zero value is ready. It serves one goroutine at a time.
type Compressor struct {
	// Positions count on from one input to the next, so what an earlier call
	// left in the table lies before the start of this input and is passed over.
	// The same input therefore always gives the same output.
	lastSeen [1 << hashBits]uint32
	consumed uint32 // the position at which the next input starts
}

// Compress writes src to dst in compressed form, and returns how many bytes
// that took. If they are more than len(dst), ok is false and dst holds nothing
// of use. At worst, LZF adds one byte for every 32, and one more.
func (c *Compressor) Compress(dst, src []byte) (n int, ok bool) {
	if uint64(c.consumed)+uint64(len(src)) > math.MaxUint32 {
		clear(c.lastSeen[:])
		c.consumed = 0
	}
	base := c.consumed
	c.consumed += uint32(len(src))

	// Random bytes are common, and slow to search. If so many have no repeat, and so
	// few are left, there is little to gain.
	searched := len(src)
	if searched <= shortInput {
		searched = min(searched, patience)
	}
	if len(src) > minCopy {
		c.see(binary.LittleEndian.Uint32(src)&groupMask, base)
	}
	written := 0 // src is in dst up to here
	for {
		i, distance := c.nextRepeat(src[:searched], max(written, 1), base)
		if distance == 0 {
			return putLiterals(dst, n, src[written:])
		}
		length := commonPrefix(src[i:min(i+maxCopy, len(src))], src[i-distance:])
		if few := i - written; few <= shortRun && n+1+shortRun <= len(dst) && written+shortRun <= len(src) {
			n += putFewLiterals((*[1 + shortRun]byte)(dst[n:]), (*[shortRun]byte)(src[written:]), few)
		} else if n, ok = putLiterals(dst, n, src[written:i]); !ok {
			return 0, false
		}
		if n, ok = putCopy(dst, n, length, distance); !ok {
			return 0, false
		}
		written, searched = i+length, len(src)
		// Of the groups that the copy skipped, the last two are worth their
		// time: they reach into new bytes, so the table cannot know them yet.
		if written+1 < len(src) {
			four := binary.LittleEndian.Uint32(src[written-2 : written+2])
			c.see(four&groupMask, base+uint32(written-2))
			c.see(four>>8, base+uint32(written-1))
		}
	}
}

// nextRepeat finds the first group from i on, which is not 0, that was seen within reach. The
// distance is 0 if there is none.
func (c *Compressor) nextRepeat(src []byte, i int, base uint32) (_, distance int) {
	for ; i+minCopy <= len(src); i++ {
		group := binary.LittleEndian.Uint32(src[i-1:i+minCopy]) >> 8 // one load, of a byte too many
		back := int(c.see(group, base+uint32(i)))
		if uint(back-1) < uint(min(i, maxDistance)) && binary.LittleEndian.Uint32(src[i-back:i-back+4])&groupMask == group {
			return i, back
		}
	}
	return 0, 0
}

// A group is three bytes, little-endian.
const groupMask = 1<<24 - 1

// see records that group is at position, and returns how far back a group with
// the same hash was last seen.
func (c *Compressor) see(group, position uint32) (distance uint32) {
	const goldenRatio = 0x9e3779b1 // times 2^32: Knuth's multiplicative hash
	slot := &c.lastSeen[group*goldenRatio>>(32-hashBits)]
	distance, *slot = position-*slot, position
	return distance
}

// commonPrefix counts the bytes with which both a and the longer b start.
func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:n+8]) ^ binary.LittleEndian.Uint64(b[n:n+8]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

// putLiterals writes text at dst[n:] if it fits, and returns where it ends.
func putLiterals(dst []byte, n int, text []byte) (end int, ok bool) {
	for len(text) > 0 {
		length := min(len(text), maxLiteral)
		if n+1+length > len(dst) {
			return 0, false
		}
		dst[n] = byte(length - 1)
		copyShort(dst[n+1:], text[:cap(text)], length)
		n, text = n+1+length, text[length:]
	}
	return n, true
}

// putFewLiterals is a shortcut past putLiterals, small enough to be inlined, for the start of text.
// It returns how many of the bytes that it has written count.
func putFewLiterals(dst *[1 + shortRun]byte, text *[shortRun]byte, count int) int {
	dst[0], *(*[shortRun]byte)(dst[1:]) = byte(count-1), *text
	return min(count, 1) + count
}

// putCopy writes a copy at dst[n:] if it fits, and returns where it ends.
func putCopy(dst []byte, n, length, distance int) (end int, ok bool) {
	high, low := byte((distance-1)>>8), byte(distance-1)
	switch {
	case length < minLongCopy && n+2 <= len(dst):
		dst[n], dst[n+1] = byte(length-2)<<5|high, low
		return n + 2, true
	case length >= minLongCopy && n+3 <= len(dst):
		dst[n], dst[n+1], dst[n+2] = kindLongCopy<<5|high, byte(length-minLongCopy), low
		return n + 3, true
	}
	return 0, false
}
