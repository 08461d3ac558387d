package memory

import (
	"bufio"
	"net"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

// cli is the command line of the real redis-cli.
func (n *node) cli(options ...string) []string {
	host, port, err := net.SplitHostPort(n.server.Addr.String())
	require.NoError(n.t, err)
	return append([]string{peer.Redis74.Need(n.t, "bin/redis-cli"), "-h", host, "-p", port}, options...)
}

func (n *node) runCLI(options ...string) string {
	argv := n.cli(options...)
	output, err := exec.CommandContext(n.t.Context(), argv[0], argv[1:]...).CombinedOutput()
	require.NoError(n.t, err, "%s", output)
	assert.NotRegexp(n.t, "(?i)error|warning", string(output))
	return string(output)
}

func TestCLIFindsHotKeys(t *testing.T) {
	for policy, count := range map[string]string{"allkeys-lfu": "15", "allkeys-tinylfu": "11"} {
		n := start(t, exactLFU+"--maxmemory-policy "+policy)
		n.bulk("MSET", 300, "key# v")
		n.repeat(10, "GET key42")
		assert.Regexp(t, `Sampled 300 keys in the keyspace!\nhot key found with counter: `+count+`\tkeyname: "key42"\n`, n.runCLI("--hotkeys"))
	}
}

func TestCLIFindsBigKeys(t *testing.T) {
	n := start(t, "")
	n.repeat(50, "SET string# v; RPUSH list# v; SADD set# v; HSET hash# f v; ZADD zset# 1 v")
	n.play("SET string7 %s EX 999", xs(5000))
	for command, pattern := range map[string]string{"RPUSH list7": "#", "SADD set7": "#", "HSET hash7": "# v", "ZADD zset7": "# #"} {
		n.bulk(command, 999, pattern)
	}
	bigkeys, memkeys, keystats := n.runCLI("--bigkeys"), n.runCLI("--memkeys", "--memkeys-samples", "0"), n.runCLI("--keystats")
	assert.Contains(t, keystats, "Keys sampled: 250")
	for kind, length := range map[string]string{"string": "5000", "list": "1000", "set": "1000", "hash": "1000", "zset": "1000"} {
		biggest := `Biggest +` + kind + ` found "` + kind + `7" has `
		assert.Regexp(t, biggest+length+" ", bigkeys)
		assert.Regexp(t, biggest+n.play("MEMORY USAGE %s7 SAMPLES 0", kind).Text+" bytes", memkeys)
		assert.Regexp(t, kind+" +"+kind+`7 is \d`, keystats)
	}
}

func TestCLILRUTest(t *testing.T) {
	stdbuf, err := exec.LookPath("stdbuf") // redis-cli would keep its lines back from a pipe
	if err != nil {
		t.Skip("skipped: ", err)
	}
	n := start(t, "--maxmemory 20kb --maxmemory-policy allkeys-lru")
	cmd := exec.CommandContext(t.Context(), stdbuf, append([]string{"-oL"}, n.cli("--lru-test", "10000000")...)...)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	assert.NoError(t, cmd.Process.Kill())
	assert.Error(t, cmd.Wait(), "it never ends by itself")
	require.NoError(t, err)

	assert.Regexp(t, `^[1-9]\d* Gets/sec \| Hits: \d+ .* \| Misses: [1-9]`, line)
	f := n.awaitFit()
	assert.Positive(t, f["keyspace_misses"])
	assert.Zero(t, f["total_error_replies"])
}
