package keyspace

import (
	"math/bits"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
)

// An index lists a database's volatile keys, so that they can be sampled. It is
// an array of Refs with no gaps and no order. Each key knows its place in it,
// and when one leaves, the last takes its place.
//
// The array is kept in blocks, so that growing never copies it.
type index struct {
	mem    *arena.Arena
	blocks []arena.Ref
	len    int
	hand   uint64 // how far round the array sample has got, as a fraction of 2⁶⁴
}

const (
	refsPerBlock = 1024
	refSize      = 4 // bytes
	blockSize    = refsPerBlock * refSize
	noPlace      = -1
)

func (x *index) slot(place int) *arena.Ref {
	return &arena.Slice[arena.Ref](x.mem.Bytes(x.blocks[place/refsPerBlock]))[place%refsPerBlock]
}

func (x *index) key(place int) Key { return Key{dict.EntryAt(x.mem, *x.slot(place))} }

// sample is for eviction. It shows visit some keys, or all if they are few, each with a *spot* for
// revisit: its place in the high 32 bits, and its Ref in the low.
//
// The index is roughly in order of age, so neighbours would make a poor sample. Each step goes on
// by 0.618 of the way round instead: with the golden ratio, every place falls in one of the widest
// gaps that those before have left.
func (x *index) sample(visit func(k Key, spot uint64)) {
	const golden = 0x9E3779B97F4A7C15 // as a fraction of 2⁶⁴
	var room [64]uint64
	places := room[:min(len(room), x.len)]
	for i := range places {
		x.hand += golden
		places[i] = uint64(i)
		if len(places) < x.len {
			places[i], _ = bits.Mul64(x.hand, uint64(x.len)) // that fraction of len
		}
		arena.PrefetchAt(x.slot(int(places[i])))
	}
	for _, place := range places {
		x.mem.Prefetch(*x.slot(int(place)))
	}
	for _, place := range places {
		k := x.key(int(place))
		visit(k, place<<32|uint64(k.entry.Ref()))
	}
}

// revisit returns the key that is at a spot, if any is still.
func (x *index) revisit(spot uint64) (Key, bool) {
	if place := int(spot >> 32); place < x.len && *x.slot(place) == arena.Ref(spot) {
		return x.key(place), true
	}
	return Key{}, false
}

// add appends k, and returns the place for k to remember.
func (x *index) add(k Key) (place int) {
	if x.len == len(x.blocks)*refsPerBlock {
		x.blocks = append(x.blocks, x.mem.Alloc(blockSize))
	}
	*x.slot(x.len) = k.entry.Ref()
	x.len++
	return x.len - 1
}

// remove moves the last key into k's place, so that there is no gap:
//
//	[a b c d e]  without b is  [a e c d]
func (x *index) remove(k Key) {
	x.len--
	last := x.key(x.len)
	*x.slot(k.place()) = last.entry.Ref()
	last.setPlace(k.place())

	const lookAhead = 8 // when keys go in numbers, that one will soon be the last
	if x.len >= lookAhead {
		x.mem.Prefetch(*x.slot(x.len - lookAhead))
	}
	if n := len(x.blocks); x.len == (n-1)*refsPerBlock {
		x.mem.Free(x.blocks[n-1])
		x.blocks = x.blocks[:n-1]
	}
}

func (x *index) free() {
	for _, block := range x.blocks {
		x.mem.Free(block)
	}
}
