package sqlitelog

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

var errNoTable = errors.New("there is no table")

// install makes the log and its triggers, unless they are already as they should be.
func (l *Log) install(ctx context.Context) error {
	triggers, err := l.triggers(ctx)
	if err != nil {
		return err
	}
	existing, err := l.column(ctx, `SELECT sql FROM sqlite_master WHERE type = 'trigger'`)
	if err != nil {
		return err
	}
	for _, trigger := range triggers {
		if !slices.ContainsFunc(existing, func(t string) bool { return strings.EqualFold(t, trigger) }) {
			return l.replace(ctx, triggers)
		}
	}
	return nil
}

func (l *Log) replace(ctx context.Context, triggers map[string]string) error {
	log := quote(l.name)
	if _, err := l.db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS `+log+` (seq INTEGER PRIMARY KEY, `+l.eachKey(", ", "key%[1]d")+`)`); err != nil {
		return err
	}
	// The jump comes first, since a transaction that has only read fails at once if another is writing.
	statements := []string{fmt.Sprintf(`INSERT INTO %s (seq, key1) SELECT max(coalesce(max(seq), 0) + 2, %d), NULL FROM %[1]s`, log, time.Now().UnixMicro())}
	for name, trigger := range triggers {
		statements = append(statements, `DROP TRIGGER IF EXISTS `+name, trigger)
	}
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

// triggers returns the statements that make them, by name.
func (l *Log) triggers(ctx context.Context) (map[string]string, error) {
	definition, err := l.definition(ctx)
	if err != nil {
		return nil, err
	}
	clashes, err := l.clashes(ctx)
	if err != nil {
		return nil, err
	}
	table, log := quote(l.table), quote(l.name)
	record := func(row string) string {
		return `INSERT INTO ` + log + ` (` + l.eachKey(", ", "key%[1]d") + `) SELECT ` + l.eachKey(", ", row+".%[2]s")
	}
	differs := func(a, b string) string { return l.eachKey(" OR ", a+".%[2]s IS NOT "+b+".%[2]s COLLATE BINARY") }
	// REPLACE fires no trigger for the rows that it deletes, so any that it might are logged beforehand.
	replaced := func(self string) string {
		return record("t") + ` FROM ` + table + ` AS t WHERE (` + clashes + `) AND (` + differs("t", self) + `)`
	}
	triggers := map[string]string{}
	add := func(name, when, body string) {
		name = quote(l.name + "_" + name)
		// The checksum makes them out of date after an ALTER TABLE.
		triggers[name] = fmt.Sprintf(`CREATE TRIGGER %s %s BEGIN /* %08x */ %s; END`, name, when, crc32.ChecksumIEEE([]byte(definition)), body)
	}
	add("insert", `AFTER INSERT ON `+table, record("NEW"))
	add("update", `AFTER UPDATE ON `+table, record("OLD")+` WHERE `+differs("OLD", "NEW")+`; `+record("NEW"))
	add("delete", `AFTER DELETE ON `+table, record("OLD"))
	add("insert_replace", `BEFORE INSERT ON `+table, replaced("NEW"))
	add("update_replace", `BEFORE UPDATE ON `+table, replaced("OLD"))
	add("trim", `AFTER INSERT ON `+log, fmt.Sprintf(`DELETE FROM %s WHERE seq < NEW.seq - %d`, log, kept))
	return triggers, nil
}

// definition returns the table's CREATE statement, if it has the key columns.
func (l *Log) definition(ctx context.Context) (string, error) {
	for _, name := range l.keyColumns {
		if found, err := l.column(ctx, `SELECT name FROM pragma_table_xinfo(?) WHERE name = ? COLLATE NOCASE`, l.table, name); err != nil {
			return "", err
		} else if len(found) == 0 {
			return "", fmt.Errorf("%w %q with a column %q", errNoTable, l.table, name)
		}
	}
	found, err := l.column(ctx, `SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type = 'table'`, l.table)
	return strings.Join(found, ""), err
}

// clashes returns the condition that the row t has the same rowid as NEW, or the same values in a unique index. One that
// is partial or on an expression is left out, as it could not be used to find t.
func (l *Log) clashes(ctx context.Context) (string, error) {
	conditions, err := l.column(ctx, `
		SELECT printf('t."%w" = NEW."%w"', name, name) FROM pragma_table_info(?)
		WHERE pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk')
		UNION
		SELECT group_concat(printf('t."%w" = NEW."%w" COLLATE "%w"', c.name, c.name, c.coll), ' AND ')
		FROM pragma_index_list(?) AS i, pragma_index_xinfo(i.name) AS c WHERE i."unique" AND NOT i.partial AND c.key
		GROUP BY i.name HAVING min(c.cid) >= 0
		ORDER BY 1`, l.table, l.table, l.table)
	if len(conditions) == 0 {
		return "0", err
	}
	return strings.Join(conditions, " OR "), err
}

// column returns the one column of each row.
func (l *Log) column(ctx context.Context, query string, args ...any) (texts []string, _ error) {
	rows, err := l.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, rows.Err()
}
