package bus

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/redglass/redglass/cluster/slot"
)

// Slots are a set of slots, as runs that ascend and do not touch. On the wire they are a bitmap; but
// a primary has few runs, and each of a thousand nodes need not keep a thousand bitmaps.
type Slots []Run

// A Run is the slots from First to Last, with both.
type Run struct{ First, Last slot.Slot }

// With adds a run that is above all the others.
func (s Slots) With(r Run) Slots {
	if n := len(s); n > 0 && s[n-1].Last+1 == r.First {
		s[n-1].Last = r.Last
		return s
	}
	return append(s, r)
}

// All yields the slots in order.
func (s Slots) All() iter.Seq[slot.Slot] {
	return func(yield func(slot.Slot) bool) {
		for _, r := range s {
			for i := r.First; i <= r.Last; i++ {
				if !yield(i) {
					return
				}
			}
		}
	}
}

// Len is the number of slots.
func (s Slots) Len() (n int) {
	for _, r := range s {
		n += int(r.Last-r.First) + 1
	}
	return n
}

// Has reports whether a slot is in the set.
func (s Slots) Has(i slot.Slot) bool {
	at, _ := slices.BinarySearchFunc(s, i, func(r Run, i slot.Slot) int { return int(r.Last) - int(i) })
	return at < len(s) && s[at].First <= i
}

// Where returns the slots that pass a test.
func (s Slots) Where(passes func(slot.Slot) bool) (kept Slots) {
	for i := range s.All() {
		if passes(i) {
			kept = kept.With(Run{i, i})
		}
	}
	return kept
}

func (s Slots) appendBitmap(b []byte) []byte {
	var words [bitmapLen / 8]uint64
	for _, r := range s {
		for w := r.First / 64; w <= r.Last/64; w++ {
			low, high := max(r.First, w*64)%64, min(r.Last, w*64+63)%64
			words[w] |= ^uint64(0) << low & (^uint64(0) >> (63 - high))
		}
	}
	for _, word := range words {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return b
}

func slotsOf(bitmap []byte) (s Slots) {
	for at := 0; at < len(bitmap); at += 8 {
		for word := binary.LittleEndian.Uint64(bitmap[at:]); word != 0; {
			low := bits.TrailingZeros64(word)
			end := low + bits.TrailingZeros64(^(word >> low))
			s = s.With(Run{slot.Slot(at*8 + low), slot.Slot(at*8 + end - 1)})
			word = word >> end << end
		}
	}
	return s
}
