package transcript

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestParseMarkdown(t *testing.T) {
	page := strings.Join([]string{
		"> A quotation, not a prompt.",
		"```redis-cli",
		`127.0.0.1:6379[2]> SET k "a b"`,
		"OK",
		"```",
		"```sh",
		"go run .",
		"```",
		"  ```redis-cli",
		"  # A comment.",
		"  # (2s later)",
		"  # (varies)",
		"  > TIME",
		`  1) "1"`,
		`  2) "2"`,
		"  ```",
	}, "\r\n")
	tr, err := ParseMarkdown("page.md", page)
	require.NoError(t, err)
	assert.Equal(t, []Step{
		{Line: 3, Args: []string{"SET", "k", "a b"}, Reply: "OK\n"},
		{Line: 13, Args: []string{"TIME"}, Reply: "1) \"1\"\n2) \"2\"\n", After: 2 * time.Second, Varies: true},
	}, tr.Steps)
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"OK":                `f:1: "OK" comes before any command`,
		"\n# (any ordre)":   `f:2: unknown note "any ordre"`,
		"# (a while later)": `f:1: time: invalid duration "a while"`,
		`> GET "k`:          `f:1: unbalanced quotes in GET "k`,
	} {
		_, err := Parse("f", text)
		assert.EqualError(t, err, want)
	}
}

func TestAccepts(t *testing.T) {
	const ab, ba = "1) \"a\"\n2) \"b\"", "1) \"b\"\n2) \"a\""
	for _, c := range []struct {
		step             Step
		accepts, refuses string
	}{
		{Step{Reply: ab}, ab, ba},
		{Step{Reply: ab, AnyOrder: true}, ba, "1~ \"a\"\n2~ \"b\""},
		{Step{Reply: ab, AnyOrder: true}, ab, "1) \"a\"\n2) \"a\""},
		{Step{Reply: ab, Varies: true}, "1) \"x\"\n2) \"\\\"\"", `1) "a"`},
		{Step{Reply: "(integer) 5", Varies: true}, "(integer) 71", `"5"`},
		{Step{Reply: "...\nb:2\n..."}, "# Part\r\na:1\r\nb:2\r\nc:3\r\n", "a:1\r\nb:22\r\nc:3\r\n"},
		{Step{Reply: `"1.5"`}, `"1.5"`, `"125"`},
	} {
		assert.True(t, c.step.Accepts(c.accepts), "%+v", c)
		assert.False(t, c.step.Accepts(c.refuses), "%+v", c)
	}
}

func TestReadsAndPrintsAsRedisCLIDoes(t *testing.T) {
	const session = `FLUSHALL
ECHO "\x00\xFF\a\b\t\r\n\\\"\q\x4 é"
ECHO   'it\'s \n'
ECHO a"b c"
RPUSH l 1 2 3 4 5 6 7 8 9 10 ""
LMPOP 1 l LEFT COUNT 11
LRANGE l 0 -1
GET l
GET
ZADD z 1.5 a 2 b
ZRANGE z 0 -1 WITHSCORES
HGETALL none
SMEMBERS none
MSET a ohmytext b mynewtext
LCS a b IDX
LCS a b IDX MINMATCHLEN 4
COMMAND INFO set
`
	addr := peer.Redis74.Serve(t)
	for _, protocol := range []string{"2", "3"} {
		cli := exec.Command(peer.Redis74.Need(t, "bin/redis-cli"), "-u", "redis://"+addr, "--no-raw", "-"+protocol)
		cli.Stdin = strings.NewReader(session)
		want, err := cli.Output()
		require.NoError(t, err)

		client := servertest.Dial(t, "tcp", addr)
		client.Do("HELLO", protocol)
		var got strings.Builder
		for line := range strings.Lines(session) {
			args, err := splitCommand(line)
			require.NoError(t, err)
			got.WriteString(Format(args, client.Do(args...)) + "\n")
		}
		assert.Equal(t, string(want), got.String())
	}
}
