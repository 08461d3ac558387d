package inspect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/resp"
)

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"":                        `""`,
		"café 跳表":                 `"café 跳表"`,
		"a\"\\\r\n\t":             `"a\"\\\r\n\t"`,
		"《跳表》，好。":                 `"《跳表》，好。"`,
		"\x1b[2J\xff":             `"\x1b[2J\xff"`,
		"\u202ea":                 `"\xe2\x80\xaea"`,
		"e\u0301":                 `"e\xcc\x81"`,
		strings.Repeat("a", 1000): `"aaaaaaaaaaaaaaaaaaaa"+980B`,
		strings.Repeat("表", 11):   `"表表表表表表表表表表"+3B`,
	} {
		assert.Equal(t, want, quote([]byte(text), short))
	}
}

func TestWhatIsQuotedCanBeTypedBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := append(rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "bytes"), rapid.StringN(0, 20, -1).Draw(t, "letters")...)
		args, ok := resp.SplitArgs([]byte(quote(b, 1000)))
		require.True(t, ok)
		require.Equal(t, string(b), string(args[0]))
		require.LessOrEqual(t, columns(quote(b, short)), short+len(`""+100B`))
	})
}

func TestColumnsLineUpRoundWideLetters(t *testing.T) {
	var d drawing
	d.table(table{{"key", ">n"}, {"跳表", "1"}, {"a", "100"}})
	assert.Equal(t, drawing{"key     n", "跳表    1", "a     100"}, d)
}
