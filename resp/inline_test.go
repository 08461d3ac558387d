package resp

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSplitArgs(t *testing.T) {
	for line, want := range map[string][]string{
		" \t\v\f":            nil,
		"  set\ta  b \r\n":   {"set", "a", "b"},
		`"" ''`:              {"", ""},
		`"a b" 'c "d"'`:      {"a b", `c "d"`},
		`"\n\r\t\b\a\\\"\q"`: {"\n\r\t\b\a\\\"q"},
		`"\x41\xfF\x00"`:     {"A\xff\x00"},
		`"\xZZ" "\x4"`:       {"xZZ", "x4"},
		`"\x+1"`:             {"x+1"},
		`'it\'s \n'`:         {`it's \n`},
		`a\n key="b c"`:      {`a\n`, "key=b c"},
		"\xff\xc2\xa0 b":     {"\xff\xc2\xa0", "b"},
		"a\x00 \"":           {"a"},
	} {
		args, ok := SplitArgs([]byte(line))
		assert.True(t, ok, line)
		assert.Equal(t, want, texts(args), line)
	}
	for _, line := range []string{`"a`, `'a`, `a"`, `"a\"`, `"a\`, `'a\'`, `"a"b`, `'a''b'`} {
		_, ok := SplitArgs([]byte(line))
		assert.False(t, ok, line)
	}
}
