// Package ziplist is a list of strings packed into one run of bytes, with no
// pointers. It holds small hashes and sorted sets, and the pieces of every
// list. The bytes are those of ziplist.c in Redis 6.2.
//
// # Format
//
//	+---------+--------+-------+-------+-----+-------+-----+
//	| zlbytes | zltail | zllen | entry | ... | entry | end |
//	|    4    |   4    |   2   |       |     |       | FF  |
//	+---------+--------+-------+-------+-----+-------+-----+
//
// zlbytes is the size of the whole, zltail the offset of the last entry and
// zllen the number of entries, all little-endian. An entry is
//
//	+---------+----------+---------+
//	| prevlen | encoding | content |
//	+---------+----------+---------+
//
// The encoding gives the entry's own size, which leads to the next entry.
// prevlen is the size of the entry before, which leads back. See entry.go.
//
// The list "hi", "7", "300" is these 21 bytes:
//
//	15 00 00 00   zlbytes 21
//	10 00 00 00   zltail 16
//	03 00         zllen 3
//	00 02 68 69   nothing before it; a string of 2 bytes; "hi"
//	04 F8         4 bytes before it; the integer 7, inside the encoding
//	02 C0 2C 01   2 bytes before it; a 16-bit integer; 300
//	FF            end
//
// # Cost
//
// Finding an entry means walking to it, and a change moves all the bytes after
// it. For a few hundred entries in a few cache lines that is no slower than a
// hash table, and much smaller. A change can also *cascade*: see edit.go.
//
// # Reading the code
//
// Read entry.go as far as Read, then Next and Prev here, then edit.go. A scalar.Value
// is a string, held as its bytes or as the integer that they spell.
//
// An Editor allocates from an arena, which needs no study. An arena.Ref is a
// pointer, and Bytes follows it. Alloc is malloc, and Free is free. An allocation
// may be larger than was asked for, and Fits says whether it suits a new size.
package ziplist

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/redglass/redglass/scalar"
)

// A Ziplist is the bytes of a ziplist, for reading. An Editor changes one.
type Ziplist []byte

// A Pos is the offset of an entry, or of the end marker.
type Pos int

const (
	zlbytesAt = 0
	zltailAt  = 4
	zllenAt   = 8
	endMarker = 0xFF

	// First is where the first entry is, or the end of an empty ziplist.
	First Pos = 10
	// EmptySize is the size in bytes of a ziplist with no entries.
	EmptySize = int(First) + 1

	unknownLen = math.MaxUint16 // in zllen: too many to say, so count them
)

// End is the position after the last entry.
func (z Ziplist) End() Pos { return Pos(len(z) - 1) }

// Last is the position of the last entry, or End if there is none.
func (z Ziplist) Last() Pos { return Pos(binary.LittleEndian.Uint32(z[zltailAt:])) }

// Len is the number of entries.
func (z Ziplist) Len() int {
	if n := z.zllen(); n != unknownLen {
		return n
	}
	return z.count()
}

func (z Ziplist) zllen() int { return int(binary.LittleEndian.Uint16(z[zllenAt:])) }

func (z Ziplist) count() (n int) {
	for p := First; p != z.End(); p = z.Next(p) {
		n++
	}
	return n
}

func (z Ziplist) setSize()      { binary.LittleEndian.PutUint32(z[zlbytesAt:], uint32(len(z))) }
func (z Ziplist) setLast(p Pos) { binary.LittleEndian.PutUint32(z[zltailAt:], uint32(p)) }
func (z Ziplist) setLen(n int) {
	binary.LittleEndian.PutUint16(z[zllenAt:], uint16(min(n, unknownLen)))
}

// All yields every entry.
func (z Ziplist) All() iter.Seq[scalar.Value] {
	return func(yield func(scalar.Value) bool) {
		for p := First; p != z.End(); {
			var v scalar.Value
			if v, p = z.Read(p); !yield(v) {
				return
			}
		}
	}
}

// Next is the position after the entry at p.
func (z Ziplist) Next(p Pos) Pos { return z.Skip(p, 1) }

// Skip is the position n entries after p.
func (z Ziplist) Skip(p Pos, n int) Pos {
	for range n {
		if size, ok := z.sizeIfShort(p); ok {
			p += size
		} else {
			_, _, p = z.decode(p)
		}
	}
	return p
}

// Prev is the position before p, which may be End but not First.
func (z Ziplist) Prev(p Pos) Pos {
	if p == z.End() {
		return z.Last()
	}
	return p - Pos(z.prevlen(p))
}

// Index is the position of entry i, counting from 0, or End if i is Len. It
// walks from the nearer end.
func (z Ziplist) Index(i int) Pos {
	if n := z.zllen(); i > n/2 && n != unknownLen {
		p := z.End()
		for range n - i {
			p = z.Prev(p)
		}
		return p
	}
	return z.Skip(First, i)
}
