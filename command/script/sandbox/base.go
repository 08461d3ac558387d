package sandbox

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// standardLibrary returns the globals that Redis 7.4 keeps of Lua's own.
func (m *Machine) standardLibrary() Library {
	next, nextItem, started := m.Function(next), m.Function(nextItem), time.Now()
	stringTable := m.Seal(m.stringLibrary())
	m.root.GetMetatable(lua.LString("")).(*lua.LTable).RawSetString("__index", Contents(stringTable))
	m.stringMeta = m.Seal(Library{"__index": stringTable})
	return m.Functions(map[string]Builtin{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
		"tonumber": tonumber, "tostring": tostring, "select": selectArguments, "unpack": unpack,
		"getmetatable": getmetatable, "setmetatable": setmetatable, "rawset": rawset,
		"load": load, "loadstring": loadstring, "collectgarbage": collectgarbage,
		"type":     typeOf(),
		"gcinfo":   func(c Call) int { return c.ReturnInt(int(c.kilobytes())) },
		"pairs":    func(c Call) int { return c.Return(next, c.Table(1), lua.LNil) },
		"ipairs":   func(c Call) int { return c.Return(nextItem, c.Table(1), c.M.Int(0)) },
		"rawget":   func(c Call) int { return c.Return(Contents(c.Table(1)).RawGet(c.Any(2))) },
		"rawequal": func(c Call) int { return c.Return(lua.LBool(c.Any(1) == c.Any(2))) },
	}).With(Library{
		"_VERSION": lua.LString("Lua 5.1"), "next": next, "string": stringTable,
		"table": m.Seal(m.tableLibrary()), "math": m.Seal(m.mathLibrary()), "coroutine": m.Seal(m.coroutineLibrary()),
		"os": m.Seal(Library{"clock": m.Function(func(c Call) int { return c.ReturnNumber(time.Since(started).Seconds()) })}),
	})
}

func typeOf() Builtin {
	var names [lua.LTChannel]lua.LValue
	for i := range names {
		names[i] = lua.LString(lua.LValueType(i).String())
	}
	return func(c Call) int { return c.Return(names[c.Any(1).Type()]) }
}

func assert(c Call) int {
	if lua.LVIsFalse(c.Any(1)) {
		panic(c.Failure("%s", CString(c.TextOr(2, "assertion failed!"))))
	}
	return c.GetTop()
}

// raise is Lua's error.
func raise(c Call) int {
	value, level := c.Get(1), c.IntOr(2, 1)
	if message, isText := ToString(value); isText && level > 0 {
		p := c.caller()
		for i := 2; i <= level && p.chunk != nil; i++ {
			c.M.Spend(i)
			if p.tailCalled {
				p = place{}
			} else {
				p = placeOf(c.LState, i)
			}
		}
		c.M.Reserve(len(message))
		value = lua.LString(p.prefix() + message)
	}
	panic(&Error{Value: value})
}

// try calls the first argument on the next few, and pushes true and the results, unless it fails.
func (c Call) try(args int) (pushed int, failure *Error) {
	c.M.Spend(args)
	failure = c.M.protect(func(t *lua.LState) {
		for i := 1; i <= 1+args; i++ {
			t.Push(c.Get(i))
		}
		t.Call(args, lua.MultRet)
		pushed = c.Return(lua.LTrue) + t.GetTop()
		t.XMoveTo(c.LState, t.GetTop())
	})
	if failure != nil {
		c.M.failed(failure)
	}
	return pushed, failure
}

// failed follows an error that a script may catch.
func (m *Machine) failed(failure *Error) {
	const newThreadSteps = 500
	if failure.final {
		panic(failure)
	}
	m.Spend(newThreadSteps)
}

// pcall gives the text of an error that is a table with the field err, as in Redis.
func pcall(c Call) int {
	c.Any(1)
	pushed, failure := c.try(c.GetTop() - 1)
	if failure == nil {
		return pushed
	}
	if table, isTable := failure.Value.(*lua.LTable); isTable {
		if text := table.RawGetString("err"); lua.LVCanConvToString(text) {
			return c.Return(lua.LFalse, text)
		}
	}
	return c.Return(lua.LFalse, failure.Value)
}

// xpcall runs the handler after the stack is gone. With no debug library, none can tell.
func xpcall(c Call) int {
	handler := c.Any(2)
	pushed, failure := c.try(0)
	if failure == nil {
		return pushed
	}
	c.SetTop(0)
	c.Return(handler, failure.Value)
	if _, failure = c.try(1); failure != nil {
		return c.Return(lua.LFalse, lua.LString("error in error handling"))
	}
	return c.Return(lua.LFalse, c.Get(4))
}

func tonumber(c Call) int {
	if base := c.IntOr(2, 10); base != 10 {
		text := c.Text(1)
		c.Require(2 <= base && base <= 36, 2, "base out of range")
		c.M.Scan(len(text))
		return c.Return(parseInBase(text, base))
	}
	if c.Any(1).Type() == lua.LTNumber {
		return c.Return(c.Get(1))
	}
	if n, ok := c.toNumber(1); ok {
		return c.ReturnNumber(n)
	}
	return c.Return(lua.LNil)
}

// parseInBase reads an integer as C's strtoul does.
func parseInBase(text string, base int) lua.LValue {
	text = strings.Trim(CString(text), spaces)
	numeral := text[skipSign(text, 0):]
	if base == 16 && len(numeral) > 2 && strings.EqualFold(numeral[:2], "0x") {
		numeral = numeral[2:]
	}
	switch n, err := strconv.ParseUint(numeral, base, 64); {
	case err != nil && n != math.MaxUint64:
		return lua.LNil
	case err == nil && text[0] == '-':
		return lua.LNumber(-n)
	default:
		return lua.LNumber(n)
	}
}

func tostring(c Call) int {
	v := c.Any(1)
	if f := metamethod(v, "__tostring"); f != lua.LNil {
		return c.Return(c.apply(f, v))
	}
	if v.Type() == lua.LTString {
		return c.Return(v)
	}
	return c.ReturnText(Show(v))
}

// Show is Lua's tostring, but for metamethods.
func Show(v lua.LValue) string {
	if s, ok := ToString(v); ok {
		return s
	}
	switch v.Type() {
	case lua.LTUserData: // only Null is one
		return "userdata: (nil)"
	case lua.LTNil, lua.LTBool:
		return v.String()
	}
	return fmt.Sprintf("%s: %p", v.Type(), v)
}

func selectArguments(c Call) int {
	count := c.GetTop() - 1
	c.M.Spend(count / bytesPerStep)
	if s, isString := c.Get(1).(lua.LString); isString && strings.HasPrefix(string(s), "#") {
		return c.ReturnInt(count)
	}
	from := c.Int(1)
	if from < 0 {
		from += count + 1
	}
	c.Require(from >= 1, 1, "index out of range")
	return max(count-from+1, 0)
}

func unpack(c Call) int {
	table, first := c.Table(1), c.IntOr(2, 1)
	last := c.IntOr(3, Len(table))
	count := max(last-first+1, 0)
	if count+c.GetTop() > MaxResults {
		panic(c.Failure("too many results to unpack"))
	}
	c.M.Spend(count)
	for i := first; i <= last; i++ {
		c.Push(Item(table, i))
	}
	return count
}

func next(c Call) int {
	table, key := Contents(c.Table(1)), c.Get(2)
	if key == lua.LNil {
		c.M.Spend(64) // it passes over every key that has been removed
	}
	if key, value := after(table, key); key != lua.LNil {
		return c.Return(key, value)
	}
	return c.Return(lua.LNil)
}

// nextItem is the iterator of ipairs.
func nextItem(c Call) int {
	i := c.Int(2) + 1
	if value := Item(c.Table(1), i); value != lua.LNil {
		return c.Return(c.M.Int(i), value)
	}
	return 0
}

func getmetatable(c Call) int {
	switch v := c.Any(1).(type) {
	case lua.LString:
		return c.Return(c.M.stringMeta)
	case *lua.LTable:
		if s := sealOf(v); s != nil {
			return c.Return(s.meta)
		}
		return c.Return(c.GetMetatable(v))
	}
	return c.Return(lua.LNil)
}

func setmetatable(c Call) int {
	table, meta := c.Table(1), c.Get(2)
	c.Require(c.GetTop() >= 2 && (meta == lua.LNil || meta.Type() == lua.LTTable), 2, "nil or table expected")
	if metamethod(table, "__metatable") != lua.LNil {
		panic(c.Failure("cannot change a protected metatable"))
	}
	c.writable(1).Metatable = meta
	return c.Return(table)
}

func rawset(c Call) int {
	c.Table(1)
	key, value := c.Any(2), c.Any(3)
	Store(c.writable(1), key, value)
	return c.Return(c.Get(1))
}

func loadstring(c Call) int {
	code := c.Text(1)
	return c.compile(code, c.TextOr(2, code))
}

func load(c Call) int {
	reader, code := c.function(1), c.M.Buffer()
	for {
		piece := c.apply(reader)
		text, isText := ToString(piece)
		switch {
		case !isText && piece != lua.LNil:
			return c.Return(lua.LNil, c.Failure("reader function must return a string").Value)
		case text == "":
			return c.compile(code.built.String(), c.TextOr(2, "=(load)"))
		}
		code.Add(text)
	}
}

func (c Call) compile(code, source string) int {
	const stepsToStart = 2000
	c.M.Spend(stepsToStart + len(code))
	chunk, err := c.M.Compile(code, source, c.M.globals)
	if err != nil {
		return c.Return(lua.LNil, lua.LString(err.Error()))
	}
	return c.Return(chunk.Main)
}

// collectgarbage only counts. The collector is the whole server's, and not a script's to steer.
func collectgarbage(c Call) int {
	switch option := c.TextOr(1, "collect"); option {
	case "count":
		return c.ReturnNumber(c.kilobytes())
	case "step":
		return c.Return(lua.LTrue)
	case "setpause", "setstepmul":
		return c.ReturnInt(200)
	case "collect", "stop", "restart":
		return c.ReturnInt(0)
	default:
		panic(c.BadArgument(1, "invalid option '"+option+"'"))
	}
}

func (c Call) kilobytes() float64 {
	heap, _ := c.M.memory()
	return float64(heap) / 1024
}
