// Package arena is the memory that data lives in: keys, values, ziplists,
// buckets and skip-list nodes.
//
// To read the data structures you need only this much. Alloc returns a Ref, a
// pointer that is four bytes wide. Bytes and At follow it. Free releases it,
// and nothing else does: the garbage collector cannot see the arena.
//
// # Why not the Go heap
//
// There every key would be several objects with 8-byte pointers between them. The
// collector would trace them all over and over, and by default let the heap grow
// to twice their size. Here the count of bytes in use is exact, and the Go heap
// stays so small that its collector has nothing to do.
//
// # Vocabulary
//
// A *chunk* is 4 MiB mapped from the system, as 64 *units*. A *page* is a run
// of units, cut into equal *slots*. An allocation is one slot, in a page of the
// smallest *size class* that holds it. Anything above 2 MiB is mapped by
// itself, as a page of one slot.
//
// # References
//
// A Ref names a page and a slot, not a byte:
//
//	 31              12 11         0
//	+------------------+------------+
//	|   page number    |    slot    |    address = page's base + slot × size
//	+------------------+------------+
//
// Ref 0x00003002 is slot 2 of page 3. If that page holds 56-byte slots, it
// starts 112 bytes in. A byte offset of this width would end at 4 GiB. Page
// numbers last for 128 GiB of 32-byte slots, and for over 250 GiB of any size
// from 64 bytes up; the ceiling is about four billion allocations. No more data
// is let in from fifteen sixteenths of that.
//
// # Ownership
//
// An Arena belongs to one goroutine. A slice or pointer into a slot is valid
// until that slot is freed or reallocated. A slot must never hold a Go pointer.
// Only its owner can move an allocation, since only the owner knows where the Refs
// to it are. See defrag.go.
package arena

import (
	"unsafe"

	"github.com/redglass/redglass/internal/invariants"
)

// A Ref points to an allocation.
type Ref uint32

// Nil points to nothing: there is no page 0.
const Nil Ref = 0

const (
	slotBits     = 12
	slotsPerPage = 1 << slotBits
	maxPages     = 1 << (32 - slotBits)

	// Room says no with a sixteenth of the page numbers left, so that the
	// command under way can finish.
	fullAtPages = maxPages - maxPages/16
)

func (r Ref) page() pageNumber { return pageNumber(r >> slotBits) }
func (r Ref) slot() uint16     { return uint16(r % slotsPerPage) }

// An Arena hands out memory.
type Arena struct {
	// Limit, unless 0, is how many bytes the owner means to keep it to. It refuses nothing, but
	// near that it is thrifty rather than fast.
	Limit int

	// Allowance, unless nil, returns how many bytes it may have resident. See ceiling.go.
	Allowance func(wanted int) int

	room, afford answers

	// Both are indexed by page number. Following a Ref reads only its extent,
	// so those are kept apart, where more of them fit in the CPU's cache.
	extents []extent
	pages   []page

	spareNumbers []pageNumber
	classes      [classCount]class
	chunks       chunks
	spare        spareMappings
	warming      warming

	used, paged, draining int // bytes: in allocated slots, in pages, and in pages that are draining
	charged               int
}

// An extent is where a page's slots are.
type extent struct {
	base     unsafe.Pointer
	slotSize uintptr
}

func (e extent) slot(r Ref) unsafe.Pointer {
	return unsafe.Add(e.base, uintptr(r%slotsPerPage)*e.slotSize)
}

// New returns an arena that has mapped nothing yet.
func New() *Arena {
	return &Arena{extents: make([]extent, 1), pages: make([]page, 1)}
}

// Alloc returns at least size bytes, of any content. It panics if the system
// has no memory to give, which Room and Afford are there to prevent.
func (a *Arena) Alloc(size int) Ref {
	if size > maxClassSize {
		return a.takeSlot(a.mapPage(size, false))
	}
	c := classOf(size)
	if a.classes[c].open == noPage {
		a.addPage(c)
	}
	return a.takeSlot(a.classes[c].open)
}

// AllocZero is Alloc with every byte zero.
func (a *Arena) AllocZero(size int) Ref {
	if size > maxClassSize {
		return a.takeSlot(a.mapPage(size, true)) // zero already, and not yet resident
	}
	r := a.Alloc(size)
	clear(a.Bytes(r))
	return r
}

// Clone returns a copy of an allocation.
func (a *Arena) Clone(r Ref) Ref {
	clone := a.Alloc(len(a.Bytes(r)))
	copy(a.Bytes(clone), a.Bytes(r))
	return clone
}

// Fits reports whether r's slot suits size bytes: it holds them, and they fill
// about three quarters of it. The slack keeps a value that grows and shrinks by
// turns from moving every time.
func (a *Arena) Fits(r Ref, size int) bool {
	slotSize := int(a.extents[r.page()].slotSize)
	return size <= slotSize && max(size, minSlotSize)+fineStep > slotSize-slotSize/4
}

// Realloc returns an allocation of at least size bytes that starts with r's
// content. It is r itself if that fits; otherwise r is freed.
func (a *Arena) Realloc(r Ref, size int) Ref {
	if a.Fits(r, size) {
		return r
	}
	moved := a.Alloc(size)
	copy(a.Bytes(moved), a.Bytes(r))
	a.Free(r)
	return moved
}

// Bytes returns the whole slot, which may be longer than was asked for.
func (a *Arena) Bytes(r Ref) []byte {
	if invariants.Enabled {
		a.mustBeLive(r)
	}
	e := a.extents[r.page()]
	return slice[byte](e.slot(r), e.slotSize)
}

// Used is the number of bytes in all allocated slots.
func (a *Arena) Used() int { return a.used }

// Paged is the number of bytes in all pages: those slots, and the free ones among them.
func (a *Arena) Paged() int { return a.paged }

// Resident is the number of bytes that the arena has taken from the system and not yet
// given back: the pages, and what is kept for new ones.
func (a *Arena) Resident() int {
	return a.paged + a.chunks.spareUnits*unitSize + a.spare.bytes + a.warming.touched()
}

// HasRoomFor reports whether so many more bytes would be within the Limit.
func (a *Arena) HasRoomFor(bytes int) bool { return a.Limit == 0 || a.used+bytes <= a.Limit }

// Close returns all memory to the system, allocated or not.
func (a *Arena) Close() {
	for i := range a.pages {
		a.pages[i].own.unmap()
	}
	for i := range a.chunks.all {
		a.chunks.all[i].memory.unmap()
	}
	a.spare.drop()
	a.warming.drop()
	*a = *New()
}
