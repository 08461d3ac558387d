package scalar

import "math"

// AppendShortest is AppendFloat with no special case for integers, so 1e10 is "1e+10". That is
// Redis's fpconv_dtoa, which DEBUG DIGEST takes its scores from.
func AppendShortest(dst []byte, f float64) []byte {
	if f == 0 || math.IsInf(f, 0) || math.IsNaN(f) {
		return AppendFloat(dst, f)
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	var room [32]byte
	digits, exponent := shortestDigits(room[:0], math.Abs(f))
	return appendDigits(dst, digits, exponent)
}
