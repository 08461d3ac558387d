package arena

import (
	"encoding/binary"
	"unsafe"

	"github.com/redglass/redglass/internal/invariants"
)

type pageNumber uint32

const noPage pageNumber = 0

// A page keeps track of its slots. Those from untouched up have never been
// handed out, so the system need not have backed them yet. Those below it are
// live, or on the free list, which is threaded through their own first bytes.
type page struct {
	slots, live uint16
	untouched   uint16
	firstFree   uint16 // meaningful while live < untouched
	class       uint16
	draining    bool // its slots are being moved out, so it is in no list; see defrag.go

	prev, next pageNumber // in the class's list of open pages

	run   run      // where it is in the chunks,
	own   *mapping // unless it is mapped by itself
	guard *guard   // only when invariants are on
}

// size is in bytes.
func (p *page) size() int {
	if p.own != nil {
		return len(p.own.bytes)
	}
	return int(p.run.units) * unitSize
}

func (a *Arena) takeSlot(n pageNumber) Ref {
	p := &a.pages[n]
	slot, reused := p.firstFree, p.live < p.untouched
	if !reused {
		slot = p.untouched
		p.untouched++
		if ahead := slot + 2; ahead < p.slots { // or a run of new keys waits for memory at each one
			a.Prefetch(Ref(n)<<slotBits | Ref(ahead))
		}
	}
	r := Ref(n)<<slotBits | Ref(slot)
	if invariants.Enabled {
		a.markLive(r, reused)
	}
	if reused {
		p.firstFree = binary.LittleEndian.Uint16(a.Bytes(r))
	}
	p.live++
	if p.live == p.slots && p.own == nil {
		a.unlist(n)
	}
	a.used += int(a.extents[n].slotSize)
	return r
}

// Free releases an allocation.
func (a *Arena) Free(r Ref) {
	n, slot := r.page(), a.Bytes(r)
	p := &a.pages[n]
	a.used -= len(slot)
	if p.own != nil {
		a.spare.keep(p.own)
		a.forgetPage(n)
		return
	}
	if invariants.Enabled {
		a.markFree(r)
	}
	binary.LittleEndian.PutUint16(slot, p.firstFree)
	p.firstFree = r.slot()
	if p.live == p.slots {
		a.list(n)
	}
	p.live--
	if p.live > 0 {
		return
	}
	// The class's only open page is kept when it empties, or a key that is set
	// and deleted by turns would make a page each time. Trim takes it later.
	if p.prev == noPage && p.next == noPage && !p.draining {
		a.classes[p.class].kept = n
	} else {
		a.removePage(n)
	}
}

// list puts a page first among its class's open pages. The slot just freed in
// it is then the next to be used, while it is still in the CPU's cache.
func (a *Arena) list(n pageNumber) {
	p := &a.pages[n]
	c := &a.classes[p.class]
	p.prev, p.next = noPage, c.open
	if c.open != noPage {
		a.pages[c.open].prev = n
	}
	c.open = n
}

func (a *Arena) unlist(n pageNumber) {
	p := &a.pages[n]
	if p.prev != noPage {
		a.pages[p.prev].next = p.next
	} else {
		a.classes[p.class].open = p.next
	}
	if p.next != noPage {
		a.pages[p.next].prev = p.prev
	}
}

// addPage opens a new page for class c.
func (a *Arena) addPage(c int) {
	slotSize := slotSizeOf(c)
	run, memory := a.chunks.take(pageUnits(slotSize, a.classes[c].pages), a.HasRoomFor(chunkSize))
	slots := min(len(memory)/slotSize, slotsPerPage)
	a.list(a.numberPage(page{slots: uint16(slots), class: uint16(c), run: run}, memory, slotSize))
	a.classes[c].pages++
}

func (a *Arena) removePage(n pageNumber) {
	if a.pages[n].draining {
		a.draining -= a.pages[n].size()
	} else {
		a.unlist(n)
	}
	c := &a.classes[a.pages[n].class]
	c.pages--
	if c.kept == n {
		c.kept = noPage
	}
	a.chunks.giveBack(a.pages[n].run)
	a.forgetPage(n)
}

// mapPage makes a page for one large allocation. Its size is rounded up like a
// class's, so that a string that keeps growing is copied ever more rarely.
func (a *Arena) mapPage(size int, zero bool) pageNumber {
	size = slotSizeOf(classOf(size))
	var own *mapping
	if zero {
		own = a.warming.take(size)
	} else {
		own = a.spare.take(size)
	}
	if own == nil {
		own = newMapping(size, size%hugePageSize == 0) // a huge page that is partly used is wholly resident
	}
	return a.numberPage(page{slots: 1, own: own}, own.bytes, len(own.bytes))
}

func (a *Arena) numberPage(p page, memory []byte, slotSize int) pageNumber {
	if len(a.spareNumbers) == 0 {
		if len(a.pages) == maxPages {
			panic("arena: out of page numbers")
		}
		a.spareNumbers = append(a.spareNumbers, pageNumber(len(a.pages)))
		a.pages, a.extents = append(a.pages, page{}), append(a.extents, extent{})
	}
	last := len(a.spareNumbers) - 1
	n := a.spareNumbers[last]
	a.spareNumbers = a.spareNumbers[:last]
	if invariants.Enabled {
		p.guard = new(guard)
	}
	a.pages[n], a.extents[n] = p, extent{unsafe.Pointer(&memory[0]), uintptr(slotSize)}
	a.paged += p.size()
	a.Spend(p.size())
	return n
}

func (a *Arena) forgetPage(n pageNumber) {
	a.paged -= a.pages[n].size()
	a.pages[n], a.extents[n] = page{}, extent{}
	a.spareNumbers = append(a.spareNumbers, n)
}

// Trim gives the system the memory that has lain free since the call before.
// It stops early if timeLeft returns false.
func (a *Arena) Trim(timeLeft func() bool) {
	a.dropSpares()
	a.warming.trim()
	a.chunks.trim(timeLeft)
}

// dropSpares gives up the empty pages and mappings that were kept for reuse.
func (a *Arena) dropSpares() {
	for _, c := range a.classes {
		if c.kept != noPage && a.pages[c.kept].live == 0 {
			a.removePage(c.kept)
		}
	}
	a.spare.drop()
}

// TrimTo gives the system free memory at once, until no more than so many bytes are
// Resident, or all that are is in pages.
func (a *Arena) TrimTo(resident int) {
	if a.Resident() > resident {
		a.dropSpares()
		a.warming.drop()
	}
	for i := len(a.chunks.all) - 1; i >= 0 && a.Resident() > resident; i-- {
		if c := &a.chunks.all[i]; c.free&c.resident != 0 {
			a.chunks.release(c, c.free)
		}
	}
}
