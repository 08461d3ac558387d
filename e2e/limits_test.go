package e2e

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

func awaitClients(t *testing.T, observer *servertest.Client, n int) {
	t.Helper()
	servertest.Await(t, strconv.Itoa(n)+" clients are connected", func() bool {
		return observer.InfoInt("connected_clients") == n
	})
}

const floodPages = 96

// floodRequest returns a short request for 24 MiB, more than a socket holds.
func floodRequest(c *servertest.Client) string {
	c.Check("+OK", "SET", "page", filler(256*kiB))
	return servertest.Encode(append([]string{"MGET"}, slices.Repeat([]string{"page"}, floodPages)...)...)
}

// The server shares this process, so the Go heap that it takes can be counted.
func TestClaimedLengthsAllocateNothing(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		observer := s.Dial(t)
		allocated := func() int {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			return int(stats.TotalAlloc) + observer.InfoInt("used_memory")
		}
		before := allocated()
		for _, claim := range []string{"*2147483647\r\n$1\r\na\r\n", "*2\r\n$4\r\nECHO\r\n$536870912\r\nabc"} {
			c := s.Dial(t)
			c.Write("PING\r\n" + claim)
			c.Expect("+PONG")
			c.Write("$")
		}
		awaitClients(t, observer, 3)
		assert.Less(t, allocated()-before, 4*miB)
	})
}

// Within and past the limit: One argument
// Within and past the limit: A string
func TestProtoMaxBulkLen(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Check("+OK", "CONFIG", "SET", "proto-max-bulk-len", "1mb")
		c.Check("+OK", "SET", "k", filler(miB))
		c.Check("-ERR string exceeds maximum allowed size (proto-max-bulk-len)", "APPEND", "k", "x")
		c.Write("*2\r\n$4\r\nECHO\r\n$1048577\r\n")
		c.Expect("-ERR Protocol error: invalid bulk length")
		c.ExpectClosed()
	})
}

// Within and past the limit: Input that has not run, with any queued transaction
func TestQueryBufferLimit(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--client-query-buffer-limit", "1mb")
		modest, greedy := s.Dial(t), s.Dial(t)

		// The limit is on input that is waiting, not on a pipeline's total.
		modest.Write(strings.Repeat(servertest.Encode("SET", "k", filler(100*kiB)), 30))
		modest.Expect(slices.Repeat([]string{"+OK"}, 30)...)

		_ = greedy.TryWrite(servertest.Encode("SET", "big", filler(3*miB))) // may be cut off
		greedy.ExpectClosed()
		modest.Check(":0", "EXISTS", "big")
	})
}

// Within and past the limit: Unsent replies
func TestHardOutputLimit(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--client-output-buffer-limit", "normal 1mb 0 0")
		observer, c := s.Dial(t), s.Dial(t)
		flood := floodRequest(c)

		// The limit is on output that is waiting, not on a connection's total.
		for range 8 {
			require.Len(t, c.Do("GET", "page").Text, 256*kiB)
		}
		c.Write(flood)
		awaitClients(t, observer, 1)
		_, err := c.TryRead()
		assert.Error(t, err)
	})
}

// Within and past the limit: Unsent replies
func TestSoftOutputLimit(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		clock := new(servertest.Clock)
		s := tr.StartWith(t, servertest.Setup{
			Clock: clock, Settings: []string{"--client-output-buffer-limit", "normal 0 1mb 10"},
		})
		observer, quick, slow := s.Dial(t), s.Dial(t), s.Dial(t)
		flood := floodRequest(observer)
		fallBehind := func(c *servertest.Client, marker string) {
			c.Write(flood + servertest.Encode("SET", marker, "1"))
			servertest.Await(t, "the flood is queued", func() bool { return observer.Do("EXISTS", marker).Text == "1" })
		}

		fallBehind(quick, "first")
		clock.Advance(9 * time.Second)
		require.Len(t, quick.Read().Elems, floodPages)
		quick.Expect("+OK")

		fallBehind(slow, "second")
		servertest.Await(t, "the slow client is dropped", func() bool {
			clock.Advance(time.Second)
			return observer.InfoInt("connected_clients") < 3
		})
		quick.Check("+PONG", "PING")
	})
}

// Within and past the limit: Clients
func TestMaxClients(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--maxclients", "2")
		first, second := s.Dial(t), s.Dial(t)
		awaitClients(t, first, 2)

		third := s.Dial(t)
		third.Expect("-ERR max number of clients reached")
		third.ExpectClosed()
		assert.Equal(t, 1, first.InfoInt("rejected_connections"))

		second.Check("+OK", "QUIT")
		awaitClients(t, first, 1)
		s.Dial(t).Check("+PONG", "PING")
		first.Check("+OK", "CONFIG", "SET", "maxclients", "3")
		s.Dial(t).Check("+PONG", "PING")
	})
}

// Within and past the limit: Idle time
func TestIdleTimeout(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		clock := new(servertest.Clock)
		s := tr.StartWith(t, servertest.Setup{Clock: clock})
		idle, busy := s.Dial(t), s.Dial(t)
		idle.Check("+OK", "CONFIG", "SET", "timeout", "10")
		servertest.Await(t, "the idle client is dropped", func() bool {
			clock.Advance(4 * time.Second)
			return busy.InfoInt("connected_clients") == 1
		})
		idle.ExpectClosed()
		busy.Check("+PONG", "PING")
	})
}

// Within and past the limit: Memory for data
func TestMaxMemory(t *testing.T) {
	const oom = "-OOM command not allowed when used memory > 'maxmemory'."
	value := filler(8 * kiB)
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t, "--maxmemory", "4mb").Dial(t)
		stored := 0
		for ; c.Do("SET", strconv.Itoa(stored), value).String() != oom; stored++ {
			require.LessOrEqual(t, stored*len(value), 4*miB, "the limit does not hold")
		}
		assert.Greater(t, stored*len(value), 2*miB)

		// Well over the limit, reads and deletions still work.
		c.Check("+OK", "CONFIG", "SET", "maxmemory", "2mb")
		c.Check(oom, "RPUSH", "list", "x")
		c.Check(":"+strconv.Itoa(stored), "DBSIZE")
		requireBulk(t, value, c.Do("GET", "0"))
		for i := range stored {
			c.Check(":1", "DEL", strconv.Itoa(i))
		}
		c.Check("+OK", "SET", "k", value)
	})
}
