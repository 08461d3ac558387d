package resp

import (
	"bytes"
	"strconv"
)

// SplitArgs splits a line as a person types it, into an inline request or into
// redis.conf. Blanks separate arguments. Between double quotes a backslash
// starts an escape (\n, \r, \t, \b, \a, \xFF, or any byte as itself); between
// single quotes only \' is one. It fails if a quote is left open, or is closed
// with no blank after it. Redis's counterpart is sdssplitargs in sds.c.
func SplitArgs(line []byte) (args [][]byte, ok bool) {
	line, _, _ = bytes.Cut(line, []byte{0})
	for {
		line = bytes.TrimLeft(line, blanks)
		if len(line) == 0 {
			return args, true
		}
		end := bytes.IndexAny(line, " \t\r\n\"'")
		if end < 0 {
			end = len(line)
		}
		arg := append([]byte{}, line[:end]...)
		line = line[end:]
		if len(line) > 0 && (line[0] == '"' || line[0] == '\'') {
			arg, line, ok = appendQuoted(arg, line[1:], line[0])
			if !ok || len(line) > 0 && !bytes.ContainsAny(line[:1], blanks) {
				return nil, false
			}
		}
		args = append(args, arg)
	}
}

const blanks = " \t\r\n\v\f"

// appendQuoted appends what stands before the closing quote, and returns what
// stands after it.
func appendQuoted(arg, line []byte, quote byte) (_, rest []byte, closed bool) {
	for len(line) > 0 {
		c, width := line[0], 1
		switch {
		case c == quote:
			return arg, line[1:], true
		case c == '\\' && len(line) > 1 && quote == '"':
			c, width = unescape(line)
		case c == '\\' && len(line) > 1 && line[1] == '\'':
			c, width = '\'', 2
		}
		arg, line = append(arg, c), line[width:]
	}
	return nil, nil, false
}

// unescape reads the escape at the start of s.
func unescape(s []byte) (c byte, width int) {
	if s[1] == 'x' && len(s) >= 4 {
		if n, err := strconv.ParseUint(string(s[2:4]), 16, 8); err == nil {
			return byte(n), 4
		}
	}
	if i := bytes.IndexByte([]byte("nrtba"), s[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return s[1], 2
}
