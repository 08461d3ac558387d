package bloom

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/bits"

	"github.com/redglass/redglass/arena"
)

// Files hold filters, and logs hold the commands that built them. So the sizes and the
// hash here must never change: a filter would deny items that it was given.

// A layer is a filter of a fixed size. Bit b is bit b%8 of byte b/8, from the lowest.
type layer struct {
	capacity, items int
	sliceSize       int // bytes
	slices          uint32
	bits            arena.Ref
}

func (l *layer) size() int { return int(l.slices) * l.sliceSize }

// margin is the part of its error rate that a layer aims at. How many bits a full layer has set is
// a matter of luck, and with no margin half of all layers would be over. It costs half a bit an item.
const margin = 0.8

// planLayer returns the smallest layer that holds n items with an error rate of p.
//
// Each slice halves the rate, so it takes k = log₂(1/p) of them, and each may be filled
// to the kth root of p. An item misses a given bit of a slice of s with a chance of 1 - 1/s. So
//
//	fill = 1 - (1 - 1/s)ⁿ     and     s = 1 / (1 - (1 - fill)^(1/n))
func planLayer(n int, p float64) layer {
	p *= margin
	k := math.Round(-math.Log2(p))
	fill := math.Pow(p, 1/k)
	s := -1 / math.Expm1(math.Log1p(-fill)/float64(n)) // the same, without subtracting numbers that are nearly equal
	return layer{capacity: n, slices: uint32(k), sliceSize: int(math.Ceil(s / 8))}
}

func (l *layer) has(data []byte, h hash) bool {
	for slice := range int(l.slices) {
		if at, mask := l.bit(slice, h); data[at]&mask == 0 {
			return false
		}
	}
	return true
}

func (l *layer) add(data []byte, h hash) {
	for slice := range int(l.slices) {
		at, mask := l.bit(slice, h)
		data[at] |= mask
	}
	l.items++
}

// bit is the one that a hash picks in a slice. Taken as a fraction of 2⁶⁴, the hash is multiplied by
// the slice's bits. That spreads as evenly as a remainder would, with no division.
func (l *layer) bit(slice int, h hash) (at int, mask byte) {
	b, _ := bits.Mul64(mix(h.first+uint64(slice)*h.step), uint64(l.sliceSize)*8)
	return slice*l.sliceSize + int(b/8), 1 << (b % 8)
}

// A hash stands for any number of hashes of an item: first, first + step, and so on, each
// mixed. It is common to leave them unmixed. But then two items that agree in two slices
// are likely to agree in all, and a small filter never reaches a low error rate.
type hash struct{ first, step uint64 }

// hashOf is the item's 128-bit FNV-1a, with its halves stirred into each other.
func hashOf(item []byte) hash {
	var room [16]byte
	f := fnv.New128a()
	_, _ = f.Write(item)
	sum := f.Sum(room[:0])
	high, low := binary.BigEndian.Uint64(sum), binary.BigEndian.Uint64(sum[8:])
	first := mix(high ^ mix(low))
	return hash{first, mix(low+first) | 1}
}

// mix makes each bit of its result depend on every bit of x. It is the last step of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}
