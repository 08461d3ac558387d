package scalar

import (
	"encoding/binary"
	"math/bits"
)

// AppendInt is strconv.AppendInt with no loop and no copy: a reply from an intset is little else.
// It may write to seven bytes of dst's spare capacity.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// AppendUint is AppendInt for a number with no sign.
func AppendUint(dst []byte, n uint64) []byte {
	const zeros = 0x30303030_30303030 // "00000000"
	switch {
	case n < 10:
		return append(dst, '0'+byte(n))
	case n >= 1e8:
		return binary.LittleEndian.AppendUint64(AppendUint(dst, n/1e8), eightDigits(n%1e8)|zeros)
	}
	digits := eightDigits(n)
	leadingZeros := bits.TrailingZeros64(digits) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits|zeros)>>(8*leadingZeros))
	return dst[:len(dst)-leadingZeros]
}

// eightDigits returns n with a digit in each byte, the first in the lowest. It halves the number
// three times over, and one multiplication divides all the pieces at once:
//
//	12345678  ->  1234 5678  ->  12 34 56 78  ->  1 2 3 4 5 6 7 8
func eightDigits(n uint64) uint64 {
	n = n/10000 | n%10000<<32
	hundreds := n * 10486 >> 20 & 0x0000007F_0000007F // 10486 is 2²⁰ / 100, rounded up
	n = hundreds | (n-100*hundreds)<<16
	tens := n * 103 >> 10 & 0x000F_000F_000F_000F // 103 is 2¹⁰ / 10, rounded up
	return tens | (n-10*tens)<<8
}
