package transcript

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/servertest"
)

// Replay runs the transcript on a fresh Redglass, whose clock moves only when
// the transcript says so.
func (tr Transcript) Replay(t testing.TB, transport servertest.Transport) {
	t.Helper()
	clock := new(servertest.Clock)
	client := transport.StartWith(t, servertest.Setup{Clock: clock}).Dial(t)
	for _, step := range tr.Steps {
		clock.Advance(step.After)
		tr.check(t, step, client.Do(step.Args...))
	}
}

// ReplayOnRedis runs the transcript on a real Redis, to prove it right. It
// skips a transcript in which time passes, since that clock cannot be moved.
func (tr Transcript) ReplayOnRedis(t testing.TB, client *servertest.Client) {
	t.Helper()
	if slices.ContainsFunc(tr.Steps, func(s Step) bool { return s.After != 0 }) {
		t.Skip("skipped: the transcript moves the clock")
	}
	for _, step := range tr.Steps {
		if reply := client.Do(step.Args...); !step.RedglassOnly {
			tr.check(t, step, reply)
		}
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
