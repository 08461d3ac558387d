package sandbox

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// openOperators makes the intrinsics (see lowering), and the metatables of the basic types. No
// script sees those. They are where we get to read a number in a string, or to name a type in an
// error, before gopher-lua does.
func (m *Machine) openOperators() {
	modulo := m.arithmetic("__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) })
	m.intrinsics = map[string]*lua.LFunction{
		"#concat": m.Function(concat), "#length": m.Function(length), "#modulo": modulo,
		"#bound": m.Function(bound), "#fill": m.Function(fill), "#setGlobal": m.Function(refuseChange),
	}
	basic := Library{
		"__call": m.Function(func(c Call) int { panic(c.misuse("call", 1)) }),
		"__unm": m.Function(func(c Call) int {
			n, ok := ToNumber(c.Get(1))
			if !ok {
				panic(c.misuse(arithmetic, 1))
			}
			return c.ReturnNumber(-n)
		}),
	}
	m.basicMeta = basic.Table()
	for _, sample := range []lua.LValue{lua.LNil, lua.LTrue, lua.LNumber(0), modulo, m.root} {
		m.root.SetMetatable(sample, m.basicMeta)
	}
	m.root.SetMetatable(lua.LString(""), basic.With(Library{
		"__add": m.arithmetic("__add", func(a, b float64) float64 { return a + b }),
		"__sub": m.arithmetic("__sub", func(a, b float64) float64 { return a - b }),
		"__mul": m.arithmetic("__mul", func(a, b float64) float64 { return a * b }),
		"__div": m.arithmetic("__div", func(a, b float64) float64 { return a / b }),
		"__pow": m.arithmetic("__pow", math.Pow),
	}).Table())
}

// Null returns a new value that is not nil, and is good for nothing else.
func (m *Machine) Null() lua.LValue { return &lua.LUserData{Metatable: m.basicMeta} }

// misuse is the error for an intrinsic's argument i.
func (c Call) misuse(action string, i int) *Error {
	return c.caller().misuse(action, i-1, c.Get(i).Type().String())
}

// metamethod returns the one that a script has given a value, or nil.
func metamethod(v lua.LValue, event string) lua.LValue {
	if table, isTable := v.(*lua.LTable); isTable {
		if meta, has := table.Metatable.(*lua.LTable); has {
			return meta.RawGetString(event)
		}
	}
	return lua.LNil
}

// tryMetamethod does an operation by the metamethod of either operand.
func (c Call) tryMetamethod(event string, a, b lua.LValue) (result lua.LValue, found bool) {
	f := metamethod(a, event)
	if f == lua.LNil {
		f = metamethod(b, event)
	}
	if f == lua.LNil {
		return nil, false
	}
	return c.apply(f, a, b), true
}

func (m *Machine) arithmetic(event string, operate func(a, b float64) float64) *lua.LFunction {
	return m.Function(func(c Call) int {
		a, aIsNumber := c.toNumber(1)
		b, bIsNumber := c.toNumber(2)
		if aIsNumber && bIsNumber {
			return c.ReturnNumber(operate(a, b))
		}
		if result, found := c.tryMetamethod(event, c.Get(1), c.Get(2)); found {
			return c.Return(result)
		}
		if aIsNumber {
			panic(c.misuse(arithmetic, 2))
		}
		panic(c.misuse(arithmetic, 1))
	})
}

// concat works from the right. Each run of strings and numbers is joined at once.
func concat(c Call) int {
	for last := c.GetTop(); last > 1; {
		first := last
		for lua.LVCanConvToString(c.Get(last)) && first > 1 && lua.LVCanConvToString(c.Get(first-1)) {
			first--
		}
		if first < last {
			c.Replace(first, c.join(first, last))
			last = first
			continue
		}
		result, found := c.tryMetamethod("__concat", c.Get(last-1), c.Get(last))
		switch {
		case found:
			last--
			c.Replace(last, result)
		case lua.LVCanConvToString(c.Get(last - 1)):
			panic(c.misuse("concatenate", last))
		default:
			panic(c.misuse("concatenate", last-1))
		}
	}
	c.SetTop(1)
	return 1
}

func (c Call) join(first, last int) lua.LValue {
	size := 0
	for i := first; i <= last; i++ {
		if s, isString := c.Get(i).(lua.LString); isString {
			size += len(s)
		} else {
			size += maxNumberLen
		}
	}
	c.M.Reserve(size)
	var joined strings.Builder
	joined.Grow(size)
	for i := first; i <= last; i++ {
		switch v := c.Get(i).(type) {
		case lua.LString:
			joined.WriteString(string(v))
		case lua.LNumber:
			var room [maxNumberLen]byte
			joined.Write(AppendNumber(room[:0], float64(v), digits))
		}
	}
	return lua.LString(joined.String())
}

func length(c Call) int {
	switch v := c.Get(1).(type) {
	case lua.LString:
		return c.ReturnInt(len(v))
	case *lua.LTable:
		return c.ReturnInt(Len(v))
	}
	panic(c.misuse("get length of", 1))
}

// bound checks the start, end or step of a for loop. Its second argument says which.
func bound(c Call) int {
	if c.Get(1).Type() == lua.LTNumber {
		return c.Return(c.Get(1))
	}
	n, ok := c.toNumber(1)
	if !ok {
		panic(c.Failure("'for' %s must be a number", c.Get(2)))
	}
	return c.ReturnNumber(n)
}

// fill puts its further arguments in a table, from an index on.
func fill(c Call) int {
	table, from := c.Table(1), c.Int(2)
	for i := 3; i <= c.GetTop(); i++ {
		table.RawSetInt(from+i-3, c.Get(i))
	}
	return c.Return(table)
}
