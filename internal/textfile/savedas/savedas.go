// Package savedas gives tests a file as people and their editors would save it.
package savedas

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Forms returns files that mean the same as a clean one, by what was done to it. That has no space between quotes.
func Forms(clean string) map[string]string {
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		file, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		return file
	}
	return map[string]string{
		"CRLF":              windows,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"mixed line ends":   strings.Replace(clean, "\n", "\r\n", 1),
		"no last newline":   strings.TrimSuffix(clean, "\n"),
		"blank lines":       "\n" + strings.ReplaceAll(clean, "\n", "\n\n \t\n"),
		"blanks round each": "  " + strings.ReplaceAll(clean, "\n", " \t\n\t"),
		"tabs":              strings.ReplaceAll(clean, " ", "\t "),
		"comments":          "# It's a café\n" + strings.ReplaceAll(clean, "\n", "\n  #\"\n"),
		"capitals":          regexp.MustCompile(`(?m)^[a-z-]{1,30} `).ReplaceAllStringFunc(clean, strings.ToUpper),
		"a byte-order mark": "\ufeff" + windows,
		"files joined":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\n\ufeff"),
		"UTF-16":            utf16(unicode.LittleEndian),
		"UTF-16 big-endian": utf16(unicode.BigEndian),
	}
}
