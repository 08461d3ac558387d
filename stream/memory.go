package stream

import "github.com/redglass/redglass/arena"

// An annex is the part of a stream that is on the Go heap.
type annex struct {
	index   tree[indexed]
	groups  tree[named[Group]]
	account account

	indexedBytes int // of the blocks in the index
	defragFrom   ID  // where Defrag goes on
}

// findAnnex returns nil if the stream has none.
func (s Stream) findAnnex() *annex { return s.env.annexes[s.annex] }

func (s Stream) needAnnex() *annex {
	e := s.env
	if s.annex != 0 {
		return e.annexes[s.annex]
	}
	a := &annex{account: account{mem: e.mem}}
	a.index, a.groups = e.shapes.index.newTree(&a.account), e.shapes.groups.newTree(&a.account)
	a.account.charge(arena.SizeOf[annex]() + arena.SizeOf[*annex]())
	if last := len(e.spareNumbers) - 1; last >= 0 {
		s.annex, e.spareNumbers = e.spareNumbers[last], e.spareNumbers[:last]
		e.annexes[s.annex] = a
	} else {
		s.annex, e.annexes = uint32(len(e.annexes)), append(e.annexes, a)
	}
	return a
}

func (e *Env) freeAnnex(number uint32) {
	e.annexes[number].account.close()
	e.annexes[number], e.spareNumbers = nil, append(e.spareNumbers, number)
	if len(e.spareNumbers) == len(e.annexes)-1 {
		e.annexes, e.spareNumbers = make([]*annex, 1), nil
	}
}

// Size is the bytes that the stream takes apart from its Header.
func (s Stream) Size() (bytes int) {
	if s.tail != arena.Nil {
		bytes = len(s.env.mem.Bytes(s.tail))
	}
	if a := s.findAnnex(); a != nil {
		bytes += a.indexedBytes + a.account.bytes
	}
	return bytes
}

// Tail is the allocation that an Add, or a read of the newest entries, will go to. It may be Nil.
func (s Stream) Tail() arena.Ref { return s.tail }

// Clear frees everything, and leaves the zero Header.
func (s Stream) Clear() {
	if a := s.findAnnex(); a != nil {
		a.index.Ascend(func(item indexed) bool {
			s.env.mem.Free(item.ref)
			return true
		})
		s.env.freeAnnex(s.annex)
	}
	if s.tail != arena.Nil {
		s.env.mem.Free(s.tail)
	}
	*s.Header = Header{}
}

const blocksPerStep = 32

// ClearSome frees a few blocks.
func (s Stream) ClearSome() {
	for range min(blocksPerStep, s.BlockCount()) {
		s.removeBlock(s.firstBlock())
	}
}

// Defrag shows a Mover a few blocks: the first, or else those after the ones that it showed last.
func (s Stream) Defrag(m *arena.Mover, restart bool) (more bool) {
	if restart && s.tail != arena.Nil {
		m.Move(&s.tail)
	}
	a := s.findAnnex()
	if a == nil {
		return false
	}
	if restart {
		a.defragFrom = ID{}
	}
	items := make([]indexed, 0, blocksPerStep)
	a.index.AscendGreaterOrEqual(indexed{base: a.defragFrom}, func(item indexed) bool {
		if a.defragFrom, more = item.base, len(items) == blocksPerStep; !more {
			items = append(items, item)
		}
		return !more
	})
	for _, item := range items {
		old := item.ref
		m.Move(&item.ref)
		if item.ref != old {
			a.index.put(item)
		}
	}
	return more
}

// Clone returns the Header of a copy that shares nothing with the stream.
func (s Stream) Clone() Header {
	clone := s.env.At(&Header{LastID: s.LastID, MaxDeleted: s.MaxDeleted, Added: s.Added, length: s.length})
	for b := range s.Blocks {
		if clone.tail != arena.Nil {
			clone.addToIndex(clone.block(clone.tail))
		}
		clone.tail = s.env.mem.Clone(b.ref)
	}
	for g := range s.Groups {
		twinGroup := clone.AddGroup(g.Name, g.LastID, g.Read)
		twins := make(map[*Consumer]*Consumer, g.ConsumerCount())
		for c := range g.Consumers {
			twins[c] = twinGroup.AddConsumer(c.Name, c.Seen)
			twins[c].Active = c.Active
		}
		for p := range g.PendingFrom(ID{}, nil) {
			p.Owner = twins[p.Owner]
			twinGroup.Assign(p)
		}
	}
	return *clone.Header
}
