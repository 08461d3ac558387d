package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// register is redis.register_function. It takes a name and a function, or a table of named arguments.
func (e *Engine) register(c sandbox.Call) int {
	require(e.loading != nil, "redis.register_function can only be called on FUNCTION LOAD command")
	f := &Script{isFunction: true}
	switch c.GetTop() {
	case 1:
		f.readNamedArguments(c)
	case 2:
		f.Name = text(c.Get(1), "first argument to redis.register_function must be a string")
		f.main, _ = c.Get(2).(*lua.LFunction)
		require(f.main != nil, "second argument to redis.register_function must be a function")
	default:
		panic(refusal("wrong number of arguments to redis.register_function"))
	}
	require(isName(f.Name), badName)
	require(!e.loading.taken[strings.ToLower(f.Name)], "Function already exists in the library")
	e.loading.taken[strings.ToLower(f.Name)] = true
	e.loading.Functions = append(e.loading.Functions, f)
	return 0
}

func text(v lua.LValue, otherwise string) string {
	s, ok := sandbox.ToString(v)
	require(ok, otherwise)
	return s
}

func (f *Script) readNamedArguments(c sandbox.Call) {
	table, isTable := c.Get(1).(*lua.LTable)
	require(isTable, "calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	named := false
	for key, value := range c.M.Pairs(table) {
		switch strings.ToLower(text(key, "named argument key given to redis.register_function is not a string")) {
		case "function_name":
			f.Name, named = text(value, "function_name argument given to redis.register_function must be a string"), true
		case "description":
			f.Description = new(text(value, "description argument given to redis.register_function must be a string"))
		case "callback":
			f.main, _ = value.(*lua.LFunction)
			require(f.main != nil, "callback argument given to redis.register_function must be a function")
		case "flags":
			f.Flags = readFlags(value)
		default:
			panic(refusal("unknown argument given to redis.register_function"))
		}
	}
	require(named, "redis.register_function must get a function name argument")
	require(f.main != nil, "redis.register_function must get a callback argument")
}

func readFlags(v lua.LValue) (flags Flags) {
	const unknown = "unknown flag given"
	names, isTable := v.(*lua.LTable)
	require(isTable, "flags argument to redis.register_function must be a table representing function flags")
	for i := 1; sandbox.Item(names, i) != lua.LNil; i++ {
		flag := flagNamed(strings.ToLower(text(sandbox.Item(names, i), unknown)))
		require(flag != 0, unknown)
		flags |= flag
	}
	return flags
}
