package codec

import (
	"fmt"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// A JSON is an instance of Lua CJSON 2.1.0, with its settings. encoding/json will not do: here a
// string is any bytes, a number has 14 digits, and scripts match the words of errors.
type JSON struct {
	null lua.LValue

	// A table with gaps is *excessively sparse* if its last index is over sparseSafe, and over
	// sparseRatio times its number of items. That is an error, or with sparseAsObject an object.
	sparseAsObject          choice
	sparseRatio, sparseSafe int

	encodeDepth, decodeDepth     int
	precision                    int
	encodeInvalid, decodeInvalid choice // numbers such as inf
	keepBuffer                   choice // is only reported
}

// A choice is a setting that is not a number.
type choice int

const (
	off choice = iota
	on
	asNull
)

// maxDepth bounds nesting in both JSON and MessagePack, whatever the settings say.
const maxDepth = 8000

// NewJSON returns an instance.
func NewJSON(m *sandbox.Machine) *JSON {
	j := &JSON{null: m.Null()}
	j.Reset()
	return j
}

// Reset gives every setting its default.
func (j *JSON) Reset() {
	*j = JSON{
		null: j.null, sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000,
		precision: 14, decodeInvalid: on, keepBuffer: on,
	}
}

// Library returns its functions. Those that change a setting return its value.
func (j *JSON) Library(m *sandbox.Machine) sandbox.Library {
	return m.Functions(map[string]sandbox.Builtin{
		"encode": j.encode, "decode": j.decode,
		"encode_sparse_array": settings(
			choose(&j.sparseAsObject, on), between(&j.sparseRatio, 0, math.MaxInt32), between(&j.sparseSafe, 0, math.MaxInt32)),
		"encode_max_depth":        settings(between(&j.encodeDepth, 1, math.MaxInt32)),
		"decode_max_depth":        settings(between(&j.decodeDepth, 1, math.MaxInt32)),
		"encode_number_precision": settings(between(&j.precision, 1, 14)),
		"encode_keep_buffer":      settings(choose(&j.keepBuffer, on)),
		"encode_invalid_numbers":  settings(choose(&j.encodeInvalid, asNull)),
		"decode_invalid_numbers":  settings(choose(&j.decodeInvalid, on)),
		"new": func(c sandbox.Call) int {
			const steps = 100
			m.Spend(steps)
			another := &JSON{null: j.null}
			another.Reset()
			return c.Return(another.Library(m).Table())
		},
	}).With(sandbox.Library{"null": j.null, "_NAME": lua.LString("cjson"), "_VERSION": lua.LString("2.1.0")})
}

// A setting takes argument i, unless it is nil, and returns its value.
type setting func(c sandbox.Call, i int) lua.LValue

func settings(all ...setting) sandbox.Builtin {
	return func(c sandbox.Call) int {
		c.Require(c.GetTop() <= len(all), len(all)+1, "found too many arguments")
		c.SetTop(len(all))
		for i, apply := range all {
			c.Push(apply(c, i+1))
		}
		return len(all)
	}
}

func between(value *int, least, most int) setting {
	return func(c sandbox.Call, i int) lua.LValue {
		n := c.IntOr(i, *value)
		if n < least || n > most {
			panic(c.BadArgument(1, fmt.Sprintf("expected integer between %d and %d", least, most)))
		}
		*value = n
		return lua.LNumber(n)
	}
}

func choose(value *choice, last choice) setting {
	names := []string{off: "off", on: "on", asNull: "null"}[:last+1]
	return func(c sandbox.Call, i int) lua.LValue {
		switch c.Get(i) {
		case lua.LNil:
		case lua.LTrue:
			*value = on
		case lua.LFalse:
			*value = off
		default:
			named := slices.Index(names, c.Text(i))
			c.Require(named >= 0, i, "invalid option '"+c.Text(i)+"'")
			*value = choice(named)
		}
		if *value == asNull {
			return lua.LString(names[asNull])
		}
		return lua.LBool(*value == on)
	}
}
