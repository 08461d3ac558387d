// Package binlog reads the row binlog of MySQL or MariaDB, for a cache to follow. It poses as a replica.
//
// The server needs log_bin and binlog_format=ROW. The user needs REPLICATION SLAVE, REPLICATION CLIENT, and SELECT on
// the table and on any whose changes cascade to it.
//
// Three things make this harder than decoding rows:
//
//   - The log has a row's values, and not what they mean. The table's *layout* comes from a query (layout.go), and each
//     position has a fingerprint of it, so that no row is read by another's (position.go).
//   - Some changes come without their rows: TRUNCATE, ALTER TABLE, a foreign key's cascade. Each is a *gap*, after which
//     the follower empties the cache (reader.go).
//   - A transaction is in the log a moment before queries see it, and must be held back until then (visible.go).
package binlog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/go-sql-driver/mysql"

	"github.com/redglass/redglass/cache"
)

// A server that says nothing for this long is taken for gone.
const patience = 10 * time.Second

// A Log is a cache.Log.
type Log struct {
	config     *mysql.Config
	db         *sql.DB
	table      tableName
	keyColumns []string
	mariaDB    bool
}

// Open returns the log of one table, in the database that the DSN names: "user:password@tcp(host:3306)/shop". The
// cache's key is the key column's text. Those of several columns are joined by colons.
func Open(ctx context.Context, dsn, table string, keyColumns ...string) (*Log, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("binlog: %w", err)
	}
	if config.DBName == "" || len(keyColumns) == 0 {
		return nil, errors.New("binlog: Open needs a DSN that ends in a database's name, and a key column")
	}
	config.Timeout, config.ReadTimeout = cmp.Or(config.Timeout, patience), cmp.Or(config.ReadTimeout, patience)
	config.Params = map[string]string{"sql_mode": "''", "sql_quote_show_create": "1", "autocommit": "1"} // or SHOW would vary
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("binlog: %w", err)
	}
	l := &Log{config: config, db: sql.OpenDB(connector), table: tableName{config.DBName, table}, keyColumns: keyColumns}
	for _, check := range []func(context.Context) error{l.checkServer, l.checkTable, l.checkRights} {
		if err := check(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("binlog: %w", err), l.Close())
		}
	}
	return l, nil
}

// checkServer refuses one whose log would lack the table's changes.
func (l *Log) checkServer(ctx context.Context) error {
	var on, relays bool
	var format string
	err := l.db.QueryRowContext(ctx, `SELECT @@log_bin, @@log_slave_updates, @@global.binlog_format, version() LIKE '%MariaDB%'`).
		Scan(&on, &relays, &format, &l.mariaDB)
	switch {
	case err != nil:
		return err
	case !on:
		return errors.New("the server keeps no binlog: start it with --log-bin --binlog-format=ROW")
	case format != "ROW":
		return fmt.Errorf("the server's binlog_format is %s, and must be ROW", format)
	}
	status, err := l.show(ctx, `STATUS WHERE variable_name IN ('slave_running', 'ssl_cipher')`)
	if err != nil {
		return err
	}
	if status["ssl_cipher"] == "" && l.config.AllowFallbackToPlaintext {
		l.config.TLS = nil // the DSN says tls=preferred, and the server has none
	}
	if status["slave_running"] == "ON" && !relays {
		return errors.New("the server is a replica, and does not log its primary's changes: start it with --log-slave-updates")
	}
	_, filters, err := l.status(ctx)
	lists := func(list string) bool { return slices.Contains(strings.Split(list, ","), l.table.schema) }
	if filters.only != "" && !lists(filters.only) || filters.only == "" && lists(filters.except) {
		return fmt.Errorf("the server's binlog_do_db or binlog_ignore_db keeps the database %q out of its log", l.table.schema)
	}
	return err
}

func (l *Log) checkTable(ctx context.Context) error {
	rows, err := l.query(ctx, `SELECT table_schema, table_name, table_type FROM information_schema.tables
		WHERE table_schema = ? AND table_name = ?`, l.table.schema, l.table.name)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row[2] != "BASE TABLE" {
			return fmt.Errorf("%s is of the type %s, and must be a plain table", l.table, row[2])
		}
		l.table = tableName{row[0], row[1]} // in the server's own letter case
	}
	layout, err := l.describe(ctx)
	if err == nil && layout.key == nil {
		return fmt.Errorf("there is no table %s with the columns %q", l.table, l.keyColumns)
	}
	return err
}

func (l *Log) checkRights(ctx context.Context) error {
	if _, err := l.End(ctx); err != nil {
		return fmt.Errorf("connecting as a replica, which takes the privilege REPLICATION SLAVE: %w", err)
	}
	return nil
}

// Close closes the Log's connections. End any Read first.
func (l *Log) Close() error { return l.db.Close() }

// End returns the position after the last transaction.
func (l *Log) End(ctx context.Context) (string, error) {
	layout, err := l.describe(ctx)
	if err != nil {
		return "", err
	}
	var end position
	if end.Position, err = l.visibleEnd(ctx); err != nil {
		return "", err
	}
	found := errors.New("found")
	err = l.stream(ctx, end.Position, layout, func(events []*replication.BinlogEvent) error {
		for _, event := range events {
			if event.Header.EventType == replication.FORMAT_DESCRIPTION_EVENT {
				end.fingerprint = fingerprint(event.Header, layout)
				return found
			}
		}
		return nil
	})
	if !errors.Is(err, found) {
		return "", err
	}
	return end.String(), nil
}

// Read calls apply with whole transactions, as many as have arrived, and at the start of each file.
func (l *Log) Read(ctx context.Context, after string, apply func(cache.Batch) error) (err error) {
	r := reader{log: l, apply: apply, prepared: map[string]transaction{}}
	if r.at, err = parsePosition(after); err != nil {
		return err
	}
	if r.layout, err = l.describe(ctx); err != nil {
		return err
	}
	err = l.stream(ctx, r.at.Position, r.layout, func(events []*replication.BinlogEvent) error { return r.take(ctx, events) })
	if refusal, is := errors.AsType[*protocol.MyError](err); is && refusal.Code == protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return fmt.Errorf("%w: %w", cache.ErrLogGap, err)
	}
	return err
}

// stream connects as a replica, and hands over the events as they arrive, until something fails.
func (l *Log) stream(ctx context.Context, from protocol.Position, layout layout, take func([]*replication.BinlogEvent) error) error {
	conn, err := (&net.Dialer{Timeout: l.config.Timeout}).DialContext(ctx, l.config.Net, l.config.Addr)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	flavor := protocol.MySQLFlavor
	if l.mariaDB {
		flavor = protocol.MariaDBFlavor
	}
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 1<<31 | rand.Uint32(), // two replicas with one id cut each other off
		Flavor:   flavor, User: l.config.User, Password: l.config.Passwd, TLSConfig: l.config.TLS, Host: l.config.Addr,
		// The syncer's Close dials again, and finds this one closed. With a new one it would KILL the first by its
		// number, which after a restart of the server is somebody else's.
		Dialer:          func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		HeartbeatPeriod: patience / 5, ReadTimeout: patience,
		DisableRetrySync:    true, // it would go on from the middle of a transaction
		RowsEventDecodeFunc: layout.decode, RenderJSONAsMySQLText: true, TimestampStringLocation: time.UTC,
		FillZeroLogPos: true, EventCacheCount: 1024, Logger: slog.New(slog.DiscardHandler),
	})
	defer syncer.Close()
	defer conn.Close()
	events, err := syncer.StartSync(from)
	for err == nil {
		var event *replication.BinlogEvent
		if event, err = events.GetEvent(ctx); err == nil {
			err = take(append([]*replication.BinlogEvent{event}, events.DumpEvents()...))
		}
	}
	return cmp.Or(ctx.Err(), err)
}
