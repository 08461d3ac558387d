package transcript

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The bytes that redis-cli writes as a backslash and a letter, and the letters.
const (
	escapedBytes  = "\\\"\n\r\t\a\b"
	escapeLetters = `\"nrtab`
)

// Quote writes s as redis-cli prints a string, which is also how it reads one.
func Quote(s string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(s) {
		switch i := strings.IndexByte(escapedBytes, c); {
		case i >= 0:
			quoted = append(quoted, '\\', escapeLetters[i])
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\x%02x`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

var (
	// An argument is bare text, then perhaps text in double or single quotes.
	argument = regexp.MustCompile(`^([^\s"']*)(?:"((?:\\.|[^\\"])*)"|'((?:\\'|[^'])*)')?(?:\s+|$)`)
	escape   = regexp.MustCompile(`\\(?:x[[:xdigit:]]{2}|.)`)
)

// splitCommand reads a line typed at the prompt. It does not use the server's
// parser for inline commands, which is among the things being tested.
func splitCommand(line string) (args []string, err error) {
	for rest := strings.TrimSpace(line); rest != ""; {
		m := argument.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("unbalanced quotes in %s", line)
		}
		args = append(args, m[1]+escape.ReplaceAllStringFunc(m[2], unescape)+strings.ReplaceAll(m[3], `\'`, `'`))
		rest = rest[len(m[0]):]
	}
	return args, nil
}

func unescape(sequence string) string {
	if c, err := strconv.ParseUint(sequence[2:], 16, 8); err == nil {
		return string([]byte{byte(c)})
	}
	if i := strings.IndexByte(escapeLetters, sequence[1]); i >= 0 {
		return escapedBytes[i : i+1]
	}
	return sequence[1:]
}
