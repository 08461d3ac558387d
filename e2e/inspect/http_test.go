package inspect

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	redglass "github.com/redglass/redglass/server"
)

// connect does what the page does. It returns nil if it is refused.
func connect(t testing.TB, address, host, origin string) (_ *servertest.Client, status int) {
	socket, response, err := websocket.Dial(t.Context(), "ws://"+address+"/connect", &websocket.DialOptions{Host: host, HTTPHeader: http.Header{"Origin": {origin}}})
	require.NotNil(t, response, err)
	if err != nil {
		return nil, response.StatusCode
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	return servertest.NewClient(t, websocket.NetConn(t.Context(), socket, websocket.MessageBinary)), response.StatusCode
}

func (s *server) asPage() *servertest.Client {
	c, status := connect(s.t, s.pageHost, s.pageHost, "http://"+s.pageHost)
	require.Equal(s.t, http.StatusSwitchingProtocols, status)
	return c
}

func get(t *testing.T, url, host string) *http.Response {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Host, request.Close = host, true
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	response.Body.Close()
	return response
}

// Every request here goes to the test's own server. Only its headers name others.
func TestOtherSitesAreRefused(t *testing.T) {
	s := start(t)
	for _, c := range []struct {
		host, origin string
		want         int
	}{
		{s.pageHost, "http://" + s.pageHost, http.StatusSwitchingProtocols},
		{"localhost:9", "http://localhost:9", http.StatusSwitchingProtocols},
		{"[::1]:9", "http://[::1]:9", http.StatusSwitchingProtocols},
		{s.pageHost, "", http.StatusForbidden},
		{s.pageHost, "null", http.StatusForbidden},
		{s.pageHost, "http://other.test", http.StatusForbidden},
		{s.pageHost, "http://127.0.0.1:9", http.StatusForbidden},
		{s.pageHost, "https://" + s.pageHost, http.StatusForbidden},
		{"rebound.test:9", "http://rebound.test:9", http.StatusForbidden},
		{"localhost.rebound.test", "http://localhost.rebound.test", http.StatusForbidden},
	} {
		_, status := connect(t, s.pageHost, c.host, c.origin)
		assert.Equal(t, c.want, status, "%+v", c)
	}
	assert.Equal(t, http.StatusForbidden, get(t, "http://"+s.pageHost, "rebound.test").StatusCode)
	page := get(t, "http://"+s.pageHost, s.pageHost)
	assert.Equal(t, http.StatusOK, page.StatusCode)
	assert.Regexp(t, `^default-src 'none';.* frame-ancestors 'none';`, page.Header.Get("Content-Security-Policy"))
}

func TestThePageParsesNoMarkupAndNamesNoOtherSite(t *testing.T) {
	page, files := os.DirFS("../../server/inspect/web/page"), 0
	require.NoError(t, fs.WalkDir(page, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(page, file)
		assert.NotRegexp(t, `(inner|outer|Adjacent)HTML|eval\(|https?://`, strings.ReplaceAll(string(text), "http://www.w3.org/2000/svg", ""), file)
		files++
		return err
	}))
	assert.Greater(t, files, 20)
}

func TestASessionIsAnOrdinaryClient(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		listener := listen(t)
		running := tr.StartWith(t, servertest.Setup{Page: listener, Settings: []string{"--requirepass", "sesame", "--maxclients", "2"}})
		s := &server{Client: running.Dial(t), t: t, pageHost: listener.Addr().String()}
		s.do("AUTH sesame")
		c := s.asPage()
		c.Check("-NOAUTH Authentication required.", "INSPECT", "ARENA")
		c.Check("+OK", "AUTH", "sesame")
		assert.Contains(t, s.do("CLIENT LIST").Text, " laddr="+s.pageHost+" ")
		s.asPage().Expect("-ERR max number of clients reached")

		big := strings.Repeat("x", 1<<20)
		c.Check(fmt.Sprintf("%q", big), "ECHO", big)
		s.Check(":1", "CLIENT", "KILL", "LADDR", s.pageHost)
		c.ExpectClosed()
	})
}

// Within and past the limit: The page's connections
func TestSessionsAreBounded(t *testing.T) {
	s := start(t)
	var last *servertest.Client
	for range 32 {
		last = s.asPage()
	}
	status := func() int {
		_, status := connect(t, s.pageHost, s.pageHost, "http://"+s.pageHost)
		return status
	}
	assert.Equal(t, http.StatusServiceUnavailable, status())
	last.Conn.Close()
	servertest.Await(t, "there is room again", func() bool { return status() == http.StatusSwitchingProtocols })
}

func TestTheSettingOpensLoopbackOnly(t *testing.T) {
	port := peer.NeedPort(t)
	c := servertest.Epoll.Start(t, "--inspect-port", port, "--bind", "*").Dial(t)
	c.Check(`*["inspect-port" "`+port+`"]`, "CONFIG", "GET", "inspect-port")
	assert.Equal(t, http.StatusOK, get(t, "http://127.0.0.1:"+port, "localhost").StatusCode)
	if other, err := net.Listen("tcp4", "127.0.0.2:"+port); err == nil { // which a listener on all addresses would forbid
		other.Close()
	} else {
		assert.NotContains(t, err.Error(), "in use")
	}
	start(t).Check(`*["inspect-port" "0"]`, "CONFIG", "GET", "inspect-port")
}

func TestTheSettingIsRewrittenButNoPatternFindsIt(t *testing.T) {
	file, port := filepath.Join(t.TempDir(), "redis.conf"), peer.NeedPort(t)
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	c := servertest.Epoll.StartWith(t, servertest.Setup{File: file, Settings: []string{"--inspect-port", port}}).Dial(t)
	c.Check("*[]", "CONFIG", "GET", "inspect*")
	c.Check("+OK", "CONFIG", "REWRITE")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(text), "inspect-port "+port)
}

func TestAClientGoesWithItsBrowser(t *testing.T) {
	s := start(t)
	c := s.asPage()
	c.Write("BLPOP queue 0\r\n")
	servertest.Await(t, "it waits", func() bool { return s.InfoInt("blocked_clients") == 1 })
	c.Conn.Close()
	servertest.Await(t, "it has gone", func() bool { return s.InfoInt("connected_clients") == 1 })
	s.Check(":1", "RPUSH", "queue", "kept")
	s.Check(":1", "LLEN", "queue")
}

// refusal is why a server with some settings does not start.
func refusal(t *testing.T, settings ...string) error {
	cfg, err := config.Load(append([]string{"--dir", t.TempDir()}, settings...), nil)
	require.NoError(t, err)
	listeners, err := redglass.Listen(cfg)
	require.NoError(t, err)
	_, err = redglass.New(cfg, listeners, redglass.Options{})
	return err
}

func TestThePageIsNoWayRoundAUnixSocket(t *testing.T) {
	assert.ErrorContains(t, refusal(t, "--port", "0", "--unixsocket", t.TempDir()+"/s", "--inspect-port", peer.NeedPort(t)),
		"inspect-port: the page would be a way round")
}

func TestATakenPortStopsTheStart(t *testing.T) {
	taken := listen(t)
	defer taken.Close()
	assert.ErrorContains(t, refusal(t, "--bind", "127.0.0.1", "--port", peer.NeedPort(t), "--inspect-port", portOf(taken.Addr())),
		"inspect-port: listen tcp4 "+taken.Addr().String())
}
