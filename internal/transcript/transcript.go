// Package transcript replays sessions of redis-cli, so that the examples in the
// docs are tests, and tests read like examples.
//
// A transcript is what a terminal shows: a prompt and a command, and under it
// the reply. The prompt is redis-cli's own, or just "> ". Blank lines and lines
// that start with # are not compared.
//
//	127.0.0.1:6379> SET greeting "hello there" EX 60
//	OK
//	# (45s later)
//	> TTL greeting
//	(integer) 15
//
// A comment in parentheses is a note on the next command:
//
//	# (1m30s later)    the clock moves first, by any Go duration
//	# (heights 1 3)    the skip-list nodes that it makes are so high
//	# (any order)      the lines of the reply may come in any order
//	# (varies)         its strings and numbers may differ, but not its shape
//	# (Redglass only)  real Redis gives another reply
//	# (in terminal 2)  it is sent by a second client
//
// In a reply, three dots stand for any text, even many lines.
//
// The redis-cli blocks of a page are one session, on one server. But the answer to
// each exercise starts afresh, and so does a block with a label after its fence:
//
//	debug            the server allows DEBUG, and its cron does not rehash
//	redglass-only    real Redis is not asked
package transcript

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/redglass/redglass/internal/docpage"
)

// A Transcript is a session with one server.
type Transcript struct {
	File  string
	Steps []Step

	Settings     []string // that the server needs
	IsAnswer     bool     // to an exercise
	RedglassOnly bool
}

// A Step is one command and the reply that it should get.
type Step struct {
	Line  int
	Args  []string
	Reply string

	After        time.Duration
	Heights      []int
	AnyOrder     bool
	Varies       bool
	RedglassOnly bool
	Second       bool // terminal
}

var (
	promptLine = regexp.MustCompile(`^(?:\S+:\d+(?:\[\d+\])?(?:\(TX\))?)?> (.*)$`)
	noteLine   = regexp.MustCompile(`^# \((.*)\)$`)

	heightsNote = regexp.MustCompile(`^heights(?: [1-9])+$`)
)

// Parse reads a transcript. The file's name is for messages.
func Parse(file, text string) (Transcript, error) {
	tr := Transcript{File: file}
	err := tr.read(1, text)
	return tr, err
}

// read adds the steps of a text that starts at the given line of the file.
func (tr *Transcript) read(firstLine int, text string) error {
	var next Step
	earlier := len(tr.Steps)
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimRight(line, " \r")
		var err error
		switch command, note := promptLine.FindStringSubmatch(line), noteLine.FindStringSubmatch(line); {
		case command != nil:
			next.Line = firstLine + i
			next.Args, err = splitCommand(command[1])
			tr.Steps, next = append(tr.Steps, next), Step{}
		case note != nil:
			err = next.takeNote(note[1])
		case isIgnored(line):
		case len(tr.Steps) == earlier:
			err = fmt.Errorf("%q comes before any command", line)
		default:
			tr.Steps[len(tr.Steps)-1].Reply += line + "\n"
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", tr.File, firstLine+i, err)
		}
	}
	return nil
}

func isIgnored(line string) bool { return line == "" || line[0] == '#' }

func (s *Step) takeNote(note string) (err error) {
	switch duration, isLater := strings.CutSuffix(note, " later"); {
	case isLater:
		s.After, err = time.ParseDuration(duration)
	case heightsNote.MatchString(note):
		for _, digit := range strings.Fields(note)[1:] {
			s.Heights = append(s.Heights, int(digit[0]-'0'))
		}
	case note == "any order":
		s.AnyOrder = true
	case note == "varies":
		s.Varies = true
	case note == "Redglass only":
		s.RedglassOnly = true
	case note == "in terminal 2":
		s.Second = true
	default:
		err = fmt.Errorf("unknown note %q", note)
	}
	return err
}

// OnPage reads the sessions in the redis-cli blocks of a page.
func OnPage(p docpage.Page) (sessions []*Transcript, err error) {
	shared := map[int]*Transcript{} // by the answer that it is in
	for _, b := range p.Blocks {
		if b.Language != "redis-cli" {
			continue
		}
		tr := shared[b.Answer]
		if tr == nil || len(b.Labels) > 0 {
			tr = &Transcript{File: p.File, IsAnswer: b.Answer > 0}
			sessions = append(sessions, tr)
		}
		if len(b.Labels) == 0 {
			shared[b.Answer] = tr
		}
		if err := tr.readBlock(b); err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

func (tr *Transcript) readBlock(b docpage.Block) error {
	for _, label := range b.Labels {
		switch label {
		case "debug":
			tr.Settings = []string{"--enable-debug-command", "local", "--activerehashing", "no"}
		case "redglass-only":
			tr.RedglassOnly = true
		default:
			return fmt.Errorf("%s:%d: unknown label %q", tr.File, b.Line, label)
		}
	}
	earlier := len(tr.Steps)
	err := tr.read(b.Line+1, b.Text)
	if err == nil && len(tr.Steps) == earlier {
		return fmt.Errorf("%s:%d: the block has no command", tr.File, b.Line)
	}
	return err
}
