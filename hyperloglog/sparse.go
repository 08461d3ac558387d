package hyperloglog

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// The sparse encoding is a list of *runs* of registers that hold the same rank. Each number is
// stored less one:
//
//	00llllll            ZERO    up to 64 registers that hold 0
//	01llllll llllllll   XZERO   up to 16,384 of them
//	1rrrrrll            VAL     up to 4 registers that hold a rank of up to 32
//
// An empty Sketch is one XZERO. Once "a" has put rank 2 in register 12,711, it is
//
//	71 A6   XZERO of 12,711
//	84      VAL: rank 2, once
//	4E 57   XZERO of 3,672
const (
	xzeroBit = 0x40
	valBit   = 0x80

	maxZeroRun    = 64
	maxValRun     = 4
	maxSparseRank = 32
)

type run struct {
	rank   uint8
	length int
}

// append encodes a run, unless it is empty.
func (r run) append(s []byte) []byte {
	switch stored := r.length - 1; {
	case r.length == 0:
		return s
	case r.rank > 0:
		return append(s, valBit|(r.rank-1)<<2|byte(stored))
	case r.length <= maxZeroRun:
		return append(s, byte(stored))
	default:
		return append(s, xzeroBit|byte(stored>>8), byte(stored))
	}
}

// runAt decodes a run, and says where the next starts. If it is cut short, that is past the end.
func (s Sketch) runAt(at int) (r run, next int) {
	b := s[at]
	if b >= valBit {
		return run{b>>2&31 + 1, int(b&3) + 1}, at + 1
	}
	if b < xzeroBit {
		return run{0, int(b) + 1}, at + 1
	}
	return run{0, int(b&63)<<8 + int(s[min(at+1, len(s)-1)]) + 1}, at + 2
}

// eachSet visits the runs of registers that are not 0, and reports whether the Sketch is sound.
func (s Sketch) eachSet(visit func(first int, r run)) (sound bool) {
	at, first := headerLen, 0
	for at < len(s) {
		var r run
		if r, at = s.runAt(at); first+r.length > Registers {
			return false
		}
		if r.rank > 0 {
			visit(first, r)
		}
		first += r.length
	}
	return first == Registers && at == len(s)
}

// Runs describes a sparse Sketch as PFDEBUG DECODE does: "Z:12711 v:2,1 Z:3672".
func (s Sketch) Runs() string {
	var text strings.Builder
	for at := headerLen; at < len(s); {
		r, next := s.runAt(at)
		switch {
		case r.rank > 0:
			fmt.Fprintf(&text, " v:%d,%d", r.rank, r.length)
		case next == at+1:
			fmt.Fprintf(&text, " z:%d", r.length)
		default:
			fmt.Fprintf(&text, " Z:%d", r.length)
		}
		at = next
	}
	return strings.TrimPrefix(text.String(), " ")
}

// A place is where a run starts.
type place struct {
	at    int // in the bytes
	first int // among the registers
	prev  int // where the run before it starts; for the first run, the same as at
}

func firstPlace() place { return place{at: headerLen, prev: headerLen} }

// seek goes on from a place to the run that holds a register, or else to the end.
func (s Sketch) seek(p place, index int) place {
	for p.at+8 <= len(s) { // only a shortcut: the loop below would do it all
		registers, bytes, last := skim(binary.LittleEndian.Uint64(s[p.at:]))
		if p.first+registers > index {
			break
		}
		p = place{at: p.at + bytes, first: p.first + registers, prev: p.at + last}
	}
	for p.at < len(s) {
		r, next := s.runAt(p.at)
		if p.first+r.length > index {
			break
		}
		p = place{at: next, first: p.first + r.length, prev: p.at}
	}
	return p
}

// skim is a shortcut for seek, where nearly all the time of an Add goes. It takes eight bytes, and
// adds up at once the runs in them as far as the first XZERO, whose second byte might look like
// anything. It returns their length in registers and in bytes, and where the last of them starts.
func skim(word uint64) (registers, bytes, last int) {
	const ones = 0x0101010101010101
	vals := word >> 7 & ones // a 1 in each byte that is a VAL
	xzeros := word >> 6 & ones &^ vals
	lengths := word&(63*ones-60*vals) + ones // a VAL has two bits of length, and a ZERO six
	if xzeros == 0 {
		return sumOfBytes(lengths), 8, 7
	}
	short := bits.TrailingZeros64(xzeros) / 8              // the runs before the XZERO
	registers = sumOfBytes(lengths & (xzeros&-xzeros - 1)) // the mask is all the bits below the lowest 1
	if short == 7 {                                        // its second byte is not here
		return registers, 7, 6
	}
	xzero := bits.ReverseBytes16(uint16(word >> (8 * short & 63)))
	return registers + int(xzero%Registers) + 1, short + 2, short
}

// sumOfBytes adds up a word's eight bytes, each below 128. It adds neighbours, and then one
// multiplication gathers those four sums in the top 16 bits.
func sumOfBytes(word uint64) int {
	return int((((word + word>>8) & 0x00ff00ff00ff00ff) * 0x0001000100010001) >> 48)
}

// raiseSparse makes a register, which lies at or after a place, hold rank if that is higher than
// what it has. Its run is split in up to three: the registers before it, itself, and those after.
func (s Sketch) raiseSparse(from place, index int, rank uint8, maxSparse int) (_ Sketch, raised bool, err error) {
	p := s.seek(from, index)
	if p.at >= len(s) {
		return s, false, ErrCorrupt
	}
	old, next := s.runAt(p.at)
	if next > len(s) {
		return s, false, ErrCorrupt
	}
	if rank <= old.rank {
		return s, false, nil
	}
	parts := run{old.rank, index - p.first}.append(make([]byte, 0, 5))
	parts = run{rank, 1}.append(parts)
	parts = run{old.rank, p.first + old.length - 1 - index}.append(parts)

	if growth := len(parts) - (next - p.at); rank > maxSparseRank || growth > 0 && len(s)+growth > maxSparse {
		s, err = s.ToDense()
		return s, err == nil && s.raiseDense(index, rank), err
	}
	return slices.Replace(s, p.at, next, parts...).join(p.prev), true, nil
}

// join makes one VAL of two neighbours with the same rank, wherever it can in five steps. That covers
// the three parts and a run on each side. More steps would be no error, but not Redis's bytes.
func (s Sketch) join(at int) Sketch {
	for step := 0; step < 5 && at+1 < len(s); step++ {
		r, next := s.runAt(at)
		if r.rank > 0 {
			if after, _ := s.runAt(next); after.rank == r.rank && r.length+after.length <= maxValRun {
				s[at] += byte(after.length)
				s, next = append(s[:next], s[next+1:]...), at // and look at the joined run again
			}
		}
		at = next
	}
	return s
}
