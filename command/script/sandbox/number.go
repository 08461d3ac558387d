package sandbox

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	digits       = 14 // that a number is printed with
	maxNumberLen = 24 // bytes
	spaces       = " \t\n\v\f\r"
)

// AppendNumber appends n as C's %.*g does, for a precision of at most 14.
func AppendNumber(dst []byte, n float64, precision int) []byte {
	switch whole := int64(n); {
	case precision == digits && float64(whole) == n && whole != 0 && math.Abs(n) < 1e14:
		return strconv.AppendInt(dst, whole, 10)
	case !isFinite(n):
		return append(dst, nameOf(n)...)
	}
	return strconv.AppendFloat(dst, n, 'g', precision, 64)
}

func isFinite(n float64) bool { return !math.IsInf(n, 0) && !math.IsNaN(n) }

// nameOf is what C prints for a number that is not finite.
func nameOf(n float64) string {
	name := "inf"
	if math.IsNaN(n) {
		name = "nan"
	}
	if math.Signbit(n) {
		return "-" + name
	}
	return name
}

// ToString returns a string, or a number as one.
func ToString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		var room [maxNumberLen]byte
		return string(AppendNumber(room[:0], float64(v), digits)), true
	}
	return "", false
}

// ToNumber returns a number, or the one that a string spells.
func ToNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// Truncate drops a number's fraction. What does not fit becomes the least integer, as on x86-64.
func Truncate(n float64) int64 {
	if n >= math.MinInt64 && n < -math.MinInt64 {
		return int64(n)
	}
	return math.MinInt64
}

// TruncateUnsigned is Truncate for the whole range of both kinds of integer.
func TruncateUnsigned(n float64) uint64 {
	if n >= 1<<63 {
		return uint64(Truncate(n-1<<63)) ^ 1<<63
	}
	return uint64(Truncate(n))
}

// CString returns as much of s as C's functions see: up to any zero byte.
func CString(s string) string {
	if end := strings.IndexByte(s, 0); end >= 0 {
		return s[:end]
	}
	return s
}

func parseNumber(s string) (float64, bool) {
	if n, length := ScanNumber(s); length == len(s) {
		return n, length > 0
	}
	s = strings.Trim(CString(s), spaces)
	n, length := ScanNumber(s)
	return n, length == len(s) && length > 0
}

// ScanNumber reads the number that s starts with, as C's strtod does. Its length is 0 if there is none.
func ScanNumber(s string) (n float64, length int) {
	const exactDigits = 15
	whole := 0
	for ; length < len(s) && length < exactDigits && isDigit(s[length]); length++ {
		whole = whole*10 + int(s[length]-'0')
	}
	if length == len(s) || length > 0 && strings.IndexByte(",]} ", s[length]) >= 0 { // as in JSON
		return float64(whole), length
	}
	start := skipSign(s, 0)
	for _, name := range [...]string{"infinity", "inf", "nan"} {
		if end := start + len(name); end <= len(s) && s[start]|' ' == name[0] && strings.EqualFold(s[start:end], name) {
			n, _ = strconv.ParseFloat(name, 64)
			if s[0] == '-' {
				n = -n
			}
			return n, end
		}
	}
	if len(s) > start+2 && s[start] == '0' && s[start+1]|' ' == 'x' {
		if end, hasExponent := scanNumeral(s, start+2, isHexDigit, 'p'); end > 0 {
			numeral := s[:end]
			if !hasExponent {
				numeral += "p0"
			}
			n, _ = strconv.ParseFloat(numeral, 64) // out of range, it is infinite
			return n, end
		}
	}
	if length, _ = scanNumeral(s, start, isDigit, 'e'); length > 0 {
		n, _ = strconv.ParseFloat(s[:length], 64)
	}
	return n, length
}

// scanNumeral returns the end of digits that may have a point and an exponent, or 0.
func scanNumeral(s string, start int, digit func(byte) bool, exponent byte) (end int, hasExponent bool) {
	end = skipAll(s, start, digit)
	count := end - start
	if end < len(s) && s[end] == '.' {
		end = skipAll(s, end+1, digit)
		count = end - start - 1
	}
	if count == 0 {
		return 0, false
	}
	if end < len(s) && s[end]|' ' == exponent {
		from := skipSign(s, end+1)
		if to := skipAll(s, from, isDigit); to > from {
			return to, true
		}
	}
	return end, false
}

func skipSign(s string, i int) int {
	if i < len(s) && (s[i] == '+' || s[i] == '-') {
		return i + 1
	}
	return i
}

func skipAll(s string, i int, wanted func(byte) bool) int {
	for i < len(s) && wanted(s[i]) {
		i++
	}
	return i
}

func isDigit(b byte) bool    { return b-'0' <= 9 }
func isHexDigit(b byte) bool { return isDigit(b) || (b|' ')-'a' < 6 }
