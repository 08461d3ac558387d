package codec_test

import (
	"encoding/json"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// properties hold for any bytes. A codec may lose something the first time or two, such as a nil in a list, but no more.
const properties = `
	local function try(f, ...)
		local function results(ok, ...)
			assert(ok or not tostring((...)):find('has failed'), ...)
			return ok and {n = select('#', ...), ...}
		end
		return results(pcall(f, ...))
	end
	local function settles(decode, encode, bytes)
		local function again(bytes)
			local values = try(decode, bytes)
			return values and (try(encode, unpack(values, 1, values.n)) or {})[1]
		end
		local first = again(bytes)
		local second = first and again(first)
		assert(not second or again(second) == second, 'it does not settle')
		return first, second
	end

	assert(cjson.decode(cjson.encode(input)) == input and cmsgpack.unpack(cmsgpack.pack(input)) == input)
	settles(cjson.decode, cjson.encode, input)
	settles(cmsgpack.unpack, cmsgpack.pack, input)

	local format, data = input:match('^([^\n]*)\n?(.*)')
	if format:find('c0') then -- whose length is given to pack, but does not come back from unpack
		try(struct.unpack, format, data)
		format = ''
	end
	local first, second = settles(function(b) return struct.unpack(format, b) end, function(...) return struct.pack(format, ...) end, data)
	local size = try(struct.size, format)
	if size and size[1] <= #data and #format < 1000 then
		assert(#first == size[1] and first == second)
	end
	return (try(cjson.decode, input) or {})[1]`

// requireSame compares what cjson has read with what package json has.
func requireSame(t *testing.T, want any, got lua.LValue) {
	table, _ := got.(*lua.LTable)
	switch want := want.(type) {
	case nil:
		require.Equal(t, lua.LTUserData, got.Type())
	case bool:
		require.Equal(t, lua.LBool(want), got)
	case float64:
		require.Equal(t, lua.LNumber(want), got)
	case string:
		require.Equal(t, lua.LString(want), got)
	case []any:
		require.Equal(t, len(want), table.Len())
		for i, item := range want {
			requireSame(t, item, sandbox.Item(table, i+1))
		}
	case map[string]any:
		for name, item := range want {
			requireSame(t, item, table.RawGetString(name))
		}
	}
}

// FuzzCodecs takes the bytes for JSON, for MessagePack, and for a line of struct's format and then its data.
func FuzzCodecs(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -2.5e3, true, null], "\u00e9\ud83d\ude00\n": {"": "\/"}}`, `[0x1F, -inf, nan, 007, +1]`, `"\ud800"`,
		"\x96\x01\xfe\xcd\x01\x2c\xa2ok\xc3\xca\x3f\x00\x00\x00", "\x82\xd9\x01k\xdc\x00\x02\xc0\xd3\x80\x00\x00\x00\x00\x00\x00\x01\x02\xde\x00\x00",
		">!4bi3xHd<fc2I9\n0123456789012345678901234567890123456789", "Bc0\n\x020123", "Bc0sl\n\x02abcd\x0001234567",
	} {
		f.Add(seed)
	}
	m, globals, chunk := load(f, properties)
	refusable := regexp.MustCompile(`(?i)\\ud[89a-f]`) // half of a pair, which Go replaces
	f.Fuzz(func(t *testing.T, input string) {
		var got lua.LValue
		if failure := m.Run(globals, chunk.Main, func(result lua.LValue) { got = result }, lua.LString(input)); failure != nil {
			t.Fatal(sandbox.Show(failure.Value))
		}
		var want any
		if json.Unmarshal([]byte(input), &want) == nil && utf8.ValidString(input) && len(input) < 2000 { // so it is not too deep
			if got != lua.LNil || !refusable.MatchString(input) {
				requireSame(t, want, got)
			}
		}
	})
}
