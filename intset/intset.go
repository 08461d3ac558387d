// Package intset is a set of integers kept as a sorted array. It holds a small
// set whose members are all integers. The bytes are those of Redis's intset.c.
//
// # Format
//
//	+---------+----------+--------+-----+--------+
//	| width 4 | length 4 | member | ... | member |     all little-endian
//	+---------+----------+--------+-----+--------+
//
// Every member takes width bytes: 2, 4 or 8, as the widest one needs. The set
// {5, 300} is
//
//	02 00 00 00   02 00 00 00   05 00   2C 01
//
// # Upgrades
//
// Adding 70000, which two bytes cannot hold, first *upgrades* every member:
//
//	04 00 00 00   03 00 00 00   05 00 00 00   2C 01 00 00   70 11 01 00
//
// There are no downgrades: finding out whether one is possible would be paid at
// every removal, and the next wide member would undo it.
package intset

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/redglass/redglass/arena"
)

// An Intset is the bytes of an intset, for reading. An Editor changes one.
type Intset []byte

const (
	widthAt    = 0
	lengthAt   = 4
	headerSize = 8
	minWidth   = 2
)

// Width is the size of each member in bytes.
func (s Intset) Width() int { return int(binary.LittleEndian.Uint32(s[widthAt:])) }

// Len is the number of members.
func (s Intset) Len() int { return int(binary.LittleEndian.Uint32(s[lengthAt:])) }

// At is the member that has i smaller ones.
func (s Intset) At(i int) int64 { return s.get(i, s.Width()) }

func (s Intset) get(i, width int) int64 {
	switch b := s[headerSize+i*width:]; width {
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	default:
		return int64(binary.LittleEndian.Uint64(b))
	}
}

func (s Intset) put(i, width int, n int64) {
	switch b := s[headerSize+i*width:]; width {
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(n))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(n))
	default:
		binary.LittleEndian.PutUint64(b, uint64(n))
	}
}

func (s Intset) setHeader(width, length int) {
	binary.LittleEndian.PutUint32(s[widthAt:], uint32(width))
	binary.LittleEndian.PutUint32(s[lengthAt:], uint32(length))
}

func widthOf(n int64) int {
	switch {
	case math.MinInt16 <= n && n <= math.MaxInt16:
		return 2
	case math.MinInt32 <= n && n <= math.MaxInt32:
		return 4
	}
	return 8
}

// Search returns where n is, or where it would go, by binary search.
func (s Intset) Search(n int64) (i int, found bool) {
	low, high, width := 0, s.Len(), s.Width()
	for low < high {
		middle := (low + high) / 2
		switch member := s.get(middle, width); {
		case member < n:
			low = middle + 1
		case member > n:
			high = middle
		default:
			return middle, true
		}
	}
	return low, false
}

// Check returns the first broken invariant. It is safe on any bytes.
func (s Intset) Check() error {
	if len(s) < headerSize || s.Width() != 2 && s.Width() != 4 && s.Width() != 8 || len(s) != headerSize+s.Len()*s.Width() {
		return fmt.Errorf("the header does not describe %d bytes", len(s))
	}
	for i := 1; i < s.Len(); i++ {
		if s.At(i-1) >= s.At(i) {
			return fmt.Errorf("%d comes before %d", s.At(i-1), s.At(i))
		}
	}
	return nil
}

// An Editor changes an intset that lives in an arena. A change may move it to another
// allocation, so the Editor points to the owner's Ref, and updates that.
type Editor struct {
	mem *arena.Arena
	ref *arena.Ref
}

// New allocates an empty intset. Its owner frees it with the arena's Free.
func New(mem *arena.Arena) arena.Ref { return Pack(mem, nil) }

// At returns an Editor for the intset that *ref points to.
func At(mem *arena.Arena, ref *arena.Ref) Editor { return Editor{mem, ref} }

// View returns the intset as it is now. It is valid until the next change.
func (e Editor) View() Intset {
	s := Intset(e.mem.Bytes(*e.ref))
	return s[:headerSize+s.Len()*s.Width()]
}

func (e Editor) resize(width, length int) Intset {
	*e.ref = e.mem.Realloc(*e.ref, headerSize+length*width)
	Intset(e.mem.Bytes(*e.ref)).setHeader(width, length)
	return e.View()
}

// Add adds n, and reports whether it is new.
func (e Editor) Add(n int64) bool {
	s := e.View()
	i, found := s.Search(n)
	if found {
		return false
	}
	length, oldWidth := s.Len(), s.Width()
	width := max(oldWidth, widthOf(n))
	s = e.resize(width, length+1)
	if width > oldWidth {
		// Upgrade from the back, so that no member is overwritten before it is read.
		for j := length - 1; j >= 0; j-- {
			s.put(j, width, s.get(j, oldWidth))
		}
	}
	rest := s[headerSize+i*width:]
	copy(rest[width:], rest) // the larger members move up by one
	s.put(i, width, n)
	return true
}

// Remove removes n, and reports whether it was there.
func (e Editor) Remove(n int64) bool {
	s := e.View()
	i, found := s.Search(n)
	if found {
		rest := s[headerSize+i*s.Width():]
		copy(rest, rest[s.Width():])
		e.resize(s.Width(), s.Len()-1)
	}
	return found
}
