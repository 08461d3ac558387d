package servertest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A Client is one connection. Whatever goes wrong with it fails the test, so it
// belongs on the test's goroutine.
type Client struct {
	Conn net.Conn

	t  testing.TB
	in *bufio.Reader
}

// Dial connects to a server, ours or a real one, until the test ends.
func Dial(t testing.TB, network, addr string) *Client {
	t.Helper()
	conn, err := net.Dial(network, addr)
	require.NoError(t, err)
	return NewClient(t, conn)
}

// NewClient takes over a connection, until the test ends.
func NewClient(t testing.TB, conn net.Conn) *Client {
	t.Cleanup(func() { conn.Close() })
	return &Client{Conn: conn, t: t, in: bufio.NewReader(conn)}
}

// Encode returns a command as client libraries send it.
func Encode(args ...string) string {
	wire := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		wire = fmt.Appendf(wire, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return string(wire)
}

// TryWrite sends bytes that the server may hang up on.
func (c *Client) TryWrite(wire string) error {
	if err := c.Conn.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := io.WriteString(c.Conn, wire)
	return err
}

// Write sends bytes as they are.
func (c *Client) Write(wire string) {
	c.t.Helper()
	require.NoError(c.t, c.TryWrite(wire))
}

// TryRead waits for a reply that may not come.
func (c *Client) TryRead() (Reply, error) {
	if err := c.Conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return Reply{}, err
	}
	return readReply(c.in)
}

// Read waits for the next reply.
func (c *Client) Read() Reply {
	c.t.Helper()
	reply, err := c.TryRead()
	require.NoError(c.t, err)
	return reply
}

// Do sends a command and waits for its reply.
func (c *Client) Do(args ...string) Reply {
	c.t.Helper()
	c.Write(Encode(args...))
	return c.Read()
}

// Check sends a command, and requires the reply want, in the notation of
// [Reply.String].
func (c *Client) Check(want string, args ...string) {
	c.t.Helper()
	require.Equal(c.t, want, c.Do(args...).String(), "reply to %.60q", args)
}

// Expect requires the next replies to be want, in the notation of
// [Reply.String].
func (c *Client) Expect(want ...string) {
	c.t.Helper()
	for i, w := range want {
		require.Equal(c.t, w, c.Read().String(), "reply %d of %d", i+1, len(want))
	}
}

// ExpectClosed requires the server to hang up with nothing more to say.
func (c *Client) ExpectClosed() {
	c.t.Helper()
	require.NoError(c.t, c.Conn.SetReadDeadline(time.Now().Add(patience)))
	// A reset is a hang-up too: it is what closing with unread input sends.
	rest, err := io.ReadAll(c.in)
	require.NotErrorIs(c.t, err, os.ErrDeadlineExceeded, "the connection stayed open")
	require.Empty(c.t, string(rest))
}

// Info returns the fields of INFO, for the given sections or the default ones.
func (c *Client) Info(sections ...string) map[string]string {
	c.t.Helper()
	fields := map[string]string{}
	for line := range strings.SplitSeq(c.Do(append([]string{"INFO"}, sections...)...).Text, "\r\n") {
		if name, value, ok := strings.Cut(line, ":"); ok {
			fields[name] = value
		}
	}
	return fields
}

// InfoInt returns a field of INFO that is a number.
func (c *Client) InfoInt(field string) int {
	c.t.Helper()
	n, err := strconv.Atoi(c.Info()[field])
	require.NoError(c.t, err, "INFO field %s", field)
	return n
}
