package sqlitelog_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/cache/sqlitelog"
)

// In a statement, the table is "@".
const table, quotedTable, quotedLog = `odd "name'%`, `"odd ""name'%"`, `"odd ""name'%_changes_by_id"`

type fixture struct {
	*testing.T
	db  *sql.DB
	log *sqlitelog.Log
}

func start(t *testing.T, setup string, keyColumns ...string) fixture {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "db")+"?_pragma=synchronous(off)&_pragma=foreign_keys(on)")
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	f := fixture{T: t, db: db}
	f.exec(setup)
	return f.open(keyColumns...)
}

func (f fixture) open(keyColumns ...string) fixture {
	var err error
	f.log, err = sqlitelog.Open(f.Context(), f.db, table, keyColumns...)
	require.NoError(f, err)
	return f
}

func (f fixture) exec(statements string) {
	f.Helper()
	_, err := f.db.Exec(strings.ReplaceAll(statements, "@", quotedTable))
	require.NoError(f, err)
}

func (f fixture) end() string {
	end, err := f.log.End(f.Context())
	require.NoError(f, err)
	return end
}

var errEnough = errors.New("enough")

func (f fixture) read(after string, apply func(cache.Batch) error) error {
	ctx, cancel := context.WithTimeout(f.Context(), 30*time.Second)
	defer cancel()
	return f.log.Read(ctx, after, apply)
}

func enough(cache.Batch) error { return errEnough }

// changes returns those that the statements make.
func (f fixture) changes(statements string) (changes []cache.Change) {
	f.Helper()
	before := f.end()
	f.exec(statements)
	require.ErrorIs(f, f.read(before, func(b cache.Batch) error {
		if changes = append(changes, b.Changes...); b.Position == f.end() {
			return errEnough
		}
		return nil
	}), errEnough)
	return changes
}

func TestChanges(t *testing.T) {
	f := start(t, `CREATE TABLE @ (id PRIMARY KEY COLLATE NOCASE, "it's")`, "ID")
	b := cache.Change{Key: "b", Row: cache.Row{"id": "b"}}
	assert.Equal(t, []cache.Change{{Key: "1", Row: cache.Row{"id": "1", "it's": "\x00\xff"}}, b, {Key: "\xff", Row: cache.Row{"id": "\xff", "it's": ""}}},
		f.changes(`INSERT INTO @ VALUES (1, x'00ff'), ('b', NULL), (x'ff', ''); BEGIN; DELETE FROM @; ROLLBACK`))
	assert.Equal(t, []cache.Change{{Key: "1"}, {Key: "3", Row: cache.Row{"id": "3", "it's": "0.30000000000000004"}}},
		f.changes(`UPDATE @ SET id = 3, "it's" = 0.1 + 0.2 WHERE id = 1`))
	assert.Equal(t, []cache.Change{{Key: "b"}, {Key: "B", Row: cache.Row{"id": "B"}}}, f.changes(`UPDATE @ SET id = 'B' WHERE id = 'b'`))
	assert.ElementsMatch(t, []cache.Change{{Key: "3"}, {Key: "B"}, {Key: "\xff"}}, f.changes(`DELETE FROM @`))
	assert.Len(t, f.changes(`WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 1200) INSERT INTO @ (id) SELECT i FROM n`), 1200)
}

func TestChangesThatNoStatementSpellsOut(t *testing.T) {
	f := start(t, `PRAGMA encoding = 'UTF-16'; CREATE TABLE parent (id PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE @ (n INTEGER PRIMARY KEY, id, mail UNIQUE COLLATE NOCASE, up REFERENCES parent ON DELETE CASCADE);
		CREATE UNIQUE INDEX computed ON @ (lower(id));
		INSERT INTO @ VALUES (1, 'a', 'x', NULL), (2, 'b', 'y', NULL), (3, 'c', 'z', NULL), (4, 'd', NULL, 1)`, "id")
	assert.Contains(t, f.changes(`REPLACE INTO @ (id, mail) VALUES ('e', 'X')`), cache.Change{Key: "a"})
	assert.Contains(t, f.changes(`REPLACE INTO @ (n, id) VALUES (2, 'f')`), cache.Change{Key: "b"})
	assert.Contains(t, f.changes(`UPDATE OR REPLACE @ SET mail = 'z' WHERE id = 'f'`), cache.Change{Key: "c"})
	assert.Equal(t, []cache.Change{{Key: "d"}}, f.changes(`DELETE FROM parent`))
	f.exec(`CREATE TRIGGER theirs AFTER INSERT ON @ BEGIN UPDATE @ SET mail = 'café' WHERE n = NEW.n; END`)
	changes := f.changes(`INSERT INTO @ (id) VALUES ('g')`)
	assert.Equal(t, "café", changes[len(changes)-1].Row["mail"])
}

func TestOneTableByTwoKeys(t *testing.T) {
	byBoth := start(t, `CREATE TABLE @ (id, tag, PRIMARY KEY (id, tag)) WITHOUT ROWID`, "id", "tag")
	byID := byBoth.open("id")
	assert.Equal(t, []cache.Change{{Key: "1:a", Row: cache.Row{"id": "1", "tag": "a"}}}, byBoth.changes(`INSERT INTO @ VALUES (1, 'a')`))
	assert.Equal(t, []cache.Change{{Key: "1"}}, byID.changes(`INSERT INTO @ VALUES (1, 'b')`), "no one row is the key's")
}

func TestGaps(t *testing.T) {
	const create = `CREATE TABLE @ (id PRIMARY KEY, v);`
	for _, migration := range []string{
		`DROP TABLE @;` + create + `INSERT INTO @ VALUES (1, 1)`,
		`ALTER TABLE @ RENAME TO old;` + create,
		`ALTER TABLE @ DROP v`,
		`DROP TABLE @`,
		`DELETE FROM ` + quotedLog + ` WHERE key1 IS NOT NULL`, // as if restored from a backup
	} {
		f := start(t, create, "id")
		before := f.end()
		f.exec(`INSERT INTO @ (id) VALUES (0)`)
		assert.ErrorIs(t, f.read(before, func(cache.Batch) error { f.exec(migration); return nil }), cache.ErrLogGap, migration)
		if migration != `DROP TABLE @` {
			assert.Len(t, f.changes(`INSERT INTO @ (id) VALUES (9)`), 1, migration)
		}
	}
}

func TestAPositionLastsUntilItIsTrimmed(t *testing.T) {
	f := start(t, `CREATE TABLE @ (id PRIMARY KEY)`, "id")
	before := f.end()
	f.exec(`CREATE TABLE other (id); INSERT INTO @ VALUES (1); VACUUM`)
	assert.ErrorIs(t, f.open("ID").read(before, enough), errEnough)
	f.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) INSERT INTO ` + quotedLog + ` (key1) SELECT i FROM n`)
	for _, position := range []string{before, "0", f.end() + "0", "binlog.1:4"} {
		assert.ErrorIs(t, f.read(position, enough), cache.ErrLogGap, position)
	}
}

func TestAMissingTableOrColumn(t *testing.T) {
	f := start(t, `CREATE TABLE @ (id)`, "id")
	for _, names := range [][2]string{{"nothing", "id"}, {table, "nothing"}} {
		_, err := sqlitelog.Open(t.Context(), f.db, names[0], names[1])
		assert.ErrorContains(t, err, `"nothing"`)
	}
}
