package transcript

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/docpage"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestTheSessionsOfAPage(t *testing.T) {
	page := strings.Join([]string{
		"> A quotation, not a prompt.",
		"```redis-cli",
		`127.0.0.1:6379[2]> SET k "a b"`,
		"OK",
		"```",
		"<details>", "```redis-cli", "> PING", "```", "</details>",
		"```redis-cli debug redglass-only", "# (in terminal 2)", "> PING", "```",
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
	sessions, err := OnPage(docpage.Parse("page.md", page))
	require.NoError(t, err)
	require.Len(t, sessions, 3)
	assert.Equal(t, []Step{
		{Line: 3, Args: []string{"SET", "k", "a b"}, Reply: "OK\n"},
		{Line: 22, Args: []string{"TIME"}, Reply: "1) \"1\"\n2) \"2\"\n", After: 2 * time.Second, Varies: true},
	}, sessions[0].Steps)
	assert.Equal(t, &Transcript{File: "page.md", IsAnswer: true, Steps: []Step{{Line: 8, Args: []string{"PING"}}}}, sessions[1])
	assert.Equal(t, []Step{{Line: 13, Args: []string{"PING"}, Second: true}}, sessions[2].Steps)
	assert.Contains(t, sessions[2].Settings, "--enable-debug-command")
	assert.Equal(t, []bool{false, true, false}, []bool{sessions[0].SuitsRedis(), sessions[1].SuitsRedis(), sessions[2].SuitsRedis()})
}

func TestABlockThatWouldEscapeTheReplayIsAMistake(t *testing.T) {
	for page, want := range map[string]string{
		"```redis-cli cluster\n> PING\n```":                 `f:1: unknown label "cluster"`,
		"```redis-cli\n# PING\n```":                         `f:1: the block has no command`,
		"```redis-cli\n> PING\n```\n```redis-cli\nGET\n```": `f:5: "GET" comes before any command`,
	} {
		_, err := OnPage(docpage.Parse("f", page))
		assert.EqualError(t, err, want)
	}
}

// A witness counts the failures of a test, and does not pass them on.
type witness struct {
	testing.TB
	failures int
}

func (w *witness) Errorf(string, ...any) { w.failures++ }

func TestAWrongReplyFailsTheReplay(t *testing.T) {
	// The second terminal is in no transaction, so only its reply is wrong.
	tr, err := Parse("f", "> MULTI\nOK\n# (in terminal 2)\n> PING\nQUEUED\n> PING\nQUEUED")
	require.NoError(t, err)
	w := &witness{TB: t}
	tr.Replay(w, servertest.Epoll)
	assert.Equal(t, 1, w.failures)
	tr.ReplayOnRedis(w)
	assert.Equal(t, 2, w.failures)
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"OK":                `f:1: "OK" comes before any command`,
		"\n# (any ordre)":   `f:2: unknown note "any ordre"`,
		"# (heights 2 0)":   `f:1: unknown note "heights 2 0"`,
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
