package stream

import (
	"errors"
	"fmt"
)

// Check walks the whole stream, and reports the first of its invariants that does not hold.
func (s Stream) Check() error {
	var last ID
	length, indexedBytes := 0, 0
	for b := range s.Blocks {
		if err := b.check(last); err != nil {
			return fmt.Errorf("the block at %v: %w", b.base, err)
		}
		last, length = b.lastID(), length+int(b.live)
		if b.ref == s.tail {
			continue
		}
		if item, _ := s.findAnnex().index.Get(indexed{base: b.base}); item.ref != b.ref {
			return fmt.Errorf("the index does not lead to the block at %v", b.base)
		}
		indexedBytes += len(b.bytes)
	}
	if length != s.length {
		return fmt.Errorf("a length of %d, with %d entries", s.length, length)
	}
	if a := s.findAnnex(); a != nil && a.indexedBytes != indexedBytes {
		return fmt.Errorf("%d bytes in the index are counted as %d", indexedBytes, a.indexedBytes)
	}
	for g := range s.Groups {
		if err := g.check(); err != nil {
			return fmt.Errorf("the group %q: %w", g.Name, err)
		}
	}
	return s.CheckCounters()
}

// CheckCounters is the part of Check for what a caller may set in the Header.
func (s Stream) CheckCounters() error {
	switch {
	case s.LastID.Less(s.Last().ID):
		return errors.New("its last ID is below an entry's")
	case s.LastID.Less(s.MaxDeleted):
		return errors.New("its last ID is below a deleted entry's")
	case s.Added < int64(s.length):
		return errors.New("it has more entries than were ever added")
	}
	return nil
}

func (b Block) check(previous ID) error {
	if b.count == 0 || b.used() > len(b.bytes) || b.id(0) != b.base {
		return errors.New("it is empty, is overfull or does not start at its base")
	}
	live, head, weight := uint32(0), uint32(0), emptyWeight(int(b.nameCount))
	for name := range b.Names {
		weight += stringWeight(name)
	}
	for i := range b.len() {
		if !previous.Less(b.id(i)) {
			return fmt.Errorf("%v follows %v", b.id(i), previous)
		}
		previous, weight = b.id(i), weight+b.weighEntry(i)
		if !b.isTombstone(i) {
			live++
		} else if live == 0 {
			head++
		}
	}
	if live != b.live || head != b.head || weight != b.weight {
		return fmt.Errorf("its header is %+v, with %d live, a head of %d and a weight of %d", *b.blockHeader, live, head, weight)
	}
	return nil
}

func (g *Group) check() error {
	owned := 0
	for c := range g.Consumers {
		for id := range c.Owned {
			if p, _ := g.Pending(id); p.Owner != c {
				return fmt.Errorf("%q has %v, but is not its owner", c.Name, id)
			}
			owned++
		}
	}
	if owned != g.PendingCount() {
		return fmt.Errorf("%d entries are pending, and %d are owned", g.PendingCount(), owned)
	}
	return nil
}
