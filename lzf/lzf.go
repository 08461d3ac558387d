// Package lzf reads and writes LZF, the compression that Redis uses for the
// inner nodes of a quicklist and for long strings in RDB files. The format is
// Marc Lehmann's, from liblzf.
//
// Compressed data is a row of instructions. A *literal* carries bytes to be
// output as they are. A *copy* repeats bytes that have been output already,
// starting some *distance* back. The top three bits tell them apart:
//
//	literal      000LLLLL  bytes...             L+1 bytes: 1 to 32
//	short copy   LLLDDDDD  DDDDDDDD             L+2 bytes: 3 to 8
//	long copy    111DDDDD  LLLLLLLL  DDDDDDDD   L+9 bytes: 9 to 264
//
// The distance is D+1: 1 to 8,192. A copy may be longer than its distance, and
// then repeats its own output. There is no header, end mark or checksum; whoever
// stores the data stores both of its lengths.
//
// # A value by hand
//
// These 14 bytes hold the 28 of "redis redis redis redis: red":
//
//	05 72 65 64 69 73 20   000 00101       6 bytes as they are   "redis "
//	e0 08 05               111 00000 8 5   17 bytes from 6 back  "redis redis redis"
//	00 3a                  000 00000       1 byte as it is       ":"
//	40 12                  010 00000 18    4 bytes from 19 back  " red"
//
// # Compressing
//
// A hash table remembers where each group of three bytes was last seen. If the
// next three were seen within reach, they start a copy, which is made as long
// as it can be. Nothing else is tried, so the result is quick and not the
// smallest. Any valid row of instructions will do: ours need not be the bytes
// that Redis would write.
package lzf

// The limits of the format, in bytes.
const (
	maxLiteral  = 32
	minCopy     = 3
	minLongCopy = 9
	maxCopy     = minLongCopy + 255
	maxDistance = 1 << 13
)

// MaxRatio is how many times longer than its compressed form anything can be.
const MaxRatio = maxCopy / 3

// The top three bits of an instruction. Any other value is a short copy.
const (
	kindLiteral  = 0
	kindLongCopy = 7
)

// An Error says why data cannot be decompressed.
type Error string

func (e Error) Error() string { return "lzf: " + string(e) }

// The errors of Decompress.
const (
	ErrTruncated Error = "the data ends inside an instruction"
	ErrDistance  Error = "a copy starts before the start of the output"
	ErrTooLong   Error = "the output is longer than stated"
	ErrTooShort  Error = "the output is shorter than stated"
)

// Decompress expands src into dst, which must be just as long as the original.
// It is safe on any input; after an error, dst holds nothing of use.
func Decompress(dst, src []byte) error {
	n := 0 // bytes of output so far
	for len(src) > 0 {
		kind, low := int(src[0]>>5), int(src[0]&31)
		if kind == kindLiteral {
			length := low + 1
			if 1+length > len(src) {
				return ErrTruncated
			}
			if length > len(dst)-n {
				return ErrTooLong
			}
			copyShort(dst[n:], src[1:], length)
			n, src = n+length, src[1+length:]
			continue
		}

		length, size := kind+2, 2
		if kind == kindLongCopy {
			size = 3
		}
		if size > len(src) {
			return ErrTruncated
		}
		if kind == kindLongCopy {
			length += int(src[1])
		}
		from := n - (low<<8 | int(src[size-1]) + 1)
		src = src[size:]
		if from < 0 {
			return ErrDistance
		}
		if length > len(dst)-n {
			return ErrTooLong
		}
		// Where a copy overlaps itself, each round doubles what there is to take.
		for end := n + length; n < end; {
			part := min(end-n, n-from)
			copyShort(dst[n:], dst[from:], part)
			n += part
		}
	}
	if n < len(dst) {
		return ErrTooShort
	}
	return nil
}

const shortRun = 16 // bytes

// copyShort copies n bytes, and may copy some more. Most runs are short, and for a fixed
// size the CPU need not guess which of many ways to copy it.
func copyShort(dst, src []byte, n int) {
	if n <= shortRun && len(dst) >= shortRun && len(src) >= shortRun {
		*(*[shortRun]byte)(dst) = [shortRun]byte(src)
	} else {
		copy(dst[:n], src)
	}
}
