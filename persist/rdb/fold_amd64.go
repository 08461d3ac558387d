package rdb

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// A CRC is the remainder of a polynomial, so any part of the message may give way to another with the
// same remainder. To *fold* is to multiply the first 16 bytes by what x^128 leaves, and add them to the
// next 16. The CPU can do that in two instructions, and the tables then have only the last 16 to sum.
// See Gopal and others, "Fast CRC Computation for Generic Polynomials Using PCLMULQDQ Instruction".

// foldBy has a factor for each half of the 16 bytes. With the bits in reverse order a product comes
// out one place too high, which each makes up for.
var foldBy = [2]uint64{powerOfX(64 + 128 - 1), powerOfX(128 - 1)}

func powerOfX(n int) uint64 {
	remainder := uint64(1) << 63
	for range n {
		remainder = remainder>>1 ^ remainder&1*jones
	}
	return remainder
}

// sumByFolding adds some of b to a sum, and returns the rest.
func sumByFolding(sum uint64, b []byte) (_ uint64, rest []byte) {
	const worthwhile = 64 // bytes
	if len(b) < worthwhile || !cpu.X86.HasPCLMULQDQ {
		return sum, b
	}
	var last [16]byte
	copy(last[:], b)
	binary.LittleEndian.PutUint64(last[:], binary.LittleEndian.Uint64(b)^sum)
	whole := len(b) &^ 15
	fold(&last, b[16:whole], &foldBy)
	return sumByTables(0, last[:]), b[whole:]
}

// fold folds last into each 16 bytes of b in turn, of which there must be some.
//
//go:noescape
func fold(last *[16]byte, b []byte, by *[2]uint64)
