package arena

import "slices"

// A page can go back to the system, or to another size class, only when its last slot is
// free. Keys are deleted and evicted with no regard to where they lie, so that seldom
// happens by itself. This is *fragmentation*:
//
//	before   [A . . B]  [. C . .]  [D E . F]  [. . G .]
//	after    [A C G B]             [D E . F]
//
// A Mover mends it. It chooses the emptiest pages of each class, as many as the others have
// room for, and marks them as *draining*: nothing new is allocated in them. Then the owners
// of the data show it every Ref that they hold, and it moves those that lead into such a
// page. The arena cannot do that alone, since it does not know what points to a slot.
//
// It is what Redis's defrag.c does with hints from jemalloc.

// A Mover is one pass of defragmentation. An arena has one at a time, and may be used as
// ever meanwhile. A Ref that the pass misses costs only a page that is not freed.
type Mover struct {
	Allocations int // how many there were at the start
	Shown       int // Refs so far
	Moved       int // of those
	MovedBytes  int

	arena     *Arena
	draining  []pageNumber
	keptFirst int // bytes of the other pages, at the start
}

// NewMover starts a pass, unless that would free fewer than so many bytes. Then it
// returns nil.
func (a *Arena) NewMover(leastGain int) *Mover {
	if a.paged-a.used < leastGain {
		return nil
	}
	m := &Mover{arena: a}
	var (
		room   [classCount]int  // free slots
		byFill [16][]pageNumber // in sixteenths
	)
	for n, p := range slices.Backward(a.pages) { // so that among equals the late chunks drain
		m.Allocations += int(p.live)
		room[p.class] += int(p.slots - p.live)
		if p.live > 0 && p.live < p.slots {
			fill := int(p.live) * len(byFill) / int(p.slots)
			byFill[fill] = append(byFill[fill], pageNumber(n))
		}
	}
	gain := 0
	for _, n := range slices.Concat(byFill[:]...) {
		// Its live slots need room elsewhere, and its free ones no longer count as room.
		if p := &a.pages[n]; room[p.class] >= int(p.slots) {
			room[p.class] -= int(p.slots)
			gain += p.size()
			m.draining = append(m.draining, n)
		}
	}
	if gain < max(leastGain, 1) {
		return nil
	}
	for _, n := range m.draining {
		a.unlist(n)
		a.pages[n].draining = true
	}
	a.draining, m.keptFirst = gain, a.paged-gain
	return m
}

// Growth is how many bytes the pages that are not draining have grown by since the start.
func (m *Mover) Growth() int { return m.arena.paged - m.arena.draining - m.keptFirst }

// Move moves the allocation that *r points to, if it should, and changes *r. That must be
// the only Ref to it.
func (m *Mover) Move(r *Ref) {
	if old := m.Copy(r); old != Nil {
		m.arena.Free(old)
	}
}

// Copy is Move for an allocation that has other Refs to it. The caller changes those, and
// then frees old, which is Nil if nothing has moved.
func (m *Mover) Copy(r *Ref) (old Ref) {
	m.Shown++
	if !m.arena.pages[r.page()].draining {
		return Nil
	}
	old, *r = *r, m.arena.Clone(*r)
	m.Moved++
	m.MovedBytes += len(m.arena.Bytes(old))
	return old
}

// Finish ends the pass. The pages that have not emptied go back into use.
func (m *Mover) Finish() {
	for _, n := range m.draining {
		if p := &m.arena.pages[n]; p.draining {
			p.draining = false
			m.arena.draining -= p.size()
			m.arena.list(n)
		}
	}
	m.draining = nil // the next pass may drain the same
}

// A ClassShape describes the pages of one size class.
type ClassShape struct{ SlotSize, Pages, Slots, Live int }

// Shape describes the classes that have pages, smallest first. Allocations that are mapped
// by themselves are among them, each as a page.
func (a *Arena) Shape() (classes []ClassShape) {
	for n, p := range a.pages {
		if p.slots == 0 {
			continue
		}
		size := int(a.extents[n].slotSize)
		i, found := slices.BinarySearchFunc(classes, size, func(c ClassShape, size int) int { return c.SlotSize - size })
		if !found {
			classes = slices.Insert(classes, i, ClassShape{SlotSize: size})
		}
		classes[i].Pages++
		classes[i].Slots += int(p.slots)
		classes[i].Live += int(p.live)
	}
	return classes
}
