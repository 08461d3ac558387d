package web

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pipes is a listener with no sockets, so that a test can tell when the server has done all that it will.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return new(net.TCPAddr) }

func (p pipes) Close() error {
	close(p)
	return nil
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) dial() net.Conn {
	ours, theirs := net.Pipe()
	p <- theirs
	synctest.Wait()
	return ours
}

func onPipes(t *testing.T, test func(*testing.T, pipes)) {
	synctest.Test(t, func(t *testing.T) {
		listener := make(pipes, 1)
		defer Serve(listener, nil, slog.New(slog.DiscardHandler)).Close()
		test(t, listener)
	})
}

// Within and past the limit: The page's connections
func TestAFetchWaitsForRoom(t *testing.T) {
	onPipes(t, func(t *testing.T, listener pipes) {
		var last net.Conn
		for range 64 {
			last = listener.dial()
		}
		require.Empty(t, listener)
		listener.dial()
		require.Len(t, listener, 1)
		last.Close()
		synctest.Wait()
		assert.Empty(t, listener)
	})
}

// Within and past the limit: The headers of a browser's request
func TestTheLongestHeaders(t *testing.T) {
	onPipes(t, func(t *testing.T, listener pipes) {
		for size, want := range map[int]int{64 << 10: http.StatusOK, 68 << 10: http.StatusRequestHeaderFieldsTooLarge} {
			conn := listener.dial()
			go fmt.Fprintf(conn, "HEAD / HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\n\r\n", strings.Repeat("x", size))
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			require.NoError(t, err)
			conn.Close()
			response.Body.Close()
			assert.Equal(t, want, response.StatusCode)
		}
		time.Sleep(time.Second) // net/http lingers after a refusal
	})
}

// Within and past the limit: A browser that does not read
func TestHowLongABrowserMayNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, deaf := net.Pipe()
		defer deaf.Close()
		began := time.Now()
		_, err := impatient{ours}.Write([]byte("+OK\r\n"))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Equal(t, 30*time.Second, time.Since(began))
	})
}
