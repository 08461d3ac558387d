package sentinel

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/resp"
)

// An echo is a World in which every instance gives the same replies, whatever its address.
type echo struct {
	*machine
	links []*echoLink
}

type echoLink struct {
	*Link
	asked []string
}

func (w *echo) Announce(slog.Level, string, string) {}

func (w *echo) Dial(_ Address, link *Link) Conn {
	w.links = append(w.links, &echoLink{link, []string{"connect"}})
	return w.links[len(w.links)-1]
}

func (l *echoLink) Send(args []string) { l.asked = append(l.asked, args[0]) }
func (l *echoLink) Close()             {}

func (l *echoLink) answer(hellos, info string, primaryIsSilent bool) {
	asked := l.asked
	l.asked = nil
	for _, request := range asked {
		switch {
		case request == "connect":
			l.Connected("10.0.1.1")
		case request == "PING" && (!primaryIsSilent || l.in.role != primary):
			l.Received(resp.Reply{Text: "PONG"})
		case request == "SENTINEL":
			l.Received(texts(strings.SplitN(hellos, "\n", 4)[:min(3, 1+strings.Count(hellos, "\n"))]...))
		default:
			l.Received(resp.Reply{Text: info})
		}
		if request == "SUBSCRIBE" {
			for hello := range strings.SplitSeq(hellos, "\n") {
				l.Received(texts("message", helloChannel, hello))
			}
		}
	}
}

// FuzzInputs gives a sentinel any directives, hellos and INFO; the first three hellos are also a peer's answer.
// It must always be able to start again from what it stores, as the same sentinel. X and Y stand for IDs.
func FuzzInputs(f *testing.F) {
	const hellos = "1\nX\n1\n10.0.1.2,1,X,0,a,10.0.0.1,1,0\n10.0.1.3,1,X,5,a,10.0.0.2,1,4\n10.0.1.3,1,Y,5,a,name,1,5"
	const ofPrimary = "# Replication\r\nrun_id:r\r\nrole:master\r\nslave0:ip=10.0.0.2,port=1,state=online\r\nslave1:ip=name,port=2\r\n"
	const ofReplica = "role:slave\nmaster_host:10.0.0.1\nmaster_port:1\nmaster_link_status:up\nmaster_link_down_since_seconds:0\nslave_priority:1\nslave_repl_offset:5"
	f.Add("resolve-hostnames yes\nannounce-hostnames yes\nmonitor b name 2 1\nrename-command a INFO x\nauth-pass a p", hellos, ofPrimary, false)
	f.Add("known-replica a ::1 1\nknown-sentinel a 10.0.1.2 1 X\nnotification-script a /bin/x\nleader-epoch a 3\nmyid Y", hellos, ofReplica, true)
	f.Add("known-replica a 10.0.0.2 1\nknown-slave a 10.0.0.3 1", "", ofReplica, true)
	ids := strings.NewReplacer("X", strings.Repeat("a", idLen), "Y", strings.Repeat("b", idLen))
	f.Fuzz(func(t *testing.T, file, hellos, info string, primaryIsSilent bool) {
		w := &echo{machine: &machine{sim: &sim{now: dawn, names: map[string]string{"name": "10.0.0.2"}}}}
		var directives [][]string
		for line := range strings.Lines("monitor a 10.0.0.1 1 1\ndown-after-milliseconds a 1000\n" + ids.Replace(file)) {
			if words := strings.Fields(line); len(words) > 0 {
				directives = append(directives, words)
			}
		}
		s := New(w, rand.New(rand.NewPCG(1, 2)), Self{Port: 1})
		if _, err := s.Load(directives); err != nil {
			return
		}
		require.NoError(t, s.Start())
		hellos = ids.Replace(hellos)
		for range 8 {
			w.now += 900
			s.Tick()
			for _, l := range w.links {
				l.answer(hellos, info, primaryIsSilent)
			}
			again := New(w, s.random, s.Self)
			_, err := again.Load(w.disk)
			require.NoError(t, err, "%q", w.disk)
			if state := again.state(); !slices.EqualFunc(w.disk, state, slices.Equal) {
				require.Equal(t, w.disk, state)
			}
		}
	})
}
