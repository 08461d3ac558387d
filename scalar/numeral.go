package scalar

import "bytes"

// A numeral is the text of a floating-point number, taken apart. Redis leaves
// the syntax to C's strtod, which reads an optional sign and then one of these,
// in either case:
//
//	inf  infinity
//	12  12.  .5  12.5e-3      decimal, with a power of ten
//	0xc  0x.8  0xc.8p-3       hexadecimal, with a power of two
//
// It reads "nan" too, but no command takes that.
type numeral struct {
	negative, infinite, hex bool

	whole, fraction []byte // the digits before and after the point
	exponent        int64  // as written, but at most maxWrittenExponent in size
}

// maxWrittenExponent is more than the digits of any string could make up for.
const maxWrittenExponent = 1 << 40

// scan fills n from b, and reports whether all of b is a numeral.
func (n *numeral) scan(b []byte) bool {
	b, n.negative = cutSign(b)
	if len(b) > 0 && toLower(b[0]) == 'i' {
		n.infinite = true
		return len(b) == 3 && bytes.EqualFold(b, []byte("inf")) ||
			len(b) == 8 && bytes.EqualFold(b, []byte("infinity"))
	}
	marker := byte('e')
	if len(b) > 2 && b[0] == '0' && toLower(b[1]) == 'x' {
		b, n.hex, marker = b[2:], true, 'p'
	}
	n.whole, b = cutDigits(b, n.hex)
	if len(b) > 0 && b[0] == '.' {
		n.fraction, b = cutDigits(b[1:], n.hex)
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return false
	}
	return len(b) == 0 || toLower(b[0]) == marker && n.scanExponent(b[1:])
}

func (n *numeral) scanExponent(b []byte) bool {
	b, negative := cutSign(b)
	digits, rest := cutDigits(b, false)
	for _, c := range digits {
		n.exponent = min(n.exponent*10+int64(c-'0'), maxWrittenExponent)
	}
	if negative {
		n.exponent = -n.exponent
	}
	return len(digits) > 0 && len(rest) == 0
}

// significant returns the digits from the first that is not 0, and the exponent
// that goes with a point in front of them: "012.5e1" gives "125" and 3. Zero
// has no digits.
func (n *numeral) significant(room []byte) (digits []byte, exponent int64) {
	digits = bytes.TrimLeft(append(append(room[:0], n.whole...), n.fraction...), "0")
	return digits, n.exponent + int64(len(digits)-len(n.fraction))*n.digitWeight()
}

// digitWeight is what moving the point by one digit does to the exponent.
func (n *numeral) digitWeight() int64 {
	if n.hex {
		return 4
	}
	return 1
}

// isZero tells a real zero from a number that only rounds to zero.
func (n *numeral) isZero() bool {
	return len(bytes.TrimLeft(n.whole, "0"))+len(bytes.TrimLeft(n.fraction, "0")) == 0 && !n.infinite
}

func cutSign(b []byte) (rest []byte, negative bool) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[1:], b[0] == '-'
	}
	return b, false
}

func cutDigits(b []byte, hex bool) (digits, rest []byte) {
	i := 0
	for i < len(b) && (b[i]-'0' <= 9 || hex && toLower(b[i])-'a' < 6) {
		i++
	}
	return b[:i], b[i:]
}

// toLower serves only to compare with a letter: it changes other bytes too.
func toLower(c byte) byte { return c | 0x20 }

// powersOfTen holds all that fit in 64 bits.
var powersOfTen = [...]uint64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// decimal returns the value of up to 19 digits.
func decimal(digits []byte) (n uint64) {
	for _, c := range digits {
		n = n*10 + uint64(c-'0')
	}
	return n
}
