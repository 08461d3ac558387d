package sandbox_test

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

const (
	stopped = "that is enough"
	ourBug  = "has failed" // is in the error that a panic of Go's becomes
)

// impatient returns a Machine that lets a script take only one slice of steps, and so little memory.
func impatient() *sandbox.Machine {
	m := sandbox.New()
	m.Interrupt = func() error { return errors.New(stopped) }
	return m
}

var (
	patternItem = regexp.MustCompile(`^(?:[()]|(\.|[\w ]|%[acdlpsuwxACDLPSUWX.%(*-]|\[\^?(?:[a-f]-[g-z]|\w|%[adsDW])+\])([*+?-]?))`)
	inRegexp    = strings.NewReplacer(
		"%a", "[:alpha:]", "%c", "[:cntrl:]", "%d", "[:digit:]", "%l", "[:lower:]", "%p", "[:punct:]",
		"%s", "[:space:]", "%u", "[:upper:]", "%w", "[:alnum:]", "%x", "[:xdigit:]",
		"%A", "[:^alpha:]", "%C", "[:^cntrl:]", "%D", "[:^digit:]", "%L", "[:^lower:]", "%P", "[:^punct:]",
		"%S", "[:^space:]", "%U", "[:^upper:]", "%W", "[:^alnum:]", "%X", "[:^xdigit:]", "%%", "%", "%", `\`)
)

// asRegexp translates a pattern, if it is a plain one. Otherwise it returns nil.
func asRegexp(pattern string) *regexp.Regexp {
	if strings.Contains(pattern, "()") || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		return nil
	}
	expression := "(?s)"
	for rest := pattern; rest != ""; {
		item := patternItem.FindStringSubmatch(rest)
		switch {
		case rest == "$", rest == pattern && rest[0] == '^':
			expression, rest = expression+rest[:1], rest[1:]
			continue
		case item == nil:
			return nil
		case item[1] == "":
			expression += item[0]
		case item[1][0] == '%':
			expression += "[" + inRegexp.Replace(item[1]) + "]"
		default:
			expression += inRegexp.Replace(item[1])
		}
		expression, rest = expression+strings.Replace(item[2], "-", "*?", 1), rest[len(item[0]):]
	}
	compiled, _ := regexp.Compile(expression)
	return compiled
}

// FuzzStrings takes the first text for a pattern, a replacement, a format and a numeral, and tries it on the second.
func FuzzStrings(f *testing.F) {
	for _, seed := range [][2]string{
		{"^(%a+)[ ,]-([^a-z%d]?)%.*$", "ab  C."}, {"(a*(.)%w(%s*))", "aaab c"}, {"%f[%w]%b()()(.)%2", "a(b(c))dd"}, {"[]%]a-]x-", "-x"},
		{"%-+ #05.2d%%", "\r\n\x00\"\\1"}, {"%#10.3x", ""}, {"%5.1s", "é"}, {"%.99g", ""}, {"%c", ""}, {"-0x1.8p3", ""}, {"12.5e-400", ""},
	} {
		f.Add(seed[0], seed[1], -1.5)
	}
	m := impatient()
	globals := m.Globals(nil, nil)
	compile := func(code string) func(t *testing.T, p, s string, n float64) (string, bool) {
		chunk, err := m.Compile(code, "@test", globals, "p", "s", "n")
		require.NoError(f, err)
		return func(t *testing.T, p, s string, n float64) (outcome string, ok bool) {
			use := func(result lua.LValue) { outcome = sandbox.Show(result) }
			if failure := m.Run(globals, chunk.Main, use, lua.LString(p), lua.LString(s), lua.LNumber(n)); failure != nil {
				require.NotContains(t, sandbox.Show(failure.Value), ourBug)
				return sandbox.Show(failure.Value), false
			}
			return outcome, true
		}
	}
	find := compile("return table.concat({s:find(p)}, '|')")
	agree := compile(`local same, count = s:gsub(p, '%0')
		if p:sub(1, 1) == '^' then return same == s end
		for _ in s:gmatch(p) do count = count - 1 end
		return same == s and count == 0`)
	replace, quote := compile("return (s:gsub('(.)()', p))"), compile("return ('%q'):format(s)")
	format := compile("return p:format(n, s, n)")

	f.Fuzz(func(t *testing.T, p, s string, n float64) {
		found, ok := find(t, p, s, n)
		isASCII := !strings.ContainsFunc(s, func(c rune) bool { return c > 127 })
		if oracle := asRegexp(p); oracle != nil && isASCII && found != stopped && oracle.NumSubexp() <= 32 {
			var want []string
			if at := oracle.FindStringIndex(s); at != nil {
				want = append([]string{fmt.Sprint(at[0]+1, "|", at[1])}, oracle.FindStringSubmatch(s)[1:]...)
			}
			require.True(t, ok, found)
			require.Equal(t, strings.Join(want, "|"), found, oracle)
		}
		if outcome, ok := agree(t, p, s, n); ok {
			require.Equal(t, "true", outcome)
		}
		replace(t, p, s, n)

		if quoted, ok := quote(t, p, s, n); ok && len(s) < 100 {
			require.Equal(t, s, run(m, "return "+quoted))
		}
		if formatted, ok := format(t, p, s, n); ok && !strings.Contains(p+s, "(") && !strings.Contains(p, "c") {
			require.NotContains(t, formatted, "(", "which is how package fmt complains")
		}
		if want, err := strconv.ParseFloat(p, 64); err == nil && !math.IsNaN(want) && !strings.Contains(p, "_") {
			got, length := sandbox.ScanNumber(p)
			require.Equal(t, []any{want, len(p)}, []any{got, length})
		}
	})
}

// callBuiltin calls the function that the first byte picks, on an odd value for each further byte.
const callBuiltin = `
	local all, args = {}, {}
	for _, library in ipairs{_G, string, table, math, coroutine} do
		for _, f in pairs(library) do all[#all+1] = type(f) == 'function' and f or nil end
	end
	local function echo(...) return ... end
	local odd = {nil, false, 0, 1, -1, 2, 0.5, 16384, 2^31, -2^53, 2^63, 1/0, 0/0, '', 'a', '10', '%', '#', '\0', {}, {3, 1, 2}, {'a', nil, x = {}, [16384] = 1},
		string, echo, error, coroutine.create(echo), coroutine.wrap(echo), setmetatable({}, {__index = echo, __call = echo, __tostring = 1, __metatable = 1})}
	for i = 2, #picks do args[i-1] = odd[picks:byte(i) % 28 + 1] end
	return all[(picks:byte() or 0) % #all + 1](unpack(args, 1, #picks - 1))`

// FuzzCode runs any code, and calls any built-in function. Each ends in a result or in an error of Lua's,
// and leaves nothing for the next script to see.
func FuzzCode(f *testing.F) {
	for i, seed := range []string{
		"local a, b = 1, '2' a, b = b, a return a .. b, -a % 3 ^ b, #{a, [b] = 1, c = 2}, a < 'x' or not b and 0x1F",
		"local t = {3, 1, 2} table.sort(t, function(a, b) return a > b end) table.insert(t, 1, table.remove(t)) return table.concat(t, ',', 2)",
		"for i = 1, 9, 2 do local f = function(...) return i, select('#', ...) end if f() > 3 then break elseif i then else end end",
		"local n = 0 repeat local m = n n = n + 1 until m > 2 while n > 0 do n = n - 1 end for k, v in pairs{1, x = 2} do n = n + v end return n",
		"local t = setmetatable({}, {__index = rawget, __call = error, __concat = type}) function t.a:b(...) end return pcall(t, t .. 1)",
		"local c = coroutine.wrap(function(...) coroutine.yield(unpack{...}) end) c(1) return xpcall(c, tostring) --[=[ x ]=]",
		"return loadstring('return [[a]], \"\\65\\n\"')():rep(2):sub(-1):byte(), tonumber('z', 36), math.random(2), math.fmod(1, 0), next{}",
	} {
		f.Add(seed, string([]byte{byte(13 * i), 20, 3, 14}))
	}
	const probe = "local n = 0 for _ in pairs(_G) do n = n + 1 end return ('%d %s'):format(n, tostring(getmetatable('').__index == string))"
	m := impatient()
	untouched := run(m, probe)
	require.Regexp(f, `^\d+ true$`, untouched)
	globals := m.Globals(nil, nil)
	call, err := m.Compile(callBuiltin, "@test", globals, "picks")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, code, picks string) {
		if failure := m.Run(globals, call.Main, func(lua.LValue) {}, lua.LString(picks)); failure != nil {
			require.NotContains(t, sandbox.Show(failure.Value), ourBug)
		}
		if outcome := run(m, code); !strings.Contains(code, "failed") {
			require.NotContains(t, outcome, ourBug)
		}
		require.Equal(t, untouched, run(m, probe))
	})
}
