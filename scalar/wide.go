package scalar

import "math/bits"

// A wide is a fixed-point number of three words, with the point after the
// first. It holds an exact result until that is rounded to a LongDouble.
type wide struct{ high, middle, low uint64 }

// shifted returns n / 2^shift, for a shift of up to 128. It needs no branch,
// because in Go a word that is shifted by 64 or more is 0, and so is one that is
// shifted by an unsigned difference that has wrapped around.
func shifted(n uint64, shift uint) wide {
	return wide{n >> shift, n<<(64-shift) | n>>(shift-64), n << (128 - shift)}
}

func (w wide) plus(v wide) wide {
	low, carry := bits.Add64(w.low, v.low, 0)
	middle, carry := bits.Add64(w.middle, v.middle, carry)
	return wide{w.high + v.high + carry, middle, low}
}

func (w wide) minus(v wide) wide {
	low, borrow := bits.Sub64(w.low, v.low, 0)
	middle, borrow := bits.Sub64(w.middle, v.middle, borrow)
	return wide{w.high - v.high - borrow, middle, low}
}

// fractionTimes multiplies the part of w after the point by n.
func (w wide) fractionTimes(n uint64) wide {
	high, middle := bits.Mul64(w.middle, n)
	carry, low := bits.Mul64(w.low, n)
	return wide{high, middle, 0}.plus(wide{0, carry, low})
}

// round returns the LongDouble nearest to w × 2^exponent. If inexact is set,
// the true number is a little more than w, by less than its last bit.
func (w wide) round(exponent int32, inexact, negative bool) LongDouble {
	if w == (wide{}) {
		return LongDouble{}
	}
	for w.high == 0 {
		w, exponent = wide{w.middle, w.low, 0}, exponent-64
	}
	shift := uint(bits.LeadingZeros64(w.high))
	x := LongDouble{w.high<<shift | w.middle>>(64-shift), exponent - int32(shift), negative}
	if roundsUp(x.mantissa, w.middle<<shift|w.low>>(64-shift), inexact || w.low<<shift != 0) {
		if x.mantissa++; x.mantissa == 0 {
			x.mantissa, x.exponent = 1<<63, x.exponent+1
		}
	}
	return x
}

// roundsUp is the rule of IEEE 754: to the nearest, and from halfway to the even
// one. It is given the word to keep, the next word, and whether any bit is set
// beyond that.
func roundsUp(kept, next uint64, beyond bool) bool {
	const half = 1 << 63
	return next > half || next == half && (beyond || kept%2 == 1)
}
