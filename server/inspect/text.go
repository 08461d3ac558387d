package inspect

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redglass/redglass/scalar"
)

// A drawing is lines for a terminal.
type drawing []string

func (d *drawing) line(format string, args ...any) { *d = append(*d, fmt.Sprintf(format, args...)) }

// A table is rows of cells. In the first row, a heading that starts with > is aligned to the right.
type table [][]string

func (t *table) row(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	*t = append(*t, row)
}

// table is not text/tabwriter's work, since that takes a Chinese character to be one column wide.
func (d *drawing) table(t table) {
	widths, right := make([]int, len(t[0])), make([]bool, len(t[0]))
	for i := range t[0] {
		t[0][i], right[i] = strings.CutPrefix(t[0][i], ">")
	}
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], columns(cell))
		}
	}
	for _, row := range t {
		var line strings.Builder
		for i, cell := range row {
			switch padding := strings.Repeat(" ", widths[i]-columns(cell)); {
			case widths[i] == 0:
			case right[i]:
				line.WriteString(padding + cell + "  ")
			default:
				line.WriteString(cell + padding + "  ")
			}
		}
		*d = append(*d, strings.TrimRight(line.String(), " "))
	}
}

func columns(text string) (n int) {
	for _, r := range text {
		if n++; isWide(r) {
			n++
		}
	}
	return n
}

func isWide(r rune) bool {
	const halfWidthForms = 0xFF00
	return isWideMark(r) || r >= '\u3041' && r < halfWidthForms && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// isWideMark is true of the punctuation of Chinese text, and of the rest of ASCII's full-width forms.
func isWideMark(r rune) bool {
	return r == '、' || r == '。' || '〈' <= r && r <= '】' || '！' <= r && r <= '～'
}

// isPlain is true of the characters that can neither hide, combine nor turn a line round.
func isPlain(r rune) bool {
	const filler = '\u3164' // a letter, but blank
	return ' ' <= r && r <= '~' || isWideMark(r) ||
		unicode.IsLetter(r) && r != filler && (isWide(r) || r < '\u2000' && unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic))
}

// The most columns that a user's bytes take, between their quotes.
const (
	short = 20
	long  = 48
)

// quote shows bytes as they could be typed into redis-cli. If they are too many, it says how many more there are:
//
//	"caf\xff\r\n"    "aaaaaaaaaaaaaaaaaaaa"+980B
func quote(b []byte, room int) string { return quoteStart(b, len(b), room) }

// quoteStart is quote for the start of so many bytes.
func quoteStart(b []byte, length, room int) string {
	text := ""
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		shown := string(r)
		if i := strings.IndexRune("\"\\\n\r\t", r); i >= 0 {
			shown = `\` + `"\nrt`[i:i+1]
		} else if !isPlain(r) {
			shown, size = fmt.Sprintf(`\x%02x`, b[0]), 1
		}
		if room -= columns(shown); room < 0 {
			break
		}
		text, b, length = text+shown, b[size:], length-size
	}
	if length > 0 {
		return fmt.Sprintf(`"%s"+%dB`, text, length)
	}
	return `"` + text + `"`
}

// show is quote for what may be held as an integer.
func show(v scalar.Value) string {
	if v.IsText() {
		return quote(v.Text(), short)
	}
	return v.String()
}

const (
	hidden    = "(hidden)"
	foundMark = "<- found"
)

// name shows the name of a key that the caller has not asked for, given its start and its length.
func (r *request) name(db int, start []byte, length int) string {
	const maxMatched = 4 << 10 // bytes; a longer name would take too long to match with patterns
	if db != r.DB.ID() && !r.caller.MayRun("select", strconv.Itoa(db)) || !r.caller.MayRead(start, length > min(len(start), maxMatched)) {
		return hidden
	}
	return quoteStart(start, length, long)
}

func hex(b []byte) string { return fmt.Sprintf("% X", b) }

// hexStart shows the first few bytes.
func hexStart(b []byte) string {
	const most = 8
	if len(b) > most {
		return hex(b[:most]) + " .."
	}
	return hex(b)
}

func bar(part, whole int) string {
	const width = 20
	filled := min((part*width+whole-1)/max(whole, 1), width)
	return strings.Repeat("#", filled) + strings.Repeat(".", width-filled)
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
