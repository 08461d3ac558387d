package inspect

import (
	"encoding/json"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/server/inspect"
)

// A server has a page, and a client who may do anything.
type server struct {
	*servertest.Client
	t        testing.TB
	running  *servertest.Server
	pageHost string
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

func portOf(addr net.Addr) string { return strconv.Itoa(addr.(*net.TCPAddr).Port) }

func start(t testing.TB, settings ...string) *server {
	return startWith(t, servertest.Setup{Settings: settings})
}

func startWith(t testing.TB, setup servertest.Setup) *server {
	setup.Page, setup.Settings = listen(t), append([]string{"--enable-debug-command", "yes"}, setup.Settings...)
	running := servertest.Epoll.StartWith(t, setup)
	s := &server{Client: running.Dial(t), t: t, running: running, pageHost: setup.Page.Addr().String()}
	servertest.Await(t, "it has loaded", func() bool { return !strings.HasPrefix(s.Do("PING").Text, "LOADING") })
	return s
}

// another is a further client.
func (s *server) another() *server {
	twin := *s
	twin.Client = s.running.Dial(s.t)
	return &twin
}

// do runs commands, one on each line, of which none may fail. It returns the last reply.
func (s *server) do(lines string) (reply servertest.Reply) {
	s.t.Helper()
	for line := range strings.Lines(lines) {
		reply = s.Do(strings.Fields(line)...)
		require.NotEqual(s.t, servertest.Error, reply.Kind, "%s: %s", line, reply.Text)
	}
	return reply
}

// repeat runs a Lua statement for each i from 1 to n.
func (s *server) repeat(n int, statement string) {
	s.t.Helper()
	s.Check("$-1", "EVAL", "for i = 1, ARGV[1] do "+statement+" end", "0", strconv.Itoa(n))
}

func (s *server) drawing(request string) string {
	s.t.Helper()
	return strings.Join(s.do("INSPECT "+request).Texts(), "\n")
}

func view[T any](s *server, request string) (v T) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.do("INSPECT "+request+" JSON").Text), &v))
	return v
}

// valueOf is the view of a key's value.
func valueOf[T any](s *server, request string) T {
	s.t.Helper()
	return view[struct{ Value T }](s, "KEY "+request).Value
}

func unquoted(shown string) string { return strings.Trim(shown, `"`) }

func keysOf(d inspect.Dict) (keys []string) {
	for _, table := range d.Tables {
		for _, bucket := range table.Buckets {
			for _, key := range bucket.Chain {
				keys = append(keys, unquoted(key))
			}
		}
	}
	return keys
}

func startNode(t *testing.T, settings ...string) (s *server, busPort string) {
	busPort = peer.NeedPort(t)
	return start(t, append([]string{"--cluster-enabled", "yes", "--cluster-port", busPort, "--bind", "127.0.0.1"}, settings...)...), busPort
}

func (s *server) awaitCluster() {
	servertest.Await(s.t, "the cluster is up", func() bool { return strings.Contains(s.do("CLUSTER INFO").Text, "cluster_state:ok") })
}

func (s *server) addReplica() *server {
	replica := start(s.t, "--replicaof", "127.0.0.1", portOf(s.running.Addr))
	servertest.Await(s.t, "the replica has synced", func() bool {
		return replica.Info()["master_link_status"] == "up" && strings.Contains(s.Info()["slave0"], "state=online")
	})
	return replica
}
