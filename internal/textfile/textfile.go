// Package textfile reads the files that people edit by hand, such as redis.conf, however their editors saved them.
package textfile

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ByteOrderMark is what some editors start a file with.
const ByteOrderMark = "\ufeff"

// Blanks separate words. Those beyond ASCII do not, since a name or a password may hold them.
const Blanks = " \t\r\n\v\f"

// Split returns every line with its end, which may be that of any system. A file that is marked as
// UTF-16, as PowerShell writes it, comes out as UTF-8. In any other, the bytes stay as they are.
func Split(file string) (lines []string) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), file) // it replaces what it cannot read
	for text != "" {
		end := len(text)
		if at := strings.IndexAny(text, "\r\n"); at >= 0 {
			if end = at + 1; strings.HasPrefix(text[at:], "\r\n") {
				end++
			}
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

// Lines yields those that are neither blank nor comments, trimmed, with their numbers from 1.
func Lines(file string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range Split(file) {
			line = strings.Trim(strings.TrimPrefix(line, ByteOrderMark), Blanks) // files may have been joined
			if line != "" && line[0] != '#' && !yield(i+1, line) {
				return
			}
		}
	}
}

// Words splits a line that has no quoting.
func Words(line string) []string {
	return strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(Blanks, c) })
}

// Hint is for the end of an error about a line of these words. It names a likely cause that is
// easy to overlook, or is empty. It repeats nothing of the line, which may hold a password.
func Hint(words ...string) string {
	const longest = 32 // any longer, and it is meant for a password's hash
	startsComment := func(word string) bool { return strings.HasPrefix(word, "#") && len(word) <= longest }
	switch line := strings.Join(words, " "); {
	case strings.Contains(line, "\x00"):
		return " (this is not plain text; save the file as UTF-8)"
	case slices.ContainsFunc(words, startsComment):
		return " (a comment needs a line of its own)"
	case strings.ContainsAny(line, "\u00a0\u2007\u202f\u3000\u200b\x1b"+ByteOrderMark):
		return " (the line has a no-break space or another invisible character)"
	case strings.ContainsAny(line, "“”‘’–—"):
		return " (the line has a curly quote or a long dash)"
	}
	return ""
}
