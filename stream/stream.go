// Package stream is a log of entries, and the groups of consumers that read it. Redis's
// counterpart is t_stream.c, of version 7.4.
//
// # Vocabulary
//
// An *entry* is an ID and some *fields*, each a name and a value. Entries are added only at the
// end, and each has a higher ID than the one before. They are packed into *blocks* of a hundred
// or so (block.go). The last block is the *tail*, and the only one that grows. The others are in
// the *index*, a B-tree that finds the block for an ID:
//
//	Header ─┬─ annex ─┬─ index ──┬─> block [1-0 … 7-2]
//	        │         │          └─> block [7-3 … 9-0]
//	        │         └─ groups; see group.go
//	        └─ tail ───────────────> block [9-1 … 9-4, room]
//
// So adding is an append, and reading a range is two binary searches and then a walk through
// memory in order.
//
// # Deleting
//
// Nothing in a block ever moves. A deleted entry stays as a *tombstone*, until all of its block is
// deleted. That suits a log, whose old end is *trimmed*: see trim.go.
//
// # Memory
//
// Blocks are in the arena. The B-trees are google/btree's, where Redis has radix trees, and so they
// are on the Go heap, in the stream's *annex*. They are charged to the arena all the same
// (tree.go). A stream of one block and no group has no annex.
package stream

import (
	"iter"
	"math"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// A Header is where a stream starts. Its owner keeps it, and may move it. The zero value is an
// empty stream.
type Header struct {
	// These three outlive the entries that they tell of.
	LastID     ID    // the next entry's ID must be higher; no entry's is
	MaxDeleted ID    // the highest that Delete has removed; at most LastID
	Added      int64 // how many entries there have ever been; at least length

	length int
	tail   arena.Ref
	annex  uint32 // its number in the Env, or 0
}

// An Env is what the streams of one arena share.
type Env struct {
	mem    *arena.Arena
	shapes shapes

	// The arena can hold no Go pointer, so a Header has the number of a place here.
	annexes      []*annex
	spareNumbers []uint32

	strings []scalar.Value // of the entry that is being added
}

// NewEnv returns an Env that keeps streams in mem.
func NewEnv(mem *arena.Arena) *Env {
	return &Env{mem: mem, shapes: newShapes(), annexes: make([]*annex, 1)}
}

// A Stream is a handle on a Header, valid while that stays where it is.
type Stream struct {
	*Header
	env *Env
}

// At opens a stream.
func (e *Env) At(h *Header) Stream { return Stream{h, e} }

// Len is the number of entries.
func (s Stream) Len() int { return s.length }

// Limits say when a block is full. They are Redis's stream-node-max settings, and 0 means no limit.
type Limits struct{ Entries, Bytes int }

// MaxEntrySize is the most bytes that the names and values of an entry may have between them.
const MaxEntrySize = 1 << 30

// Add adds an entry whose ID is above LastID. The fields are a name, a value, a name and so on.
// It is Redis's streamAppendItem.
func (s Stream) Add(id ID, fields [][]byte, limits Limits) {
	strings, size := slices.Grow(s.env.strings, len(fields)), 0
	for _, text := range fields {
		strings, size = append(strings, scalar.Compact(text)), size+len(text)
	}
	s.dropTombstonesFrom(id)
	names, values, both := column{strings, 2}, column{strings[1:], 2}, column{strings, 1}
	if s.tail == arena.Nil || s.block(s.tail).isFull(size, limits) {
		s.startBlock(id, names)
	}
	if s.block(s.tail).hasNames(names) {
		s.append(id, values, sharesNames)
	} else {
		s.append(id, both, 0)
	}
	s.LastID, s.Added = id, Increment(s.Added)

	const maxKept = 1024 // strings, whose room is reused by the next Add
	clear(strings)
	if cap(strings) <= maxKept {
		s.env.strings = strings[:0]
	}
}

// Increment adds one to a counter. A client can set those to anything, so it stops at the top.
func Increment(n int64) int64 { return min(n, math.MaxInt64-1) + 1 }

// Range yields the entries from low to high, both included, or the other way if reverse is set.
// Meanwhile the entries may not change.
func (s Stream) Range(low, high ID, reverse bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if reverse {
			s.backward(high, low, yield)
		} else {
			s.forward(low, high, yield)
		}
	}
}

// All yields every entry.
func (s Stream) All(yield func(Entry) bool) { s.forward(ID{}, MaxID(), yield) }

func (s Stream) forward(low, high ID, yield func(Entry) bool) {
	for b := range s.blocksFrom(low) {
		for i := b.search(low); i < b.len(); i++ {
			if e := b.entry(i); high.Less(e.ID) || !b.isTombstone(i) && !yield(e) {
				return
			}
		}
	}
}

func (s Stream) backward(high, low ID, yield func(Entry) bool) {
	for b := range s.blocksDownFrom(high) {
		for i := b.searchAbove(high) - 1; i >= int(b.head); i-- {
			if e := b.entry(i); e.ID.Less(low) || !b.isTombstone(i) && !yield(e) {
				return
			}
		}
	}
}

// First returns the first entry. If there is none its ID is zero.
func (s Stream) First() (first Entry) {
	for first = range s.All {
		break
	}
	return first
}

// Last returns the last entry. If there is none its ID is zero.
func (s Stream) Last() (last Entry) {
	for last = range s.Range(ID{}, MaxID(), true) {
		break
	}
	return last
}

// Find returns the entry with an ID, if there is one.
func (s Stream) Find(id ID) (e Entry, found bool) {
	if b, i, found := s.locate(id); found {
		return b.entry(i), true
	}
	return Entry{}, false
}

func (s Stream) locate(id ID) (b Block, i int, found bool) {
	for b := range s.blocksDownFrom(id) {
		i := b.search(id)
		return b, i, i < b.len() && b.id(i) == id && !b.isTombstone(i)
	}
	return Block{}, 0, false
}

// Delete deletes an entry, and reports whether it was there.
func (s Stream) Delete(id ID) bool {
	b, i, found := s.locate(id)
	if !found {
		return false
	}
	s.bury(b, i)
	if b.live == 0 {
		s.removeBlock(b)
	}
	if s.MaxDeleted.Less(id) {
		s.MaxDeleted = id
	}
	return true
}

// bury makes an entry a tombstone.
func (s Stream) bury(b Block, i int) {
	*b.slot(i) |= tombstone
	b.live--
	s.length--
	b.advanceHead()
}
