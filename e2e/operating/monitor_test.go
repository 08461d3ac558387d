package operating

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

var monitorLine = regexp.MustCompile(`^\d{10}\.\d{6} \[(\d+) (?:127\.0\.0\.1:\d+|(lua))\] (.*)$`)

// expectLines takes lines without their times and addresses. It passes over INFO.
func expectLines(t *testing.T, monitor *servertest.Client, lines ...string) {
	t.Helper()
	for len(lines) > 0 {
		line := monitor.Read().Text
		parts := monitorLine.FindStringSubmatch(line)
		require.NotNil(t, parts, line)
		if parts[3] != `"INFO"` {
			require.Equal(t, lines[0], parts[1]+parts[2]+" "+parts[3])
			lines = lines[1:]
		}
	}
}

func TestWhatAMonitorSees(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		monitor, c, waiter := dial(), dial(), dial()
		monitor.Check("+OK", "MONITOR")
		c.Do("SET", "k", "a \"b\"\\\r\n\t\a\b\f\x00\x7f\xff")
		expectLines(t, monitor, `0 "SET" "k" "a \"b\"\\\r\n\t\a\b\x0c\x00\x7f\xff"`)
		send(c, "select 3;GET;NOPE;CONFIG GET hz;INCRBY n x;MULTI;GET a;SELECT 0;EXEC;MULTI;GET;EXEC;AUTH x")
		expectLines(t, monitor, `3 "select" "3"`, `3 "INCRBY" "n" "x"`, `3 "MULTI"`, `3 "GET" "a"`, `0 "SELECT" "0"`, `0 "EXEC"`,
			`0 "MULTI"`, `0 "EXEC"`, `0 "AUTH" "(redacted)"`)
		send(c, `EVAL "redis.call('select',2) return redis.call('ping')" 0;`+library+";FCALL f 0")
		expectLines(t, monitor, `0 "EVAL" "redis.call('select',2) return redis.call('ping')" "0"`, `2lua "select" "2"`, `2lua "ping"`,
			`0 "FUNCTION" "LOAD" `+strings.TrimPrefix(library, "FUNCTION LOAD "), `0 "FCALL" "f" "0"`, `0lua "ping"`)
		waiter.Write("BLPOP l 0\r\n")
		expectLines(t, monitor, `0 "BLPOP" "l" "0"`)
		send(c, "RPUSH l x;PING")
		expectLines(t, monitor, `0 "RPUSH" "l" "x"`, `0 "PING"`)
		dial().Write("XREAD BLOCK 0 STREAMS s $\r\n")
		expectLines(t, monitor, `0 "XREAD" "BLOCK" "0" "STREAMS" "s" "$"`)
		assert.Contains(t, c.Do("CLIENT", "LIST", "TYPE", "normal").Text, " flags=O ")

		monitor.Check("+PONG", "PING")
		expectLines(t, monitor, `0 "PING"`)
		monitor.Check("-ERR Replica can't interact with the keyspace", "GET", "k")
		monitor.Check("+RESET", "RESET")
		c.Check("+PONG", "PING")
		monitor.Check(":1", "EXISTS", "k")
	})
}

func TestAMonitorThatDoesNotReadIsClosed(t *testing.T) {
	for _, class := range []string{"normal", "replica"} {
		s := start(t, "--client-output-buffer-limit", class+" 1mb 0 0")
		deaf, c, message := s.Dial(t), s.Dial(t), strings.Repeat("x", 100_000)
		deaf.Check("+OK", "MONITOR")
		for sent := 0; c.InfoInt("client_output_buffer_limit_disconnections") == 0; sent++ {
			require.Less(t, sent, 1000)
			c.Check(":0", "EXISTS", message)
		}
		assert.Equal(t, 1, c.InfoInt("connected_clients"))
	}
}
