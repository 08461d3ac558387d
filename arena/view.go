package arena

import (
	"unsafe"

	"github.com/redglass/redglass/internal/invariants"
)

// These functions let the packages above treat memory as plain Go structs. T
// must hold numbers and Refs only: no pointer, slice, string or map.

// SizeOf is the size of a T in bytes.
func SizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// Make allocates a zero T.
func Make[T any](a *Arena) (Ref, *T) {
	var zero T
	r := a.Alloc(SizeOf[T]())
	p := At[T](a, r)
	*p = zero
	return r, p
}

// At returns the T that r points to.
func At[T any](a *Arena, r Ref) *T {
	if invariants.Enabled {
		return View[T](a.Bytes(r))
	}
	return (*T)(a.extents[r.page()].slot(r))
}

// Inside returns the T that starts some bytes into an allocation. T may end in
// an array that is longer than the allocation; the caller knows how much is there.
func Inside[T any](a *Arena, r Ref, offset uintptr) *T {
	if invariants.Enabled {
		_ = a.Bytes(r)[offset]
	}
	return (*T)(unsafe.Add(a.extents[r.page()].slot(r), offset))
}

// View returns the T at the start of b.
func View[T any](b []byte) *T {
	_ = b[unsafe.Sizeof(*new(T))-1]
	return (*T)(unsafe.Pointer(unsafe.SliceData(b)))
}

// Slice returns b as a slice of as many Ts as it holds.
func Slice[T any](b []byte) []T {
	return slice[T](unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b))/unsafe.Sizeof(*new(T)))
}

// slice is unsafe.Slice without its checks for overflow, which cannot happen here
// and would be paid at every step of every lookup.
func slice[T any](first unsafe.Pointer, n uintptr) []T {
	header := struct {
		first    unsafe.Pointer
		len, cap uintptr
	}{first, n, n}
	return *(*[]T)(unsafe.Pointer(&header))
}
