package cluster

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestNodesMeetOverIPv6(t *testing.T) {
	t.Parallel()
	node := func() (c *servertest.Client, port, bus string) {
		listener, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skip("this machine has no IPv6: ", err)
		}
		_, port, _ = net.SplitHostPort(listener.Addr().String())
		bus = peer.NeedPort(t)
		settings := []string{"--cluster-enabled", "yes", "--bind", "::1", "--cluster-port", bus, "--repl-diskless-sync-delay", "0"}
		return servertest.Epoll.StartWith(t, servertest.Setup{Listener: listener, Settings: settings}).Dial(t), port, bus
	}
	primary, port, bus := node()
	replica, _, _ := node()
	primary.Check("+OK", "CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	replica.Check("+OK", "CLUSTER", "MEET", "::1", port, bus)
	id := primary.Do("CLUSTER", "MYID").Text
	servertest.Await(t, "they have met", func() bool { return replica.Do("CLUSTER", "REPLICATE", id).Text == "OK" })
	servertest.Await(t, "it has synced", func() bool { return replica.Info()["master_link_status"] == "up" })
	assert.Contains(t, replica.Do("CLUSTER", "NODES").Text, " ::1:"+port+"@"+bus)
	servertest.Await(t, "it redirects", func() bool { return replica.Do("GET", "k").Text == "MOVED 7629 ::1:"+port })
}
