package sandbox

import (
	"fmt"
	"strconv"
	"strings"
)

// A directive is such as %-8.2f.
type directive struct {
	flags            string
	width, precision int // -1 if there is none
	verb             byte
}

// format is string.format, which follows C's printf. Go's differs in its defaults, counts
// characters where C counts bytes, and has other names for infinity.
func format(c Call) int {
	template, result := c.Text(1), c.M.Buffer()
	for arg := 1; ; {
		plain, rest, found := strings.Cut(template, "%")
		result.Add(plain)
		switch {
		case !found:
			return c.Return(result.Value())
		case strings.HasPrefix(rest, "%"):
			result.Add("%")
			template = rest[1:]
			continue
		}
		arg++
		c.Require(arg <= c.GetTop(), arg, "no value")
		var d directive
		if d, template = c.cutDirective(rest); d.verb == 'q' {
			quote(&result, c.Text(arg))
		} else {
			result.Add(c.formatOne(d, arg))
		}
	}
}

func (c Call) cutDirective(s string) (d directive, rest string) {
	const allFlags, maxDigits = "-+ #0", 2
	rest = strings.TrimLeft(s, allFlags)
	if d.flags = s[:len(s)-len(rest)]; len(d.flags) > len(allFlags) {
		panic(c.Failure("invalid format (repeated flags)"))
	}
	number := func() int {
		end := skipAll(rest, 0, isDigit)
		if end > maxDigits {
			panic(c.Failure("invalid format (width or precision too long)"))
		}
		n := 0
		for ; end > 0; end, rest = end-1, rest[1:] {
			n = n*10 + int(rest[0]-'0')
		}
		return n
	}
	d.width, d.precision = number(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = number()
	}
	if rest == "" {
		panic(c.Failure("invalid option '%%' to 'format'"))
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (c Call) formatOne(d directive, arg int) string {
	switch d.verb {
	case 'd', 'i':
		n := Truncate(c.Number(arg))
		if d.flags == "" && d.width == 0 && d.precision < 0 {
			return strconv.FormatInt(n, 10)
		}
		return fmt.Sprintf(d.inGo('d'), n)
	case 'u', 'o', 'x', 'X':
		return d.unsigned(TruncateUnsigned(c.Number(arg)))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(c.Number(arg))
	case 'c':
		return CString(d.pad(string([]byte{byte(c.Int(arg))})))
	case 's':
		const longString = 100 // bytes; Lua does not pass it to C
		s := c.Text(arg)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		if len(s) < longString {
			s = CString(s)
		}
		return d.pad(s)
	}
	panic(c.Failure("invalid option '%%%s' to 'format'", []byte{d.verb}))
}

func (d directive) unsigned(n uint64) string {
	d.flags = strings.Map(func(flag rune) rune {
		if flag == '+' || flag == ' ' || flag == '#' && n == 0 {
			return -1
		}
		return flag
	}, d.flags)
	switch {
	case d.verb == 'u':
		d.verb = 'd'
	case d.verb != 'o' && d.precision < 0 && d.has('#') && d.has('0') && !d.has('-'):
		d.width = max(d.width-len("0x"), 0) // Go fills the width with digits, and then adds that
	}
	return fmt.Sprintf(d.inGo(d.verb), n)
}

func (d directive) float(n float64) string {
	if d.precision < 0 {
		d.precision = 6
	}
	if isFinite(n) {
		return fmt.Sprintf(d.inGo(d.verb), n)
	}
	name := nameOf(n)
	switch {
	case name[0] == '-':
	case d.has('+'):
		name = "+" + name
	case d.has(' '):
		name = " " + name
	}
	if d.verb < 'a' {
		name = strings.ToUpper(name)
	}
	return d.pad(name)
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d directive) inGo(verb byte) string {
	text := "%" + d.flags
	if d.width > 0 {
		text += strconv.Itoa(d.width)
	}
	if d.precision >= 0 {
		text += "." + strconv.Itoa(d.precision)
	}
	return text + string(rune(verb))
}

func (d directive) pad(s string) string {
	padding := strings.Repeat(" ", max(d.width-len(s), 0))
	if d.has('-') {
		return s + padding
	}
	return padding + s
}

// quote adds s as Lua code would spell it.
func quote(result *Buffer, s string) {
	result.Add(`"`)
	for i := range len(s) {
		switch b := s[i]; b {
		case '"', '\\', '\n':
			result.AddBytes('\\', b)
		case '\r':
			result.Add(`\r`)
		case 0:
			result.Add(`\000`)
		default:
			result.AddBytes(b)
		}
	}
	result.Add(`"`)
}
