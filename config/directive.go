package config

import (
	"fmt"
	"io"
	"strings"

	"github.com/redglass/redglass/internal/textfile"
	"github.com/redglass/redglass/resp"
)

// A directive is a name and its arguments.
type directive struct {
	origin string // such as "/etc/redis.conf:12"
	file   string // of those two, or "" on the command line
	line   int    // from 1
	name   string // in lower case
	args   []string
}

// parseDirective splits a line, with the quoting of an inline command.
func parseDirective(origin, line string) (directive, error) {
	if strings.ContainsRune(line, 0) {
		return directive{}, placedError{origin, problem("this is not plain text; save the file as UTF-8")}
	}
	words, ok := resp.SplitArgs([]byte(line))
	if !ok {
		return directive{}, placedError{origin, problem("unbalanced quotes" + textfile.Hint(textfile.Words(line)...))}
	}
	d := directive{origin: origin}
	for i, word := range words {
		if i == 0 {
			d.name = strings.ToLower(string(word))
		} else {
			d.args = append(d.args, string(word))
		}
	}
	return d, nil
}

// maxFileSize is far more than any configuration. It stops a wrong path, such
// as a device's, from filling memory.
const maxFileSize = 16 << 20

func parseFile(source string, r io.Reader) ([]directive, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", source, maxFileSize>>20)
	}
	var directives []directive
	for number, line := range textfile.Lines(string(content)) {
		d, err := parseDirective(fmt.Sprintf("%s:%d", source, number), line)
		if err != nil {
			return nil, err
		}
		d.file, d.line = source, number
		directives = append(directives, d)
	}
	return directives, nil
}

type commandLine struct {
	file    string
	stdin   bool
	options []directive
}

func parseCommandLine(args []string) (commandLine, error) {
	var line commandLine
	for i, arg := range args {
		origin := fmt.Sprintf("argument %d", i+1)
		switch {
		case i == 0 && !strings.HasPrefix(arg, "-"):
			line.file = arg
		case arg == "-" && (len(line.options) == 0 || i == len(args)-1):
			line.stdin = true
		case strings.HasPrefix(arg, "--") && !line.awaitsValue(), len(line.options) == 0 && !strings.HasPrefix(arg, "-"):
			// Redis allows a value in the same argument, as in "--port 6380", and a first name with no dashes.
			d, err := parseDirective(origin, strings.TrimPrefix(arg, "--"))
			if err != nil {
				return line, err
			}
			line.options = append(line.options, d)
		case len(line.options) > 0:
			last := &line.options[len(line.options)-1]
			last.args = append(last.args, arg)
		default:
			return line, placedError{origin, problem("expected --name and a value; see --help")}
		}
	}
	for i, d := range line.options {
		if d.name == "save" && len(d.args) == 0 {
			line.options[i].args = []string{""}
		}
	}
	return line, nil
}

// awaitsValue reports whether the next argument is a value even if it starts
// with "--", as a password may. A bare --save stands for --save "".
func (c commandLine) awaitsValue() bool {
	if len(c.options) == 0 {
		return false
	}
	last := c.options[len(c.options)-1]
	return len(last.args) == 0 && last.name != "save"
}
