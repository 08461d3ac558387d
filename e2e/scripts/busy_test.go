package scripts

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

const (
	spin   = "while true do end"
	killed = "^ERR Script killed by user with SCRIPT KILL"
)

func startImpatient(t *testing.T, tr servertest.Transport) (s *servertest.Server, runner, other *servertest.Client) {
	s = tr.Start(t, "--busy-reply-threshold", "1")
	return s, s.Dial(t), s.Dial(t)
}

// runLong sends a request, and returns the error that another client then gets.
func runLong(t *testing.T, runner, other *servertest.Client, request ...string) (busy string) {
	t.Helper()
	runner.Write(servertest.Encode(request...))
	servertest.Await(t, "BUSY", func() bool {
		busy = other.Do("GET", "k").Text
		return strings.HasPrefix(busy, "BUSY")
	})
	return busy
}

func TestAScriptCanBeKilledWhateverItDoes(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		_, runner, other := startImpatient(t, tr)
		for _, code := range []string{
			spin,
			"while true do pcall(function() " + spin + " end) end",
			"while true do xpcall(error, function() " + spin + " end) end",
			"while true do coroutine.resume(coroutine.create(function() " + spin + " end)) end",
			"while true do redis.call('get', 'k') end",
			"local function f() return f() end f()",
			"string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
			"table.sort({1, 2}, function() " + spin + " end)",
			"local t = {} for i = 1, 60 do t = {t, t} end return t",
			"local t = {} for i = 1, 60 do t = {t, t} end cjson.encode(t)",
			"local t = {} for i = 1, 100 do t[i] = t end cmsgpack.pack(t)",
		} {
			assert.Contains(t, runLong(t, runner, other, "EVAL", code, "0"), "SCRIPT KILL", code)
			assert.Contains(t, other.Do("FUNCTION", "KILL").Text, "BUSY")
			other.Check("+OK", "SCRIPT", "KILL")
			assert.Regexp(t, killed, runner.Read().Text, code)
			other.Check("$-1", "GET", "k")
			runner.Check(":1", "EVAL", "return 1", "0")
		}
	})
}

func TestAFunctionCanBeSeenAndKilled(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		_, runner, other := startImpatient(t, tr)
		runner.Check(`"lib"`, "FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('spin', function() "+spin+" end)")
		assert.Contains(t, runLong(t, runner, other, "FCALL", "spin", "0", "word"), "FUNCTION KILL")
		assert.Contains(t, other.Do("FUNCTION", "STATS").String(), `"name" "spin" "command" *["FCALL" "spin" "0" "word"] "duration_ms"`)
		assert.Contains(t, other.Do("SCRIPT", "KILL").Text, "BUSY")
		other.Check("+OK", "FUNCTION", "KILL")
		assert.Regexp(t, killed, runner.Read().Text)
	})
}

func TestRequestsAroundAKilledScriptRunOnceAndInOrder(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		_, runner, other := startImpatient(t, tr)
		runner.Write("INCR n\r\nMULTI\r\n" + servertest.Encode("EVAL", spin, "0") + "INCR n\r\n")
		runner.Expect(":1", "+OK", "+QUEUED", "+QUEUED")
		runLong(t, runner, other, "EXEC")
		runner.Write("INCR n\r\n")
		other.Check("+OK", "SCRIPT", "KILL")
		assert.Regexp(t, `^\*\[-ERR Script killed .* :2\]$`, runner.Read().String())
		runner.Expect(":3")
	})
}

func TestAScriptOutlastsItsClient(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		_, runner, other := startImpatient(t, tr)
		runLong(t, runner, other, "EVAL", "while true do redis.call('ping') end", "0")
		assert.NoError(t, runner.Conn.Close())
		assert.Contains(t, other.Do("PING").Text, "BUSY")
		other.Check("+OK", "SCRIPT", "KILL")
		servertest.Await(t, "the client to go", func() bool { return strings.Contains(other.Do("INFO").Text, "connected_clients:1\r") })
	})
}

func TestAScriptThatHasWrittenEndsOnlyWithTheServer(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		settings := []string{"--dir", t.TempDir(), "--appendonly", "yes", "--busy-reply-threshold", "1"}
		s := tr.Start(t, settings...)
		runner, other := s.Dial(t), s.Dial(t)
		runner.Check("+OK", "SET", "before", "1")
		runLong(t, runner, other, "EVAL", "redis.call('set', 'half', 1) "+spin, "0")
		assert.Regexp(t, "^UNKILLABLE", other.Do("SCRIPT", "KILL").Text)
		assert.Regexp(t, "^BUSY", other.Do("SHUTDOWN").Text)
		other.Write("SHUTDOWN NOSAVE\r\n")
		s.AwaitStop(t)
		tr.Start(t, settings...).Dial(t).Check(`*["1" $-1]`, "MGET", "before", "half")
	})
}

// Within and past the limit: A library's code, as it loads
func TestALibraryThatNeverLoadsIsRefused(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	began := time.Now()
	assert.Contains(t, c.Do("FUNCTION", "LOAD", "#!lua name=lib\n"+spin).Text, "FUNCTION LOAD timeout")
	assert.GreaterOrEqual(t, time.Since(began), 499*time.Millisecond, "it had its time")
	c.Check("*[]", "FUNCTION", "LIST")
}
