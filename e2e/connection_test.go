package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

func TestQuit(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		c := s.Dial(t)
		c.Write("INCR n\r\nQUIT\r\nINCR n\r\n")
		c.Expect(":1", "+OK")
		c.ExpectClosed()
		s.Dial(t).Check(`"1"`, "GET", "n")
	})
}

func TestReset(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Do("HELLO", "3", "SETNAME", "worker")
		c.Write("SELECT 2\r\nSET k v\r\nRESET\r\nGET k\r\nCLIENT GETNAME\r\n")
		c.Expect("+OK", "+OK", "+RESET", "$-1", "$-1")
	})
}

// Redis drops the replies that it has not yet written. We send them all.
func TestHalfClose(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Write(floodRequest(c) + strings.Repeat("INCR n\r\n", 5000) + "*2\r\n$4\r\nINCR\r\n$1\r\n")
		require.NoError(t, c.Conn.(*net.TCPConn).CloseWrite())
		require.Len(t, c.Read().Elems, floodPages)
		for i := range 5000 {
			c.Expect(":" + strconv.Itoa(i+1))
		}
		c.ExpectClosed()
	})
}

func TestClientsThatVanish(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		observer := s.Dial(t)
		unfinished := strings.TrimSuffix(servertest.Encode("SET", "k", "value"), "ue\r\n")
		for _, lastWords := range []string{"", "SET k value", unfinished, floodRequest(observer)} {
			for _, linger := range []int{-1, 0} { // an orderly close, and a reset
				c := s.Dial(t)
				c.Write("PING\r\n" + lastWords)
				c.Expect("+PONG")
				require.NoError(t, c.Conn.(*net.TCPConn).SetLinger(linger))
				require.NoError(t, c.Conn.Close())

				// The next client may get the same descriptor, but nothing else.
				next := s.Dial(t)
				next.Check("$-1", "GET", "k")
				require.NoError(t, next.Conn.Close())
			}
		}
		awaitClients(t, observer, 1)
		observer.Check("$-1", "GET", "k")
	})
}

func TestInterleavedClients(t *testing.T) {
	const clients, depth = 50, 200
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		var all []*servertest.Client
		for range clients {
			all = append(all, s.Dial(t))
		}
		for i, c := range all {
			c.Write(strings.Repeat("INCR n\r\nECHO "+strconv.Itoa(i)+"\r\n", depth))
		}
		counts := map[string]bool{}
		for i, c := range all {
			for range depth {
				counts[c.Read().Text] = true
				c.Expect(strconv.Quote(strconv.Itoa(i)))
			}
		}
		assert.Len(t, counts, clients*depth)
	})
}

func listenUnix(t *testing.T) net.Listener {
	t.Helper()
	dir, err := os.MkdirTemp("", "e2e") //nolint:usetesting // t.TempDir can be too long for a socket's name
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	require.NoError(t, err)
	return listener
}

func TestUnixSocket(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.StartWith(t, servertest.Setup{Listener: listenUnix(t)}).Dial(t)
		value := filler(miB)
		requireBulk(t, value, c.Do("ECHO", value))
		assert.Equal(t, "U", clientInfo(c)["flags"])
	})
}

func TestIPv6(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		listener, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skip("skipped: no IPv6 loopback: ", err)
		}
		c := tr.StartWith(t, servertest.Setup{Listener: listener}).Dial(t)
		assert.Equal(t, c.Conn.LocalAddr().String(), clientInfo(c)["addr"])
	})
}

func TestShutdown(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		// Not TCP, where another test could take the port as soon as it is free.
		s := tr.StartWith(t, servertest.Setup{Listener: listenUnix(t)})
		c, idle, stuck := s.Dial(t), s.Dial(t), s.Dial(t)
		stuck.Write(floodRequest(stuck))
		awaitClients(t, idle, 3)

		c.Write("SHUTDOWN NOSAVE\r\n")
		c.ExpectClosed()
		idle.ExpectClosed()
		s.AwaitStop(t)
		_, err := net.Dial("unix", s.Addr.String())
		assert.Error(t, err)
	})
}
