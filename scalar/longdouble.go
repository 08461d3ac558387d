package scalar

import (
	"bytes"
	"math/big"
	"math/bits"
	"strconv"
)

// A LongDouble is the 80-bit float of x86-64, in which Redis does the sums of
// INCRBYFLOAT and HINCRBYFLOAT. Its 64 bits of mantissa, to a double's 53, are
// why 0.1 + 0.2 prints as 0.3 there. The zero value is 0.
//
// Redis prints 17 decimals and never "-0", so two things cannot show and are
// left out: the sign of zero, and the precision that the hardware loses below
// 10^-4931.
type LongDouble struct {
	mantissa uint64 // its top bit is set, unless the whole struct is zero
	exponent int32  // the size is mantissa × 2^exponent; above maxExponent, infinite
	negative bool
}

const (
	maxExponent   = 16384 - 64 // finite numbers are below 2^16384
	vanishingSize = -16446     // numbers up to 2 to this power round to zero

	maxLongDoubleLen = 5*1024 - 1 // bytes; Redis refuses longer text
	printedDecimals  = 17
)

// ParseLongDouble reads what ParseFloat does, with the range and precision of
// a long double (string2ld in util.c).
func ParseLongDouble(b []byte) (LongDouble, bool) {
	var n numeral
	switch {
	case len(b) > maxLongDoubleLen || !n.scan(b):
		return LongDouble{}, false
	case n.infinite:
		return LongDouble{1 << 63, maxExponent + 1, n.negative}, true
	case n.hex || n.exponent != 0 || max(len(n.whole), len(n.fraction)) >= len(powersOfTen):
		return n.bigLongDouble()
	}
	// Each side of the point fits in a word, as in nearly all that Append
	// prints. Long division turns the decimals into two words of binary.
	divisor := powersOfTen[len(n.fraction)]
	first, remainder := bits.Div64(decimal(n.fraction), 0, divisor)
	second, remainder := bits.Div64(remainder, 0, divisor)
	return wide{decimal(n.whole), first, second}.round(0, remainder != 0, n.negative), true
}

// bigLongDouble rounds any finite numeral, and reports whether it is in range.
func (n *numeral) bigLongDouble() (LongDouble, bool) {
	digits, exponent := n.significant(nil)
	if len(digits) == 0 {
		return LongDouble{}, true
	}
	digitBase, exponentBase, limit := 10, int64(10), int64(5000)
	if n.hex {
		digitBase, exponentBase, limit = 16, 2, 16500
	}
	// Far out of range, refuse before "1e999999999" is worked out in full.
	if exponent < -limit || exponent > limit {
		return LongDouble{}, false
	}
	exponent -= int64(len(digits)) * n.digitWeight()

	// Both operands are exact, so the result is rounded only once.
	integer, _ := new(big.Int).SetString(string(digits), digitBase) // scan has checked them
	power := new(big.Int).Exp(big.NewInt(exponentBase), big.NewInt(max(exponent, -exponent)), nil)
	size := new(big.Float).SetPrec(64)
	if exponent < 0 {
		size.Quo(new(big.Float).SetInt(integer), new(big.Float).SetInt(power))
	} else {
		size.SetInt(integer.Mul(integer, power))
	}

	order := size.Cmp(new(big.Float).SetMantExp(big.NewFloat(1), vanishingSize))
	vanishes := order < 0 || order == 0 && size.Acc() != big.Below
	binaryExponent := size.MantExp(nil) - 64
	if vanishes || binaryExponent > maxExponent {
		return LongDouble{}, false
	}
	mantissa, _ := size.SetMantExp(size, -binaryExponent).Uint64()
	return LongDouble{mantissa, int32(binaryExponent), n.negative}, true
}

// IsInf reports whether x is an infinity of either sign.
func (x LongDouble) IsInf() bool { return x.exponent > maxExponent }

// Add returns the long double nearest to x + y. If the sum would be infinite or
// NaN, finite is false and sum is of no use.
func (x LongDouble) Add(y LongDouble) (sum LongDouble, finite bool) {
	switch {
	case x.IsInf() || y.IsInf():
		return LongDouble{}, false
	case x.mantissa == 0:
		return y, true
	case y.mantissa == 0:
		return x, true
	case x.exponent < y.exponent || x.exponent == y.exponent && x.mantissa < y.mantissa:
		x, y = y, x
	}
	gap := uint(x.exponent - y.exponent)
	if gap > 65 {
		return x, true // y is less than a quarter of x's last bit
	}
	// One spare bit on the left takes the carry, and the result is exact.
	a, b := shifted(x.mantissa, 1), shifted(y.mantissa, 1+gap)
	if x.negative == y.negative {
		a = a.plus(b)
	} else {
		a = a.minus(b)
	}
	sum = a.round(x.exponent+1, false, x.negative)
	return sum, !sum.IsInf()
}

// Append appends x as INCRBYFLOAT prints it: rounded to 17 decimals, with no
// exponent and no trailing zeros (ld2string in util.c).
func (x LongDouble) Append(dst []byte) []byte {
	start := len(dst)
	if x.negative {
		dst = append(dst, '-')
	}
	if x.IsInf() {
		return append(dst, "inf"...)
	}
	if x.exponent > 0 {
		integer := new(big.Int).SetUint64(x.mantissa)
		return integer.Lsh(integer, uint(x.exponent)).Append(dst, 10)
	}
	whole, decimals := x.split()
	if whole == 0 && decimals == 0 {
		return append(dst[:start], '0')
	}
	dst = strconv.AppendUint(dst, whole, 10)
	if decimals == 0 {
		return dst
	}
	// A leading 1 keeps the zeros in front, and then makes way for the point.
	point := len(dst)
	dst = strconv.AppendUint(dst, powersOfTen[printedDecimals]+decimals, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

// split rounds the size of x, which is below 2^64, to a whole part and 17
// decimals.
func (x LongDouble) split() (whole, decimals uint64) {
	shift := uint(-x.exponent)
	if shift > 128 {
		return 0, 0 // below 2^-65
	}
	size := shifted(x.mantissa, shift)
	whole = size.high
	scaled := size.fractionTimes(powersOfTen[printedDecimals])
	decimals = scaled.high
	if roundsUp(decimals, scaled.middle, scaled.low != 0) {
		decimals++
	}
	if decimals == powersOfTen[printedDecimals] {
		return whole + 1, 0
	}
	return whole, decimals
}
