package scripts

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

func TestExcessEndsTheScriptAndNotTheServer(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	for code, want := range map[string]string{
		"local function f() return 1 + f() end f()":    "stack overflow",
		"local t = {} t[1] = t t[2] = t return t":      "reached lua stack limit",
		"local t = {} t.map = {k = t} return t":        "reached lua stack limit",
		"local t = {} t.k = t return cjson.encode(t)":  "excessive nesting",
		"return cmsgpack.unpack(('\\145'):rep(10000))": "stack overflow",
		"return ('x'):rep(2^40)":                       "not enough memory",

		"cjson.decode_max_depth(1e9) return cjson.decode(('['):rep(10000))": "too many nested",
	} {
		assert.True(t, strings.Contains(c.Do("EVAL", code, "0").String(), want), code) // the reply may be too long to show
		c.Check("+PONG", "PING")
	}
}

func TestAScriptLeavesNothingForTheNext(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	c.Check("$-1", "EVAL", "KEYS.x = 1 ARGV[3] = 1 cjson.encode_number_precision(1) redis.setresp(3) redis.call('select', 1)", "0")
	c.Check("+OK", "SET", "k", "v")
	c.Check(`*["nil" "nil" "123" "false" "v"]`, "EVAL",
		"return {tostring(next(KEYS)), tostring(next(ARGV)), cjson.encode(123), tostring(redis.call('get', 'none')), redis.call('get', 'k')}", "0")
}

// Within and past the limit: Scripts in the cache from EVAL
func TestOnlyLoadedScriptsAreKeptForGood(t *testing.T) {
	const kept = 500
	c := servertest.Epoll.Start(t).Dial(t)
	loaded := c.Do("SCRIPT", "LOAD", "return 'loaded'").Text
	for i := range kept + 10 {
		c.Check(":"+strconv.Itoa(i), "EVAL", "return "+strconv.Itoa(i), "0")
	}
	assert.Equal(t, kept+1, c.InfoInt("number_of_cached_scripts"))
	assert.Equal(t, 10, c.InfoInt("evicted_scripts"))
	c.Check(`"loaded"`, "EVALSHA", loaded, "0")
}

func TestAScriptsWritesReachOtherClientsWhenItEnds(t *testing.T) {
	s := servertest.Epoll.Start(t)
	c, waiter, watcher := s.Dial(t), s.Dial(t), s.Dial(t)
	watcher.Check("+OK", "WATCH", "jobs")
	waiter.Write("BLPOP jobs 0\r\n")
	servertest.Await(t, "BLPOP", func() bool { return c.InfoInt("blocked_clients") == 1 })
	c.Check(":2", "EVAL", "redis.call('lpush', 'jobs', 'first') return redis.call('lpush', 'jobs', 'second')", "0")
	waiter.Expect(`*["jobs" "second"]`)
	watcher.Write("MULTI\r\nEXEC\r\n")
	watcher.Expect("+OK", "*-1")
}

func TestNoKeyExpiresUnderAScript(t *testing.T) {
	c := servertest.Epoll.Start(t, "--busy-reply-threshold", "1").Dial(t)
	c.Check(`"v"`, "EVAL", `redis.call('set', 'k', 'v', 'px', 1)
		local start = os.clock() while os.clock() - start < 0.15 do end
		return redis.call('get', 'k')`, "0")
	c.Check("$-1", "GET", "k")
}
