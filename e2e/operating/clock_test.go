package operating

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A jumpy is a machine whose clock is about to be set.
type jumpy struct {
	*testing.T
	servertest.Clock
	by time.Duration
}

func eachJump(t *testing.T, test func(*jumpy)) {
	const year = 365 * 24 * time.Hour
	for _, by := range []time.Duration{3 * time.Hour, -3 * time.Hour, 20 * year, -20 * year} {
		t.Run(by.String(), func(t *testing.T) {
			t.Parallel()
			test(&jumpy{T: t, by: by})
		})
	}
}

func (j *jumpy) start(settings ...string) *servertest.Server {
	return servertest.Epoll.StartWith(j, servertest.Setup{Clock: &j.Clock, Settings: append(settings, "--hz", "200")})
}

// jump returns once the cron has seen the new time. The cron is what expires a key that nobody asks for.
func (j *jumpy) jump(c *servertest.Client) {
	j.Jump(j.by)
	for range 2 {
		expired := c.InfoInt("expired_keys")
		c.Check("+OK", "SET", "tick", "", "PX", "1")
		j.Advance(2 * time.Millisecond)
		j.await(c, "expired_keys", strconv.Itoa(expired+1))
	}
}

func (j *jumpy) await(c *servertest.Client, field, value string) {
	j.Helper()
	servertest.Await(j, field+" is "+value, func() bool { return c.Info()[field] == value })
}

// awaitAsTimePasses is for what takes several ticks of something that has seconds to count.
func (j *jumpy) awaitAsTimePasses(what string, done func() bool) {
	j.Helper()
	servertest.Await(j, what, func() bool {
		j.Advance(20 * time.Millisecond)
		return done()
	})
}

func TestTimeoutsKeepTheirLengthWhenTheClockJumps(t *testing.T) {
	eachJump(t, func(j *jumpy) {
		s := j.start("--timeout", "60")
		c, early, late, idle := s.Dial(j), s.Dial(j), s.Dial(j), s.Dial(j)
		idle.Check("+PONG", "PING")
		early.Write("BLPOP k 30\r\n")
		j.await(c, "blocked_clients", "1")
		j.jump(c)
		late.Write("WAIT 1 40000\r\n")
		j.await(c, "blocked_clients", "2")

		j.Advance(31 * time.Second)
		early.Read()
		j.await(c, "blocked_clients", "1")
		j.await(c, "connected_clients", "4")
		j.await(c, "uptime_in_seconds", "31")
		j.Advance(31 * time.Second)
		late.Expect(":0")
		idle.ExpectClosed()
	})
}

func TestAPauseKeepsItsLengthWhenTheClockJumps(t *testing.T) {
	eachJump(t, func(j *jumpy) {
		s := j.start()
		c, writer := s.Dial(j), s.Dial(j)
		c.Check("+OK", "CLIENT", "PAUSE", "10000", "WRITE")
		j.Jump(j.by)
		c.Write("WAIT 1 1\r\n") // which the cron ends, as it would the pause
		j.await(writer, "blocked_clients", "1")
		j.Advance(2 * time.Millisecond)
		c.Expect(":0")
		writer.Write("SET k v\r\n")
		j.await(c, "blocked_clients", "1")
		j.Advance(11 * time.Second)
		writer.Expect("+OK")
	})
}

func TestDeadlinesFollowAJumpAndIdleTimesDoNot(t *testing.T) {
	eachJump(t, func(j *jumpy) {
		c, lfu := j.start().Dial(j), j.start("--maxmemory-policy", "allkeys-lfu").Dial(j)
		first := send(c, "SET idle v; XADD s * f v").Text
		send(lfu, "SET k v; SET brief v EX 60")
		j.jump(c)
		j.Advance(5 * time.Second)
		c.Check(":5", "OBJECT", "IDLETIME", "idle")
		lfu.Check(":5", "OBJECT", "FREQ", "k")
		if second := send(c, "XADD s * f v").Text; j.by < 0 {
			assert.Equal(j, strings.TrimSuffix(first, "0")+"1", second)
			lfu.Check(fmt.Sprint(":", 55-int(j.by.Seconds())), "TTL", "brief")
		} else {
			assert.Equal(j, fmt.Sprint(j.Now().UnixMilli(), "-0"), second)
			lfu.Check(":-2", "TTL", "brief")
		}
	})
}

func TestSavesAndFsyncsKeepTimeWhenTheClockJumps(t *testing.T) {
	eachJump(t, func(j *jumpy) {
		s := j.start("--save", "60 1")
		c, waiter := s.Dial(j), s.Dial(j)
		waiter.Write("SET k v\r\nWAITAOF 1 0 0\r\n")
		waiter.Expect("+OK")
		j.jump(c)
		assert.Zero(j, c.InfoInt("rdb_saves"))
		j.Advance(61 * time.Second)
		assert.Equal(j, ":1", waiter.Read().Elems[0].String())
		j.await(c, "rdb_last_save_time", fmt.Sprint(j.Now().Unix()))
	})
}

func TestReplicationOutlastsAJump(t *testing.T) {
	eachJump(t, func(j *jumpy) {
		primary := j.start("--repl-diskless-sync-delay", "0", "--repl-timeout", "3600")
		host, port, _ := net.SplitHostPort(primary.Addr.String())
		c, replica := primary.Dial(j), j.start("--replicaof", host, port, "--repl-timeout", "3600").Dial(j)
		send(c, "SET k v; WAIT 1 0")
		j.jump(c)
		assert.Equal(j, ":1", send(c, "SET k v; WAIT 1 0").String())
		assert.Zero(j, c.InfoInt("sync_partial_ok"), "the link was never dropped")

		offset := c.InfoInt("master_repl_offset")
		j.Advance(11 * time.Second)
		servertest.Await(j, "the primary pings", func() bool { return replica.InfoInt("master_repl_offset") > offset })
	})
}

func TestAClusterNoticesAFailureAfterAJump(t *testing.T) {
	eachJump(t, func(j *jumpy) {
		bus := peer.NeedPort(j)
		node := func(bus string) *servertest.Server {
			return j.start("--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "4000", "--bind", "127.0.0.1")
		}
		other := node(bus)
		c, doomed := node(peer.NeedPort(j)).Dial(j), other.Dial(j)
		host, port, _ := net.SplitHostPort(other.Addr.String())
		c.Check("+OK", "CLUSTER", "MEET", host, port, bus)
		id := doomed.Do("CLUSTER", "MYID").Text
		described := func() []string {
			_, line, _ := strings.Cut(c.Do("CLUSTER", "NODES").Text, id)
			return strings.Fields(line)
		}
		servertest.Await(j, "they have met", func() bool { return len(described()) > 0 })

		j.Jump(j.by)
		since := j.Now().UnixMilli()
		j.awaitAsTimePasses("a PONG has come, by the new time", func() bool {
			pong, err := strconv.ParseInt(described()[4], 10, 64)
			require.NoError(j, err)
			return pong > since && pong <= j.Now().UnixMilli()
		})
		doomed.Write("SHUTDOWN NOSAVE\r\n")
		j.awaitAsTimePasses("it is suspected", func() bool { return strings.Contains(described()[1], "fail") })
	})
}
