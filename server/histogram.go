package server

import (
	"iter"
	"math/bits"
	"time"
)

// A histogram counts times in buckets that widen as a float's steps do. A bucket's number is an
// exponent, and the four bits after a time's highest. So each doubling has 16 buckets, and no time
// is known less well than to one part in 16:
//
//	nanoseconds   0 1 … 31   32-33 34-35 … 62-63   64-67 68-71 … 124-127   …
//	bucket        0 1 … 31     32    33  …   47      48    49  …    63     …
type histogram [(maxTimeBits - stepBits + 1) << stepBits]int64

const (
	stepBits    = 4
	maxTimeBits = 40 // 18 minutes, which stand for any longer time
)

func (h *histogram) add(took time.Duration, count int) {
	n := min(uint64(took), 1<<maxTimeBits-1)
	shift := bits.Len64(n|1<<stepBits) - 1 - stepBits
	h[shift<<stepBits+int(n>>shift)] += int64(count)
}

// upTo yields the longest time of each bucket that is not empty, and the count of all up to that.
func (h *histogram) upTo() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		var sum int64
		for i, count := range h {
			shift := max(i>>stepBits-1, 0)
			if sum += count; count > 0 && !yield(time.Duration(i-shift<<stepBits+1)<<shift-1, sum) {
				return
			}
		}
	}
}

func (h *histogram) total() (sum int64) {
	for _, count := range h {
		sum += count
	}
	return sum
}

// percentile returns a time that p percent are no longer than.
func (h *histogram) percentile(p float64) time.Duration {
	rank := int64(p/100*float64(h.total()) + 0.5)
	for longest, count := range h.upTo() {
		if count >= rank {
			return longest
		}
	}
	return 0
}
