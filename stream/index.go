package stream

import (
	"iter"

	"github.com/redglass/redglass/arena"
)

// An indexed is an item of the index. The block for an ID is the last whose base is not above it.
type indexed struct {
	base ID
	ref  arena.Ref
}

// BlockCount is the number of blocks.
func (s Stream) BlockCount() int {
	switch a := s.findAnnex(); {
	case s.tail == arena.Nil:
		return 0
	case a == nil:
		return 1
	default:
		return 1 + a.index.Len()
	}
}

// Blocks yields every block.
func (s Stream) Blocks(yield func(Block) bool) { s.ascend(ID{}, yield) }

// blocksFrom yields the blocks from the one for an ID on.
func (s Stream) blocksFrom(id ID) iter.Seq[Block] {
	return func(yield func(Block) bool) { s.ascend(id, yield) }
}

// blocksDownFrom yields the blocks from the one for an ID back to the first.
func (s Stream) blocksDownFrom(id ID) iter.Seq[Block] {
	return func(yield func(Block) bool) { s.descend(id, yield) }
}

func (s Stream) ascend(id ID, yield func(Block) bool) {
	if s.tail == arena.Nil {
		return
	}
	tail, more := s.block(s.tail), true
	if a := s.findAnnex(); a != nil && id.Less(tail.base) {
		visit := func(item indexed) bool {
			more = yield(s.block(item.ref))
			return more
		}
		// The block for the ID is often the only one that is wanted.
		a.index.DescendLessOrEqual(indexed{base: id}, func(item indexed) bool {
			visit(item)
			return false
		})
		if next, _ := id.Next(); more {
			a.index.AscendGreaterOrEqual(indexed{base: next}, visit)
		}
	}
	if more {
		yield(tail)
	}
}

func (s Stream) descend(id ID, yield func(Block) bool) {
	if s.tail == arena.Nil {
		return
	}
	if tail := s.block(s.tail); !id.Less(tail.base) && !yield(tail) {
		return
	}
	if a := s.findAnnex(); a != nil {
		a.index.DescendLessOrEqual(indexed{base: id}, func(item indexed) bool { return yield(s.block(item.ref)) })
	}
}

func (s Stream) firstBlock() Block {
	if a := s.findAnnex(); a != nil {
		if first, found := a.index.Min(); found {
			return s.block(first.ref)
		}
	}
	return s.block(s.tail)
}

// startBlock puts the tail into the index, and makes a new one for the caller to append to.
func (s Stream) startBlock(base ID, names column) {
	const (
		leastRoom = 16      // bytes
		maxGuess  = 4 << 10 // bytes
	)
	start := blockHeaderSize + names.size()
	size := start + leastRoom
	if s.tail != arena.Nil {
		// The new block will most likely come to the size of the last, and then need no copying.
		last := s.shrinkTail()
		s.addToIndex(last)
		size = max(size, min(last.used(), maxGuess))
	}
	s.tail = s.env.mem.Alloc(size)
	b := s.block(s.tail)
	*b.blockHeader = blockHeader{
		base: base, nameCount: uint32(names.len()), start: uint32(start), end: uint32(start),
		weight: emptyWeight(names.len()) + names.weight(),
	}
	names.appendTo(b.bytes[:blockHeaderSize])
}

func (s Stream) addToIndex(b Block) {
	a := s.needAnnex()
	a.index.put(indexed{b.base, b.ref})
	a.indexedBytes += len(b.bytes)
}

// append adds an entry or a tombstone to the tail.
func (s Stream) append(id ID, strings column, flags slot) {
	b := s.block(s.tail)
	if need := b.used() + b.entrySize(id, strings, flags); need > len(b.bytes) {
		b = s.moveTail(need + b.used()/4)
	}
	b.put(id, strings, flags)
	if flags&tombstone == 0 {
		b.live++
		s.length++
	} else {
		b.advanceHead()
	}
}

// shrinkTail gives up the tail's room, unless that is too little to be worth a copy.
func (s Stream) shrinkTail() Block {
	b := s.block(s.tail)
	if len(b.bytes)-b.used() > b.used()/8 {
		return s.moveTail(b.used())
	}
	return b
}

// moveTail moves the tail to an allocation of another size.
func (s Stream) moveTail(size int) Block {
	old := s.block(s.tail)
	s.tail = s.env.mem.Alloc(size)
	moved, slots := s.env.mem.Bytes(s.tail), old.len()*slotSize
	copy(moved, old.bytes[:old.end])
	copy(moved[len(moved)-slots:], old.bytes[len(old.bytes)-slots:])
	s.env.mem.Free(old.ref)
	return s.block(s.tail)
}

// removeBlock frees a block. If it is the tail, the one before takes its place.
func (s Stream) removeBlock(b Block) {
	s.length -= int(b.live)
	switch a := s.findAnnex(); {
	case b.ref != s.tail:
		s.removeFromIndex(b)
	case a == nil || a.index.Len() == 0:
		s.tail = arena.Nil
	default:
		last, _ := a.index.Max()
		s.tail = last.ref
		s.removeFromIndex(s.block(last.ref))
	}
	s.env.mem.Free(b.ref)
}

func (s Stream) removeFromIndex(b Block) {
	a := s.findAnnex()
	a.index.remove(indexed{base: b.base})
	a.indexedBytes -= len(b.bytes)
}

// dropTombstonesFrom keeps the IDs in order for an entry that is about to be added. As a rule it
// has nothing to do, but LastID can be set back to below some tombstones.
func (s Stream) dropTombstonesFrom(id ID) {
	for s.tail != arena.Nil {
		switch b := s.block(s.tail); {
		case b.live == b.count || b.lastID().Less(id):
			return
		case b.count == 1:
			s.removeBlock(b)
		default:
			b.pop()
		}
	}
}
