package binlog

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/redglass/redglass/cache"
)

type tableName struct{ schema, name string }

func (t tableName) String() string { return "`" + escape(t.schema) + "`.`" + escape(t.name) + "`" }

func escape(name string) string { return strings.ReplaceAll(name, "`", "``") }

func tableOf(e *replication.RowsEvent) tableName {
	return tableName{string(e.Table.Schema), string(e.Table.Table)}
}

// A layout is what the binlog, by default, does not say of a table.
type layout struct {
	table   tableName
	columns []column // none if the table is gone
	key     []int    // the key's columns; nil if any is gone
	parents map[tableName]cascade
	named   *regexp.Regexp // matches a statement that may have changed the table
}

func (l *Log) describe(ctx context.Context) (t layout, err error) {
	t.table, t.parents = l.table, map[tableName]cascade{}
	if t.columns, err = l.columnsOf(ctx, l.table); err != nil {
		return t, err
	}
	for _, name := range l.keyColumns {
		t.key = append(t.key, indexOf(t.columns, name))
	}
	if slices.Contains(t.key, -1) {
		t.key = nil
	}
	// From version 9.6 MySQL logs a cascade's rows, unless told not to.
	variables, err := l.show(ctx, `VARIABLES LIKE 'innodb\_native\_foreign\_keys'`)
	if err == nil && variables["innodb_native_foreign_keys"] != "OFF" {
		err = l.findParents(ctx, l.table, t.parents)
	}
	names := regexp.QuoteMeta(escape(l.table.name))
	for parent := range t.parents {
		names += "|" + regexp.QuoteMeta(escape(parent.name))
	}
	dropped := `(DROP|REPLACE)\s+(DATABASE|SCHEMA)\W(.*\W)?` + regexp.QuoteMeta(escape(l.table.schema))
	t.named = regexp.MustCompile(`(?is)(^|[^\w$])(` + names + `|` + dropped + `)($|[^\w$])`)
	return t, err
}

func indexOf(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
}

// decode leaves an event with no rows if they do not matter, or are of a type that the library cannot read. An error
// would stop the follower at that event for ever.
func (t layout) decode(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err != nil {
		return err
	}
	if _, isParent := t.parents[tableOf(e)]; (isParent || tableOf(e) == t.table) && e.DecodeData(start, data) != nil {
		e.Rows = nil
	}
	for i, values := range e.Rows {
		for _, c := range e.SkippedColumns[i] {
			values[c] = unlogged{}
		}
	}
	return nil
}

// unlogged stands for a value that a partial row image leaves out.
type unlogged struct{}

// isUpdate reports whether the event has each row twice: as it was, and as it is.
func isUpdate(e *replication.RowsEvent) bool {
	return e.Type() != replication.EnumRowsEventTypeInsert && e.Type() != replication.EnumRowsEventTypeDelete
}

// changes returns an error if the event does not tell which keys have changed.
func (t layout) changes(e *replication.RowsEvent) (changes []cache.Change, _ error) {
	if t.key == nil || int(e.ColumnCount) != len(t.columns) || len(e.Rows) == 0 {
		return nil, errors.New("its rows cannot be read")
	}
	for i, values := range e.Rows {
		isAfter := isUpdate(e) && i%2 == 1
		var parts []string
		for _, c := range t.key {
			if isAfter && values[c] == (unlogged{}) {
				values[c] = e.Rows[i-1][c]
			}
			text, known := t.columns[c].text(values[c])
			if !known && values[c] != nil {
				return nil, errors.New("the log does not have the text of " + t.columns[c].name)
			}
			parts = append(parts, text)
		}
		change := cache.Change{Key: strings.Join(parts, ":")}
		if isAfter || e.Type() == replication.EnumRowsEventTypeInsert {
			change.Row = t.row(values)
		}
		if isAfter && changes[len(changes)-1].Key == change.Key {
			changes = changes[:len(changes)-1] // the old key is removed only if it differs
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// row returns nil unless it can tell the text of every column.
func (t layout) row(values []any) cache.Row {
	row := cache.Row{}
	for i, value := range values {
		if text, known := t.columns[i].text(value); known {
			row[t.columns[i].name] = text
		} else if value != nil {
			return nil
		}
	}
	return row
}
