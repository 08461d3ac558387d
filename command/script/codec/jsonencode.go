package codec

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

type jsonEncoder struct {
	*JSON
	c   sandbox.Call
	out sandbox.Buffer
}

func (j *JSON) encode(c sandbox.Call) int {
	c.Require(c.GetTop() == 1, 1, "expected 1 argument")
	e := jsonEncoder{j, c, c.M.Buffer()}
	e.value(c.Get(1), 0)
	return c.Return(e.out.Value())
}

func (e *jsonEncoder) refusal(v lua.LValue, why string) *sandbox.Error {
	return e.c.Failure("Cannot serialise %s: %s", v.Type(), why)
}

func (e *jsonEncoder) value(value lua.LValue, depth int) {
	switch v := value.(type) {
	case lua.LString:
		e.text(string(v))
	case lua.LNumber:
		e.number(v)
	case lua.LBool:
		e.out.Add(v.String())
	case *lua.LNilType, *lua.LUserData:
		e.out.Add("null")
	case *lua.LTable:
		if depth++; depth > min(e.encodeDepth, maxDepth) {
			panic(e.c.Failure("Cannot serialise, excessive nesting (%d)", depth))
		}
		if length := e.arrayLength(v); length > 0 {
			e.array(v, length, depth)
		} else {
			e.object(v, depth)
		}
	default:
		panic(e.refusal(v, "type not supported"))
	}
}

// shape returns how many keys a table has and the greatest, if all are positive integers.
func shape(m *sandbox.Machine, table *lua.LTable) (count, last int, isList bool) {
	for key := range m.Pairs(table) {
		n, _ := key.(lua.LNumber)
		if n < 1 || n > math.MaxInt32 || n != lua.LNumber(int(n)) {
			return 0, 0, false
		}
		count, last = count+1, max(last, int(n))
	}
	return count, last, true
}

// arrayLength is 0 for a table that is to be an object, as an empty one is.
func (e *jsonEncoder) arrayLength(table *lua.LTable) int {
	count, last, _ := shape(e.c.M, table)
	switch {
	case e.sparseRatio == 0 || last <= count*e.sparseRatio || last <= e.sparseSafe:
		return last
	case e.sparseAsObject == off:
		panic(e.refusal(table, "excessively sparse array"))
	}
	return 0
}

func (e *jsonEncoder) array(table *lua.LTable, length, depth int) {
	separator := "["
	for i := 1; i <= length; i++ {
		e.out.Add(separator)
		e.value(sandbox.Item(table, i), depth)
		separator = ","
	}
	e.out.Add("]")
}

func (e *jsonEncoder) object(table *lua.LTable, depth int) {
	e.out.Add("{")
	separator := ""
	for key, value := range e.c.M.Pairs(table) {
		e.out.Add(separator)
		switch k := key.(type) {
		case lua.LString:
			e.text(string(k))
		case lua.LNumber:
			e.out.Add(`"`)
			e.number(k)
			e.out.Add(`"`)
		default:
			panic(e.refusal(key, "table key must be a number or string"))
		}
		e.out.Add(":")
		e.value(value, depth)
		separator = ","
	}
	e.out.Add("}")
}

func (e *jsonEncoder) number(n lua.LNumber) {
	f := float64(n)
	switch invalid := math.IsNaN(f) || math.IsInf(f, 0); {
	case invalid && e.encodeInvalid == off:
		panic(e.refusal(n, "must not be NaN or Inf"))
	case invalid && e.encodeInvalid == asNull:
		e.out.Add("null")
	case math.IsNaN(f):
		e.out.Add("nan")
	default:
		var room [32]byte
		e.out.AddBytes(sandbox.AppendNumber(room[:0], f, e.precision)...)
	}
}

// These bytes are written as a backslash and that letter.
const escapedBytes, escapeLetters = "\"\\/\b\f\n\r\t", `"\/bfnrt`

func (e *jsonEncoder) text(s string) {
	const hex = "0123456789abcdef"
	e.out.Add(`"`)
	copied := 0
	for i := range len(s) {
		b := s[i]
		if b >= ' ' && b != '"' && b != '\\' && b != '/' && b != 0x7f {
			continue
		}
		e.out.Add(s[copied:i])
		if short := strings.IndexByte(escapedBytes, b); short >= 0 {
			e.out.AddBytes('\\', escapeLetters[short])
		} else {
			e.out.AddBytes('\\', 'u', '0', '0', hex[b/16], hex[b%16])
		}
		copied = i + 1
	}
	e.out.Add(s[copied:])
	e.out.Add(`"`)
}
