package scalar

import (
	"math"
	"strconv"
)

// AppendCoordinate appends a finite number as Redis prints a longitude or latitude, which is as it
// prints a LongDouble.
func AppendCoordinate(dst []byte, f float64) []byte {
	fraction, exponent := math.Frexp(math.Abs(f))
	if fraction == 0 {
		return append(dst, '0')
	}
	return LongDouble{uint64(int64(fraction*(1<<53))) << 11, int32(exponent - 64), f < 0}.Append(dst)
}

// AppendDistance appends a number from 0 to 10^14 with four decimals (fixedpoint_d2string in util.c).
func AppendDistance(dst []byte, f float64) []byte {
	n := uint64(int64(math.RoundToEven(f * 10_000)))
	digit := func(unit uint64) byte { return '0' + byte(n/unit%10) }
	return append(strconv.AppendUint(dst, n/10_000, 10), '.', digit(1000), digit(100), digit(10), digit(1))
}
