// Package binlog reads the row binlog of MySQL or MariaDB, for a cache to follow. It poses as a replica.
//
// The server needs log_bin and binlog_format=ROW, and the user needs SELECT on the table, REPLICATION SLAVE and
// REPLICATION CLIENT. A position is a server's id, a file and an offset, such as "1:binlog.000003:1520", and is always
// between transactions.
package binlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/go-sql-driver/mysql"

	"github.com/redglass/redglass/cache"
)

// A Log is a cache.Log.
type Log struct {
	config           *mysql.Config
	db               *sql.DB
	table, keyColumn string
	mariaDB          bool
}

// Open returns the log of one table, in the database that the DSN names: "user:password@tcp(host:3306)/shop". The key
// column's text is the cache's key.
func Open(ctx context.Context, dsn, table, keyColumn string) (*Log, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("binlog: %w", err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("binlog: %w", err)
	}
	l := &Log{config: config, db: sql.OpenDB(connector), table: table, keyColumn: keyColumn}
	if err := l.check(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("binlog: %w", err), l.Close())
	}
	return l, nil
}

func (l *Log) check(ctx context.Context) error {
	var on bool
	var format, version string
	if err := l.db.QueryRowContext(ctx, `SELECT @@log_bin, @@global.binlog_format, version()`).Scan(&on, &format, &version); err != nil {
		return err
	}
	l.mariaDB = strings.Contains(version, "MariaDB")
	if !on || format != "ROW" {
		return fmt.Errorf("the server needs log_bin on and binlog_format ROW, and has %v and %s", on, format)
	}
	if _, err := l.describe(ctx); err != nil {
		return err
	}
	_, err := l.End(ctx)
	return err
}

// Close closes the Log's connections. End any Read first.
func (l *Log) Close() error { return l.db.Close() }

// End returns the position after the last transaction.
func (l *Log) End(ctx context.Context) (string, error) {
	id, err := l.serverID(ctx)
	if err != nil {
		return "", err
	}
	end, err := l.committed(ctx)
	return format(id, end), err
}

func (l *Log) serverID(ctx context.Context) (id string, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT @@server_id`).Scan(&id)
	return id, err
}

func format(serverID string, p protocol.Position) string {
	return fmt.Sprintf("%s:%s:%d", serverID, p.Name, p.Pos)
}

// committed returns the end of the log. On MariaDB that is of the transactions that queries can see.
func (l *Log) committed(ctx context.Context) (protocol.Position, error) {
	var file, offset string
	if l.mariaDB {
		rows, err := l.query(ctx, `SHOW STATUS LIKE 'binlog\_snapshot\_%'`)
		if err != nil {
			return protocol.Position{}, err
		}
		status := map[string]string{}
		for _, row := range rows {
			status[strings.ToLower(row[0])] = row[1]
		}
		file, offset = status["binlog_snapshot_file"], status["binlog_snapshot_position"]
	} else {
		rows, err := l.query(ctx, `SHOW BINARY LOG STATUS`)
		if err != nil {
			rows, err = l.query(ctx, `SHOW MASTER STATUS`) // before MySQL 8.2
		}
		if err != nil {
			return protocol.Position{}, err
		}
		for _, row := range rows {
			file, offset = row[0], row[1]
		}
	}
	n, err := strconv.ParseUint(offset, 10, 32)
	if err != nil {
		return protocol.Position{}, fmt.Errorf("the server gives no position in its binlog: %w", err)
	}
	return protocol.Position{Name: file, Pos: uint32(n)}, nil
}

// query returns rows of any width, as text.
func (l *Log) query(ctx context.Context, statement string) (table [][]string, _ error) {
	rows, err := l.db.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		cells, targets, row := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, cell := range cells {
			row[i] = cell.String
		}
		table = append(table, row)
	}
	return table, rows.Err()
}

// Read calls apply with each transaction after a position that changed the table, and at the start of each file.
func (l *Log) Read(ctx context.Context, after string, apply func(cache.Batch) error) error {
	r := reader{log: l, apply: apply}
	var err error
	if r.serverID, err = l.serverID(ctx); err != nil {
		return err
	}
	rest, ours := strings.CutPrefix(after, r.serverID+":")
	file, offset, _ := strings.Cut(rest, ":")
	n, err := strconv.ParseUint(offset, 10, 32)
	if !ours || err != nil {
		return fmt.Errorf("%w: position %q is not from this server", cache.ErrLogGap, after)
	}
	r.at = protocol.Position{Name: file, Pos: uint32(n)}
	if r.layout, err = l.describe(ctx); err != nil {
		return err
	}
	syncer := replication.NewBinlogSyncer(l.syncerConfig())
	defer syncer.Close()
	events, err := syncer.StartSync(r.at)
	for err == nil {
		var event *replication.BinlogEvent
		if event, err = events.GetEvent(ctx); err == nil {
			err = r.handle(ctx, event.Event, event.Header.LogPos)
		}
	}
	if refusal, is := errors.AsType[*protocol.MyError](err); is && refusal.Code == protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return fmt.Errorf("%w: %w", cache.ErrLogGap, err)
	}
	return err
}

func (l *Log) syncerConfig() replication.BinlogSyncerConfig {
	flavor := protocol.MySQLFlavor
	if l.mariaDB {
		flavor = protocol.MariaDBFlavor
	}
	return replication.BinlogSyncerConfig{
		ServerID: 1<<31 | rand.Uint32(), // two replicas with one id cut each other off
		Flavor:   flavor, User: l.config.User, Password: l.config.Passwd, TLSConfig: l.config.TLS, Host: l.config.Addr,
		Dialer: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, l.config.Net, l.config.Addr)
		},
		HeartbeatPeriod: 2 * time.Second, ReadTimeout: 10 * time.Second,
		DisableRetrySync: true, // it would go on from the middle of a transaction
		FillZeroLogPos:   true, TimestampStringLocation: time.UTC, EventCacheCount: 256, Logger: slog.New(slog.DiscardHandler),
	}
}
