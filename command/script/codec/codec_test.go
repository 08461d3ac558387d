package codec_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/command/script/codec"
	"github.com/redglass/redglass/command/script/sandbox"
)

// Single results and the words of errors are compared with Redis in e2e/scripts.

// load compiles code that sees the codecs, and its argument as input.
func load(t testing.TB, code string) (*sandbox.Machine, *lua.LTable, *sandbox.Chunk) {
	m := sandbox.New()
	globals := m.Globals(sandbox.Library{
		"cjson": m.Seal(codec.NewJSON(m).Library(m)), "cmsgpack": m.Seal(codec.MessagePack(m)), "struct": m.Seal(codec.Struct(m)),
	}, nil)
	chunk, err := m.Compile(code, "@test", globals, "input")
	require.NoError(t, err)
	return m, globals, chunk
}

// compile returns a function that runs some code on an input, and gives its result or its error.
func compile(t *testing.T, code string) func(input string) (outcome string, ok bool) {
	m, globals, chunk := load(t, code)
	return func(input string) (outcome string, ok bool) {
		if failure := m.Run(globals, chunk.Main, func(result lua.LValue) { outcome = sandbox.Show(result) }, lua.LString(input)); failure != nil {
			return sandbox.Show(failure.Value), false
		}
		return outcome, true
	}
}

func TestTheMessagePackInTheComment(t *testing.T) {
	packed, _ := compile(t, "return cmsgpack.pack{1, -2, 300, 'ok', true, 0.5}")("")
	assert.Equal(t, "\x96\x01\xfe\xcd\x01\x2c\xa2ok\xc3\xca\x3f\x00\x00\x00", packed)
}

// document makes up JSON that Lua can hold: with no empty array, and no number of over 14 digits.
func document(t *rapid.T, depth int) string {
	text := func() string {
		encoded, err := json.Marshal(rapid.String().Filter(utf8.ValidString).Draw(t, "text"))
		require.NoError(t, err)
		return string(encoded)
	}
	var parts []string
	switch kind := rapid.IntRange(0, min(2+depth, 4)).Draw(t, "kind"); kind {
	case 0:
		return text()
	case 1:
		return rapid.StringMatching(`-?[1-9]\d{0,9}(\.\d{1,4})?(e-?\d\d)?`).Draw(t, "number")
	case 2:
		return rapid.SampledFrom([]string{"true", "false"}).Draw(t, "boolean")
	case 3:
		for range rapid.IntRange(1, 5).Draw(t, "items") {
			parts = append(parts, document(t, depth-1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for range rapid.IntRange(1, 5).Draw(t, "fields") {
		parts = append(parts, text()+": "+document(t, depth-1))
	}
	return "{" + strings.Join(parts, ",\n") + "}"
}

func TestADocumentSurvivesBothCodecs(t *testing.T) {
	recode := compile(t, "return cjson.encode(cmsgpack.unpack(cmsgpack.pack(cjson.decode(input))))")
	rapid.Check(t, func(t *rapid.T) {
		want := document(t, 4)
		got, ok := recode(want)
		require.True(t, ok, got)
		require.JSONEq(t, want, got)
	})
}

func TestBadInputGetsAnErrorOfItsOwn(t *testing.T) {
	for code, inputs := range map[string]*rapid.Generator[string]{
		"cjson.decode(input)":    rapid.StringMatching(`([][{}:," \\]|\\u[0-9d8c]{0,4}|-|0x|1|e|\.|true|nul|inf){0,12}`),
		"cmsgpack.unpack(input)": rapid.Map(rapid.SliceOf(rapid.ByteRange(0x7e, 0xe0)), func(b []byte) string { return string(b) }),

		"struct.unpack(input, ('\\3\\255\\0'):rep(9))": rapid.StringMatching(`([<>!xbBhHlLTiIfdsc]\d?){0,6}`),
		"struct.pack(input, 1, -2, '3', 1e30, 5, 6)":   rapid.StringMatching(`([<>!xbBhHlLTiIfdsc]\d?){0,6}`),
	} {
		decode := compile(t, code)
		rapid.Check(t, func(t *rapid.T) {
			outcome, _ := decode(inputs.Draw(t, "input"))
			require.NotContains(t, outcome, "the Lua interpreter has failed", code)
		})
	}
}
