package scripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// library returns one whose only function has its name, and returns a text.
func library(name, text string) string {
	return "#!lua name=" + name + "\nredis.register_function('" + name + "', function() return '" + text + "' end)"
}

// logged returns the words of an AOF, in lower case.
func logged(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return strings.ToLower(strings.Join(strings.Fields(regexp.MustCompile(`[*$]\d+\r\n`).ReplaceAllString(string(text), "")), " "))
}

func TestTheAOFHasAScriptsEffectsAsOnRedis(t *testing.T) {
	ours, theirs := t.TempDir(), t.TempDir()
	p := pair{
		servertest.Epoll.Start(t, "--dir", ours, "--appendonly", "yes", "--appendfsync", "always").Dial(t),
		servertest.Dial(t, "tcp", peer.Redis74.Serve(t, "--dir", theirs, "--appendonly", "yes", "--appendfsync", "always")),
	}
	for _, code := range []string{
		"redis.call('sadd', 's', 'a') redis.call('get', 'k') redis.call('sadd', 's', 'b')",
		"redis.call('rpush', 'alone', 1)",
		"redis.call('get', 'k') redis.call('del', 'none') redis.call('publish', 'c', 'm')",
		"redis.call('rpush', 'l', 1) redis.call('rpush', 'l', 2) error('too late')",
		"redis.set_repl(redis.REPL_REPLICA) redis.call('rpush', 'l', 'skipped') redis.set_repl(redis.REPL_AOF) redis.call('rpush', 'l', 3)",
		"redis.call('rpush', 'l', 4) redis.call('select', 2) redis.call('rpush', 'l', 5) redis.set_repl(redis.REPL_NONE)",
	} {
		p.agree(t, "EVAL", code, "0")
	}
	p.do("MULTI")
	p.do("RPUSH", "l", "6")
	p.do("EVAL", "redis.call('rpush', 'l', 7) redis.call('rpush', 'l', 8)", "0")
	p.agree(t, "EXEC")
	log := logged(t, ours, "appendonly.aof")
	assert.Equal(t, logged(t, theirs, "appendonlydir", "appendonly.aof.1.incr.aof"), log)
	assert.Contains(t, log, "sadd s b exec rpush alone 1 multi")
}

func TestCodeAsWindowsSavesIt(t *testing.T) {
	const code = "#!lua name=mine \r\n-- Mine\r\n\r\nredis.register_function('f', function() return [[a\r\nb]] end)"
	dir := t.TempDir()
	c := servertest.Epoll.Start(t, "--appendonly", "yes", "--dir", dir).Dial(t)
	c.Check(`"mine"`, "FUNCTION", "LOAD", "\ufeff"+code)
	assert.Equal(t, "a\nb", c.Do("FCALL", "f", "0").Text)
	c.Check(":1", "EVAL", "\ufeff#!lua flags=no-writes\r\nreturn 1\r\n", "0")
	c.Check(":2", "EVAL", "\ufeffreturn 2", "0")

	aof, err := os.ReadFile(filepath.Join(dir, "appendonly.aof"))
	require.NoError(t, err)
	for _, stored := range []string{string(aof), c.Do("FUNCTION", "DUMP").Text} {
		assert.Contains(t, stored, "#!lua name=mine")
		assert.NotContains(t, stored, "\ufeff", "Redis could not load it")
	}
}

func TestLibrariesOutlastARestart(t *testing.T) {
	for name, way := range map[string]struct{ settings, request string }{
		"RDB":                {"", "SAVE"},
		"RDB of a child":     {"", "BGSAVE"},
		"AOF":                {"--appendonly yes", "PING"},
		"rewritten AOF":      {"--appendonly yes", "BGREWRITEAOF"},
		"AOF of no preamble": {"--appendonly yes --aof-use-rdb-preamble no", "BGREWRITEAOF"},
	} {
		t.Run(name, func(t *testing.T) {
			settings := append(strings.Fields(way.settings), "--dir", t.TempDir())
			s := servertest.Epoll.Start(t, settings...)
			c := s.Dial(t)
			c.Check(`"restored"`, "FUNCTION", "LOAD", library("restored", "back"))
			payload := c.Do("FUNCTION", "DUMP").Text
			c.Check(`"flushed"`, "FUNCTION", "LOAD", library("flushed", ""))
			c.Check("+OK", "FUNCTION", "FLUSH")
			c.Check("+OK", "FUNCTION", "RESTORE", payload)
			c.Check(`"deleted"`, "FUNCTION", "LOAD", library("deleted", ""))
			c.Check("+OK", "FUNCTION", "DELETE", "deleted")
			c.Check(`"replaced"`, "FUNCTION", "LOAD", library("replaced", "old"))
			c.Check(`"replaced"`, "FUNCTION", "LOAD", "REPLACE", library("replaced", "new"))
			c.Check("+OK", "FLUSHALL")
			require.Equal(t, servertest.Status, c.Do(way.request).Kind)
			servertest.Await(t, "the child", func() bool {
				return c.InfoInt("rdb_bgsave_in_progress")+c.InfoInt("aof_rewrite_in_progress")+c.InfoInt("aof_rewrite_scheduled") == 0
			})
			c.Write("SHUTDOWN NOSAVE\r\n")
			s.AwaitStop(t)

			check := func(c *servertest.Client) {
				servertest.Await(t, "the load", func() bool { return c.InfoInt("loading") == 0 })
				c.Check(`"back"`, "FCALL", "restored", "0")
				c.Check(`"new"`, "FCALL", "replaced", "0")
				assert.Len(t, c.Do("FUNCTION", "LIST").Elems, 2)
				c.Write("SHUTDOWN NOSAVE\r\n")
				c.ExpectClosed()
			}
			s = servertest.Epoll.Start(t, settings...)
			check(s.Dial(t))
			s.AwaitStop(t)
			check(servertest.Dial(t, "tcp", peer.Redis74.Serve(t, settings...)))
		})
	}
}

func TestPayloadsOfLibrariesGoBothWays(t *testing.T) {
	p, long := newPair(t), strings.Repeat("compressible ", 20)
	for _, way := range []pair{p, {p.theirs, p.ours}} {
		from, to := way.ours, way.theirs
		p.do("FUNCTION", "FLUSH")
		from.Check(`"a"`, "FUNCTION", "LOAD", library("a", long))
		from.Check(`"b"`, "FUNCTION", "LOAD", library("b", "new"))
		payload := from.Do("FUNCTION", "DUMP").Text
		to.Check(`"b"`, "FUNCTION", "LOAD", library("b", "old"))
		to.Check(`"c"`, "FUNCTION", "LOAD", library("c", "stays"))

		to.Check("-ERR Library b already exists", "FUNCTION", "RESTORE", payload)
		to.Check("-ERR Function not found", "FCALL", "a", "0")
		to.Check("-ERR DUMP payload version or checksum are wrong", "FUNCTION", "RESTORE", "x"+payload[1:], "FLUSH")
		to.Check("+OK", "FUNCTION", "RESTORE", payload, "REPLACE")
		to.Check(`"`+long+`"`, "FCALL", "a", "0")
		to.Check(`"new"`, "FCALL", "b", "0")
		to.Check(`"stays"`, "FCALL", "c", "0")
		to.Check("+OK", "FUNCTION", "RESTORE", payload, "FLUSH")
		to.Check("-ERR Function not found", "FCALL", "c", "0")
	}
}
