package arena

import "fmt"

// A guard records which of a page's slots are live, so that a test fails at
// the use after free or the double free, and not somewhere far from it.
type guard [slotsPerPage]bool

// poison fills a freed slot. Whoever still reads it gets nonsense, and whoever
// still writes it is found out when the slot is used again.
const poison = 0xDB

func (a *Arena) mustBeLive(r Ref) {
	if g := a.pages[r.page()].guard; g == nil || !g[r.slot()] {
		panic(fmt.Sprintf("arena: %#x is not allocated", r))
	}
}

func (a *Arena) markFree(r Ref) {
	slot := a.Bytes(r)
	slot[0] = poison
	for filled := 1; filled < len(slot); filled *= 2 {
		copy(slot[filled:], slot[:filled])
	}
	a.pages[r.page()].guard[r.slot()] = false
}

func (a *Arena) markLive(r Ref, reused bool) {
	a.pages[r.page()].guard[r.slot()] = true
	if !reused {
		return
	}
	for _, b := range a.Bytes(r)[2:] { // past the free list's link
		if b != poison {
			panic(fmt.Sprintf("arena: %#x was written after it was freed", r))
		}
	}
}
