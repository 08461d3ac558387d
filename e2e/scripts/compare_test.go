package scripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A pair is a client of ours and one of Redis.
type pair struct{ ours, theirs *servertest.Client }

func newPair(t *testing.T) pair {
	return pair{servertest.Epoll.Start(t).Dial(t), servertest.Dial(t, "tcp", peer.Redis74.Serve(t))}
}

func (p pair) do(args ...string) { p.ours.Do(args...); p.theirs.Do(args...) }

func (p pair) agree(t *testing.T, args ...string) {
	t.Helper()
	if want, got := p.theirs.Do(args...).String(), p.ours.Do(args...).String(); want != got {
		t.Errorf("%q\nRedis: %s\nours:  %s", args, want, got)
	}
}

// agreeOnAll sends some requests, whose arguments are parted by |, in each protocol.
func agreeOnAll(t *testing.T, requests ...string) {
	t.Helper()
	for _, protocol := range []string{"2", "3"} {
		p := newPair(t)
		p.do("HELLO", protocol)
		for _, request := range requests {
			p.agree(t, strings.Split(request, "|")...)
		}
	}
}

func TestScriptsGiveWhatTheyGiveOnRedis(t *testing.T) {
	p := newPair(t)
	files, err := filepath.Glob("testdata/*.lua")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, protocol := range []string{"2", "3"} {
		p.do("HELLO", protocol)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			for line := range strings.Lines(string(text)) {
				p.do("FLUSHDB")
				p.agree(t, "EVAL", strings.TrimSpace(line), "2", "first", "second", "word", "5")
			}
		}
	}
}

func TestErrorsNameTheLineThatRedisNames(t *testing.T) {
	p := newPair(t)
	for _, code := range []string{
		"local t = {}\n\nreturn t.a.b",
		"local function f()\n  return nil .. 'x'\nend\nreturn {\n  f()\n}",
		"local x = 1 +\n  {}",
		"redis.call('set',\n  'k',\n  {})",
		"#!lua\nlocal a\r\n\r\nerror('here')",
		"local function check(x)\n  error('blame the caller', 2)\nend\ncheck()\nreturn 1",
		"--[[\n]] local s = [[\n]]\nfor i = 1, s do\nend",
		"return 1\n\n+",
	} {
		p.agree(t, "EVAL", code, "0")
	}
}

func TestScriptCommandsAnswerAsOnRedis(t *testing.T) {
	const sha = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db" // of return 1
	upper := strings.ToUpper(sha)
	agreeOnAll(t,
		"evalsha|"+sha+"|0", "evalsha|short|x", "evalsha|"+sha+"|x",
		"script|load|return 1", "evalsha|"+upper+"|0", "evalsha_ro|"+sha+"|0", "script|exists|"+sha+"|"+upper+"|no",
		"script|flush|now", "script|flush|sync|sync", "script|flush", "script|exists|"+sha,
		"eval|return 1|-1", "eval|return 1|2|k", "eval|return 1|x", "script|kill", "script|debug|no", "script|debug|x",
		"eval_ro|return redis.call('del', 'k')|0", "eval_ro|return redis.call('publish', 'c', 'm')|0",
		"eval|#!lua|0", "eval|#!js\n|0", "eval|#!lua x\n|0", "eval|#!lua \"\n|0", "eval_ro|#!lua\nreturn 1|0",
		"eval|#!lua flags=x\n|0", "eval|#!lua flags=\nreturn 1|0", "eval|#!lua flags=no-writes,\n|0",
		"eval|#!lua flags=no-writes,allow-oom\r\nreturn redis.call('set', 'k', 1)|0",
		"multi", "eval|return redis.call('incr', 'n')|0", "eval|error('x')|0", "eval|return redis.call('blpop', 'l', 0)|0", "exec",
	)
}

func TestFunctionCommandsAnswerAsOnRedis(t *testing.T) {
	const (
		load    = "function|load|"
		counter = "#!lua name=lib\nlocal n = 0\nredis.register_function{function_name = 'Count', description = 'd', " +
			"flags = {'no-writes', 'allow-stale'}, callback = function(keys, args) n = n + 1 return {n, keys, args} end}"
		named = load + "#!lua name=a\n"
	)
	agreeOnAll(t,
		load+counter, load+counter, "fcall|count|1|k|a", "fcall_ro|COUNT|0", load+"replace|"+counter, "fcall|count|0", "function|list|withcode",
		load+"#!LUA name=other\nredis.register_function('put', function(keys) return redis.call('incr', keys[1]) end)",
		"fcall|put|1|n", "fcall|put|0", "fcall_ro|put|1|n", "fcall|none|x", "fcall|put|x", "fcall|put|-1", "fcall|put|1",
		"function|stats", "function|kill", "function|list|libraryname|O*", "function|list|libraryname", "function|list|x",
		"function|list|withcode|withcode", "function|delete|LIB", "function|delete|lib",
		load+"x|y", load+"return 1", load+"#!lua", load+"#!lua\n", load+"#!lua name=\n", load+"#!lua name=a name=b\n",
		load+"#!lua x=1\n", load+"#!c name=a\n", named, named+"return +", named+"error('x')", named+"redis.call('ping')", named+"x = 1",
		named+"local function f() return tonumber('1') end f()",
		named+"redis.register_function('PUT', function() end)", named+"redis.register_function('a b', function() end)",
		named+"local r = redis r.register_function('late', function() r.register_function('f', type) end)", "fcall|late|0",
		load+"#!lua name=b\nredis.register_function('keys', function() return KEYS end)", "fcall|keys|0",
		"function|restore|junk", "function|restore|junk|how", "function|restore|a|b|c", "function|flush|x", "function|flush|a|b",
	)
}

func TestOnlyAScriptThatHasWrittenMayPassMaxmemory(t *testing.T) {
	const set = "return redis.call('set', 'k', 1)|0"
	agreeOnAll(t,
		"function|load|#!lua name=a\nredis.register_function('plain', function() return 1 end)\n"+
			"redis.register_function{function_name = 'bold', flags = {'allow-oom'}, callback = function() return redis.call('incr', 'n') end}",
		"config|set|maxmemory|1",
		"eval|"+set, "eval|return redis.call('get', 'k')|0", "eval|redis.call('del', 'k') "+set,
		"eval|#!lua\nreturn 1|0", "eval|#!lua flags=no-writes\nreturn 1|0", "eval|#!lua flags=allow-oom\n"+set,
		"fcall|plain|0", "fcall|bold|0", "function|load|#!lua name=b\n", "script|load|return 1",
		"multi", "eval|#!lua\nreturn 1|0", "exec",
	)
}

func TestAScriptHasItsUsersRights(t *testing.T) {
	agreeOnAll(t,
		"function|load|#!lua name=a\nredis.register_function('get', function(_, args) return redis.call('get', args[1]) end)",
		"acl|setuser|ann|on|nopass|~mine*|%R~shared|&news|+@all|-del", "auth|ann|x",
		"eval|return 1|1|other", "eval|return 1|1|shared", "eval_ro|return redis.call('get', KEYS[1])|1|shared",
		"eval|return redis.call('set', 'mine', 1)|0", "eval|return redis.call('set', 'shared', 1)|0", "eval|return redis.pcall('del', 'mine')|0",
		"eval|return redis.call('publish', 'news', 1)|0", "eval|return redis.call('publish', 'other', 1)|0",
		"eval|return {redis.acl_check_cmd('get', 'shared'), redis.acl_check_cmd('del', 'mine')}|0",
		"fcall|get|0|mine", "fcall|get|0|other",
	)
}

func TestErrorsAreCountedAsOnRedis(t *testing.T) {
	p := newPair(t)
	for _, code := range []string{
		"redis.call('set', 'k', 'v') redis.pcall('lpop', 'k') redis.pcall('lpop', 'k')", "redis.call('lpop', 'k')",
		"return redis.pcall('lpop', 'k')", "redis.pcall('nope') return {err = 'MINE x'}", "redis.call('get')", "error('x')",
	} {
		p.agree(t, "EVAL", code, "0")
		assert.Equal(t, p.theirs.Info("errorstats"), p.ours.Info("errorstats"), code)
	}
}
