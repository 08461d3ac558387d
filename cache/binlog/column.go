package binlog

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type column struct {
	name, kind string
	charset    string // "" if it is not text
	unsigned   bool
	members    []string // of an ENUM or SET
	width      int      // of a BINARY, whose trailing zeros the log leaves out
}

var member = regexp.MustCompile(`'((?:[^']|'')*)'`)

func (l *Log) columnsOf(ctx context.Context, table tableName) (columns []column, _ error) {
	rows, err := l.query(ctx, `SELECT column_name, data_type, character_set_name, column_type, character_octet_length
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`, table.schema, table.name)
	for _, row := range rows {
		c, declared := column{name: row[0], kind: row[1], charset: row[2]}, row[3]
		c.unsigned = strings.Contains(declared, " unsigned")
		c.width, _ = strconv.Atoi(row[4])
		for _, match := range member.FindAllStringSubmatch(declared, -1) {
			c.members = append(c.members, strings.ReplaceAll(match[1], `''`, `'`))
		}
		columns = append(columns, c)
	}
	return columns, err
}

// text returns a logged value as a query would, if it can tell.
func (c column) text(value any) (text string, known bool) {
	switch v := value.(type) {
	case []byte:
		return c.bytes(string(v))
	case string:
		return c.bytes(v)
	case int8:
		return c.integer(int64(v), 8)
	case int16:
		return c.integer(int64(v), 16)
	case int32:
		if c.kind == "mediumint" {
			return c.integer(int64(v), 24)
		}
		return c.integer(int64(v), 32)
	case int64:
		return c.integer(v, 64)
	case int, uint8, uint16, uint32, uint64, float32, float64:
		return fmt.Sprint(v), true
	}
	return "", false
}

// In the other character sets, bytes below 128 are ASCII.
var unlikeASCII = regexp.MustCompile(`^(ucs2|utf16|utf32|swe7)`)

func (c column) bytes(v string) (text string, known bool) {
	padded := func(width int) string { return v + strings.Repeat("\x00", max(width-len(v), 0)) }
	switch {
	case c.kind == "binary":
		return padded(c.width), true
	case c.kind == "uuid":
		v = padded(16)
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]), true
	case c.kind == "inet4", c.kind == "inet6":
		return "", false
	case c.charset == "", strings.HasPrefix(c.charset, "utf8"):
		return v, true
	}
	return v, !unlikeASCII.MatchString(c.charset) && !strings.ContainsFunc(v, func(r rune) bool { return r > 127 })
}

func (c column) integer(n int64, bits int) (text string, known bool) {
	switch {
	case c.kind == "enum", c.kind == "set":
		var chosen []string
		for i, member := range c.members {
			if c.kind == "enum" && n == int64(i+1) || c.kind == "set" && n>>i&1 == 1 {
				chosen = append(chosen, member)
			}
		}
		// The server lists members with escapes, and with a question mark for an emoji.
		text = strings.Join(chosen, ",")
		return text, !strings.ContainsAny(text, `\?`)
	case c.unsigned, c.kind == "bit":
		return strconv.FormatUint(uint64(n)&(1<<bits-1), 10), true
	}
	return strconv.FormatInt(n, 10), true
}
