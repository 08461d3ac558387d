package command

import (
	"bytes"
	"math"
	"strconv"

	"github.com/redglass/redglass/scalar"
)

// Is reports whether arg is a keyword, given in lower case, in any letter case.
// Unlike bytes.EqualFold it folds ASCII only.
func Is(arg []byte, keyword string) bool {
	if len(arg) != len(keyword) {
		return false
	}
	for i, c := range arg {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		if c != keyword[i] {
			return false
		}
	}
	return true
}

// Options are the arguments of a command that have not been parsed yet.
type Options [][]byte

// More reports whether any are left.
func (o *Options) More() bool { return len(*o) > 0 }

// Take takes the next argument if it is the keyword, and has at least the given
// number of arguments after it.
func (o *Options) Take(keyword string, operands int) bool {
	if len(*o) <= operands || !Is((*o)[0], keyword) {
		return false
	}
	*o = (*o)[1:]
	return true
}

// Next takes the next argument.
func (o *Options) Next() []byte {
	arg := (*o)[0]
	*o = (*o)[1:]
	return arg
}

// ParseInt reads an argument that must be an integer.
func ParseInt(arg []byte) (int, error) {
	n, ok := scalar.ParseInt(arg)
	if !ok {
		return 0, errNotInt
	}
	return int(n), nil
}

// parseUnsigned is as lenient as C's strtoull, which Redis uses for IDs and cursors: it takes " +007".
func parseUnsigned(text []byte) (uint64, bool) {
	if n, ok := scalar.ParseInt(text); ok {
		return uint64(n), n >= 0
	}
	digits, negative := bytes.CutPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(digits, []byte("+"))
	}
	n, err := strconv.ParseUint(string(digits), 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

func parseTwoInts(a, b []byte) (m, n int, err error) {
	if m, err = ParseInt(a); err == nil {
		n, err = ParseInt(b)
	}
	return m, n, err
}

// parseAtLeast gives the same error for a number that is too low as for what is
// no number.
func parseAtLeast(arg []byte, lowest int, otherwise error) (int, error) {
	n, err := ParseInt(arg)
	if err != nil || n < lowest {
		return 0, otherwise
	}
	return n, nil
}

func parseBetween(arg []byte, lowest, highest int) (int, error) {
	n, err := ParseInt(arg)
	if err == nil && (n < lowest || n > highest) {
		return 0, Errorf("value is out of range, value must between %d and %d", lowest, highest)
	}
	return n, err
}

// parseSignedCount reads a number whose sign is an option, so that it must have
// an opposite.
func parseSignedCount(arg []byte) (int, error) { return parseBetween(arg, -math.MaxInt, math.MaxInt) }

// span turns Redis's indexes, which include the last and count from the end if
// negative, into a half-open range within a collection. It may be empty.
func span(first, last, length int) (start, end int) {
	if first < 0 {
		first = max(first+length, 0)
	}
	if last < 0 {
		last += length
	}
	if first > last || first >= length {
		return 0, 0
	}
	return first, min(last, length-1) + 1
}

func addInts(a, b int64) (int64, error) {
	sum := a + b
	if (sum > a) != (b > 0) {
		return 0, errOverflow
	}
	return sum, nil
}
