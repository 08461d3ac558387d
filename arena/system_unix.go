//go:build unix

package arena

import "golang.org/x/sys/unix"

func mapMemory(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapMemory(b []byte) error { return unix.Munmap(b) }

// release lets the system have the memory behind b, which stays mapped.
func release(b []byte) {
	_ = unix.Madvise(b, unix.MADV_DONTNEED) // if refused, it merely stays resident
}
