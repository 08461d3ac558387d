package sentinel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/lab/sentinel/rig"
)

// The sample is as version 0.1.0 rewrote it, less its dir and port. Its instances have port 0, which no
// sentinel dials.
func TestAStoredFileOpensAndPassesThroughRedis(t *testing.T) {
	f := setUp(t)
	text := read(t, "testdata/sentinel-0.1.0.conf")
	for _, kind := range []rig.Kind{rig.Redglass, rig.Redis, rig.Redglass} {
		s := f.sentinel(kind, text)
		c := f.dial(s)
		c.Check(`"5a1d0c6e8f3b4a7d9e2c1b0a6f5e4d3c2b1a0f9e"`, "SENTINEL", "myid")
		c.Check(`*["127.0.0.2" "0"]`, "SENTINEL", "get-master-addr-by-name", "cache")
		assert.Subset(t, fields(c.Do("SENTINEL", "master", "cache")), map[string]string{
			"config-epoch": "7", "quorum": "2", "num-slaves": "2", "num-other-sentinels": "2",
			"down-after-milliseconds": "60000", "failover-timeout": "90000", "parallel-syncs": "3",
		}, kind)
		c.Check(`*[:0 "*" :8]`, "SENTINEL", "is-master-down-by-addr", "127.0.0.2", "0", "8", "too-late")
		c.Check(`*["sentinel-pass" "peers-secret"]`, "SENTINEL", "config", "get", "sentinel-pass")
		c.Check("+OK", "SENTINEL", "flushconfig")
		text = read(t, s.File)
		for _, kept := range []string{"# The shop's cache.\nsentinel monitor cache", "current-epoch 9\n", "auth-pass cache data-secret\n", "cache CONFIG SETTINGS\n"} {
			assert.Equal(t, 1, strings.Count(text, kept), "%s wrote:\n%s", kind, text)
		}
	}
}

func TestWhatIsSetSurvivesAKill(t *testing.T) {
	f := setUp(t)
	secrets := filepath.Join(f.Dir, "secrets.conf")
	require.NoError(t, os.WriteFile(secrets, []byte("sentinel auth-pass cache hidden\n"), 0o600))
	s := f.sentinel(rig.Redglass, "SENTINEL Down-After-Milliseconds cache 5000\r", "\r", "sentinel MONITOR cache 127.0.0.1 0 2\r", "include "+secrets+"\r")
	c := f.dial(s)
	awkward := "two words\nsentinel \"quoted\""
	c.Check("+OK", "SENTINEL", "config", "set", "sentinel-pass", awkward, "loglevel", "warning")
	c.Check("+OK", "ACL", "SETUSER", "ann", "on", ">word", "+ping")
	c.Check("+OK", "SENTINEL", "monitor", "second", "127.0.0.2", "0", "1")
	c.Check(`*[:0 "first" :3]`, "SENTINEL", "is-master-down-by-addr", "127.0.0.2", "0", "3", "first")
	assert.Contains(t, c.Do("SENTINEL", "set", "cache", "quorum", "5", "parallel-syncs", "x").Text, "Invalid argument")
	assert.Contains(t, c.Do("SENTINEL", "monitor", "a,b", "127.0.0.2", "0", "1").Text, "a comma")

	require.NoError(t, s.Restart())
	c = f.dial(s)
	assert.Subset(t, fields(c.Do("SENTINEL", "config", "get", "*")), map[string]string{"sentinel-pass": awkward, "loglevel": "warning"})
	assert.Subset(t, fields(c.Do("SENTINEL", "master", "cache")), map[string]string{"quorum": "2", "down-after-milliseconds": "5000"})
	c.Check(`*[:0 "*" :3]`, "SENTINEL", "is-master-down-by-addr", "127.0.0.2", "0", "3", "second")
	c.Check("+OK", "AUTH", "ann", "word")
	assert.NotContains(t, read(t, s.File), "hidden")
}

func TestASentinelLeavesDataFilesAlone(t *testing.T) {
	f := setUp(t)
	data := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(data, "dump.rdb"), []byte("another server's"), 0o600))
	s, err := f.Start(rig.Redglass, []string{"dir " + data}, "--sentinel", "--appendonly", "yes", "--save", "1 0")
	require.NoError(t, err)
	c := f.dial(s)
	c.Check("+PONG", "PING")
	c.Write("SHUTDOWN SAVE\r\n")
	code, err := s.AwaitExit(f.ctx)
	require.NoError(t, err)
	assert.Zero(t, code)
	files, _ := os.ReadDir(data)
	assert.Len(t, files, 1)
	assert.Equal(t, "another server's", read(t, filepath.Join(data, "dump.rdb")))
}

func TestTheProgramsNameCanAskForASentinel(t *testing.T) {
	f := setUp(t)
	f.Program = filepath.Join(f.Dir, "redis-sentinel")
	require.NoError(t, os.Symlink(program, f.Program))
	s, err := f.Start(rig.Redglass, nil)
	require.NoError(t, err)
	f.dial(s).Check(`*["sentinel" *[]]`, "ROLE")
}

func TestABadStartSaysWhy(t *testing.T) {
	t.Parallel()
	const monitor = "sentinel monitor cache 127.0.0.1 0 2\n"
	for _, c := range []struct{ file, args, want string }{
		{monitor, "FILE", "s.conf:1: sentinel: this is a sentinel's configuration; start it with --sentinel"},
		{"", "--sentinel", "a sentinel needs a configuration file"},
		{monitor + monitor, "FILE --sentinel", "s.conf:2: sentinel: Duplicate master name."},
		{monitor + "sentinel auth-pass other word", "--sentinel FILE", "s.conf:2: sentinel: No such master"},
		{monitor + "sentinel failover-timeout cache 0", "FILE --sentinel", "failover-timeout: the value is malformed or out of range"},
		{monitor + "sentinel notification-script cache absent", "FILE --sentinel", "there is no such file"},
		{"sentinel monitor cache localhost 0 2", "FILE --sentinel", "Can't resolve instance hostname."},
		{"sentinel myid short", "FILE --sentinel", "myid: the value is malformed"},
		{"sentinel colour", "FILE --sentinel", "unknown directive"},
		{"sentinel", "FILE --sentinel", "wrong number of arguments"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "s.conf"), []byte(c.file), 0o600))
		port := peer.NeedPort(t)
		cmd := exec.CommandContext(t.Context(), program, append(strings.Fields(strings.Replace(c.args, "FILE", "s.conf", 1)), "--port", port)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(out), c.want)
		assert.Equal(t, c.file, read(t, filepath.Join(dir, "s.conf")))
	}
}
