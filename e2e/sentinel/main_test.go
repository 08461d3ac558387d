package sentinel

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/lab/sentinel/rig"
)

var program string

func TestMain(m *testing.M) {
	logging.Disable()
	peer.RunTests(m, &program, 8)
}

type fixture struct {
	*rig.Rig
	t   *testing.T
	ctx context.Context
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	peer.Redis74.Need(t, "bin/redis-server")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	f := &fixture{&rig.Rig{Dir: t.TempDir(), Program: program}, t, ctx}
	t.Cleanup(func() {
		cancel()
		f.Stop()
		for _, s := range f.Sentinels {
			if t.Failed() {
				t.Log(s.Log())
			}
		}
	})
	return f
}

func (f *fixture) nodes(replicas int) *rig.Server {
	require.NoError(f.t, f.StartNode(f.ctx, rig.Redglass, ""))
	for range replicas {
		require.NoError(f.t, f.StartNode(f.ctx, rig.Redglass, f.Nodes[0].Addr))
	}
	return f.Nodes[0]
}

func (f *fixture) sentinel(kind rig.Kind, lines ...string) *rig.Server {
	s, err := f.Start(kind, lines, "--sentinel")
	require.NoError(f.t, err)
	f.Sentinels = append(f.Sentinels, s)
	return s
}

func (f *fixture) dial(s *rig.Server) *servertest.Client { return servertest.Dial(f.t, "tcp", s.Addr) }

func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	require.NoError(f.t, peer.Await(f.ctx, what, done))
}

// fields reads a reply that describes an instance.
func fields(r servertest.Reply) map[string]string {
	all := map[string]string{}
	for i := 0; i+1 < len(r.Elems); i += 2 {
		all[r.Elems[i].Text] = r.Elems[i+1].Text
	}
	return all
}

// awaitLinked waits until a sentinel has an INFO of the primary, and has had a PONG from each of so many peers.
func (f *fixture) awaitLinked(c *servertest.Client, peers int) {
	f.t.Helper()
	f.await("the sentinel's links", func() bool {
		answering := 0
		for _, p := range c.Do("SENTINEL", "sentinels", "cache").Elems {
			if fields(p)["flags"] == "sentinel" && fields(p)["last-ping-sent"] == "0" {
				answering++
			}
		}
		primary := fields(c.Do("SENTINEL", "master", "cache"))
		return primary["runid"] != "" && primary["flags"] == "master" && answering == peers
	})
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
