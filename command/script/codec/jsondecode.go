package codec

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// A jsonDecoder looks at one token at a time.
type jsonDecoder struct {
	*JSON
	c    sandbox.Call
	text string
	next int // the offset after the token

	kind   token
	start  int
	scalar lua.LValue // nil unless the token is one, other than a string
	inside string     // of a string
}

// A token is a kind of token, by the name that errors give it. What is wrong with a bad one is its kind.
type token string

const (
	objectStart token = "T_OBJ_BEGIN"
	objectEnd   token = "T_OBJ_END"
	arrayStart  token = "T_ARR_BEGIN"
	arrayEnd    token = "T_ARR_END"
	stringToken token = "T_STRING"
	colon       token = "T_COLON"
	comma       token = "T_COMMA"
	theEnd      token = "T_END"
)

func (j *JSON) decode(c sandbox.Call) int {
	c.Require(c.GetTop() == 1, 1, "expected 1 argument")
	text := c.Text(1)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		panic(c.Failure("JSON parser does not support UTF-16 or UTF-32"))
	}
	c.M.Scan(len(text))
	d := jsonDecoder{JSON: j, c: c, text: sandbox.CString(text)}
	d.advance()
	value := d.value(0)
	d.expect(theEnd, "the end")
	return c.Return(value)
}

func (d *jsonDecoder) unexpected(expected string) *sandbox.Error {
	return d.c.Failure("Expected %s but found %s at character %d", expected, d.kind, d.start+1)
}

func (d *jsonDecoder) expect(kind token, expected string) {
	if d.kind != kind {
		panic(d.unexpected(expected))
	}
	d.advance()
}

// value reads the value that starts with this token, and moves on to the token after it.
func (d *jsonDecoder) value(depth int) lua.LValue {
	value := d.scalar
	switch {
	case value != nil:
	case d.kind == stringToken:
		value = lua.LString(d.inside)
	case d.kind != objectStart && d.kind != arrayStart:
		panic(d.unexpected("value"))
	case depth >= min(d.decodeDepth, maxDepth):
		panic(d.c.Failure("Found too many nested data structures (%d) at character %d", depth+1, d.next))
	case d.kind == objectStart:
		value = d.object(depth + 1)
	default:
		value = d.array(depth + 1)
	}
	d.advance()
	return value
}

func (d *jsonDecoder) object(depth int) lua.LValue {
	table := sandbox.NewTable(0, 1)
	d.advance()
	if d.kind == objectEnd {
		return table
	}
	for {
		key := d.inside
		d.expect(stringToken, "object key string")
		d.expect(colon, "colon")
		table.RawSetString(key, d.value(depth))
		if d.kind == objectEnd {
			return table
		}
		d.expect(comma, "comma or object end")
	}
}

func (d *jsonDecoder) array(depth int) lua.LValue {
	table := sandbox.NewTable(4, 0)
	d.advance()
	if d.kind == arrayEnd {
		return table
	}
	for i := 1; ; i++ {
		table.RawSetInt(i, d.value(depth))
		if d.kind == arrayEnd {
			return table
		}
		d.expect(comma, "comma or array end")
	}
}

func (d *jsonDecoder) advance() {
	d.c.M.Spend(2)
	rest := d.text[d.next:]
	if rest != "" && rest[0] <= ' ' {
		rest = strings.TrimLeft(rest, " \t\r\n")
	}
	d.start, d.scalar = len(d.text)-len(rest), nil
	if rest == "" {
		d.kind, d.next = theEnd, d.start
		return
	}
	switch d.next = d.start + 1; rest[0] {
	case '"':
		d.string()
	case '{':
		d.kind = objectStart
	case '}':
		d.kind = objectEnd
	case '[':
		d.kind = arrayStart
	case ']':
		d.kind = arrayEnd
	case ':':
		d.kind = colon
	case ',':
		d.kind = comma
	default:
		d.word(rest)
	}
}

// word reads a boolean, a null or a number.
func (d *jsonDecoder) word(rest string) {
	found := func(kind token, scalar lua.LValue, length int) {
		d.kind, d.scalar, d.next = kind, scalar, d.start+length
	}
	switch {
	case strings.HasPrefix(rest, "true"):
		found("T_BOOLEAN", lua.LTrue, len("true"))
	case strings.HasPrefix(rest, "false"):
		found("T_BOOLEAN", lua.LFalse, len("false"))
	case strings.HasPrefix(rest, "null"):
		found("T_NULL", d.null, len("null"))
	default:
		n, length := sandbox.ScanNumber(rest)
		switch startsWell := rest[0] == '-' || isDigit(rest[0]); {
		case rest[0] == '.' || !startsWell && (d.decodeInvalid == off || length == 0 && rest[0] != '+'):
			d.kind = "invalid token"
		case length == 0 || d.decodeInvalid == off && isInvalidNumber(rest[:length]):
			d.kind = "invalid number"
		default:
			found("T_NUMBER", lua.LNumber(n), length)
		}
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isInvalidNumber is true of 007, 0x1F and -inf, which C reads and JSON does not.
func isInvalidNumber(numeral string) bool {
	numeral = strings.TrimPrefix(numeral, "-")
	return strings.ContainsAny(numeral, "xXnN") || len(numeral) > 1 && numeral[0] == '0' && isDigit(numeral[1])
}

func (d *jsonDecoder) string() {
	at, unescaped := d.start+1, []byte(nil)
	for {
		from := at
		for at < len(d.text) && d.text[at] != '"' && d.text[at] != '\\' {
			at++
		}
		if at == len(d.text) {
			d.kind, d.start = "unexpected end of string", at
			return
		}
		piece := d.text[from:at]
		if d.text[at] == '"' {
			if unescaped != nil {
				piece = string(append(unescaped, piece...))
			}
			d.kind, d.inside, d.next = stringToken, piece, at+1
			return
		}
		r, length, problem := unescape(d.text[at:])
		if problem != "" {
			d.kind, d.start = problem, at
			return
		}
		d.c.M.Spend(1)
		unescaped, at = utf8.AppendRune(append(unescaped, piece...), r), at+length
	}
}

// unescape reads what starts with a backslash.
func unescape(s string) (r rune, length int, problem token) {
	const unitLen = len(`\u0000`)
	unit := func(s string) rune {
		if len(s) >= unitLen && s[:2] == `\u` {
			if n, err := strconv.ParseUint(s[2:unitLen], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	if !strings.HasPrefix(s, `\u`) {
		if len(s) < 2 || strings.IndexByte(escapeLetters, s[1]) < 0 {
			return 0, 0, "invalid escape code"
		}
		return rune(escapedBytes[strings.IndexByte(escapeLetters, s[1])]), 2, ""
	}
	if r = unit(s); r >= 0 && !utf16.IsSurrogate(r) {
		return r, unitLen, ""
	}
	if r = utf16.DecodeRune(r, unit(s[min(unitLen, len(s)):])); r != utf8.RuneError {
		return r, 2 * unitLen, ""
	}
	return 0, 0, "invalid unicode escape code"
}
