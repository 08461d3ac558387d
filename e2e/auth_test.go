package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

const (
	noAuth    = "-NOAUTH Authentication required."
	wrongPass = "-WRONGPASS invalid username-password pair or user is disabled."
)

func TestAuth(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--requirepass", "sesame")
		c := s.Dial(t)
		c.Check(noAuth, "PING")
		c.Check(noAuth, "SET", "k", "v")
		c.Check(wrongPass, "AUTH", "sesam")
		c.Check(wrongPass, "AUTH", "")
		c.Check(wrongPass, "AUTH", "admin", "sesame")
		c.Check("-ERR syntax error", "AUTH", "default", "sesame", "again")
		c.Check("+OK", "AUTH", "sesame")

		// A failed attempt does not log a client out, but RESET does.
		c.Check(wrongPass, "AUTH", "barley")
		c.Check("$-1", "GET", "k")
		c.Check("+RESET", "RESET")
		c.Check(noAuth, "GET", "k")
		c.Check("+OK", "AUTH", "default", "sesame")

		stranger := s.Dial(t)
		stranger.Check(noAuth, "GET", "k")
		stranger.Check("+OK", "QUIT")
	})
}

func TestHelloAuthenticates(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t, "--requirepass", "sesame").Dial(t)
		assert.Regexp(t, "^-NOAUTH HELLO must be called with the client already authenticated", c.Do("HELLO", "3").String())
		c.Check(wrongPass, "HELLO", "3", "SETNAME", "early", "AUTH", "default", "barley")
		c.Check("-ERR Syntax error in HELLO option 'AUTH'", "HELLO", "3", "AUTH", "sesame")

		// The failures changed neither the name nor the protocol.
		c.Check("+OK", "AUTH", "sesame")
		c.Check("$-1", "CLIENT", "GETNAME")

		c.Check("+RESET", "RESET")
		assert.Equal(t, servertest.Map, c.Do("HELLO", "3", "AUTH", "default", "sesame", "SETNAME", "ali").Kind)
		c.Check(`"ali"`, "CLIENT", "GETNAME")
		c.Check("_", "GET", "k")
	})
}

func TestNewPasswordAppliesToNewClients(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		admin := s.Dial(t)
		admin.Check("+OK", "CONFIG", "SET", "requirepass", "sesame")
		s.Dial(t).Check(noAuth, "PING")
		admin.Check("+OK", "CONFIG", "SET", "requirepass", "")
		s.Dial(t).Check("+PONG", "PING")
	})
}

func TestStrangersMaySendOnlySmallRequests(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--requirepass", "sesame")
		s.Dial(t).Check(noAuth, "MGET", "2", "3", "4", "5", "6", "7", "8", "9", filler(16*kiB))
		for wire, want := range map[string]string{
			"*11\r\n":          "unauthenticated multibulk length",
			"*1\r\n$16385\r\n": "unauthenticated bulk length",
		} {
			c := s.Dial(t)
			c.Write(wire)
			c.Expect("-ERR Protocol error: " + want)
			c.ExpectClosed()
		}
	})
}

// A server that parses ahead must not hold a request to the limits that applied
// before the AUTH in front of it had run.
func TestAuthPipelinedWithLargeRequests(t *testing.T) {
	manyArguments := servertest.Encode(append([]string{"EXISTS"}, make([]string, 50)...)...)
	longArgument := servertest.Encode("SET", "k", filler(100*kiB))
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t, "--requirepass", "sesame")
		for request, want := range map[string]string{manyArguments: ":0", longArgument: "+OK"} {
			c := s.Dial(t)
			c.Write(servertest.Encode("AUTH", "sesame") + request)
			c.Expect("+OK", want)
		}

		c := s.Dial(t)
		c.Write(servertest.Encode("AUTH", "barley") + manyArguments)
		c.Expect(wrongPass, "-ERR Protocol error: unauthenticated multibulk length")
	})
}
