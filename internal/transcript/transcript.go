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
//	# (any order)      the lines of the reply may come in any order
//	# (varies)         its strings and numbers may differ, but not its shape
//	# (Redglass only)  real Redis gives another reply
//
// In a reply, three dots stand for any text, even many lines.
package transcript

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A Transcript is a session on one connection.
type Transcript struct {
	File  string
	Steps []Step
}

// A Step is one command and the reply that it should get.
type Step struct {
	Line  int
	Args  []string
	Reply string

	After        time.Duration
	AnyOrder     bool
	Varies       bool
	RedglassOnly bool
}

var (
	promptLine = regexp.MustCompile(`^(?:\S+:\d+(?:\[\d+\])?(?:\(TX\))?)?> (.*)$`)
	noteLine   = regexp.MustCompile(`^# \((.*)\)$`)
)

// Parse reads a transcript. The file's name is for messages.
func Parse(file, text string) (Transcript, error) {
	tr := Transcript{File: file}
	var next Step
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimRight(line, " \r")
		var err error
		switch command, note := promptLine.FindStringSubmatch(line), noteLine.FindStringSubmatch(line); {
		case command != nil:
			next.Line = i + 1
			next.Args, err = splitCommand(command[1])
			tr.Steps, next = append(tr.Steps, next), Step{}
		case note != nil:
			err = next.takeNote(note[1])
		case isIgnored(line):
		case len(tr.Steps) == 0:
			err = fmt.Errorf("%q comes before any command", line)
		default:
			tr.Steps[len(tr.Steps)-1].Reply += line + "\n"
		}
		if err != nil {
			return Transcript{}, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	return tr, nil
}

func isIgnored(line string) bool { return line == "" || line[0] == '#' }

func (s *Step) takeNote(note string) (err error) {
	switch duration, isLater := strings.CutSuffix(note, " later"); {
	case isLater:
		s.After, err = time.ParseDuration(duration)
	case note == "any order":
		s.AnyOrder = true
	case note == "varies":
		s.Varies = true
	case note == "Redglass only":
		s.RedglassOnly = true
	default:
		err = fmt.Errorf("unknown note %q", note)
	}
	return err
}

// ParseMarkdown reads all the redis-cli blocks of a page as one transcript.
func ParseMarkdown(file, page string) (Transcript, error) {
	// Everything else is blanked, which keeps the line numbers.
	lines := strings.Split(page, "\n")
	inBlock, indent := false, ""
	for i, line := range lines {
		lines[i] = ""
		switch margin, _, _ := strings.Cut(line, "```"); {
		case strings.TrimSpace(line) == "```redis-cli":
			inBlock, indent = true, margin
		case strings.TrimSpace(line) == "```":
			inBlock = false
		case inBlock:
			lines[i] = strings.TrimPrefix(line, indent)
		}
	}
	return Parse(file, strings.Join(lines, "\n"))
}
