//go:build amd64 || arm64

package arena

import "unsafe"

// prefetch asks for every cache line of the size bytes at p. Go
// has no way to spell the instruction, and a plain load in its place holds up
// the instructions behind it.
//
//go:noescape
func prefetch(p unsafe.Pointer, size uintptr)
