package cluster

import (
	"context"
	"flag"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/lab/cluster/rig"
)

var (
	ours    string
	release = flag.String("peer", string(peer.Redis74), "the release that is half of a mixed cluster")
)

func TestMain(m *testing.M) {
	logging.Disable()
	peer.RunTests(m, &ours, 12)
}

type fixture struct {
	*rig.Rig
	t      *testing.T
	ctx    context.Context
	theirs string
}

// setUp gives nodes a timeout that a busy machine does not reach, and frequent heartbeats all the same.
func setUp(t *testing.T) *fixture {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	r := &rig.Rig{Dir: t.TempDir(), Timeout: time.Minute, Settings: []string{"--cluster-ping-interval", "200"}}
	f := &fixture{r, t, ctx, peer.Release(*release).Need(t, "bin/redis-server")}
	t.Cleanup(func() {
		cancel()
		f.Stop()
		for _, n := range f.Nodes {
			if t.Failed() {
				t.Log(n.Addr, n.ID, "\n", n.Log())
			}
		}
	})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	require.NoError(f.t, err)
}

func (f *fixture) start(program string, settings ...string) *rig.Node {
	n, err := f.Start(f.ctx, program, settings...)
	f.must(err)
	return n
}

func (f *fixture) dial(n *rig.Node) *servertest.Client { return servertest.Dial(f.t, "tcp", n.Addr) }

func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	f.must(peer.Await(f.ctx, what, done))
}

// cli runs the real redis-cli, which must succeed.
func (f *fixture) cli(args ...string) string {
	f.t.Helper()
	out, err := exec.CommandContext(f.ctx, peer.Redis74.Need(f.t, "bin/redis-cli"), args...).CombinedOutput()
	require.NoError(f.t, err, "%v: %s", args, out)
	return strings.TrimSpace(string(out))
}

// manage runs redis-cli --cluster once the nodes agree, as it requires.
func (f *fixture) manage(args ...string) string {
	f.t.Helper()
	f.must(f.AwaitAgreement(f.ctx))
	return f.cli(append(append([]string{"--cluster"}, args...), "--cluster-yes")...)
}
