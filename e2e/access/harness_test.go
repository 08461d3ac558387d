package access

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

const wrongPass = "-WRONGPASS invalid username-password pair or user is disabled."

type dialer func() *servertest.Client

// onBoth runs a test on Redglass and on Redis 7.4.
func onBoth(t *testing.T, test func(*testing.T, dialer), settings ...string) {
	t.Run("Redglass", func(t *testing.T) {
		s := servertest.Epoll.Start(t, settings...)
		test(t, func() *servertest.Client { return s.Dial(t) })
	})
	t.Run("Redis", func(t *testing.T) {
		addr := peer.Redis74.Serve(t, settings...)
		test(t, func() *servertest.Client { return servertest.Dial(t, "tcp", addr) })
	})
}

// ok requires a command, given as words with spaces between, to answer OK.
func ok(c *servertest.Client, line string) { c.Check("+OK", strings.Fields(line)...) }

// logIn connects as a new user with those rules.
func (dial dialer) logIn(name, rules string) *servertest.Client {
	c := dial()
	ok(c, "ACL SETUSER "+name+" on >secret "+rules)
	ok(c, "AUTH "+name+" secret")
	return c
}

func writeFile(t *testing.T, dir, name, content string) (path string) {
	path = filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func local(port string) string { return net.JoinHostPort("127.0.0.1", port) }

// stop shuts a server down, so that another can have its files.
func stop(t *testing.T, s *servertest.Server, c *servertest.Client) {
	c.Write("SHUTDOWN NOSAVE\r\n")
	s.AwaitStop(t)
}
