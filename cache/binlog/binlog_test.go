package binlog_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/cache/binlog"
	"github.com/redglass/redglass/internal/mariadb"
)

var otherServer = flag.String("mysql", "", "the DSN of an empty database on a server to spare, instead of a private MariaDB")

type fixture struct {
	*testing.T
	dsn string
	db  *sql.DB
}

func (f fixture) exec(statements ...string) {
	f.Helper()
	for _, statement := range statements {
		_, err := f.db.Exec(statement)
		require.NoError(f, err, statement)
	}
}

// open makes a table, and returns its log and the end of that.
func (f fixture) open(table, columns string) (*binlog.Log, string) {
	f.Helper()
	f.exec("CREATE TABLE " + table + " (" + columns + ")")
	log, err := binlog.Open(f.Context(), f.dsn, table, "ID")
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, log.Close()) })
	end, err := log.End(f.Context())
	require.NoError(f, err)
	return log, end
}

var errEnough = errors.New("enough")

// read returns the first n batches, or why there are fewer.
func (f fixture) read(log *binlog.Log, after string, n int) (batches []cache.Batch, err error) {
	ctx, cancel := context.WithTimeout(f.Context(), 30*time.Second)
	defer cancel()
	err = log.Read(ctx, after, func(b cache.Batch) error {
		if batches = append(batches, b); len(batches) == n {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return batches, err
}

func (f fixture) changes(log *binlog.Log, after string, batches int) (changes []cache.Change) {
	f.Helper()
	read, err := f.read(log, after, batches)
	require.NoError(f, err)
	for _, b := range read {
		changes = append(changes, b.Changes...)
	}
	return changes
}

func TestBinlog(t *testing.T) {
	dsn := *otherServer
	if dsn == "" {
		dsn = mariadb.Serve(t)
	}
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	defer db.Close()
	db.SetMaxOpenConns(1) // one session
	for name, test := range map[string]func(fixture){
		"transactions": transactions, "columns": columns, "partial rows": partialRows, "gaps": gaps, "new files": newFiles, "refusals": refusals,
	} {
		t.Run(name, func(t *testing.T) { test(fixture{t, dsn, db}) })
	}
}

func transactions(f fixture) {
	log, start := f.open("a", "id INT PRIMARY KEY, v TEXT")
	f.exec("CREATE TABLE a_other (id INT)", "INSERT INTO a_other VALUES (1)",
		"INSERT INTO a VALUES (1, 'x'), (2, NULL)",
		"BEGIN", "UPDATE a SET v = 'never'", "ROLLBACK",
		"BEGIN", "UPDATE a SET id = 3 WHERE id = 1", "DELETE FROM a WHERE id = 2", "COMMIT")
	batches, err := f.read(log, start, 2)
	require.NoError(f, err)
	assert.Equal(f, []cache.Change{{Key: "1", Row: cache.Row{"id": "1", "v": "x"}}, {Key: "2", Row: cache.Row{"id": "2"}}}, batches[0].Changes)
	assert.Equal(f, []cache.Change{{Key: "1"}, {Key: "3", Row: cache.Row{"id": "3", "v": "x"}}, {Key: "2"}}, batches[1].Changes)
	assert.Equal(f, batches[1].Changes, f.changes(log, batches[0].Position, 1), "resumed")
	end, err := log.End(f.Context())
	require.NoError(f, err)
	assert.Equal(f, end, batches[1].Position)
}

func columns(f fixture) {
	names := strings.Fields("id t m i n d f e s b bin at y txt l")
	log, start := f.open("b", `id BIGINT UNSIGNED PRIMARY KEY, t TINYINT UNSIGNED, m MEDIUMINT UNSIGNED, i INT UNSIGNED, n SMALLINT,
		d DECIMAL(10,2), f DOUBLE, e ENUM('a','it''s'), s SET('x','y','z'), b BLOB, bin BINARY(4), at DATETIME(3), y YEAR, txt VARCHAR(20),
		l VARCHAR(9) CHARACTER SET latin1`)
	f.exec(`INSERT INTO b VALUES (18446744073709551615, 200, 16777215, 4294967295, -3, 12.50, 0.25, 'it''s', 'x,z', x'00ff', 'ab',
		'2026-01-02 03:04:05.678', 2026, '緩存', 'plain')`)
	want := cache.Row{}
	for _, name := range names {
		var text string
		require.NoError(f, f.db.QueryRow("SELECT "+name+" FROM b").Scan(&text))
		want[name] = text
	}
	f.exec(`UPDATE b SET l = 'café'`)
	assert.Equal(f, []cache.Change{{Key: want["id"], Row: want}, {Key: want["id"]}}, f.changes(log, start, 2))
}

func partialRows(f fixture) {
	log, start := f.open("c", "id INT PRIMARY KEY, v INT, w INT")
	f.exec("INSERT INTO c VALUES (1, 1, 1)", "SET binlog_row_image = MINIMAL", "UPDATE c SET v = 2", "UPDATE c SET id = 5", "DELETE FROM c",
		"SET binlog_row_image = FULL")
	assert.Equal(f, []cache.Change{{Key: "1"}, {Key: "1"}, {Key: "5"}, {Key: "5"}}, f.changes(log, start, 4)[1:])
}

func gaps(f fixture) {
	log, _ := f.open("d", "id INT PRIMARY KEY, v INT")
	for _, statements := range [][]string{
		{"TRUNCATE d"},
		{"INSERT INTO d VALUES (1, 1)", "ALTER TABLE `d` ADD w INT"},
		{"SET binlog_format = STATEMENT", "UPDATE d SET v = 2", "SET binlog_format = ROW"},
	} {
		start, err := log.End(f.Context())
		require.NoError(f, err)
		f.exec(statements...)
		_, err = f.read(log, start, 1)
		assert.ErrorIs(f, err, cache.ErrLogGap, statements)
		end, err := log.End(f.Context())
		require.NoError(f, err)
		f.exec("REPLACE INTO d (id, v) VALUES (9, RAND() * 1e9)")
		assert.Equal(f, "9", f.changes(log, end, 1)[0].Key, "the end is past the gap")
	}
	end, err := log.End(f.Context())
	require.NoError(f, err)
	for _, position := range []string{"7", "99" + end, "1:binlog.999999:4", end + "000"} {
		_, err := f.read(log, position, 1)
		assert.ErrorIs(f, err, cache.ErrLogGap, position)
	}
}

func newFiles(f fixture) {
	log, start := f.open("e", "id INT PRIMARY KEY")
	f.exec("FLUSH BINARY LOGS", "INSERT INTO e VALUES (1)")
	batches, err := f.read(log, start, 2)
	require.NoError(f, err)
	assert.Empty(f, batches[0].Changes)
	assert.Equal(f, "1", f.changes(log, batches[0].Position, 1)[0].Key)
}

func refusals(f fixture) {
	f.open("f", "id INT PRIMARY KEY")
	_, err := binlog.Open(f.Context(), f.dsn, "f", "nothing")
	assert.ErrorContains(f, err, `no table "f" with a column "nothing"`)
	_, err = binlog.Open(f.Context(), "nonsense", "f", "id")
	assert.ErrorContains(f, err, "invalid DSN")
	f.exec("SET GLOBAL binlog_format = MIXED")
	defer f.exec("SET GLOBAL binlog_format = ROW")
	_, err = binlog.Open(f.Context(), f.dsn, "f", "id")
	assert.ErrorContains(f, err, "binlog_format ROW")
}
