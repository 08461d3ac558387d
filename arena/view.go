package arena

import (
	"unsafe"

	"github.com/redglass/redglass/internal/invariants"
)

// These functions let the packages above treat memory as plain Go structs. T
// must hold numbers and Refs only: no pointer, slice, string or map.

// Make allocates a zero T.
func Make[T any](a *Arena) (Ref, *T) {
	var zero T
	r := a.Alloc(int(unsafe.Sizeof(zero)))
	p := At[T](a, r)
	*p = zero
	return r, p
}

// At returns the T that r points to.
func At[T any](a *Arena, r Ref) *T {
	if invariants.Enabled {
		return View[T](a.Bytes(r))
	}
	e := a.extents[r.page()]
	return (*T)(unsafe.Add(e.base, uintptr(r.slot())*e.slotSize))
}

// View returns the T at the start of b.
func View[T any](b []byte) *T {
	_ = b[unsafe.Sizeof(*new(T))-1]
	return (*T)(unsafe.Pointer(unsafe.SliceData(b)))
}

// Slice returns b as a slice of as many Ts as it holds.
func Slice[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))/unsafe.Sizeof(*new(T)))
}
