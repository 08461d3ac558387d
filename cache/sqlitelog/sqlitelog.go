// Package sqlitelog gives a SQLite table a log, for a cache to follow. It works with any driver.
//
// SQLite keeps no log of rows, so triggers write one: for the table products with the key id, the table
// products_changes_by_id. A change is recorded in the transaction that makes it, by whatever program, and as SQLite has
// one writer at a time the numbers are in the order of commit. A position is such a number.
//
//	seq               key1
//	1767225600000000  NULL    the triggers were made
//	1767225600000001  101
//	1767225600000002  102
//
// Only keys are logged, and the reader looks up each row. So the triggers name no other column, and do not hinder
// ALTER TABLE. The last 100,000 changes are kept.
//
// A migration may drop the triggers with the table. The reader then makes them again, and the numbers jump to the time
// in microseconds. Any follower who comes to a jump knows that it may have missed changes.
package sqlitelog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/cache"
)

const (
	kept       = 100_000 // changes
	batchSize  = 500
	pollPeriod = 10 * time.Millisecond
)

// A Log is a cache.Log.
type Log struct {
	db          *sql.DB
	table, name string // the user's, and the log's
	keyColumns  []string
}

// Open makes the log of a table, if it has none. The cache's key is the key column's text. Those of several columns
// are joined by colons.
func Open(ctx context.Context, db *sql.DB, table string, keyColumns ...string) (*Log, error) {
	if len(keyColumns) == 0 {
		return nil, errors.New("sqlitelog: Open needs a key column")
	}
	l := &Log{db, table, strings.ToLower(table + "_changes_by_" + strings.Join(keyColumns, "_")), keyColumns}
	if err := l.install(ctx); err != nil {
		return nil, fmt.Errorf("sqlitelog: %w", err)
	}
	return l, nil
}

// End returns the number of the last change.
func (l *Log) End(ctx context.Context) (position string, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM `+quote(l.name)).Scan(&position)
	return position, err
}

// Read calls apply with the changes after a position, as they come.
func (l *Log) Read(ctx context.Context, after string, apply func(cache.Batch) error) error {
	seq, err := strconv.ParseInt(after, 10, 64)
	if err != nil {
		return fmt.Errorf("%w: %q is not a position in SQLite", cache.ErrLogGap, after)
	}
	for checked := ""; ; {
		var schema string
		if err := l.db.QueryRowContext(ctx, `PRAGMA schema_version`).Scan(&schema); err != nil {
			return err
		}
		if schema != checked {
			if err := l.install(ctx); errors.Is(err, errNoTable) && checked != "" {
				return fmt.Errorf("%w: %w", cache.ErrLogGap, err)
			} else if err != nil {
				return err
			}
			checked = schema
		}
		changes, err := l.next(ctx, seq)
		if seq += int64(len(changes)); err == nil && len(changes) > 0 {
			err = apply(cache.Batch{Changes: changes, Position: strconv.FormatInt(seq, 10)})
		}
		if err != nil {
			return err
		}
		if len(changes) < batchSize {
			select {
			case <-time.After(pollPeriod):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// next returns a batch of changes, each with its row as it is now.
func (l *Log) next(ctx context.Context, after int64) (changes []cache.Change, _ error) {
	key := l.eachKey(` || ':' || `, `coalesce(CAST(log.key%[1]d AS TEXT), '')`)
	sameKey := l.eachKey(` AND `, `t.%[2]s = log.key%[1]d AND t.%[2]s = log.key%[1]d COLLATE BINARY`)
	// It begins at the position itself, to see that the log has it.
	rows, err := l.db.QueryContext(ctx, fmt.Sprintf(`SELECT log.seq, %s, t.%s IS NOT NULL, t.*
		FROM (SELECT * FROM %s WHERE seq >= ? ORDER BY seq LIMIT ?) AS log LEFT JOIN %s AS t ON log.seq > ? AND %s ORDER BY log.seq`,
		key, quote(l.keyColumns[0]), quote(l.name), quote(l.table), sameKey), after, batchSize+1, after)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	last := after - 1
	for rows.Next() {
		seq, change, err := scan(rows)
		if err != nil {
			return nil, err
		}
		if seq == last { // several rows have the key
			changes[len(changes)-1].Row = nil
			continue
		}
		if seq != last+1 {
			return nil, fmt.Errorf("%w: after change %d, the log was trimmed or the table altered", cache.ErrLogGap, after)
		}
		changes, last = append(changes, change), seq
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	if len(changes) == 0 {
		return nil, fmt.Errorf("%w: change %d is not from this database", cache.ErrLogGap, after)
	}
	return changes[1:], nil
}

func scan(rows *sql.Rows) (seq int64, change cache.Change, _ error) {
	names, err := rows.Columns()
	if err != nil {
		return 0, change, err
	}
	var exists bool
	targets := []any{&seq, &change.Key, &exists}
	names = names[len(targets):]
	cells := make([]sql.NullString, len(names))
	for i := range cells {
		targets = append(targets, &cells[i])
	}
	if err := rows.Scan(targets...); err != nil || !exists {
		return seq, change, err
	}
	change.Row = cache.Row{}
	for i, cell := range cells {
		if cell.Valid {
			change.Row[names[i]] = cell.String
		}
	}
	return seq, change, nil
}

// eachKey formats each key column's number and quoted name, and joins the results.
func (l *Log) eachKey(separator, format string) string {
	parts := make([]string, len(l.keyColumns))
	for i, name := range l.keyColumns {
		parts[i] = fmt.Sprintf(format, i+1, quote(name))
	}
	return strings.Join(parts, separator)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
