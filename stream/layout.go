package stream

import (
	"iter"
	"sort"
)

// These show how a stream is laid out.

// BlocksFrom yields the blocks from the one for an ID on.
func (s Stream) BlocksFrom(id ID) iter.Seq[Block] { return s.blocksFrom(id) }

// Last is the ID of the block's last entry, which may be a tombstone.
func (b Block) Last() ID { return b.lastID() }

// Sizes are in bytes: what the block uses, and its allocation.
func (b Block) Sizes() (used, allocated int) { return b.used(), len(b.bytes) }

// EntriesFrom is Entries, from an ID on.
func (b Block) EntriesFrom(id ID) iter.Seq2[Entry, bool] {
	return func(yield func(Entry, bool) bool) {
		i := sort.Search(b.len(), func(i int) bool { return !b.id(i).Less(id) })
		for i < b.len() && yield(b.entry(i), b.isTombstone(i)) {
			i++
		}
	}
}
