package access

import (
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestTheInspectorsPageIsNoWayRoundClientCertificates(t *testing.T) {
	port := peer.NeedPort(t)
	s := startTLS(t, servertest.Epoll, "--inspect-port", port)
	ping := func() string {
		socket, _, err := websocket.Dial(t.Context(), "ws://"+local(port)+"/connect", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"http://" + local(port)}}})
		require.NoError(t, err)
		c := servertest.NewClient(t, websocket.NetConn(t.Context(), socket, websocket.MessageBinary))
		_ = c.TryWrite("PING\r\n") // it may have been refused already
		return c.Read().Text
	}
	assert.Equal(t, "PONG", ping())
	ok(s.admin, "CONFIG SET port 0")
	assert.Contains(t, ping(), "DENIED the page would be a way round the client certificates")
	ok(s.admin, "CONFIG SET tls-auth-clients optional")
	assert.Equal(t, "PONG", ping())
}
