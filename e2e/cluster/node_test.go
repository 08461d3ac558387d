package cluster

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// These run their nodes in the test's own process, where the race detector and the check for leaks see them.

type inner struct {
	*servertest.Server
	*servertest.Client
	id, busPort string
}

func startInner(t *testing.T, tr servertest.Transport, file string, settings ...string) inner {
	n := inner{busPort: peer.NeedPort(t)}
	n.Server = tr.StartWith(t, servertest.Setup{File: file, Settings: append(settings,
		"--cluster-enabled", "yes", "--cluster-port", n.busPort, "--cluster-config-file", filepath.Join(t.TempDir(), "nodes.conf"))})
	n.Client = n.Dial(t)
	servertest.Await(t, "the node to load", func() bool { n.id = n.Do("CLUSTER", "MYID").Text; return len(n.id) == 40 })
	return n
}

func (n inner) meet(t *testing.T, other inner) {
	_, port, _ := net.SplitHostPort(other.Addr.String())
	n.Check("+OK", "CLUSTER", "MEET", "127.0.0.1", port, other.busPort)
	n.await(t, other.id, "CLUSTER", "NODES")
	other.await(t, n.id, "CLUSTER", "NODES")
}

func (n inner) await(t *testing.T, text string, args ...string) {
	t.Helper()
	servertest.Await(t, text, func() bool { return strings.Contains(n.Do(args...).String(), text) })
}

func TestABadPacketClosesOnlyItsLink(t *testing.T) {
	t.Parallel()
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		n := startInner(t, tr, "")
		dial := func() *servertest.Client { return servertest.Dial(t, "tcp", "127.0.0.1:"+n.busPort) }
		ping := (&bus.Packet{Type: bus.Ping, Sender: bus.ID(strings.Repeat("a", 40))}).Append(nil)
		good := dial()
		good.Write(string(ping[:100]))
		for offset, damage := range map[int]string{0: "GET / HTTP", 4: "\x7f", 6: "\x00", 15: "\x01", 40: "\x00"} {
			bad := dial()
			bad.Write(string(ping[:offset]) + damage + string(ping[offset+len(damage):]))
			bad.ExpectClosed()
		}
		good.Write(string(ping[100:]) + string(ping))
		for range 2 {
			wire := make([]byte, len(ping)+48)
			_, err := io.ReadFull(good.Conn, wire)
			require.NoError(t, err)
			pong, err := bus.Decode(wire)
			require.NoError(t, err)
			assert.Equal(t, n.id, string(pong.Sender))
		}
		n.await(t, "cluster_known_nodes:1", "CLUSTER", "INFO")
	})
}

func TestTheBusGoesOnDuringAScriptAndTheDataWaits(t *testing.T) {
	t.Parallel()
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		file := filepath.Join(t.TempDir(), "redis.conf")
		require.NoError(t, os.WriteFile(file, nil, 0o600))
		a, b := startInner(t, tr, file, "--busy-reply-threshold", "1"), startInner(t, tr, "")
		a.Check("+OK", "CLUSTER", "ADDSLOTSRANGE", "0", "16383")
		a.Check("+OK", "SET", "b", "1")
		a.meet(t, b)
		b.await(t, "cluster_state:ok", "CLUSTER", "INFO")
		b.Check("+OK", "CLUSTER", "REPLICATE", a.id)
		a.Check(":1", "WAIT", "1", "0")
		a.await(t, b.id, "CLUSTER", "REPLICAS", a.id)
		assert.Contains(t, a.Do("HELLO").String(), `"mode" "cluster"`)
		assert.Equal(t, "cluster", a.Info()["redis_mode"])

		looping := a.Dial(t)
		looping.Write(servertest.Encode("EVAL", "while redis.pcall('PING') do end", "0"))
		a.await(t, "BUSY", "PING")
		b.Check("+OK", "CLUSTER", "FAILOVER", "TAKEOVER")
		b.await(t, a.id, "CLUSTER", "REPLICAS", b.id)
		assert.Equal(t, 0, b.InfoInt("connected_slaves"))
		a.Check("+OK", "SCRIPT", "KILL")
		b.Check("+OK", "SET", "b", "2")
		b.Check(":1", "WAIT", "1", "0")
		a.Check("+OK", "READONLY")
		a.Check(`"2"`, "GET", "b")

		a.Check("+OK", "CONFIG", "REWRITE")
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "replicaof", "it would not start with that")
	})
}

func TestRefusalsToStart(t *testing.T) {
	f := setUp(t)
	refusal := func(dir string, settings ...string) string {
		args := append([]string{"--dir", dir, "--port", peer.NeedPort(t), "--cluster-enabled", "yes", "--cluster-port", peer.NeedPort(t), "--appendonly", "no"}, settings...)
		out, err := exec.CommandContext(f.ctx, ours, args...).CombinedOutput()
		require.Error(t, err)
		return string(out)
	}
	running := f.start(ours)
	assert.Contains(t, refusal(running.Dir), "each node needs a cluster-config-file of its own")
	assert.Contains(t, refusal(t.TempDir(), "--cluster-port", running.BusPort), "the cluster bus (see cluster-port): port "+running.BusPort+" is already in use")
	assert.Contains(t, refusal(t.TempDir(), "--replicaof", "127.0.0.1", running.Port), "replicaof directive not allowed in cluster mode")
	assert.Contains(t, refusal(t.TempDir(), "--cluster-config-file", "dump.rdb"), "must name a file of its own")
	assert.Contains(t, refusal(t.TempDir(), "--tls-cluster", "yes"), "with tls-cluster, a tls-port")

	dir := t.TempDir()
	f.must(os.WriteFile(filepath.Join(dir, "nodes.conf"), []byte("nonsense\n"), 0o600))
	assert.Contains(t, refusal(dir), "nodes.conf cannot be read, and has not been changed: line 1")

	dir = t.TempDir()
	alone, err := peer.Start(dir, ours)
	f.must(err)
	defer alone.Stop()
	f.must(alone.AwaitLoaded(f.ctx))
	c := servertest.Dial(t, "tcp", alone.Addr)
	for _, command := range [][]string{{"CLUSTER", "INFO"}, {"ASKING"}, {"READONLY"}, {"READWRITE"}} {
		c.Check("-ERR This instance has cluster support disabled", command...)
	}
	c.Check("+OK", "SELECT", "3")
	c.Check("+OK", "SET", "a", "1")
	c.Check("+OK", "SAVE")
	assert.Contains(t, refusal(dir), "start without cluster-enabled")
}

func TestDebugCutsTheBus(t *testing.T) {
	t.Parallel()
	a, b := startInner(t, servertest.Epoll, "", "--enable-debug-command", "yes"), startInner(t, servertest.Epoll, "")
	a.meet(t, b)
	a.Write(servertest.Encode("DEBUG", "CLUSTERLINK", "KILL", "TO", b.id) + servertest.Encode("CLUSTER", "LINKS"))
	a.Expect("+OK")
	assert.NotContains(t, a.Read().String(), `"to"`)
	a.await(t, `"to"`, "CLUSTER", "LINKS")

	a.Check("+OK", "DEBUG", "DROP-CLUSTER-PACKET-FILTER", "4")
	b.Check(":0", "PUBLISH", "news", "lost")
	b.Check("+OK", "CLUSTER", "ADDSLOTS", "7") // which follows it on the link
	a.await(t, "cluster_slots_assigned:1", "CLUSTER", "INFO")
	assert.Contains(t, b.Do("CLUSTER", "INFO").Text, "publish_sent:1")
	assert.NotContains(t, a.Do("CLUSTER", "INFO").Text, "publish_received")
}
