package binlog

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/redglass/redglass/cache"
)

// A layout is what the binlog, by default, does not say of a table: its columns' names, signs and members.
type layout struct {
	schema, table string
	named         *regexp.Regexp
	columns       []column
	keyIndex      int
}

type column struct {
	name, kind string
	unsigned   bool
	members    []string // of an ENUM or SET
	width      int      // of a BINARY, whose trailing zeros the log leaves out
	foreign    bool     // its text is in a character set other than UTF-8
}

var quoted = regexp.MustCompile(`'((?:[^']|'')*)'`)

func (l *Log) describe(ctx context.Context) (layout, error) {
	t := layout{named: wordPattern(l.table), keyIndex: -1}
	rows, err := l.db.QueryContext(ctx, `
		SELECT table_schema, table_name, column_name, data_type, column_type, coalesce(character_set_name, 'utf8'),
			coalesce(character_octet_length, 0)
		FROM information_schema.columns WHERE table_schema = database() AND table_name = ? ORDER BY ordinal_position`, l.table)
	if err != nil {
		return t, err
	}
	defer rows.Close()
	for rows.Next() {
		var c column
		var declared, charset string
		if err := rows.Scan(&t.schema, &t.table, &c.name, &c.kind, &declared, &charset, &c.width); err != nil {
			return t, err
		}
		c.unsigned, c.foreign = strings.Contains(declared, " unsigned"), !strings.HasPrefix(charset, "utf8")
		for _, member := range quoted.FindAllStringSubmatch(declared, -1) {
			c.members = append(c.members, strings.NewReplacer(`''`, `'`, `\\`, `\`).Replace(member[1]))
		}
		if strings.EqualFold(c.name, l.keyColumn) {
			t.keyIndex = len(t.columns)
		}
		t.columns = append(t.columns, c)
	}
	if rows.Err() == nil && t.keyIndex < 0 {
		return t, fmt.Errorf("database %q has no table %q with a column %q", l.config.DBName, l.table, l.keyColumn)
	}
	return t, rows.Err()
}

func (t layout) key() string { return t.columns[t.keyIndex].name }

// row returns the columns whose text it can tell, and whether that is all of them.
func (t layout) row(values []any) (row cache.Row, whole bool) {
	row, whole = cache.Row{}, true
	for i, value := range values {
		if value == nil {
			continue
		}
		if text, known := t.columns[i].text(value); known {
			row[t.columns[i].name] = text
		} else {
			whole = false
		}
	}
	return row, whole
}

func (c column) text(value any) (text string, known bool) {
	switch v := value.(type) {
	case []byte:
		return c.text(string(v))
	case string:
		if c.kind == "binary" {
			v += strings.Repeat("\x00", max(c.width-len(v), 0))
		}
		// MariaDB's uuid and inet types are logged in their inner form.
		opaque := c.kind == "uuid" || strings.HasPrefix(c.kind, "inet")
		return v, !opaque && (!c.foreign || !strings.ContainsFunc(v, func(r rune) bool { return r == 0 || r > 127 }))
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

func (c column) integer(n int64, bits int) (text string, known bool) {
	switch {
	case c.kind == "enum":
		if n < 1 || n > int64(len(c.members)) {
			return "", n == 0
		}
		return c.members[n-1], true
	case c.kind == "set":
		var in []string
		for i, member := range c.members {
			if n>>i&1 == 1 {
				in = append(in, member)
			}
		}
		return strings.Join(in, ","), true
	case c.unsigned, c.kind == "bit":
		return strconv.FormatUint(uint64(n)&(1<<bits-1), 10), true
	}
	return strconv.FormatInt(n, 10), true
}
