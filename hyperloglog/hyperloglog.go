// Package hyperloglog counts distinct elements in 12 KiB at most, with a standard error of 0.81%.
//
// # The idea
//
// A good hash looks like a run of coin tosses. One hash in 2 ends in a 1, one in 4 in 10, one in 8
// in 100. Call the place of that lowest 1 the *rank*. If the highest rank so far is 20, about 2^20
// different hashes have probably gone by, and an element that comes again changes nothing.
//
// One such guess is very rough. So 14 bits of the hash choose one of 16,384 *registers*, each of
// which keeps the highest rank that it has seen, and the estimate is drawn from them all:
//
//	the hash of "a"   … 1 0   1 1 0 0 0 1 1 0 1 0 0 1 1 1
//	                    `-'   `-------------------------'
//	                   rank 2        register 12,711
//
// The method is Flajolet, Fusy, Gandouet and Meunier's (2007). To count a union, take the highest
// value of each register: see Union.
//
// # The bytes
//
// A Sketch is a string with exactly the bytes that Redis 7.4 gives it (hyperloglog.c), so GET and SET
// can carry it between the two.
//
//	+--------+------------+----------+-------------------+-----------
//	| "HYLL" | encoding 1 | unused 3 | last estimate 8   | registers
//	+--------+------------+----------+-------------------+-----------
//
// The last estimate is little-endian, and its top bit says that it is stale. The registers start
// *sparse* (sparse.go), and become *dense* (dense.go) when that is no longer much of a saving.
package hyperloglog

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	indexBits = 14
	// Registers is the number of registers. The standard error is 1.04 over its square root.
	Registers = 1 << indexBits
	maxRank   = 64 - indexBits + 1

	magic      = "HYLL"
	encodingAt = 4
	estimateAt = 8
	headerLen  = 16
	staleBit   = 0x80 // of the header's last byte

	denseEncoding  = 0
	sparseEncoding = 1
)

// ErrCorrupt says that the runs of a sparse Sketch do not add up to all the registers.
var ErrCorrupt = errors.New("corrupt HyperLogLog")

// A Sketch is a HyperLogLog. Like append, a method that changes one returns it, in the same place if
// there is room. A dense one never moves.
type Sketch []byte

// New makes an empty Sketch, in room if that is enough.
func New(room []byte) Sketch {
	var header [headerLen]byte
	copy(header[:], magic)
	header[encodingAt] = sparseEncoding
	return run{length: Registers}.append(append(room[:0], header[:]...))
}

// Valid reports whether s has the header of a Sketch, and if it is dense, the length. The other
// methods need that. Whatever else is wrong with it, they do not crash.
func (s Sketch) Valid() bool {
	return len(s) >= headerLen && string(s[:len(magic)]) == magic &&
		(s.Sparse() || s[encodingAt] == denseEncoding && len(s) == DenseLen)
}

// Sparse reports whether s has the sparse encoding.
func (s Sketch) Sparse() bool { return s[encodingAt] == sparseEncoding }

// Stale reports whether Count has to work out the estimate, and so will write to s.
func (s Sketch) Stale() bool { return s[headerLen-1]&staleBit != 0 }

// MarkStale makes the next Count work out the estimate.
func (s Sketch) MarkStale() { s[headerLen-1] |= staleBit }

// Add adds an element, and reports whether that changed a register. A sparse Sketch that would
// grow beyond maxSparse bytes becomes dense.
func (s Sketch) Add(element []byte, maxSparse int) (_ Sketch, changed bool, err error) {
	hash := murmur(element)
	index := int(hash % Registers)
	const stopBit = 1 << (maxRank - 1) // just above the rest of the hash, in case that is all zeros
	rank := uint8(bits.TrailingZeros64(hash>>indexBits|stopBit) + 1)
	if s.Sparse() {
		s, changed, err = s.raiseSparse(firstPlace(), index, rank, maxSparse)
	} else {
		changed = s.raiseDense(index, rank)
	}
	if changed {
		s.MarkStale()
	}
	return s, changed, err
}

// Estimate is about how many different elements have been added.
func (s Sketch) Estimate() (uint64, error) {
	if !s.Stale() {
		return binary.LittleEndian.Uint64(s[estimateAt:]), nil
	}
	c, sound := s.census()
	if !sound {
		return 0, ErrCorrupt
	}
	return c.estimate(), nil
}

// Count is Estimate, and keeps the answer in the header.
func (s Sketch) Count() (uint64, error) {
	count, err := s.Estimate()
	if err == nil && s.Stale() {
		binary.LittleEndian.PutUint64(s[estimateAt:], count)
	}
	return count, err
}

// murmur is Appleby's MurmurHash64A, with Redis's seed. Sketches can be merged only if they were
// made with the same hash.
func murmur(text []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	hash := seed ^ uint64(len(text))*multiplier
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text) * multiplier
		hash = (hash ^ (word^word>>shift)*multiplier) * multiplier
	}
	if len(text) > 0 {
		for i, c := range text {
			hash ^= uint64(c) << (8 * i & 63)
		}
		hash *= multiplier
	}
	hash = (hash ^ hash>>shift) * multiplier
	return hash ^ hash>>shift
}
