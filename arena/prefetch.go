package arena

import "unsafe"

// A read from main memory takes as long as several hundred instructions. To
// prefetch is to start the read and carry on, so that many can be under way at
// once. It changes nothing but the CPU's cache.

// prefetchLimit is how much of an allocation Prefetch asks for, in bytes. Past
// that, the CPU sees for itself that it is being read in order.
const prefetchLimit = 512

// Prefetch asks for an allocation, or the start of a long one. r may be Nil,
// or have been freed.
func (a *Arena) Prefetch(r Ref) {
	if r != Nil {
		e := a.extents[r.page()]
		prefetch(e.slot(r), min(e.slotSize, prefetchLimit))
	}
}

// PrefetchBytes is Prefetch for an allocation whose Bytes are at hand.
func PrefetchBytes(b []byte) {
	prefetch(unsafe.Pointer(unsafe.SliceData(b)), min(uintptr(len(b)), prefetchLimit))
}

// IsLong reports whether Prefetch would leave some of an allocation out.
func (a *Arena) IsLong(r Ref) bool { return a.extents[r.page()].slotSize > prefetchLimit }

// PrefetchWithin asks for the bytes round an offset, if the allocation reaches so far.
func (a *Arena) PrefetchWithin(r Ref, offset int) {
	const span, cacheLine = 32, 64 // bytes
	if e := a.extents[r.page()]; 0 <= offset && offset < int(e.slotSize)-cacheLine {
		prefetch(unsafe.Add(e.slot(r), offset), span)
	}
}

// PrefetchStart asks for the first few bytes of an allocation.
func (a *Arena) PrefetchStart(r Ref) { prefetch(a.extents[r.page()].slot(r), 16) }

// PrefetchAt asks for one value inside an allocation.
func PrefetchAt[T any](p *T) { prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }
