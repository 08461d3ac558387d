package sqlitelog_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/cache/sqlitelog"
)

const table = `odd "name'`

func open(t *testing.T) (*sql.DB, *sqlitelog.Log) {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "db")+"?_pragma=synchronous(off)")
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	exec(t, db, `CREATE TABLE "odd ""name'" (id PRIMARY KEY, "it's")`)
	log, err := sqlitelog.Open(t.Context(), db, table, "ID")
	require.NoError(t, err)
	return db, log
}

func exec(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.Exec(statements)
	require.NoError(t, err)
}

// first returns the first batch after a position.
func first(t *testing.T, log *sqlitelog.Log, after string) (batch cache.Batch, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	enough := errors.New("enough")
	if err = log.Read(ctx, after, func(b cache.Batch) error { batch = b; return enough }); errors.Is(err, enough) {
		err = nil
	}
	return batch, err
}

func TestChangesComeInOrder(t *testing.T) {
	db, log := open(t)
	exec(t, db, `INSERT INTO "odd ""name'" VALUES (1, x'00ff'), ('b', NULL), (NULL, 'no key');
		BEGIN; DELETE FROM "odd ""name'"; ROLLBACK;
		UPDATE "odd ""name'" SET id = 3, "it's" = 0.5 WHERE id = 1;
		UPDATE "odd ""name'" SET "it's" = '' WHERE id = 'b';
		DELETE FROM "odd ""name'" WHERE id = 'b'`)
	want := []cache.Change{
		{Key: "1", Row: cache.Row{"id": "1", "it's": "\x00\xff"}},
		{Key: "b", Row: cache.Row{"id": "b"}},
		{Key: "1"},
		{Key: "3", Row: cache.Row{"id": "3", "it's": "0.5"}},
		{Key: "b", Row: cache.Row{"id": "b", "it's": ""}},
		{Key: "b"},
	}
	batch, err := first(t, log, "0")
	require.NoError(t, err)
	assert.Equal(t, cache.Batch{Changes: want, Position: "6"}, batch)

	exec(t, db, `ALTER TABLE "odd ""name'" ADD more DEFAULT 7`)
	log, err = sqlitelog.Open(t.Context(), db, table, "id")
	require.NoError(t, err)
	exec(t, db, `INSERT INTO "odd ""name'" (id) VALUES (4)`)
	batch, err = first(t, log, "5")
	require.NoError(t, err)
	assert.Equal(t, []cache.Change{{Key: "b"}, {Key: "4", Row: cache.Row{"id": "4", "more": "7"}}}, batch.Changes)
}

func TestATrimmedOrForeignPositionIsAGap(t *testing.T) {
	db, log := open(t)
	log.Keep = 10
	exec(t, db, `WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 600) INSERT INTO "odd ""name'" (id) SELECT i FROM n`)
	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, log.Read(ctx, "0", func(b cache.Batch) error {
		if b.Position == "600" {
			cancel()
		}
		return nil
	}), context.Canceled)
	for _, position := range []string{"0", "489", "601", "binlog.1:4"} {
		_, err := first(t, log, position)
		assert.ErrorIs(t, err, cache.ErrLogGap, position)
	}
	_, err := first(t, log, "490")
	assert.NoError(t, err)
}

func TestAMissingTableOrColumn(t *testing.T) {
	db, _ := open(t)
	for _, names := range [][2]string{{"nothing", "id"}, {table, "nothing"}} {
		_, err := sqlitelog.Open(t.Context(), db, names[0], names[1])
		assert.ErrorContains(t, err, `"nothing"`)
	}
}
