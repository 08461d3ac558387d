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
func (f fixture) open(table, columns string, moreKeys ...string) (*binlog.Log, string) {
	f.Helper()
	f.exec("CREATE TABLE " + table + " (" + columns + ")")
	log, err := binlog.Open(f.Context(), f.dsn+"?tls=preferred&parseTime=true", table, append([]string{"ID"}, moreKeys...)...)
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, log.Close()) })
	return log, f.end(log)
}

func (f fixture) end(log *binlog.Log) string {
	f.Helper()
	end, err := log.End(f.Context())
	require.NoError(f, err)
	return end
}

func (f fixture) text(query string) (text string) {
	f.Helper()
	require.NoError(f, f.db.QueryRow(query).Scan(&text))
	return text
}

func (f fixture) isMariaDB() bool { return strings.Contains(f.text("SELECT version()"), "MariaDB") }

// expectGap has a reader come to the statements, and meet a gap before any change.
func (f fixture) expectGap(log *binlog.Log, statements ...string) {
	f.Helper()
	start := f.end(log)
	f.exec(statements...)
	_, err := f.read(log, start, 1)
	assert.ErrorIs(f, err, cache.ErrLogGap, statements)
}

var errEnough = errors.New("enough")

// read returns batches until they have n changes, as one.
func (f fixture) read(log *binlog.Log, after string, n int) (all cache.Batch, err error) {
	ctx, cancel := context.WithTimeout(f.Context(), 30*time.Second)
	defer cancel()
	err = log.Read(ctx, after, func(b cache.Batch) error {
		if all.Changes, all.Position = append(all.Changes, b.Changes...), b.Position; len(all.Changes) >= n {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return all, err
}

func (f fixture) batch(log *binlog.Log, after string, n int) cache.Batch {
	f.Helper()
	batch, err := f.read(log, after, n)
	require.NoError(f, err)
	return batch
}

func (f fixture) changes(log *binlog.Log, after string, n int) []cache.Change {
	f.Helper()
	return f.batch(log, after, n).Changes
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
		"transactions": transactions, "two phases": twoPhases, "columns": columns, "unreadable text": unreadableText, "keys": keys,
		"gaps": gaps, "cascades": cascades, "MariaDB's types": mariaDBTypes, "new files": newFiles, "slow commits": slowCommits,
		"refusals": refusals,
	} {
		t.Run(name, func(t *testing.T) { test(fixture{t, dsn, db}) })
	}
}

func transactions(f fixture) {
	log, start := f.open("a", "id INT PRIMARY KEY, v TEXT")
	f.exec("CREATE TABLE a_other (id INT) ENGINE = MyISAM", "INSERT INTO a_other VALUES (1)", "INSERT INTO a VALUES (1, 'x'), (2, NULL)")
	first := f.batch(log, start, 1)
	assert.Equal(f, []cache.Change{{Key: "1", Row: cache.Row{"id": "1", "v": "x"}}, {Key: "2", Row: cache.Row{"id": "2"}}}, first.Changes)
	f.exec("BEGIN", "UPDATE a SET v = 'never'", "ROLLBACK", "BEGIN", "UPDATE a SET id = 3 WHERE id = 1", "DELETE FROM a WHERE id = 2", "COMMIT")
	second := f.batch(log, first.Position, 1)
	assert.Equal(f, []cache.Change{{Key: "1"}, {Key: "3", Row: cache.Row{"id": "3", "v": "x"}}, {Key: "2"}}, second.Changes)
	assert.Equal(f, f.end(log), second.Position)
	if f.isMariaDB() { // MySQL with GTIDs does not mix engines
		f.exec("BEGIN", "SAVEPOINT s", "UPDATE a SET v = 'undone'", "INSERT INTO a_other VALUES (2)", "ROLLBACK TO s", "COMMIT")
		assert.Equal(f, []cache.Change{{Key: "3"}}, f.changes(log, second.Position, 1))
	}
}

func twoPhases(f fixture) {
	log, start := f.open("xa", "id INT PRIMARY KEY")
	f.exec("XA START 'a'", "INSERT INTO xa VALUES (1)", "XA END 'a'", "XA PREPARE 'a'", "XA ROLLBACK 'a'",
		"XA START 'b'", "INSERT INTO xa VALUES (2)", "XA END 'b'", "XA COMMIT 'b' ONE PHASE",
		"XA START 'c'", "INSERT INTO xa VALUES (3)", "XA END 'c'", "XA PREPARE 'c'")
	f.expectGap(log, "XA COMMIT 'c'")
	want := []cache.Change{{Key: "2", Row: cache.Row{"id": "2"}}, {Key: "3", Row: cache.Row{"id": "3"}}}
	assert.Equal(f, cache.Batch{Changes: want, Position: f.end(log)}, f.batch(log, start, 2))
}

func columns(f fixture) {
	log, start := f.open("b", `id BIGINT UNSIGNED PRIMARY KEY, t TINYINT UNSIGNED, m MEDIUMINT UNSIGNED, i INT UNSIGNED, n SMALLINT,
		d DECIMAL(10,2), f DOUBLE, e ENUM('a','it''s'), s SET('x','y','z'), b BLOB, bin BINARY(4), at DATETIME(3), y YEAR, txt VARCHAR(20),
		l VARCHAR(9) CHARACTER SET latin1, j JSON, day DATE, span TIME, v INT AS (n * 2) VIRTUAL`)
	f.exec(`INSERT INTO b VALUES (18446744073709551615, 200, 16777215, 4294967295, -3, 12.50, 0.25, 'it''s', 'x,z', x'00ff', 'ab',
		'2026-01-02 03:04:05.678', 2026, '緩存', 'plain', JSON_ARRAY(1.5), '2026-01-02', '-100:02:03', DEFAULT)`)
	want := cache.Row{}
	for name := range strings.FieldsSeq("id t m i n d f e s b bin at y txt l j day span v") {
		want[name] = f.text("SELECT " + name + " FROM b")
	}
	assert.Equal(f, []cache.Change{{Key: want["id"], Row: want}}, f.changes(log, start, 1))
}

func unreadableText(f fixture) {
	log, start := f.open("u", `id INT PRIMARY KEY, l TEXT CHARACTER SET latin1, w TEXT CHARACTER SET utf16, e ENUM('a\nb', '🙂') CHARACTER SET utf8mb4`)
	f.exec(`INSERT INTO u VALUES (1, 'café', NULL, NULL), (2, NULL, '中', NULL), (3, NULL, NULL, 1), (4, NULL, NULL, 2)`)
	assert.Equal(f, []cache.Change{{Key: "1"}, {Key: "2"}, {Key: "3"}, {Key: "4"}}, f.changes(log, start, 1))
	log, _ = f.open("u2", "id VARCHAR(9) CHARACTER SET latin1 PRIMARY KEY")
	f.expectGap(log, "INSERT INTO u2 VALUES ('café')")
}

func keys(f fixture) {
	log, start := f.open("c", "id INT, tag VARBINARY(9), v INT, w INT, PRIMARY KEY (id, tag)", "tag")
	f.exec("INSERT INTO c VALUES (1, x'ff', 1, NULL)", "SET binlog_row_image = MINIMAL", "UPDATE c SET v = 2", "UPDATE c SET id = 5", "DELETE FROM c",
		"SET binlog_row_image = FULL")
	assert.Equal(f, []cache.Change{
		{Key: "1:\xff", Row: cache.Row{"id": "1", "tag": "\xff", "v": "1"}}, {Key: "1:\xff"}, {Key: "1:\xff"}, {Key: "5:\xff"}, {Key: "5:\xff"},
	}, f.changes(log, start, 5))
}

func gaps(f fixture) {
	const columns = "id INT PRIMARY KEY, v INT, w INT"
	log, _ := f.open("d", columns)
	schema := f.text("SELECT database()")
	for _, statements := range [][]string{
		{"TRUNCATE d"},
		{"ALTER TABLE `d` MODIFY w INT UNSIGNED"},
		{"SET binlog_format = STATEMENT", "UPDATE d SET v = 2", "SET binlog_format = ROW"},
		{"INSERT INTO d (id) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 317) SELECT a.i * 1000 + b.i FROM n a, n b"},
		{"DROP TABLE d", "CREATE TABLE d (" + columns + ")"},
	} {
		f.expectGap(log, statements...)
		end := f.end(log)
		f.exec("REPLACE INTO d (id, v) VALUES (9, RAND() * 1e9)")
		assert.Equal(f, "9", f.changes(log, end, 1)[0].Key, "the end is past the gap")
	}
	before := strings.Fields(f.end(log))
	f.exec("ALTER TABLE d MODIFY w INT AFTER id")
	words := strings.Fields(f.end(log))
	assert.NotEqual(f, before[2], words[2], "earlier rows must not be read by the new layout")
	file, offset, fingerprint := words[0]+" ", words[1], " "+words[2]
	for _, position := range []string{"7", `"binlog.999999" 4` + fingerprint, file + "999999999" + fingerprint, file + offset + " " + before[2]} {
		_, err := f.read(log, position, 1)
		assert.ErrorIs(f, err, cache.ErrLogGap, position)
	}
	recreate := []string{"DROP DATABASE " + schema, "CREATE DATABASE " + schema + " CHARACTER SET utf8mb4", "USE " + schema}
	f.expectGap(log, recreate...)
	f.expectGap(log, recreate...) // with no change of layout
}

func cascades(f fixture) {
	f.exec("CREATE TABLE grandparent (id INT PRIMARY KEY)", "CREATE TABLE aunt (id INT PRIMARY KEY)",
		"CREATE TABLE parent (v INT, id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES grandparent (id) ON DELETE CASCADE)",
		"INSERT INTO grandparent VALUES (1)", "INSERT INTO aunt VALUES (1)", "INSERT INTO parent VALUES (0, 1, 1)")
	log, start := f.open("child", `id INT PRIMARY KEY, up INT, aside INT, FOREIGN KEY (aside) REFERENCES aunt (id),
		FOREIGN KEY (up) REFERENCES parent (id) ON DELETE SET NULL ON UPDATE CASCADE`)
	f.exec("DELETE FROM aunt", "UPDATE parent SET v = 1", "INSERT INTO parent VALUES (0, 7, NULL)", "INSERT INTO child VALUES (1, 1, NULL)")
	assert.Equal(f, "1", f.changes(log, start, 1)[0].Key, "the others do not cascade")
	for _, statement := range []string{"UPDATE parent SET id = 2 WHERE id = 1", "DELETE FROM grandparent"} {
		start := f.end(log)
		f.exec(statement)
		if batch, err := f.read(log, start, 1); f.isMariaDB() || err != nil {
			assert.ErrorIs(f, err, cache.ErrLogGap, statement)
		} else {
			assert.Equal(f, "1", batch.Changes[0].Key, "MySQL 9.6 logs the row")
		}
	}
}

func mariaDBTypes(f fixture) {
	if !f.isMariaDB() {
		f.Skip("skipped: this is MySQL")
	}
	const id = "11223344-5566-1788-99aa-bbccddee0000"
	log, start := f.open("g", "id UUID PRIMARY KEY")
	undecodable, _ := f.open("packed", "id INT PRIMARY KEY, v TEXT COMPRESSED")
	f.expectGap(undecodable, "INSERT INTO packed VALUES (1, 'x')")
	f.exec("INSERT INTO g VALUES ('" + id + "')")
	assert.Equal(f, id, f.changes(log, start, 1)[0].Key)
}

func newFiles(f fixture) {
	log, start := f.open("e", "id INT PRIMARY KEY")
	f.exec("FLUSH BINARY LOGS")
	moved := f.batch(log, start, 0).Position
	assert.NotEqual(f, strings.Fields(start)[0], strings.Fields(moved)[0])
	f.exec("INSERT INTO e VALUES (1)")
	assert.Equal(f, "1", f.changes(log, moved, 1)[0].Key)
	assert.Equal(f, "1", f.changes(log, start, 1)[0].Key)
}

// The server is made to pause between logging a transaction and committing it.
func slowCommits(f fixture) {
	log, start := f.open("s", "id INT PRIMARY KEY")
	if f.isMariaDB() { // for a replica's acknowledgement, which does not come
		f.exec("SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_master_timeout = 200, GLOBAL rpl_semi_sync_master_enabled = 1")
		defer f.exec("SET GLOBAL rpl_semi_sync_master_enabled = 0")
	} else {
		f.exec("SET GLOBAL sync_binlog = 0, GLOBAL binlog_group_commit_sync_delay = 200000")
		defer f.exec("SET GLOBAL sync_binlog = 1, GLOBAL binlog_group_commit_sync_delay = 0")
	}
	writer, err := sql.Open("mysql", f.dsn)
	require.NoError(f, err)
	defer writer.Close()
	written := make(chan error, 1)
	go func() {
		_, err := writer.Exec("INSERT INTO s VALUES (1)")
		written <- err
	}()
	f.changes(log, start, 1)
	assert.Equal(f, "1", f.text("SELECT count(*) FROM s"))
	assert.NoError(f, <-written)
}

func refusals(f fixture) {
	f.open("f", "id INT PRIMARY KEY")
	f.exec("CREATE VIEW f_view AS SELECT * FROM f")
	refuses := func(dsn, table, column, because string) {
		_, err := binlog.Open(f.Context(), dsn, table, column)
		assert.ErrorContains(f, err, because)
	}
	refuses(f.dsn, "f", "nothing", "`f` with the columns [\"nothing\"]")
	refuses(f.dsn, "nothing", "id", "there is no table")
	refuses(f.dsn, "f_view", "id", "VIEW")
	refuses("nonsense", "f", "id", "invalid DSN")
	refuses(f.dsn[:strings.LastIndex(f.dsn, "/")+1], "f", "id", "a database's name")
	f.exec("SET GLOBAL binlog_format = MIXED")
	defer f.exec("SET GLOBAL binlog_format = ROW")
	refuses(f.dsn, "f", "id", "binlog_format is MIXED")
}
