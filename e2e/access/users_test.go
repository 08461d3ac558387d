package access

import (
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

const noKey = "-NOPERM No permissions to access a key"

// logged returns the count, reason, context, object and user of each entry in ACL LOG.
func logged(c *servertest.Client) (entries []string) {
	for _, entry := range c.Do("ACL", "LOG").Elems {
		f := entry.Texts()
		entries = append(entries, strings.Join([]string{f[1], f[3], f[5], f[7], f[9]}, " "))
	}
	return entries
}

func TestLoggingIn(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		ok(c, "ACL SETUSER ann >old >new +@all")
		c.Check(wrongPass, "AUTH", "ann", "new")
		ok(c, "ACL SETUSER ann on <old")
		c.Check(wrongPass, "AUTH", "ann", "old")
		c.Check(wrongPass, "HELLO", "3", "AUTH", "Ann", "new")
		c.Check(`"default"`, "ACL", "WHOAMI")
		assert.Equal(t, servertest.Array, c.Do("HELLO", "2", "AUTH", "ann", "new").Kind)
		assert.Contains(t, c.Do("CLIENT", "INFO").Text, " user=ann ")
		assert.Equal(t, []string{"1 auth toplevel HELLO Ann", "2 auth toplevel AUTH ann"}, logged(c))

		ok(c, "ACL SETUSER default off")
		ok(c, "ACL SETUSER ann off") // which keeps only new logins out
		c.Check(`"ann"`, "ACL", "WHOAMI")
		dial().Check("-NOAUTH Authentication required.", "PING")
		c.Check("+RESET", "RESET")
		c.Check("-NOAUTH Authentication required.", "PING")
	})
}

func TestRequirePassIsTheDefaultUsersPassword(t *testing.T) {
	onBoth(t, func(_ *testing.T, dial dialer) {
		c := dial()
		ok(c, "AUTH first")
		ok(c, "ACL SETUSER default >second")
		ok(c, "AUTH second")
		c.Check("+OK", "CONFIG", "SET", "requirepass", "a\x00b")
		c.Check(wrongPass, "AUTH", "second")
		c.Check(wrongPass, "AUTH", "a")
		c.Check("+OK", "AUTH", "default", "a\x00b")
	}, "--requirepass", "first")
}

func TestRightsAreCheckedWheneverACommandRuns(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		admin, c := dial(), dial.logIn("ann", "+@all ~a* &a")
		c.Write("GET b\r\nPUBLISH b m\r\nMULTI\r\nGET b\r\nEXEC\r\nMULTI\r\nSET a 1\r\nSET ab 1\r\nPING\r\n")
		c.Expect(noKey, "-NOPERM No permissions to access a channel", "+OK", noKey,
			"-EXECABORT Transaction discarded because of previous errors.", "+OK", "+QUEUED", "+QUEUED", "+QUEUED")
		ok(admin, "ACL SETUSER ann resetkeys ~a? -ping")
		replies := c.Do("EXEC").Texts()
		assert.Regexp(t, "^NOPERM ACLs rules changed .*: no permission to touch the specified keys$", replies[0])
		assert.Equal(t, "OK", replies[1])
		assert.Regexp(t, "no permission to execute the command or subcommand$", replies[2])

		assert.Regexp(t, "^ERR ACL failure in script: No permissions to access a key", c.Do("EVAL", "return redis.call('get', 'b')", "0").Text)
		c.Check(`*[:1 $-1]`, "EVAL", "return {redis.acl_check_cmd('get', 'ab'), redis.acl_check_cmd('get', 'b')}", "0")

		c.Write("BLPOP al 0\r\n")
		servertest.Await(t, "it is blocked", func() bool { return admin.InfoInt("blocked_clients") == 1 })
		ok(admin, "ACL SETUSER ann resetkeys")
		admin.Check(":1", "RPUSH", "al", "x")
		c.Expect(noKey)
		admin.Check(":1", "LLEN", "al")

		assert.Equal(t, []string{
			"1 key toplevel al ann", "1 key lua b ann", "1 command multi ping ann", "1 key multi a ann",
			"1 key multi b ann", "1 channel toplevel b ann", "1 key toplevel b ann",
		}, logged(admin))
		for kind, want := range map[string]int{"auth": 0, "cmd": 1, "key": 5, "channel": 1} {
			assert.Equal(t, want, admin.InfoInt("acl_access_denied_"+kind), kind)
		}
	})
}

func TestSortPatternsNeedEveryKey(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		dial().Check(":1", "RPUSH", "l", "1")
		c := dial.logIn("ann", "+sort +eval ~l (+get ~*)")
		assert.Contains(t, c.Do("SORT", "l", "GET", "k*").Text, "insufficient ACL permissions")
		assert.Contains(t, c.Do("EVAL", "return redis.call('sort', 'l', 'by', 'k*')", "0").Text, "insufficient ACL permissions")
		dial.logIn("bob", "+sort %R~*").Check("*[$-1]", "SORT", "l", "GET", "k*")
	})
}

// Redis checks only the first of these keys, and uses the second.
func TestARepeatedOptionHidesNoKey(t *testing.T) {
	s := servertest.Epoll.Start(t)
	c := dialer(func() *servertest.Client { return s.Dial(t) }).logIn("ann", "+@all ~a ~STREAMS")
	for _, request := range []string{
		"GEORADIUS a 0 0 1 km STORE a STORE b", "GEORADIUSBYMEMBER a m 1 km STOREDIST a STOREDIST b", "SORT a STORE a STORE b",
		"XREADGROUP GROUP g c GROUP streams a STREAMS b >",
	} {
		c.Check(noKey, strings.Fields(request)...)
	}
}

func TestClientsGoWithTheirRights(t *testing.T) {
	onBoth(t, func(_ *testing.T, dial dialer) {
		admin := dial()
		listen := func(how, name string) *servertest.Client {
			c := dial.logIn("ann", "+@all &a* &b*")
			c.Do(how, name)
			return c
		}
		stays, channel, pattern, shard := listen("SUBSCRIBE", "ab"), listen("SUBSCRIBE", "b"), listen("PSUBSCRIBE", "a*"), listen("SSUBSCRIBE", "b")
		ok(admin, "ACL SETUSER ann resetchannels (&a?)")
		for _, c := range []*servertest.Client{channel, pattern, shard} {
			c.ExpectClosed()
		}
		admin.Check(":1", "PUBLISH", "ab", "m")
		stays.Expect(`*["message" "ab" "m"]`)

		last := dial.logIn("bob", "+@all ~*")
		last.Write("ACL DELUSER ann bob nobody\r\nSET k v\r\n")
		last.Expect(":2")
		last.ExpectClosed()
		stays.ExpectClosed()
		admin.Check(":0", "DBSIZE")
	})
}

func TestARemovedUserDoesNotBecomeTheDefaultOne(t *testing.T) {
	s := servertest.Epoll.Start(t)
	c := dialer(func() *servertest.Client { return s.Dial(t) }).logIn("ann", "+@all ~*")
	c.Write("MULTI\r\nACL DELUSER ann\r\nSET k v\r\n")
	c.Expect("+OK", "+QUEUED", "+QUEUED")
	assert.Regexp(t, "^NOPERM", c.Do("EXEC").Texts()[1])
	c.ExpectClosed()
}

func TestRulesUseTheNameThatACommandHadAtFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial.logIn("ann", "+@all -echo")
		c.Check("-NOPERM User ann has no permissions to run the 'echo' command", "SAY", "hi")
		assert.Contains(t, c.Do("ACL", "SETUSER", "ann", "+say").Text, "Unknown command")
	}, "--rename-command", "echo", "say")
}

func TestTheACLFile(t *testing.T) {
	dir := t.TempDir()
	path := writeFile(t, dir, "users.acl", "\ufeff# Ours\r\n\r\nuser ann on >secret +@all\r\n  USER\tbob  on nopass +ping (+get ~k)\r\n")
	s := servertest.Epoll.Start(t, "--dir", dir, "--aclfile", "users.acl", "--requirepass", "sesame")
	ann, bob := s.Dial(t), s.Dial(t)
	ann.Check("-NOAUTH Authentication required.", "PING")
	ok(ann, "AUTH ann secret")
	ok(bob, "AUTH bob anything")
	users := ann.Do("ACL", "LIST")

	require.NoError(t, os.Chmod(path, 0o644))
	ok(ann, "ACL SAVE")
	assert.Equal(t, strings.Join(users.Texts(), "\n")+"\n", readFile(t, path))
	if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
	}

	writeFile(t, dir, "users.acl", "user ann on\nuser eve on hunter2\n")
	ann.Check("-ERR users.acl:2: Syntax error, in word 2 after the name. WARNING: ACL errors detected, no change to the previously active ACL rules was performed", "ACL", "LOAD")
	assert.Equal(t, users, ann.Do("ACL", "LIST"))
	bob.Check("+PONG", "PING")

	writeFile(t, dir, "users.acl", "user ann on +acl")
	ok(ann, "ACL LOAD")
	bob.ExpectClosed()
	ann.Check("-NOPERM User ann has no permissions to run the 'ping' command", "PING")
	s.Dial(t).Check("-NOAUTH Authentication required.", "PING")
}

func TestTheSmallSubcommands(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		assert.Regexp(t, "^[0-9a-f]{64}$", c.Do("ACL", "GENPASS").Text)
		assert.Regexp(t, "^[0-9a-f]{2}$", c.Do("ACL", "GENPASS", "5").Text)
		assert.NotEqual(t, c.Do("ACL", "GENPASS"), c.Do("ACL", "GENPASS"))
		assert.Subset(t, c.Do("ACL", "CAT").Texts(), []string{"keyspace", "scripting"})
		assert.ElementsMatch(t, []string{"multi", "exec", "discard", "watch", "unwatch"}, c.Do("ACL", "CAT", "Transaction").Texts())
		for request, want := range map[string]string{
			"GENPASS 4097": "a positive number up to 4096", "GENPASS x": "not an integer", "LOG 1 2": "wrong number of arguments for 'LOG'",
			"CAT none": "Unknown category 'none'", "DELUSER a default": "'default' user cannot be removed", "SAVE": "not configured to use an ACL file",
		} {
			assert.Contains(t, c.Do(strings.Fields("ACL "+request)...).Text, want)
		}
		c.Check("-ERR Usernames can't contain spaces or null characters", "ACL", "SETUSER", "a b")
	})
}
