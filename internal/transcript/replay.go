package transcript

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// Replay runs the transcript on a fresh Redglass, whose clock moves only when
// the transcript says so.
func (tr Transcript) Replay(t testing.TB, transport servertest.Transport) {
	t.Helper()
	clock, dice := new(servertest.Clock), new(loadedDice)
	server := transport.StartWith(t, servertest.Setup{Clock: clock, Random: dice, Settings: tr.Settings})
	send := terminals(t, server.Addr.String())
	for _, step := range tr.Steps {
		clock.Advance(step.After)
		dice.load(step.Heights)
		tr.check(t, step, send(step))
	}
}

// loadedDice give the next nodes of a skip list their heights, and are fair after that.
type loadedDice struct {
	mu      sync.Mutex
	heights []int
}

func (d *loadedDice) load(heights []int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.heights = heights
}

func (d *loadedDice) Uint64() uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.heights) == 0 {
		return rand.Uint64()
	}
	height := d.heights[0]
	d.heights = d.heights[1:]
	return 1 << (32 + 2*(height-1)) // a node gains a level for each two low zeros of the upper half
}

// SuitsRedis reports whether a real Redis can replay the transcript. Its clock cannot be moved.
func (tr Transcript) SuitsRedis() bool {
	return !tr.RedglassOnly && !slices.ContainsFunc(tr.Steps, func(s Step) bool { return s.After != 0 })
}

// ReplayOnRedis runs the transcript on a fresh Redis 7.4, to prove it right.
func (tr Transcript) ReplayOnRedis(t testing.TB) {
	t.Helper()
	if !tr.SuitsRedis() {
		t.Skip("skipped: the transcript moves the clock, or is only for Redglass")
	}
	send := terminals(t, peer.Redis74.Serve(t, tr.Settings...))
	for _, step := range tr.Steps {
		if reply := send(step); !step.RedglassOnly {
			tr.check(t, step, reply)
		}
	}
}

// terminals returns a function that sends a step from its terminal, which connects when it is first used.
func terminals(t testing.TB, addr string) func(Step) servertest.Reply {
	clients := map[bool]*servertest.Client{}
	return func(s Step) servertest.Reply {
		if clients[s.Second] == nil {
			clients[s.Second] = servertest.Dial(t, "tcp", addr)
		}
		return clients[s.Second].Do(s.Args...)
	}
}

func (tr Transcript) check(t testing.TB, step Step, reply servertest.Reply) {
	t.Helper()
	if got := Format(step.Args, reply); !step.Accepts(got) {
		t.Errorf("%s:%d: %q\nwant:\n%sgot:\n%s", tr.File, step.Line, step.Args, step.Reply, got)
	}
}

// Accepts reports whether a printed reply is one that the step allows.
func (s Step) Accepts(printed string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(s.essence(s.Reply)), `\.\.\.`, `.*`)
	return regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(s.essence(printed))
}

var (
	numbering    = regexp.MustCompile(`^(?: *\d+[)~#] )+`)
	quotedString = regexp.MustCompile(`"(?:\\.|[^\\"])*"`)
	number       = regexp.MustCompile(`-?\d+(?:\.\d+)?`)
)

// essence strips a printed reply of all that the step does not compare.
func (s Step) essence(printed string) string {
	var lines []string
	for line := range strings.Lines(printed) {
		line = strings.TrimRight(line, " \r\n")
		if isIgnored(line) {
			continue
		}
		if s.AnyOrder {
			// The mark of the innermost list stays, as it tells a set from an array.
			line = numbering.ReplaceAllStringFunc(line, func(n string) string { return n[len(n)-2:] })
		}
		if s.Varies {
			line = number.ReplaceAllString(quotedString.ReplaceAllString(line, `""`), "0")
		}
		lines = append(lines, line)
	}
	if s.AnyOrder {
		slices.Sort(lines)
	}
	return strings.Join(lines, "\n")
}
