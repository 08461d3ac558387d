package eventloop

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/certificate"
)

type tlsListener struct {
	net.Listener
	config *tls.Config
}

func (l tlsListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return Secure(conn, tls.Server, l.config), nil
}

func selfSigned(t *testing.T) *tls.Config {
	c, err := certificate.Issue(t.TempDir(), "server", nil, net.IPv4(127, 0, 0, 1))
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(c.Leaf)
	return &tls.Config{Certificates: []tls.Certificate{c.Certificate}, RootCAs: roots, ServerName: "127.0.0.1"}
}

func eachWithTLS(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("TLS on native", func(t *testing.T) { test(t, start(t, false, selfSigned(t))) })
	t.Run("TLS on goroutines", func(t *testing.T) { test(t, start(t, true, selfSigned(t))) })
}

// A gatherer holds back what is written from the second time on, which in a client's handshake is the last.
type gatherer struct {
	net.Conn
	writes int
	held   []byte
}

func (g *gatherer) Write(b []byte) (int, error) {
	g.writes++
	if g.writes == 1 {
		return g.Conn.Write(b)
	}
	g.held = append(g.held, b...)
	return len(b), nil
}

func TestRecordsHoweverTheyAreCut(t *testing.T) {
	eachWithTLS(t, func(t *testing.T, r *rig) {
		for _, c := range []struct{ size, piece int }{{5, 1 << 20}, {5, 1}, {100_000, 1 << 20}, {100_000, 999}} {
			conn, err := net.Dial("tcp", r.addr)
			require.NoError(t, err)
			require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
			g, text := &gatherer{Conn: conn}, bytes.Repeat([]byte("hello"), c.size/5)
			secure := tls.Client(g, r.tls)
			_, err = secure.Write(text)
			require.NoError(t, err)
			for piece := range slices.Chunk(g.held, c.piece) {
				_, err = conn.Write(piece)
				require.NoError(t, err)
			}
			requireRead(t, secure, text)
			conn.Close()
		}
	})
}

func TestRequestsThatComeWithTheHandshakeOutliveTheirSender(t *testing.T) {
	ends := map[string]func(*net.TCPConn) error{
		"half closed": (*net.TCPConn).CloseWrite,
		"closed":      (*net.TCPConn).Close,
		"reset":       func(conn *net.TCPConn) error { return errors.Join(conn.SetLinger(0), conn.Close()) },
	}
	eachWithTLS(t, func(t *testing.T, r *rig) {
		for how, end := range ends {
			if how == "reset" && runtime.GOOS != "linux" { // others drop what has not been read
				continue
			}
			conn, err := net.Dial("tcp", r.addr)
			require.NoError(t, err)
			g, e := &gatherer{Conn: conn}, receive(t, r.accepted)
			_, err = tls.Client(g, r.tls).Write([]byte("hello"))
			require.NoError(t, err)
			r.do(func() { // so that the loop finds it all at once
				_, err = conn.Write(g.held)
				assert.NoError(t, errors.Join(err, end(conn.(*net.TCPConn))))
			})
			for receive(t, e.events) != "ended" {
				continue
			}
			r.do(func() { assert.Equal(t, len("hello"), e.received, how) })
			conn.Close()
		}
	})
}

func TestRequestsThatComeWithTheHandshakeOutlastAPause(t *testing.T) {
	eachWithTLS(t, func(t *testing.T, r *rig) {
		conn, err := net.Dial("tcp", r.addr)
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
		g, e := &gatherer{Conn: conn}, receive(t, r.accepted)
		r.do(func() { e.Pause(true) })
		secure := tls.Client(g, r.tls)
		_, err = secure.Write([]byte("hello"))
		require.NoError(t, err)
		_, err = conn.Write(g.held)
		require.NoError(t, err)
		r.awaitHandshake(e)
		polled := make(chan struct{})
		r.do(func() { r.afterNextPoll(func() { close(polled) }) })
		receive(t, polled)
		r.do(func() { e.Pause(false) })
		requireRead(t, secure, []byte("hello"))
	})
}

func TestForgedRecordEndsTheConnection(t *testing.T) {
	eachWithTLS(t, func(t *testing.T, r *rig) {
		conn, e := r.dial()
		_, err := conn.tcp.Write(append([]byte{23, 3, 3, 0, 20}, make([]byte, 20)...))
		require.NoError(t, err)
		for receive(t, e.events) != "ended" {
			continue
		}
		r.do(func() { assert.True(t, e.Broken()) })
		_, err = conn.Read(make([]byte, 1))
		assert.Error(t, err)
	})
}

// Within and past the limit: A TLS handshake
func TestHowLongAHandshakeMayTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, silent := net.Pipe()
		defer silent.Close()
		began := time.Now()
		assert.Error(t, shakeHands(tls.Server(ours, new(tls.Config)), slog.New(slog.DiscardHandler)))
		assert.Equal(t, 10*time.Second, time.Since(began))
	})
}
