//go:build unix

package arena

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapMemory maps more than it must, and cuts that down to what is aligned.
func mapMemory(size int) ([]byte, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size+alignment), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	whole, before := unsafe.Slice((*byte)(start), size+alignment), int(-uintptr(start)%alignment)
	for _, slack := range [][]byte{whole[:before], whole[before+size:]} {
		_ = unmapMemory(slack) // if refused, it is merely never touched
	}
	return whole[before:][:size:size], nil
}

func unmapMemory(b []byte) error {
	return unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b)))
}

// canMap reports whether the system would give so many bytes now, and so much address space besides.
func canMap(size, addresses int) bool {
	b, err := unix.Mmap(-1, 0, size+addresses, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return false
	}
	defer unix.Munmap(b) //nolint:errcheck // it fails only for bad arguments
	return unix.Mprotect(b[:size], unix.PROT_READ|unix.PROT_WRITE) == nil
}

// release lets the system have the memory behind b, which stays mapped.
func release(b []byte) {
	_ = unix.Madvise(b, unix.MADV_DONTNEED) // if refused, it merely stays resident
}
