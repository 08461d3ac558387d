// Package sqlitelog gives a SQLite table a log, for a cache to follow. It works with any driver.
//
// SQLite keeps no log of rows, so triggers write one: the table TABLE_changes. A change is recorded in the transaction
// that makes it, by whatever program, and as SQLite has one writer at a time the numbers are in the order of commit.
// A position is such a number.
//
//	seq  key   row
//	7    101   {"id":"313031","price":"383939"}    each column's text in hex, as JSON cannot hold a blob
//	8    102   NULL                                deleted
package sqlitelog

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/cache"
)

// A Log is a cache.Log. Change its fields only before it is read.
type Log struct {
	Poll time.Duration // 10 ms: how often to look for changes
	Keep int64         // 100,000: how many changes that it has read to leave, for other caches' followers

	db      *sql.DB
	changes string // the table's name, quoted
}

const batchSize = 500

// Open makes the log of a table, if it has none, and its triggers. Call it again after adding a column. The key
// column's text is the cache's key.
func Open(ctx context.Context, db *sql.DB, table, keyColumn string) (*Log, error) {
	l := &Log{Poll: 10 * time.Millisecond, Keep: 100_000, db: db, changes: quote(table + "_changes")}
	var names string
	var columns []string
	err := db.QueryRowContext(ctx, `SELECT json_group_array(name) FROM pragma_table_xinfo(?)`, table).Scan(&names)
	if err == nil {
		err = json.Unmarshal([]byte(names), &columns)
	}
	if err != nil {
		return nil, fmt.Errorf("sqlitelog: %w", err)
	}
	if !slices.ContainsFunc(columns, func(c string) bool { return strings.EqualFold(c, keyColumn) }) {
		return nil, fmt.Errorf("sqlitelog: there is no table %q with a column %q", table, keyColumn)
	}
	if err := l.install(ctx, table, quote(keyColumn), columns); err != nil {
		return nil, fmt.Errorf("sqlitelog: %w", err)
	}
	return l, nil
}

func (l *Log) install(ctx context.Context, table, key string, columns []string) error {
	var pairs []string
	for _, c := range columns {
		pairs = append(pairs, fmt.Sprintf(`'%s', iif(NEW.%s IS NULL, NULL, hex(NEW.%[2]s))`, strings.ReplaceAll(c, `'`, `''`), quote(c)))
	}
	put := fmt.Sprintf(`INSERT INTO %s (key, row) SELECT NEW.%s, json_object(%s) WHERE NEW.%[2]s IS NOT NULL;`, l.changes, key, strings.Join(pairs, ", "))
	drop := fmt.Sprintf(`INSERT INTO %s (key) SELECT OLD.%s WHERE OLD.%[2]s IS NOT NULL`, l.changes, key)
	statements := []string{fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, row TEXT)`, l.changes)}
	for event, body := range map[string]string{
		"insert": put,
		"update": fmt.Sprintf(`%s AND hex(OLD.%s) <> hex(NEW.%[2]s); %s`, drop, key, put),
		"delete": drop + ";",
	} {
		trigger := quote(table + "_changes_" + event)
		statements = append(statements, `DROP TRIGGER IF EXISTS `+trigger,
			fmt.Sprintf(`CREATE TRIGGER %s AFTER %s ON %s BEGIN %s END`, trigger, event, quote(table), body))
	}
	// A write comes first, since a transaction that has only read fails at once if another is writing.
	if _, err := l.db.ExecContext(ctx, statements[0]); err != nil {
		return err
	}
	statements[0] = `DELETE FROM ` + l.changes + ` WHERE 0`
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after Commit it does nothing
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// End returns the number of the last change.
func (l *Log) End(ctx context.Context) (position string, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM `+l.changes).Scan(&position)
	return position, err
}

// Read calls apply with the changes after a position, as they come. It also trims the log.
func (l *Log) Read(ctx context.Context, after string, apply func(cache.Batch) error) error {
	end, err := l.End(ctx)
	if err != nil {
		return err
	}
	last, _ := strconv.ParseInt(end, 10, 64)
	seq, err := strconv.ParseInt(after, 10, 64)
	if err != nil || seq > last {
		return fmt.Errorf("%w: position %q is not from this database", cache.ErrLogGap, after)
	}
	for trimmed := seq; ; {
		changes, err := l.next(ctx, seq)
		if err != nil {
			return err
		}
		if seq += int64(len(changes)); len(changes) > 0 {
			if err := apply(cache.Batch{Changes: changes, Position: strconv.FormatInt(seq, 10)}); err != nil {
				return err
			}
		}
		if seq-trimmed > l.Keep/10 {
			// The last change stays, for End. After a failure, the next trim does this one's work.
			_, _ = l.db.ExecContext(ctx, `DELETE FROM `+l.changes+` WHERE seq <= ?`, seq-max(l.Keep, 1))
			trimmed = seq
		}
		if len(changes) < batchSize {
			select {
			case <-time.After(l.Poll):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

func (l *Log) next(ctx context.Context, after int64) (changes []cache.Change, _ error) {
	rows, err := l.db.QueryContext(ctx, `SELECT seq, key, row FROM `+l.changes+` WHERE seq > ? ORDER BY seq LIMIT ?`, after, batchSize)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var seq int64
		var change cache.Change
		var row []byte
		if err := rows.Scan(&seq, &change.Key, &row); err != nil {
			return nil, err
		}
		if after++; seq != after {
			return nil, fmt.Errorf("%w: change %d has been trimmed", cache.ErrLogGap, after)
		}
		change.Row = decode(row)
		changes = append(changes, change)
	}
	return changes, rows.Err()
}

// decode returns nil for what it cannot read, which has the key removed.
func decode(text []byte) cache.Row {
	var columns map[string]*string
	if json.Unmarshal(text, &columns) != nil {
		return nil
	}
	row := cache.Row{}
	for name, digits := range columns {
		if digits == nil {
			continue
		}
		value, err := hex.DecodeString(*digits)
		if err != nil {
			return nil
		}
		row[name] = string(value)
	}
	return row
}
