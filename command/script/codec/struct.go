package codec

import (
	"fmt"
	"iter"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// Struct returns the library that lays values out as C does. The sizes are those of x86-64 everywhere.
func Struct(m *sandbox.Machine) sandbox.Library {
	return m.Functions(map[string]sandbox.Builtin{"pack": packStruct, "unpack": unpackStruct, "size": structSize})
}

type byteOrder bool

const bigEndian, littleEndian byteOrder = true, false

// addInteger adds the low bytes of n, with zeros for any past its eight.
func addInteger(out *sandbox.Buffer, n uint64, width int, order byteOrder) {
	for i := range width {
		if order == bigEndian {
			i = width - 1 - i
		}
		out.AddBytes(byte(n >> (8 * i)))
	}
}

func integerOf(bytes string, order byteOrder) (n uint64) {
	for i := range len(bytes) {
		if order == littleEndian {
			i = len(bytes) - 1 - i
		}
		n = n<<8 | uint64(bytes[i])
	}
	return n
}

// signed reads the low bytes of n in two's complement.
func signed(n uint64, width int) int64 {
	spare := max(64-8*width, 0)
	return int64(n) << spare >> spare
}

// A field is one letter of a format, such as i4.
type field struct {
	letter    byte
	size      int // bytes; 0 for s and c0
	alignment int
	order     byteOrder
}

// padding is the number of bytes that go before the field, after so many.
func (f field) padding(offset int) int { return -offset & (f.alignment - 1) }

// fields yields those of the format in the first argument.
func fields(c sandbox.Call) iter.Seq[field] {
	const maxIntegerSize, widestAlignment = 32, 8
	return func(yield func(field) bool) {
		format, order, alignment := sandbox.CString(c.Text(1)), littleEndian, 1
		for format != "" {
			c.M.Spend(1)
			f := field{letter: format[0], alignment: 1, order: order}
			format = format[1:]
			switch f.letter {
			case ' ':
				continue
			case '<', '>':
				order = f.letter == '>'
				continue
			case '!':
				if alignment, format = cutCount(c, format, widestAlignment); alignment == 0 || alignment&(alignment-1) != 0 {
					panic(c.Failure("alignment %d is not a power of 2", alignment))
				}
				continue
			case 'c':
				f.size, format = cutCount(c, format, 1)
			case 'i', 'I':
				if f.size, format = cutCount(c, format, 4); f.size > maxIntegerSize {
					panic(c.Failure("integral size %d is larger than limit of %d", f.size, maxIntegerSize))
				}
			default:
				f.size = fixedSize(c, f.letter)
			}
			if f.letter != 'c' {
				f.alignment = max(min(f.size, alignment), 1)
			}
			if !yield(f) {
				return
			}
		}
	}
}

func fixedSize(c sandbox.Call, letter byte) int {
	switch letter {
	case 's':
		return 0
	case 'b', 'B', 'x':
		return 1
	case 'h', 'H':
		return 2
	case 'f':
		return 4
	case 'l', 'L', 'T', 'd':
		return 8
	}
	panic(c.BadArgument(1, fmt.Sprintf("invalid format option '%s'", []byte{letter})))
}

func cutCount(c sandbox.Call, format string, otherwise int) (n int, rest string) {
	if format == "" || !isDigit(format[0]) {
		return otherwise, format
	}
	for ; format != "" && isDigit(format[0]); format = format[1:] {
		if n = n*10 + int(format[0]-'0'); n > math.MaxInt32 {
			panic(c.Failure("integral size overflow"))
		}
	}
	return n, format
}

func packStruct(c sandbox.Call) int {
	out, arg := c.M.Buffer(), 1
	c.Text(1)
	c.Push(lua.LNil) // so that errors call the first missing argument nil, as Redis's do
	for f := range fields(c) {
		addInteger(&out, 0, f.padding(out.Len()), f.order)
		if f.letter == 'x' {
			out.AddBytes(0)
			continue
		}
		arg++
		switch f.letter {
		case 'f':
			addInteger(&out, uint64(math.Float32bits(float32(c.Number(arg)))), f.size, f.order)
		case 'd':
			addInteger(&out, math.Float64bits(c.Number(arg)), f.size, f.order)
		case 's':
			out.Add(c.Text(arg))
			out.AddBytes(0)
		case 'c':
			s := c.Text(arg)
			c.Require(len(s) >= f.size, arg+1, "string too short")
			if f.size > 0 {
				s = s[:f.size]
			}
			out.Add(s)
		default:
			addInteger(&out, sandbox.TruncateUnsigned(c.Number(arg)), f.size, f.order)
		}
	}
	return c.Return(out.Value())
}

// unpackStruct returns the values, and then the position after them.
func unpackStruct(c sandbox.Call) int {
	c.Text(1)
	data, at, base := c.Text(2), c.IntOr(3, 1)-1, c.GetTop()
	c.Require(at != -1, 3, "offset must be 1 or greater")
	take := func(n int) string {
		c.Require(at >= 0 && n >= 0 && n <= len(data)-at, 2, "data string too short")
		at += n
		return data[at-n : at]
	}
	for f := range fields(c) {
		if c.GetTop() >= sandbox.MaxResults {
			panic(c.Failure("stack overflow (too many results)"))
		}
		at += f.padding(at)
		switch bytes := take(f.size); {
		case f.letter == 'x':
		case f.letter == 's':
			text := sandbox.CString(data[at:])
			c.M.Scan(len(text))
			if at+len(text) == len(data) {
				panic(c.Failure("unfinished string in data"))
			}
			c.ReturnText(text)
			at += len(text) + 1
		case f.letter == 'c' && f.size == 0: // the value before is its length
			length, ok := sandbox.ToNumber(c.Get(-1))
			if !ok || c.GetTop() == base {
				panic(c.Failure("format 'c0' needs a previous size"))
			}
			c.Replace(-1, lua.LString(take(int(sandbox.Truncate(length)))))
		case f.letter == 'c':
			c.ReturnText(bytes)
		default:
			c.ReturnNumber(f.number(integerOf(bytes, f.order)))
		}
	}
	c.ReturnInt(at + 1)
	return c.GetTop() - base
}

func (f field) number(bits uint64) float64 {
	switch {
	case f.letter == 'f':
		return float64(math.Float32frombits(uint32(bits)))
	case f.letter == 'd':
		return math.Float64frombits(bits)
	case strings.IndexByte("bhil", f.letter) >= 0:
		return float64(signed(bits, f.size))
	}
	return float64(bits)
}

func structSize(c sandbox.Call) int {
	size := 0
	for f := range fields(c) {
		c.Require(f.letter != 's', 1, "option 's' has no fixed size")
		c.Require(f.letter != 'c' || f.size > 0, 1, "option 'c0' has no fixed size")
		size += f.padding(size) + f.size
	}
	return c.ReturnInt(size)
}
