package memory

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// pages of this size are together more than a socket holds.
const pageSize, pages = 256 * kiB, 64

// named is a new client, whose socket takes in little that it has not read.
func (n *node) named(name string) *node {
	c := n.another()
	require.NoError(n.t, c.Conn.(*net.TCPConn).SetReadBuffer(128*kiB))
	c.play("CLIENT SETNAME %s", name)
	return c
}

// field is a number in a client's line of CLIENT LIST, or -1 if the client has gone.
func (n *node) field(name, field string) int {
	match := regexp.MustCompile(` name=` + name + ` .*\b` + field + `=(\d+)`).FindStringSubmatch(n.play("CLIENT LIST").Text)
	if match == nil {
		return -1
	}
	number, err := strconv.Atoi(match[1])
	require.NoError(n.t, err)
	return number
}

func (n *node) has(name string) bool { return n.field(name, "age") >= 0 }

func (n *node) awaitField(name, field string, done func(int) bool) {
	n.t.Helper()
	servertest.Await(n.t, name+"'s "+field+" is as it should be", func() bool { return done(n.field(name, field)) })
}

func (n *node) awaitClosed(name string) {
	n.t.Helper()
	n.awaitField(name, "age", func(age int) bool { return age < 0 })
}

// hoard is a new client that has sent so many bytes of a request, all but its end.
func (n *node) hoard(name string, size int, first string) *node {
	c := n.named(name)
	c.play("%s", first)
	_ = c.TryWrite(strings.TrimSuffix(servertest.Encode("ECHO", xs(size)), "\r\n")) // it may be cut off
	n.awaitField(name, "qbuf", func(held int) bool { return held < 0 || held >= size })
	return c
}

func (n *node) askForPages() { n.Write(strings.Repeat("GET page\r\n", pages)) }

// Within and past the limit: All clients' buffers
func TestClientsPastASizeOrAPercentageAreClosed(t *testing.T) {
	for _, setting := range []string{"2mb", "10%"} {
		t.Run(setting, func(t *testing.T) {
			servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
				n := startOver(t, tr, "--maxmemory 20mb --maxmemory-policy allkeys-lru --maxmemory-clients "+setting)
				n.play("SETRANGE page %d x; SETRANGE ballast %d x", pageSize-1, 16*miB-100)
				for range pages { // it is what waits that counts, not the total
					require.Len(t, n.play("GET page").Text, pageSize)
				}
				n.hoard("modest", 300*kiB, "PING")
				n.hoard("greedy", 3*miB, "PING")
				n.awaitClosed("greedy")
				n.named("deaf").askForPages()
				n.awaitClosed("deaf")

				assert.True(t, n.has("modest"))
				f := n.figures()
				assert.Equal(t, 2, f["evicted_clients"])
				assert.Zero(t, f["evicted_keys"])
			})
		})
	}
}

func TestTheClientsWithTheMostGoFirstAndNoMoreThanMust(t *testing.T) {
	n := start(t, "--maxmemory-clients 0")
	held := map[string]int{}
	for name, size := range map[string]int{"small": 200 * kiB, "middling": miB, "large": 4 * miB} {
		n.hoard(name, size, "PING")
		held[name] = n.field(name, "tot-mem")
	}
	assert.InDelta(t, held["small"]+held["middling"]+held["large"], n.figures()["mem_clients_normal"], 10*kiB)

	n.play("CONFIG SET maxmemory-clients %d", held["large"]+10*kiB)
	assert.Equal(t, []bool{true, true, false}, []bool{n.has("small"), n.has("middling"), n.has("large")})
	n.play("CONFIG SET maxmemory-clients %d", held["middling"])
	assert.Equal(t, []bool{true, false}, []bool{n.has("small"), n.has("middling")})

	n.play("CONFIG SET maxmemory-clients 1") // a mistake, which can still be put right
	assert.False(t, n.has("small"))
	assert.Equal(t, xs(20*kiB), n.play("ECHO %s", xs(20*kiB)).Text)
}

func TestNoClientIsClosedForAnEmptyBuffer(t *testing.T) {
	n := start(t, "--maxmemory-clients 4mb")
	for i := range 10 {
		n.another().Check("+OK", "SET", strconv.Itoa(i), xs(miB))
	}
	assert.Equal(t, 11, n.figures()["connected_clients"])
}

func TestNoEvict(t *testing.T) {
	n := start(t, "--maxmemory-clients 1mb")
	n.Check("-ERR syntax error", "CLIENT", "NO-EVICT", "maybe")
	assert.Contains(t, n.play("CLIENT NO-EVICT On; CLIENT INFO").Text, " flags=e ")
	assert.Contains(t, n.play("RESET; CLIENT INFO").Text, " flags=N ")

	exempt := n.hoard("exempt", 3*miB, "CLIENT NO-EVICT ON")
	n.hoard("modest", 100*kiB, "PING")
	n.hoard("reformed", 3*miB, "CLIENT NO-EVICT ON; CLIENT NO-EVICT OFF")
	n.awaitClosed("reformed")
	assert.True(t, n.has("modest"), "it is not to pay for the one that is exempt")
	exempt.Write("\r\n")
	assert.Len(t, exempt.Read().Text, 3*miB)

	// Nor do its requests wait for it to read.
	n.play("SETRANGE page %d x", pageSize-1)
	exempt.askForPages()
	n.awaitField("exempt", "omem", func(unsent int) bool { return unsent > 8*miB })
	exempt.Write("CLIENT NO-EVICT OFF\r\n")
	n.awaitClosed("exempt")
}

// The cron looks for stalls once in a real second, so the tests of those run side by side.

func TestWithNoLimitNoClientIsClosed(t *testing.T) {
	t.Parallel()
	var nodes []*node
	for _, settings := range []string{"--maxmemory 1mb --maxmemory-clients 0", "--maxmemory-clients 1%", "--maxmemory-clients auto"} {
		n := start(t, settings+" --maxmemory-policy allkeys-lru")
		n.play("SETRANGE page %d x", pageSize-1)
		n.named("deaf").askForPages()
		n.awaitField("deaf", "omem", func(unsent int) bool { return unsent > 8*miB })
		nodes = append(nodes, n)
	}
	// The same look frees the buffer of an idle client, which shows that it has been made.
	for _, witness := range []string{"first", "second"} {
		for _, n := range nodes {
			n.named(witness).Check("+OK", "SET", "k", xs(300*kiB))
			n.clock.Advance(time.Minute)
		}
		for _, n := range nodes {
			n.awaitField(witness, "tot-mem", func(held int) bool { return held == 0 })
		}
	}
	for _, n := range nodes {
		assert.True(t, n.has("deaf"))
		assert.Zero(t, n.figures()["evicted_keys"])
	}
}

func TestAutoClosesOnlyAClientThatHasStalled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: only Linux says what a socket has yet to send")
	}
	t.Parallel()
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		t.Parallel()
		n := startOver(t, tr, "--maxmemory 20mb --maxmemory-policy allkeys-lru")
		n.play("SETRANGE page %d x; SETRANGE large %d x", pageSize-1, 16*miB-100)
		deaf, exempt, slow := n.named("deaf"), n.named("exempt"), n.named("slow")
		n.hoard("mute", 2*miB, "PING")
		n.hoard("typing", kiB, "PING")
		exempt.play("CLIENT NO-EVICT ON")
		deaf.askForPages()
		exempt.askForPages()
		slow.Write("GET large\r\n")
		for _, name := range []string{"deaf", "exempt", "slow"} {
			n.awaitField(name, "omem", func(unsent int) bool { return unsent > 0 })
		}

		// It reads too little to make room in the server's socket, but the cron must notice.
		for round := 0; n.has("deaf") || n.has("mute"); round++ {
			require.Less(t, round, 20)
			n.clock.Advance(time.Second)
			_, err := io.CopyN(io.Discard, slow.Conn, 300*kiB)
			require.NoError(t, err)
			n.awaitField("slow", "idle", func(idle int) bool { return idle == 0 })
		}
		assert.True(t, n.has("typing"))
		assert.Less(t, n.field("exempt", "omem"), 2*miB, "its requests wait")
		f := n.figures()
		assert.Equal(t, 2, f["evicted_clients"])
		assert.Zero(t, f["evicted_keys"])
	})
}

func TestAutoWaitsLongerForAClientThatHoldsLittle(t *testing.T) {
	t.Parallel()
	n := start(t, "--maxmemory 20mb")
	n.hoard("paused", 2*miB, "PING")
	n.clock.Advance(5 * time.Second)
	n.awaitTicks(501) // the cron has looked
	require.True(t, n.has("paused"))
	n.clock.Advance(5 * time.Second)
	n.await("it is closed", func(f figures) bool { return f["evicted_clients"] == 1 })
}

func TestAutoLetsLargeValuesAndLongPipelinesThrough(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		n := startOver(t, tr, "--maxmemory 10mb")
		n.Check("+OK", "SET", "large", xs(8*miB))
		require.Len(t, n.play("GET large").Text, 8*miB)

		const requests = 2000 // 24 MiB each way, none of it read until all is sent
		var pipeline strings.Builder
		for i := range requests {
			pipeline.WriteString(servertest.Encode("ECHO", fmt.Sprint(xs(12*kiB), i)))
		}
		n.Write(pipeline.String())
		for i := range requests {
			require.Equal(t, strconv.Itoa(i), n.Read().Text[12*kiB:])
		}
		assert.Zero(t, n.figures()["evicted_clients"])
	})
}

func TestAutoClosesAClientThatOnlyEverSends(t *testing.T) {
	n := start(t, "--maxmemory 10mb")
	n.play("SETRANGE page %d x", pageSize-1)
	flooder, requests, sent := n.named("flooder"), strings.Repeat("GET page"+strings.Repeat(" ", kiB)+"\r\n", kiB), 0
	for ; flooder.TryWrite(requests) == nil; sent += len(requests) {
		require.Less(t, sent, 256*miB)
	}
	assert.Greater(t, sent, 100*miB)
	assert.Equal(t, 1, n.figures()["evicted_clients"])
}
