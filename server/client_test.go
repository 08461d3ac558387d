package server_test

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// A disguise is a loopback listener whose connections claim to come from elsewhere.
type disguise struct {
	net.Listener
	as net.Addr
}

type disguised struct {
	net.Conn
	as net.Addr
}

func (d disguise) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	return disguised{conn, d.as}, err
}

func (d disguised) RemoteAddr() net.Addr { return d.as }

func TestProtectedMode(t *testing.T) {
	for _, c := range []struct{ from, settings, want string }{
		{"192.0.2.1", "", "DENIED"},
		{"2001:db8::1", "", "DENIED"},
		{"127.0.0.2", "", "PONG"},
		{"::1", "", "PONG"},
		{"192.0.2.1", "--protected-mode no", "PONG"},
		{"192.0.2.1", "--requirepass secret", "NOAUTH"},
	} {
		t.Run(c.from+c.settings, func(t *testing.T) {
			l, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			client := servertest.Goroutines.StartWith(t, servertest.Setup{
				Listener: disguise{l, &net.TCPAddr{IP: net.ParseIP(c.from), Port: 1}}, Settings: strings.Fields(c.settings),
			}).Dial(t)
			if c.want != "DENIED" {
				client.Write("PING\r\n")
			}
			assert.Equal(t, c.want, strings.Fields(client.Read().Text)[0])
			if c.want == "DENIED" {
				client.ExpectClosed()
			}
		})
	}
}

func TestRenameCommand(t *testing.T) {
	c := servertest.Epoll.Start(t, "--rename-command", "ECHO", "say", "--rename-command", "config", "",
		"--rename-command", "DEBUG", "").Dial(t)
	c.Check(`"hi"`, "SAY", "hi")
	assert.Contains(t, c.Do("ECHO", "hi").Text, "unknown command")
	assert.Contains(t, c.Do("CONFIG", "GET", "port").Text, "unknown command")
}

func TestHTTPRunsNothing(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		for _, head := range []string{"POST / HTTP/1.1\r\n", "GET / HTTP/1.1\r\nHost: localhost\r\n", "PUT / HTTP/1.1\r\nhost: localhost\r\n"} {
			browser := s.Dial(t)
			browser.Write(head + "\r\nSET k v\r\n")
			browser.ExpectClosed()
		}
		s.Dial(t).Check(":0", "DBSIZE")
	})
}

// Within and past the limit: Unsent replies, if neither of those is a size
func TestClientThatDoesNotReadWaits(t *testing.T) {
	const pages, backlog = 128, 64 // of 1 MiB
	page := strings.Repeat("x", 1<<20)
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		observer, c := s.Dial(t), s.Dial(t)
		observer.Check("+OK", "MSET", "page", page, "sent", "0")
		sent := func() int {
			n, err := strconv.Atoi(observer.Do("GET", "sent").Text)
			require.NoError(t, err)
			return n
		}
		c.Write(strings.Repeat("GET page\r\nINCR sent\r\n", pages))
		servertest.Await(t, "the backlog is full", func() bool { return sent() >= backlog-1 })
		for range 2 * pages { // each takes a turn, in which the other could have had a page
			require.Less(t, sent(), backlog+32, "more than the backlog and a socket's buffers")
		}
		for i := range pages {
			require.True(t, c.Read().Text == page, "page %d", i)
			c.Expect(":" + strconv.Itoa(i+1))
		}
	})
}

// Past the limit: One reply, if that sets no hard limit
func TestReplyTooLongIsAnError(t *testing.T) {
	const tooLong = "-ERR the reply would be longer than 2 GiB; ask for less at a time"
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Write("SADD s a\r\nSRANDMEMBER s -9223372036854775807\r\nHSET h a b\r\nHRANDFIELD h -1000000000 WITHVALUES\r\nPING\r\n")
		c.Expect(":1", tooLong, ":1", tooLong, "+PONG")
		c.Check(`*["a" "a"]`, "SRANDMEMBER", "s", "-2")

		c.Write("MULTI\r\nINCR n\r\nSRANDMEMBER s -9223372036854775807\r\nGET n\r\nEXEC\r\n")
		c.Expect("+OK", "+QUEUED", "+QUEUED", "+QUEUED", "*[:1 "+tooLong+` "1"]`)
	})
}

func TestWritesOfAClientThatHasGoneStillRun(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		observer := s.Dial(t)
		observer.Check("+OK", "SET", "page", strings.Repeat("x", 300_000))
		conn, err := net.Dial("tcp", s.Addr.String())
		require.NoError(t, err)
		_, err = conn.Write([]byte(strings.Repeat("GET page\r\nINCR n\r\n", 20)))
		require.NoError(t, err)
		conn.Close()
		servertest.Await(t, "every INCR has run", func() bool { return observer.Do("GET", "n").Text == "20" })
		servertest.Await(t, "the client is forgotten", func() bool {
			return strings.Contains(observer.Do("INFO", "clients").Text, "connected_clients:1\r")
		})
	})
}

func TestStrangerCannotPileUpReplies(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--requirepass", "secret")
		observer := s.Dial(t)
		observer.Check("+OK", "AUTH", "secret")
		stranger, err := net.Dial("tcp", s.Addr.String())
		require.NoError(t, err)
		defer stranger.Close()
		// Each line earns an error 25 times its length: in all, more than sockets hold,
		// and less than a backlog. The write may be cut short.
		_, _ = stranger.Write([]byte(strings.Repeat("x\n", 400_000)))
		servertest.Await(t, "it is closed", func() bool {
			return strings.Contains(observer.Do("INFO", "stats").Text, "client_output_buffer_limit_disconnections:1")
		})
	})
}

func TestRepliesBeforeShutdownAreSent(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Write("SET k v\r\nGET k\r\nSHUTDOWN\r\nGET k\r\n")
		c.Expect("+OK", `"v"`)
		c.ExpectClosed()
	})
}

func TestTableShrinksWithItsSortedSet(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	add := []string{"ZADD", "z"}
	for i := range 20_000 {
		add = append(add, strconv.Itoa(i), strconv.Itoa(i))
	}
	c.Check(":20000", add...)
	c.Check(":19995", "ZREMRANGEBYRANK", "z", "5", "-1")
	assert.Equal(t, "0", c.Do("ZSCAN", "z", "0").Elems[0].Text, "one call covers the table")
}
