package access

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestAClusterOverTLSWithRedis(t *testing.T) {
	dir := t.TempDir()
	ca := issue(t, dir, "ca", nil)
	node := issue(t, dir, "node", ca)
	settings := func(tlsPort, busPort string) []string {
		return []string{"--cluster-enabled", "yes", "--cluster-port", busPort, "--tls-cluster", "yes", "--tls-port", tlsPort, "--tls-auth-clients", "no",
			"--tls-ca-cert-file", ca.CertFile, "--tls-cert-file", node.CertFile, "--tls-key-file", node.KeyFile, "--cluster-config-file", dir + "/" + busPort}
	}
	ourTLS, ourBus, theirTLS, theirBus := peer.NeedPort(t), peer.NeedPort(t), peer.NeedPort(t), peer.NeedPort(t)
	ours := servertest.Epoll.Start(t, settings(ourTLS, ourBus)...).Dial(t)
	theirAddr := peer.Redis74.Serve(t, settings(theirTLS, theirBus)...)
	theirs := servertest.Dial(t, "tcp", theirAddr)
	ok(theirs, "CLUSTER ADDSLOTSRANGE 0 16383")
	ok(ours, "CLUSTER MEET 127.0.0.1 "+theirTLS+" "+theirBus)
	servertest.Await(t, "a plain client gets the plain port", func() bool { return ours.Do("GET", "b").Text == "MOVED 3300 "+theirAddr })
	servertest.Await(t, "Redis has dialled back", func() bool { return strings.Contains(ours.Do("CLUSTER", "LINKS").String(), "from") })

	trusting := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	trusting.RootCAs.AddCert(ca.Leaf)
	dial := func(port string) net.Conn {
		conn, err := tls.Dial("tcp", "127.0.0.1:"+port, trusting)
		require.NoError(t, err)
		return servertest.NewClient(t, conn).Conn
	}
	servertest.NewClient(t, dial(ourTLS)).Check("-MOVED 3300 127.0.0.1:"+theirTLS, "GET", "b")

	// The bus wants a certificate, whatever tls-auth-clients says.
	anonymous := dial(ourBus)
	_, _ = anonymous.Write((&bus.Packet{Type: bus.Ping, Sender: bus.ID(strings.Repeat("a", 40))}).Append(nil))
	_, err := io.ReadFull(anonymous, make([]byte, 1))
	assert.Error(t, err)
}
