package sandbox_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// What the language and its library give is compared with Redis in e2e/scripts. These tests are of the limits.

// run returns the result of some code, or its error.
func run(m *sandbox.Machine, code string) (outcome string) {
	globals := m.Globals(nil, nil)
	chunk, err := m.Compile(code, "@test", globals)
	if err != nil {
		return err.Error()
	}
	if failure := m.Run(globals, chunk.Main, func(result lua.LValue) { outcome = sandbox.Show(result) }); failure != nil {
		return sandbox.Show(failure.Value)
	}
	return outcome
}

func ExampleMachine() {
	m := sandbox.New()
	m.Interrupt = func() error { return errors.New("that is enough") }
	fmt.Println(run(m, "return ('a third is %s'):format(1/3)"))
	fmt.Println(run(m, "math.pi = 3"))
	fmt.Println(run(m, "while true do pcall(function() while true do end end) end"))
	// Output:
	// a third is 0.33333333333333
	// test:1: Attempt to modify a readonly table
	// that is enough
}

func TestRecursionEndsInAnError(t *testing.T) {
	m := sandbox.New()
	for _, code := range []string{
		"local function f() return 1 + f() end f()",
		"local function f(...) return 1 + f(1, ...) end f()",
		"local function f() string.gsub('a', 'a', f) end f()",
		"local function f() table.sort({1, 2}, f) end f()",
		"local function f() error(select(2, pcall(f)), 0) end f()",
		"local function f() coroutine.wrap(f)() end f()",
		"return setmetatable({}, {__index = function(t, k) return t[k] + 1 end}).x",
		"return tostring(setmetatable({}, {__tostring = function(t) return (tostring(t)) end}))",
	} {
		assert.Contains(t, run(m, code), "stack overflow", code)
		assert.Equal(t, "3", run(m, "return select(2, pcall(math.abs, -3))"), code)
	}
}

func TestRecursionThroughManyThreadsEndsBeforeGosStack(t *testing.T) {
	const code = `local function f(n) if n % 500 == 0 then pcall(f, n + 1) else ('a'):gsub('a', function() f(n + 1) end) end end f(1)`
	m := sandbox.New()
	m.MaxMemory = 16 << 20
	assert.Equal(t, "stack overflow", run(m, code))
}

// Within and past the limit: Memory that a running script holds
func TestAScriptHoldsNoMoreThanItMay(t *testing.T) {
	m := sandbox.New()
	m.MaxMemory = 2 << 20
	for _, code := range []string{
		"local t while true do t = {t} end",
		"local s = 'x' while true do s = s .. s end",
		"local t = {} while true do pcall(function() t[#t+1] = ('x'):rep(1e5) end) end",
		"local s = 'xx' while true do s = s:gsub('.+', '%0%0') end",
	} {
		assert.Contains(t, run(m, code), "not enough memory", code)
	}
	assert.Equal(t, "done", run(m, "for i = 1, 100 do local garbage = ('x'):rep(1e5) end return 'done'"))
}

func TestAGreedyScriptsMemoryGoesBackAtOnce(t *testing.T) {
	m := sandbox.New()
	m.MaxMemory = 64 << 20
	runtime.GC()
	assert.Equal(t, "full", run(m, "local t = {} for i = 1, 40 do t[i] = ('x'):rep(2^20) end error('full', 0)"))
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	assert.Less(t, stats.HeapSys-stats.HeapReleased, uint64(30<<20))
	runtime.KeepAlive(m)
}

// Within and past the limit: Code
func TestCodeThatIsTooLargeIsRefused(t *testing.T) {
	m := sandbox.New()
	for want, code := range map[string]string{
		"too many syntax levels":        "return " + strings.Repeat("{", 2000) + strings.Repeat("}", 2000),
		"more than 200 local variables": strings.Repeat("local a ", 201),
		"more than 25550 items":         "return {" + strings.Repeat("1,", 25551) + "}",
		"too many tokens":               strings.Repeat(";", 1<<20+1),
		"pattern too complex":           "return string.find(('a'):rep(20000), ('a?'):rep(20000))",
	} {
		assert.Contains(t, run(m, code), want)
	}
	assert.Equal(t, "1", run(m, strings.Repeat(";", 1<<20-3)+"return 1"))
}

func TestCoroutinesEndWithTheirScript(t *testing.T) {
	m, before := sandbox.New(), runtime.NumGoroutine()
	assert.Equal(t, "1", run(m, "for i = 1, 100 do coroutine.wrap(function() while true do pcall(coroutine.yield) end end)() end return 1"))
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestAllThatScriptsShareIsReadOnly(t *testing.T) {
	const walk = `local seen, count = {}, 0
		local function visit(t)
			if type(t) ~= 'table' or seen[t] then return end
			seen[t], count = true, count + 1
			assert(not pcall(function() t.x = 1 end) and not pcall(rawset, t, 'x', 1) and not pcall(setmetatable, t, nil))
			assert(not pcall(table.insert, t, 1))
			for _, v in pairs(t) do visit(v) end
			visit(getmetatable(t))
		end
		visit(_G) visit(getmetatable(''))
		return count`
	assert.Equal(t, "8", run(sandbox.New(), walk))
}

func TestAPanicOutsideTheScriptIsNotCaught(t *testing.T) {
	m := sandbox.New()
	m.Interrupt = func() error { panic("a broken invariant") }
	assert.PanicsWithValue(t, "a broken invariant", func() { run(m, "pcall(function() while true do end end)") })
}

// Within and past the limit: A Lua string
func TestTheLongestString(t *testing.T) {
	m := sandbox.New()
	m.Interrupt = func() error { return nil }
	assert.NotPanics(t, func() { m.Reserve(512 << 20) }, "which comes before the making of any string")
	assert.Contains(t, run(m, "return ('x'):rep(512 * 2^20 + 1)"), "at most 512 MB")
}
