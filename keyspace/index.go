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
	steps  uint64 // that next has taken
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

// next returns a key for a sample. The index is roughly in order of age, so neighbours would
// make a poor one. Each step goes on by 0.618 of the way round instead: with the golden
// ratio, every place falls in the widest gap that those before have left.
func (x *index) next() Key {
	const (
		golden    = 0x9E3779B97F4A7C15 // as a fraction of 2⁶⁴
		lookAhead = 8                  // steps
	)
	place := func(steps uint64) int {
		place, _ := bits.Mul64(steps*golden, uint64(x.len))
		return int(place)
	}
	x.steps++
	arena.PrefetchAt(x.slot(place(x.steps + 2*lookAhead)))
	x.mem.Prefetch(*x.slot(place(x.steps + lookAhead)))
	return x.key(place(x.steps))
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
