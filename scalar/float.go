package scalar

import (
	"bytes"
	"math"
	"strconv"
)

// ParseFloat reads a score (string2d in util.c): a decimal or hexadecimal
// number or an infinity, with nothing around it. It refuses a number so large or
// so small that it would become infinity or zero. A score of up to 32 bytes is
// read without allocating.
func ParseFloat(b []byte) (float64, bool) {
	if f, ok := parseShort(b); ok {
		return f, true
	}
	var n numeral
	if !n.scan(b) {
		return 0, false
	}
	f := n.float(b)
	if math.IsInf(f, 0) && !n.infinite || f == 0 && !n.isZero() {
		return 0, false
	}
	return f, true
}

// ParseBound reads one end of a range of scores, after any "(" (zslParseRange in
// t_zset.c). It is laxer than ParseFloat: the text ends at a NUL byte, may start
// with white space, means 0 if it is empty, and may round to infinity or zero.
func ParseBound(b []byte) (float64, bool) {
	if f, ok := parseShort(b); ok {
		return f, true
	}
	if b, _, _ = bytes.Cut(b, []byte{0}); len(b) == 0 {
		return 0, true
	}
	b = bytes.TrimLeft(b, " \t\n\v\f\r")
	var n numeral
	if !n.scan(b) {
		return 0, false
	}
	return n.float(b), true
}

// parseShort reads the likes of "-12" and "3.25". A ziplist keeps scores as
// text and parses one for each comparison, so it pays to pass strconv by.
//
// Sixteen bytes hold an integer, which is rounded once, or else a point and 15
// digits. Those digits and the power of ten are both exact as doubles, so their
// quotient is rounded once too.
func parseShort(b []byte) (float64, bool) {
	b, negative := cutSign(b)
	if len(b) == 0 || len(b) > 16 {
		return 0, false
	}
	digits, point := int64(0), -1
	for i, c := range b {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0 && len(b) > 1:
			point = i
		default:
			return 0, false
		}
	}
	f := float64(digits)
	if point >= 0 {
		f /= float64(int64(powersOfTen[len(b)-1-point]))
	}
	if negative {
		f = -f
	}
	return f, true
}

// float rounds n, which was scanned from text, to the nearest double.
func (n *numeral) float(text []byte) float64 {
	// strconv wants an exponent after hexadecimal digits, and loses its place
	// among many hundreds of digits unless the point comes first.
	var room, digitRoom [64]byte
	if n.hex || len(text) > len(room) {
		prefix, marker := "-0.", byte('e')
		if n.hex {
			prefix, marker = "-0x0.", 'p'
		}
		if !n.negative {
			prefix = prefix[1:]
		}
		digits, exponent := n.significant(digitRoom[:])
		text = append(append(append(room[:0], prefix...), digits...), marker)
		text = strconv.AppendInt(text, exponent, 10)
	}
	f, _ := strconv.ParseFloat(string(text), 64) // only overflow is left to fail, and gives infinity
	return f
}

// AppendFloat appends the text of a score (d2string in util.c): an integer up
// to 2^62 in full, and any other number in the fewest digits that read back as f.
//
// Redis finds those digits with Grisu2, which for about one double in a thousand
// settles for another spelling of it: 34.228600900000004 for 34.2286009.
func AppendFloat(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.Signbit(f):
		return AppendFloat(append(dst, '-'), -f)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case f <= 1<<62 && f == float64(int64(f)):
		return AppendInt(dst, int64(f))
	}
	if millionths := int64(float64(f*1e6) + 0.5); f < 1e9 && float64(millionths)/1e6 == f {
		return appendMillionths(dst, millionths)
	}
	var room [32]byte
	digits, exponent := shortestDigits(room[:0], f)
	return appendDigits(dst, digits, exponent)
}

// appendMillionths is a shortcut for the commonest fractions, such as prices. No two numbers of 15
// digits are the same double, so if these digits read back as the score, there are no fewer.
func appendMillionths(dst []byte, n int64) []byte {
	dst = append(AppendInt(dst, n/1e6), '.')
	for rest := uint32(n % 1e6); rest != 0; rest = rest % 1e5 * 10 {
		dst = append(dst, '0'+byte(rest/1e5))
	}
	return dst
}

// IsPlainFraction is a quick test for the likes of "-3.25", which AppendFloat is sure
// to print as they stand: no needless zero, at most six decimals, and at most 15
// digits, which a double always keeps.
func IsPlainFraction(b []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(b, []byte("-")), []byte("."))
	if _, ok := ParseInt(whole); !ok || whole[0] == '-' || len(whole)+len(fraction) > 15 {
		return false
	}
	for _, c := range fraction {
		if c-'0' > 9 {
			return false
		}
	}
	return 0 < len(fraction) && len(fraction) <= 6 && fraction[len(fraction)-1] != '0'
}

// shortestDigits returns the digits of a positive f, and the power of ten that
// the first of them stands for.
func shortestDigits(room []byte, f float64) (digits []byte, exponent int) {
	text := strconv.AppendFloat(room, f, 'e', -1, 64) // "1.25e+03" or "1e-07"
	e := bytes.LastIndexByte(text, 'e')
	exponent = int(decimal(text[e+2:]))
	if text[e+1] == '-' {
		exponent = -exponent
	}
	if e == 1 {
		return text[:1], exponent
	}
	text[1] = text[0] // over the point
	return text[1:e], exponent
}

// appendDigits places the point where Redis's fpconv_dtoa does. It writes an
// exponent rather than add more than seven zeros, or show more than six decimals
// of a number outside 0.001 to 10,000.
func appendDigits(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000"
	decimals := len(digits) - 1 - exponent
	switch {
	case decimals < -len(zeros) || decimals > 6 && (exponent < -3 || exponent > 3):
		dst = append(dst, digits[0])
		if len(digits) > 1 {
			dst = append(append(dst, '.'), digits[1:]...)
		}
		dst = append(dst, 'e')
		if exponent > 0 {
			dst = append(dst, '+')
		}
		return strconv.AppendInt(dst, int64(exponent), 10)
	case decimals <= 0:
		return append(append(dst, digits...), zeros[:-decimals]...)
	case exponent < 0:
		dst = append(append(dst, "0."...), zeros[:-exponent-1]...)
		return append(dst, digits...)
	default:
		dst = append(append(dst, digits[:exponent+1]...), '.')
		return append(dst, digits[exponent+1:]...)
	}
}
