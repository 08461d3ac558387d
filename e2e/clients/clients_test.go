package clients

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist/disk"
)

func startWithClock(t *testing.T, settings ...string) (*servertest.Server, *servertest.Clock) {
	clock := new(servertest.Clock)
	return servertest.Epoll.StartWith(t, servertest.Setup{Clock: clock, Settings: settings}), clock
}

func awaitBlocked(t *testing.T, c *servertest.Client, clients int) {
	t.Helper()
	servertest.Await(t, "they are blocked", func() bool { return c.InfoInt("blocked_clients") == clients })
}

func TestAWatchedKeyThatExpiresHasChanged(t *testing.T) {
	s, clock := startWithClock(t, "--hz", "1")
	c := s.Dial(t)
	c.Write("SET k 1 PX 10\r\nSET gone 1 PX 1\r\n")
	c.Expect("+OK", "+OK")
	clock.Advance(5 * time.Millisecond)
	c.Write("WATCH k gone\r\nGET gone\r\nMULTI\r\nEXEC\r\nWATCH k\r\n")
	c.Expect("+OK", "$-1", "+OK", "*[]", "+OK")
	clock.Advance(10 * time.Millisecond)
	c.Write("MULTI\r\nEXEC\r\n")
	c.Expect("+OK", "*-1")
}

func TestNothingIsRemovedDuringAPause(t *testing.T) {
	s, clock := startWithClock(t)
	c := s.Dial(t)
	c.Write("SET k 1 PX 10\r\nCLIENT PAUSE 1000 WRITE\r\n")
	c.Expect("+OK", "+OK")
	clock.Advance(time.Second / 2)
	c.Write("GET k\r\nKEYS *\r\nRANDOMKEY\r\nDBSIZE\r\nSETNX k 2\r\n")
	c.Expect("$-1", "*[]", `"k"`, ":1")
	clock.Advance(time.Second)
	c.Expect(":1")
}

func TestTimeoutsComeInOrderAndSpareTheIdleRule(t *testing.T) {
	s, clock := startWithClock(t, "--timeout", "1", "--hz", "100")
	late, early, subscriber := s.Dial(t), s.Dial(t), s.Dial(t)
	late.Write("BLPOP l 100\r\n")
	early.Write("BLPOP l 50\r\n")
	subscriber.Check(`*["subscribe" "x" :1]`, "SUBSCRIBE", "x")
	idle := s.Dial(t)
	awaitBlocked(t, idle, 2)
	clock.Advance(51 * time.Second)
	early.Expect("*-1")
	idle.ExpectClosed()
	c := s.Dial(t)
	c.Check(":1", "PUBLISH", "x", "1")
	c.Check(":1", "RPUSH", "l", "1")
	late.Expect(`*["l" "1"]`)
}

func TestOnlyWhatChangesSeveralThingsIsATransactionInTheAOF(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Epoll.StartWith(t, servertest.Setup{Dir: disk.OS(dir)})
	c, waiter := s.Dial(t), s.Dial(t)
	waiter.Write("BLPOP l 0\r\n")
	awaitBlocked(t, c, 1)
	c.Write("MULTI\r\nGET a\r\nSET a 1\r\nEXEC\r\nMULTI\r\nRPUSH l x\r\nINCR l\r\nINCR a\r\nEXEC\r\n")
	for range 9 {
		c.Read()
	}
	aof, err := os.ReadFile(filepath.Join(dir, "appendonly.aof"))
	require.NoError(t, err)
	var want string
	for line := range strings.SplitSeq("SET a 1;MULTI;RPUSH l x;INCR a;EXEC;LPOP l", ";") {
		want += servertest.Encode(strings.Fields(line)...)
	}
	assert.True(t, strings.HasSuffix(string(aof), want), "%q", aof)
}

func TestASnapshotWaitsForTheEndOfATransaction(t *testing.T) {
	dir := disk.OS(t.TempDir())
	s := servertest.Epoll.StartWith(t, servertest.Setup{Dir: dir})
	c := s.Dial(t)
	c.Write("MULTI\r\nINCR n\r\nBGREWRITEAOF\r\nINCR n\r\nEXEC\r\n")
	c.Expect("+OK", "+QUEUED", "+QUEUED", "+QUEUED", "*[:1 +Background append only file rewriting scheduled :2]")
	servertest.Await(t, "it is rewritten", func() bool {
		return c.InfoInt("aof_rewrite_scheduled") == 0 && c.InfoInt("aof_rewrite_in_progress") == 0
	})
	c.Write("SHUTDOWN NOSAVE\r\n")
	s.AwaitStop(t)
	c = servertest.Epoll.StartWith(t, servertest.Setup{Dir: dir}).Dial(t)
	servertest.Await(t, "it has loaded", func() bool { return c.InfoInt("loading") == 0 })
	c.Check(`"2"`, "GET", "n")
}

func TestASubscriberThatDoesNotReadIsClosed(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--client-output-buffer-limit", "pubsub 1mb 0 0")
		deaf, c, message := s.Dial(t), s.Dial(t), strings.Repeat("x", 100_000)
		deaf.Check(`*["subscribe" "x" :1]`, "SUBSCRIBE", "x")
		for sent := 0; c.Do("PUBLISH", "x", message).Text == "1"; sent++ {
			require.Less(t, sent, 1000)
		}
		assert.Equal(t, 1, c.InfoInt("client_output_buffer_limit_disconnections"))
	})
}

func TestAQueueCountsAsInput(t *testing.T) {
	c := servertest.Epoll.Start(t, "--client-query-buffer-limit", "1mb").Dial(t)
	c.Check("+OK", "MULTI")
	c.Check("+QUEUED", "SET", "k", strings.Repeat("x", 600_000))
	_ = c.TryWrite(servertest.Encode("SET", "k", strings.Repeat("x", 600_000))) // it may be cut off
	c.ExpectClosed()
}

// Within and past the limit: Keys whose readers are tracked
func TestTheTableOfReadersIsBounded(t *testing.T) {
	c := servertest.Epoll.Start(t, "--tracking-table-max-keys", "10").Dial(t)
	c.Do("HELLO", "3")
	c.Check("+OK", "CLIENT", "TRACKING", "ON")
	invalidated := map[string]bool{}
	for i := range 100 {
		c.Write("GET " + strconv.Itoa(i) + "\r\n")
	}
	c.Write("PING\r\n")
	for reply := c.Read(); reply.Text != "PONG"; reply = c.Read() {
		if reply.Kind == servertest.Push {
			invalidated[reply.Elems[1].Elems[0].Text] = true
		}
	}
	assert.Len(t, invalidated, 90)
}

func TestNoTouchLeavesIdleTimeButForTouch(t *testing.T) {
	s, clock := startWithClock(t)
	c := s.Dial(t)
	c.Check("+OK", "SET", "k", "1")
	clock.Advance(5 * time.Second)
	c.Write("CLIENT NO-TOUCH ON\r\nGET k\r\nOBJECT IDLETIME k\r\nTOUCH k\r\nOBJECT IDLETIME k\r\n")
	c.Expect("+OK", `"1"`, ":5", ":1", ":0")
}

func TestAFieldThatAReadExpiresIsInvalidatedDespiteNoLoop(t *testing.T) {
	s, clock := startWithClock(t, "--enable-debug-command", "yes")
	c := s.Dial(t)
	c.Do("HELLO", "3")
	c.Write("DEBUG SET-ACTIVE-EXPIRE 0\r\nHSET h f 1 g 2\r\nHPEXPIRE h 10 FIELDS 1 f\r\nCLIENT TRACKING ON NOLOOP\r\nHGET h g\r\n")
	c.Expect("+OK", ":2", "*[:1]", "+OK", `"2"`)
	clock.Advance(time.Second)
	c.Write("HGET h f\r\nPING\r\n")
	c.Expect("_", `>["invalidate" *["h"]]`, "+PONG")
}

func TestAKeyForgetsTheReadersThatHaveGone(t *testing.T) {
	s := servertest.Epoll.Start(t)
	c := s.Dial(t)
	for range 100 {
		reader := s.Dial(t)
		reader.Write("CLIENT TRACKING ON\r\nGET k\r\nQUIT\r\n")
		reader.Expect("+OK", "$-1", "+OK")
		reader.ExpectClosed()
	}
	assert.Less(t, c.InfoInt("tracking_total_items"), 5)
}

func TestADirtyClientStopsWatching(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	c.Write("WATCH a b\r\nSET a 1\r\nWATCH c\r\n")
	c.Expect("+OK", "+OK", "+OK")
	assert.Zero(t, c.InfoInt("total_watched_keys"))
}

func TestInterestsCountTowardMaxmemoryClients(t *testing.T) {
	for _, kind := range []struct{ start, end string }{
		{"WATCH", "UNWATCH"}, {"SUBSCRIBE", "UNSUBSCRIBE"}, {"PSUBSCRIBE", "PUNSUBSCRIBE"}, {"SSUBSCRIBE", "SUNSUBSCRIBE"},
		{"CLIENT TRACKING ON BCAST PREFIX", "CLIENT TRACKING OFF"},
	} {
		t.Run(kind.start, func(t *testing.T) {
			s := servertest.Epoll.Start(t, "--maxmemory-clients", "1mb")
			c, padding := s.Dial(t), ":"+strings.Repeat("x", 50_000)
			request := func(i int) []string { return append(strings.Fields(kind.start), strconv.Itoa(i)+padding) }
			for i := range 40 {
				c.Do(request(i)...)
				c.Do(strings.Fields(kind.end)...)
			}
			var err error
			for i := 0; err == nil; i++ {
				require.Less(t, i, 40)
				_ = c.TryWrite(servertest.Encode(request(i)...)) // it may be cut off
				_, err = c.TryRead()
			}
			assert.Equal(t, 1, s.Dial(t).InfoInt("evicted_clients"))
		})
	}
}

func TestARequestJustPastTheLimitOnInputDoesNotRun(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--client-query-buffer-limit", "1mb")
		c := s.Dial(t)
		_ = c.TryWrite(servertest.Encode("SET", "k", strings.Repeat("x", 1<<20))) // it may be cut off
		c.ExpectClosed()
		s.Dial(t).Check(":0", "EXISTS", "k")
	})
}

func TestAClientHasADescriptorOnEitherTransport(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		assert.Regexp(t, " fd=[1-9]", tr.Start(t).Dial(t).Do("CLIENT", "INFO").Text)
	})
}
