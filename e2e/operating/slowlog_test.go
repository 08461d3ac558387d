package operating

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// slow returns the logged commands, oldest first.
func slow(c *servertest.Client) (commands []string) {
	for _, entry := range c.Do("SLOWLOG", "GET", "-1").Elems {
		commands = append([]string{strings.Join(entry.Elems[3].Texts(), " ")}, commands...)
	}
	return commands
}

func number(t *testing.T, r servertest.Reply) int {
	n, err := strconv.Atoi(r.Text)
	require.NoError(t, err)
	return n
}

func TestWhatIsInTheSlowlog(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c, waiter := dial(), dial()
		long := strings.Repeat("x", 128)
		waiter.Write("BLPOP l 0\r\n")
		awaitBlocked(t, c, 1)
		send(c, "CLIENT SETNAME me;CONFIG SET slowlog-log-slower-than 0;SLOWLOG RESET;MULTI;GET a;EXEC;GET;RPUSH l "+long+"yz;DEL"+strings.Repeat(" k", 32))
		for request := range strings.SplitSeq("BLPOP none 0.001;AUTH user secret;CONFIG SET masterauth secret;HELLO 2 AUTH user secret", ";") {
			send(c, request) // in a pipeline, Redis gives no reply to a wrong password
		}
		assert.Equal(t, []string{
			"SLOWLOG RESET", "MULTI", "GET a", "RPUSH l " + long + "... (2 more bytes)", "BLPOP l 0", "DEL" + strings.Repeat(" k", 30) + " ... (2 more arguments)",
			"BLPOP none 0.001", "AUTH (redacted) (redacted)", "CONFIG SET masterauth (redacted)", "HELLO 2 AUTH (redacted) (redacted)",
		}, slow(c))

		entries := send(c, "CONFIG SET slowlog-max-len 2;DEBUG SLEEP 0.002;SLOWLOG GET").Elems
		require.Len(t, entries, 2)
		latest := entries[0].Elems
		assert.Equal(t, number(t, entries[1].Elems[0])+1, number(t, latest[0]))
		assert.InDelta(t, time.Now().Unix(), number(t, latest[1]), 60)
		assert.GreaterOrEqual(t, number(t, latest[2]), 2000)
		assert.Equal(t, []string{c.Conn.LocalAddr().String(), "me"}, []string{latest[4].Text, latest[5].Text})
		assert.Equal(t, ":0", send(c, "CONFIG SET slowlog-log-slower-than -1;SLOWLOG RESET;DEBUG SLEEP 0.011;SLOWLOG LEN").String())
	})
}

// The machine may hold up any command, so others may be in the log too.
func TestASlowRequestInAStreakIsLoggedAsItself(t *testing.T) {
	c := start(t, "--slowlog-log-slower-than", "200", "--lazyfree-lazy-server-del", "no", "--appendonly", "no").Dial(t)
	members := []string{"SADD", "big"}
	for i := range 100_000 {
		members = append(members, "m"+strconv.Itoa(i))
	}
	c.Check(":100000", members...)
	c.Check(":8000000", "SETRANGE", "long", "7999999", "x")
	around := func(quick, slow string) string {
		return strings.Repeat(quick+";", 75) + slow + strings.Repeat(";"+quick, 20)
	}
	send(c, around("SET a 1", "SET big 1")+";"+around("GET a", "GET long"))
	assert.Subset(t, slow(c), []string{"SET big 1", "GET long"})
}

func TestNoSecretIsShownEvenOfARequestThatFails(t *testing.T) {
	s := start(t, "--slowlog-log-slower-than", "0")
	c, monitor := s.Dial(t), s.Dial(t)
	monitor.Check("+OK", "MONITOR")
	send(c, `AUTH secret;AUTH a b secret;HELLO 4 AUTH a secret;HELLO 2 AUTH secret;HELLO 2 ATUH a secret;HELLO 2 SETNAME auth AUTH a secret
		CONFIG SET requirpass secret;CONFIG SET hz 10 MASTERAUTH secret;CONFIG SET hz requirepass secret;CONFIG SET tls-key-file-pass secret nope 1
		ACL SETUSER a >secret nope;ACL DRYRUN default AUTH secret;COMMAND GETKEYS MIGRATE h 1 k 0 0 AUTH secret
		MULTI;AUTH secret;EXEC;ECHO end`)
	logged := slow(c)
	assert.Greater(t, len(logged), 12)
	assert.NotContains(t, strings.Join(logged, "\n"), "secret")
	for line := ""; !strings.HasSuffix(line, `"end"`); {
		line = monitor.Read().Text
		assert.NotContains(t, line, "secret")
	}
}

func TestSpikes(t *testing.T) {
	clock := new(servertest.Clock)
	c := servertest.Epoll.StartWith(t, servertest.Setup{Clock: clock, Settings: withDebug()}).Dial(t)
	assert.Equal(t, "*[]", send(c, "DEBUG SLEEP 0.002;LATENCY LATEST").String())
	send(c, "CONFIG SET latency-monitor-threshold 2;DEBUG SLEEP 0.01;DEBUG SLEEP 0.003")
	clock.Advance(time.Minute)
	history := send(c, "DEBUG SLEEP 0.003;CONFIG SET latency-monitor-threshold 0;LATENCY HISTORY command").Elems
	require.Len(t, history, 2, "one for each second")
	assert.Equal(t, 60, number(t, history[1].Elems[0])-number(t, history[0].Elems[0]))
	first, second := number(t, history[0].Elems[1]), number(t, history[1].Elems[1])
	assert.GreaterOrEqual(t, first, 10)
	assert.Contains(t, c.Do("LATENCY", "LATEST").String(),
		`*["command" :`+history[1].Elems[0].Text+" :"+strconv.Itoa(second)+" :"+strconv.Itoa(max(first, second))+"]")
	assert.Regexp(t, `^command - high \d+ ms, low \d+ ms .*\n +1m0s ago +\d+ ms #+\n +0s ago`, c.Do("LATENCY", "GRAPH", "command").Text)
	assert.Contains(t, c.Do("LATENCY", "DOCTOR").Text, "command: 2 latency spikes")
	c.Check(":1", "LATENCY", "RESET", "nothing", "command")
	c.Check("*[]", "LATENCY", "HISTORY", "command")
}

func TestExpiryAndEvictionAreEventsOfTheirOwn(t *testing.T) {
	c := start(t, "--latency-monitor-threshold", "1", "--lazyfree-lazy-expire", "no", "--maxmemory-eviction-tenacity", "100",
		"--maxmemory-policy", "allkeys-random", "--appendonly", "no").Dial(t)
	members := []string{"SADD", "big"}
	for i := range 300_000 {
		members = append(members, "m"+strconv.Itoa(i))
	}
	c.Check(":300000", members...)
	c.Check(":1", "PEXPIRE", "big", "1")
	servertest.Await(t, "it has expired", func() bool { return len(c.Do("LATENCY", "HISTORY", "expire-cycle").Elems) > 0 })
	assert.NotEmpty(t, send(c, "DEBUG POPULATE 50000;CONFIG SET maxmemory 1;DBSIZE;LATENCY HISTORY eviction-cycle").Elems)
}

func TestHistograms(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		send(c, "CONFIG SET latency-tracking-info-percentiles '0 99.9';DEBUG SLEEP 0.005;DEBUG SLEEP 0;CLIENT ID;CLIENT GETNAME")
		assert.Len(t, send(c, "LATENCY HISTOGRAM client nothing get").Elems, 4)
		debug := send(c, "LATENCY HISTOGRAM debug").Elems[1].Elems
		assert.Equal(t, []string{"calls", "2", "histogram_usec"}, []string{debug[0].Text, debug[1].Text, debug[2].Text})
		steps := debug[3].Texts()
		assert.Contains(t, strings.Fields("8454 16908 33816 67633 135266 270532 541065 1082130 2164260 4328521"), steps[len(steps)-2])
		assert.Equal(t, "2", steps[len(steps)-1])

		low, high, _ := strings.Cut(c.Info("latencystats")["latency_percentiles_usec_debug"], ",p99.9=")
		assert.Regexp(t, `^p0=\d+\.\d{3}$`, low)
		micros, err := strconv.ParseFloat(high, 64)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, micros, 5000.0)
		assert.Equal(t, "*[]", send(c, "CONFIG SET latency-tracking no;CONFIG RESETSTAT;PING;LATENCY HISTOGRAM").String())
	})
}

func TestBadRequests(t *testing.T) {
	newPair(t).agree(`
		SLOWLOG GET -2
		SLOWLOG GET x
		SLOWLOG GET 1 2
		SLOWLOG GET 0
		LATENCY GRAPH nothing
		LATENCY HISTORY nothing
		LATENCY RESET
		MULTI;MONITOR;EXEC
		MODULE LIST
		LOLWUT VERSION x`)
}
