package sandbox

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// A Builtin is a Lua function that is written in Go. It pushes its results, and returns how many
// there are. It raises an error by panicking with an *Error.
type Builtin func(Call) int

// A Call is one call of a Builtin. Arguments are numbered from 1. The methods that read one raise
// Lua's error if it has the wrong type.
type Call struct {
	*lua.LState
	M *Machine
}

// Function returns a Builtin as a Lua value.
func (m *Machine) Function(f Builtin) *lua.LFunction {
	return &lua.LFunction{IsG: true, Env: m.env, GFunction: func(t *lua.LState) int { return f(Call{t, m}) }}
}

func (c Call) caller() place { return placeOf(c.LState, 1) }

// Failure returns an error that starts with the caller's line.
func (c Call) Failure(format string, args ...any) *Error { return c.caller().fail(format, args...) }

// BadArgument returns the error for argument i.
func (c Call) BadArgument(i int, why string) *Error {
	p := c.caller()
	callee := p.operand(0)
	switch {
	case callee.kind == "":
		callee.name = "?"
	case callee.kind == "method" && i == 1:
		return p.fail("calling '%s' on bad self (%s)", callee.name, why)
	case callee.kind == "method":
		i--
	}
	return p.fail("bad argument #%d to '%s' (%s)", i, callee.name, why)
}

// Require raises BadArgument unless ok.
func (c Call) Require(ok bool, i int, why string) {
	if !ok {
		panic(c.BadArgument(i, why))
	}
}

func (c Call) badType(i int, expected string) *Error {
	got := "no value"
	if i <= c.GetTop() {
		got = c.Get(i).Type().String()
	}
	return c.BadArgument(i, expected+" expected, got "+got)
}

// Has reports whether argument i is there, and not nil.
func (c Call) Has(i int) bool { return c.Get(i).Type() != lua.LTNil }

// Any reads an argument of any type, nil included.
func (c Call) Any(i int) lua.LValue {
	c.Require(i <= c.GetTop(), i, "value expected")
	return c.Get(i)
}

// Text reads a string, or a number as one.
func (c Call) Text(i int) string {
	s, ok := ToString(c.Get(i))
	if !ok {
		panic(c.badType(i, "string"))
	}
	return s
}

// TextOr is Text for an optional argument.
func (c Call) TextOr(i int, otherwise string) string {
	if !c.Has(i) {
		return otherwise
	}
	return c.Text(i)
}

func (c Call) toNumber(i int) (float64, bool) {
	v := c.Get(i)
	if s, isString := v.(lua.LString); isString {
		c.M.Scan(len(s))
	}
	return ToNumber(v)
}

// Number reads a number, or a string that spells one.
func (c Call) Number(i int) float64 {
	n, ok := c.toNumber(i)
	if !ok {
		panic(c.badType(i, "number"))
	}
	return n
}

// Int reads a number without its fraction. It is held to a range in which sums cannot overflow.
func (c Call) Int(i int) int {
	const most = math.MaxInt / 4
	return int(min(max(Truncate(c.Number(i)), -most), most))
}

// IntOr is Int for an optional argument.
func (c Call) IntOr(i, otherwise int) int {
	if !c.Has(i) {
		return otherwise
	}
	return c.Int(i)
}

// Table reads a table.
func (c Call) Table(i int) *lua.LTable {
	table, ok := c.Get(i).(*lua.LTable)
	if !ok {
		panic(c.badType(i, "table"))
	}
	return table
}

func (c Call) function(i int) *lua.LFunction {
	f, ok := c.Get(i).(*lua.LFunction)
	if !ok {
		panic(c.badType(i, "function"))
	}
	return f
}

// Return pushes results, and returns their number.
func (c Call) Return(results ...lua.LValue) int {
	for _, v := range results {
		c.Push(v)
	}
	return len(results)
}

// ReturnInt returns one integer.
func (c Call) ReturnInt(n int) int { return c.Return(c.M.Int(n)) }

// ReturnNumber returns one number.
func (c Call) ReturnNumber(n float64) int {
	if whole := int(n); whole > 0 && float64(whole) == n {
		return c.ReturnInt(whole)
	}
	return c.Return(lua.LNumber(n))
}

// ReturnText returns one string.
func (c Call) ReturnText(s string) int { return c.Return(lua.LString(s)) }

// apply calls a function, and returns its first result.
func (c Call) apply(f lua.LValue, args ...lua.LValue) lua.LValue {
	c.M.Spend(1)
	c.Push(f)
	c.Call(c.Return(args...), 1)
	result := c.Get(-1)
	c.Pop(1)
	return result
}
