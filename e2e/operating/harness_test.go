package operating

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func withDebug(settings ...string) []string {
	return append(settings, "--enable-debug-command", "yes")
}

func start(t *testing.T, settings ...string) *servertest.Server {
	return servertest.Epoll.Start(t, withDebug(settings...)...)
}

type dialer func() *servertest.Client

func onBoth(t *testing.T, test func(*testing.T, dialer)) {
	t.Run("Redglass", func(t *testing.T) {
		s := start(t)
		test(t, func() *servertest.Client { return s.Dial(t) })
	})
	t.Run("Redis", func(t *testing.T) {
		addr := peer.Redis74.Serve(t, withDebug()...)
		test(t, func() *servertest.Client { return servertest.Dial(t, "tcp", addr) })
	})
}

// send pipelines inline requests, which semicolons or line breaks part, and returns the last reply.
func send(c *servertest.Client, requests string) (last servertest.Reply) {
	lines := strings.FieldsFunc(requests, func(r rune) bool { return r == ';' || r == '\n' })
	c.Write(strings.Join(lines, "\r\n") + "\r\n")
	for range lines {
		last = c.Read()
	}
	return last
}

type pair struct {
	t           *testing.T
	ours, redis *servertest.Client
}

func newPair(t *testing.T) pair {
	return pair{t, start(t).Dial(t), servertest.Dial(t, "tcp", peer.Redis74.Serve(t, withDebug()...))}
}

// agree sends each line to both, and compares its last replies.
func (p pair) agree(lines string) {
	p.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		assert.Equal(p.t, send(p.redis, line).String(), send(p.ours, line).String(), line)
	}
}

func awaitBlocked(t *testing.T, c *servertest.Client, clients int) {
	t.Helper()
	servertest.Await(t, "they are blocked", func() bool { return c.InfoInt("blocked_clients") == clients })
}
