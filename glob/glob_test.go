package glob_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/glob"
)

func ExampleMatch() {
	for _, key := range []string{"user:7:name", "user:42:", "user:x:name"} {
		fmt.Println(key, glob.Match([]byte("user:[0-9]*:?*"), []byte(key)))
	}
	// Output:
	// user:7:name true
	// user:42: false
	// user:x:name false
}

func ExampleMatchFold() {
	fmt.Println(glob.MatchFold([]byte("MaxMemory*"), []byte("maxmemory-policy")))
	// Output: true
}

// corners is checked against real Redis too.
var corners = []struct {
	pattern, text string
	want          bool
}{
	{"", "", true},
	{"", "a", false},
	{"**", "", false},
	{"?", "", false},
	{"a**", "a", true},
	{"a", "A", false},
	{"*ab", "aaab", true},
	{"*a*b", "ba", false},
	{"a?c", "a\x00c", true},
	{"?", "é", false},
	{"??", "é", true},
	{`\*`, "*", true},
	{`\*`, "a", false},
	{`a\`, `a\`, true},
	{`a\`, "a", false},
	{"[abc]", "b", true},
	{"[^abc]", "b", false},
	{"[!a]", "b", false},
	{"[c-a]", "b", true},
	{"[*]", "a", false},
	{`[\]]`, "]", true},
	{`[a\-c]`, "b", false},
	{`[\a-c]`, "-", true},
	{`[\`, `\`, true},
	{"[]", "]", false},
	{"[]]", "]", false},
	{"[^]", "x", true},
	{"[", "[", false},
	{"[^", "x", true},
	{"[ab", "b", true},
	{"[a*", "ab", false},
	{"[a-", "-", true},
	{"[a-]", "-", false},
	{"[a-]", "_", true},
	{"[a-]x", "x", true},
	{"[\x80-\xff]", "\xc3", true},
	{"[a-\xff]", "z", false},
	{"[a-\xff]", "A", true},
	{strings.Repeat("**?", 1000) + "*", strings.Repeat("a", 1002), true},
	{strings.Repeat("*?", 1001), strings.Repeat("a", 1002), false},
}

// Within and past the limit: Stars in a pattern
func TestCorners(t *testing.T) {
	for _, c := range corners {
		assert.Equal(t, c.want, glob.Match([]byte(c.pattern), []byte(c.text)), "%.20q on %.20q", c.pattern, c.text)
	}
}

func TestFold(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"GeT", "gEt", true},
		{`\G`, "g", true},
		{"[G]", "g", true},
		{"[A-H]", "g", true},
		{"[^a-h]", "G", false},
		{`[\G]`, "g", false},
		{"[Z-a]", "a", false},
		{"@", "`", false},
		{"É", "é", false},
	} {
		assert.Equal(t, c.want, glob.MatchFold([]byte(c.pattern), []byte(c.text)), "%q on %q", c.pattern, c.text)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	pieces := [][2]string{
		{"*", ".*"}, {"?", "."}, {"a", "a"}, {"B", "B"}, {`\*`, `\*`},
		{"[ab]", "[ab]"}, {"[^a]", "[^a]"}, {"[c-a]", "[a-c]"},
	}
	rapid.Check(t, func(t *rapid.T) {
		var pattern, expression string
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces") {
			pattern, expression = pattern+piece[0], expression+piece[1]
		}
		exact, folded := regexp.MustCompile("^"+expression+"$"), regexp.MustCompile("(?i)^"+expression+"$")
		for _, text := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]byte("aAbBc*")), 1, 6), 20, 20).Draw(t, "texts") {
			require.Equal(t, exact.Match(text), glob.Match([]byte(pattern), text), "%q", text)
			require.Equal(t, folded.Match(text), glob.MatchFold([]byte(pattern), text), "%q", text)
		}
	})
}

// A matcher that went back to every star would never finish this.
func TestManyStarsNeedNoMemoryAndFinish(t *testing.T) {
	pattern, text := []byte(strings.Repeat("[a-c]*", 500)+"b"), []byte(strings.Repeat("a", 10_000))
	matched := true
	assert.Zero(t, testing.AllocsPerRun(1, func() { matched = glob.Match(pattern, text) }))
	assert.False(t, matched)
}

func FuzzMatch(f *testing.F) {
	// A pattern of only these pieces means much the same to package regexp.
	plain := regexp.MustCompile(`^(\\[*?[\\]|[*?\w ]|\[\^?([a-m]-[n-z]|\w)+\])*$`)
	inRegexp := strings.NewReplacer(`\\`, `\\`, `\*`, `\*`, `\?`, `\?`, "*", ".*", "?", ".")
	f.Add([]byte(`a*[^b-xZ]?\**b`), []byte("aabyb*ab"))
	f.Add([]byte(`*[^a-\]?\`), []byte("a[*"))
	f.Fuzz(func(t *testing.T, pattern, text []byte) {
		if len(pattern) < 1000 && len(text) > 0 && glob.Match(pattern, text) {
			require.True(t, glob.Match(append([]byte("*"), pattern...), append([]byte("x"), text...)))
		}
		if len(pattern) < 1000 && len(text) > 0 && plain.Match(pattern) && !bytes.ContainsFunc(text, func(c rune) bool { return c > 127 }) {
			expression := "^" + inRegexp.Replace(string(pattern)) + "$"
			require.Equal(t, regexp.MustCompile("(?s)"+expression).Match(text), glob.Match(pattern, text))
			require.Equal(t, regexp.MustCompile("(?si)"+expression).Match(text), glob.MatchFold(pattern, text))
		}
		var escaped []byte
		for _, c := range text {
			escaped = append(escaped, '\\', c)
		}
		require.True(t, glob.Match(escaped, text))
	})
}

func BenchmarkMatch(b *testing.B) {
	pattern, text := []byte("user:*:sess[a-z]on"), []byte("user:1234567:session")
	for b.Loop() {
		glob.Match(pattern, text)
	}
}
