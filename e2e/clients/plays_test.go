package clients

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A stage is the clients of one scene.
type stage struct {
	t        *testing.T
	addr     string
	director *servertest.Client
	cast     map[string]actor
}

type actor struct {
	*servertest.Client
	id string
}

func (s *stage) actor(name string) actor {
	if _, known := s.cast[name]; !known {
		c := servertest.Dial(s.t, "tcp", s.addr)
		s.cast[name] = actor{c, c.Do("CLIENT", "ID").Text}
	}
	return s.cast[name]
}

var mention = regexp.MustCompile(`@[a-z]\b`)

func (s *stage) describe(a actor) string { return s.director.Do("CLIENT", "LIST", "ID", a.id).Text }

func (s *stage) act(line string) {
	name, action, _ := strings.Cut(line, ": ")
	a := s.actor(name)
	action = mention.ReplaceAllStringFunc(action, func(at string) string { return s.actor(at[1:]).id })
	switch action {
	case "hangs up":
		a.Conn.Close()
		servertest.Await(s.t, "it has gone", func() bool { return s.describe(a) == "" })
		return
	case "is closed":
		a.ExpectClosed()
		return
	}
	requests, replies, _ := strings.Cut(action, "-> ")
	requests, blocks := strings.CutSuffix(requests, " ...")
	if requests != "" {
		a.Write(strings.ReplaceAll(requests, ";", "\r\n") + "\r\n")
	}
	if blocks {
		servertest.Await(s.t, line, func() bool { return strings.Contains(s.describe(a), "flags=b") })
	}
	if replies != "" {
		for want := range strings.SplitSeq(replies, "; ") {
			require.Equal(s.t, want, a.Read().String(), line)
		}
	}
}

func perform(t *testing.T, addr string) {
	plays, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, plays)
	for _, play := range plays {
		text, err := os.ReadFile(play)
		require.NoError(t, err)
		for _, scene := range strings.Split("\n"+string(text), "\n# ")[1:] {
			title, lines, _ := strings.Cut(strings.TrimSpace(scene), "\n")
			t.Run(title, func(t *testing.T) {
				s := &stage{t: t, addr: addr, director: servertest.Dial(t, "tcp", addr), cast: map[string]actor{}}
				servertest.Await(t, "the last scene is over", func() bool { return s.director.InfoInt("connected_clients") == 1 })
				s.director.Check("+OK", "CONFIG", "SET", "notify-keyspace-events", "", "tracking-table-max-keys", "1000", "maxmemory", "0")
				s.director.Check("+OK", "FLUSHALL")
				for line := range strings.SplitSeq(lines, "\n") {
					s.act(line)
				}
			})
		}
	}
}

func TestPlays(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) { perform(t, tr.Start(t).Addr.String()) })
}

func TestPlaysOnRedis(t *testing.T) { perform(t, peer.Redis74.Serve(t)) }
