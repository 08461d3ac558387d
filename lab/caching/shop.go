package caching

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/rueidis"
	_ "modernc.org/sqlite" // the driver

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/cache/binlog"
	"github.com/redglass/redglass/cache/sqlitelog"
	"github.com/redglass/redglass/internal/peer"
)

// A shop is the database. Each write raises a price by one, so a price is also its row's version.
type shop struct {
	shopAddress
	db      *sql.DB
	version string
	log     cache.Log // of the products, once it is open
}

// A shopAddress is all that another process needs to open the shop.
type shopAddress struct {
	Driver, DSN string
	Prefix      string // of the tables' names, so that none of the user's is touched; "@" in a statement
}

const firstPrice = 100

// The table "replica" stands for a replica of "products", whose lag the lab decides.
var tables = []struct{ name, columns string }{
	{"@products", "id INTEGER PRIMARY KEY, price INTEGER NOT NULL, stock INTEGER NOT NULL"},
	{"@replica", "id INTEGER PRIMARY KEY, price INTEGER NOT NULL, stock INTEGER NOT NULL"},
	{"@orders", "buyer INTEGER PRIMARY KEY, status VARCHAR(9) NOT NULL"},
}

const dsnForms = "user:password@tcp(host:3306)/database or user:password@unix(/path/to/socket)/database"

func parseDSN(dsn string) (*mysql.Config, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || config.DBName == "" {
		return nil, fmt.Errorf("-mysql must be %s (%w)", dsnForms, cmp.Or(err, errors.New("it names no database")))
	}
	return config, nil
}

// openShop makes the tables: in the database of the DSN, or if that is "" in SQLite.
func openShop(ctx context.Context, dir, dsn string) (*shop, error) {
	address := shopAddress{
		"sqlite", filepath.Join(dir, "shop.db") + "?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)",
		"redglass_lab_" + strings.ToLower(rand.Text()[:8]) + "_",
	}
	version, engine := `SELECT 'SQLite ' || sqlite_version()`, ""
	if dsn != "" {
		config, err := parseDSN(dsn)
		if err != nil {
			return nil, err
		}
		// Whatever the server's defaults, each statement commits, and no wait is for ever.
		config.Params, config.ReadTimeout = map[string]string{"autocommit": "1", "lock_wait_timeout": "10"}, 30*time.Second
		address.Driver, address.DSN, engine = "mysql", config.FormatDSN(), " ENGINE = InnoDB"
		version = `SELECT concat(if(version() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), substring_index(version(), '-', 1))`
	}
	s, err := address.open()
	if err != nil {
		return nil, err
	}
	// No table is made by a user who could not drop it, nor given up half made.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err = s.db.QueryRowContext(ctx, version).Scan(&s.version); err == nil {
		err = s.exec(ctx, "DROP TABLE IF EXISTS @products")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in 10 seconds")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), s.db.Close())
	}
	for _, table := range tables {
		if err := s.exec(context.WithoutCancel(ctx), "CREATE TABLE "+table.name+" ("+table.columns+")"+engine); err != nil {
			return nil, errors.Join(err, s.drop())
		}
	}
	return s, nil
}

func (a shopAddress) open() (*shop, error) {
	db, err := sql.Open(a.Driver, a.DSN)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	return &shop{shopAddress: a, db: db}, nil
}

func (s *shop) sql(statement string) string { return strings.ReplaceAll(statement, "@", s.Prefix) }

func (s *shop) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.db.ExecContext(ctx, s.sql(statement), args...)
	return err
}

func (s *shop) drop() (err error) {
	if log, is := s.log.(io.Closer); is {
		_ = log.Close() // it has only read
	}
	for _, table := range tables {
		if err == nil {
			err = s.exec(context.Background(), "DROP TABLE IF EXISTS "+table.name)
		}
	}
	if err != nil {
		err = fmt.Errorf("the tables %s* are left behind: %w", s.Prefix, err)
	}
	return errors.Join(err, s.db.Close())
}

// stockUp leaves the products 0 to n-1, and no orders.
func (s *shop) stockUp(ctx context.Context, n, stock int) error {
	rows := make([]string, n)
	for id := range rows {
		rows[id] = fmt.Sprintf("(%d, %d, %d)", id, firstPrice, stock)
	}
	for _, statement := range []string{
		"DELETE FROM @products", "DELETE FROM @replica", "DELETE FROM @orders",
		"INSERT INTO @products VALUES " + strings.Join(rows, ", "), "INSERT INTO @replica SELECT * FROM @products",
	} {
		if err := s.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *shop) number(ctx context.Context, query string, args ...any) (n int, err error) {
	err = s.db.QueryRowContext(ctx, s.sql(query), args...).Scan(&n)
	return n, err
}

func (s *shop) price(ctx context.Context, id string) (int, error) {
	return s.number(ctx, "SELECT price FROM @products WHERE id = ?", id)
}

func (s *shop) priceFrom(ctx context.Context, replica bool, id string) (int, error) {
	if replica {
		return s.number(ctx, "SELECT price FROM @replica WHERE id = ?", id)
	}
	return s.price(ctx, id)
}

// column calls each with the one column of each row.
func (s *shop) column(ctx context.Context, query string, each func(string)) error {
	rows, err := s.db.QueryContext(ctx, s.sql(query))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return err
		}
		each(text)
	}
	return rows.Err()
}

func (s *shop) ids(ctx context.Context, add func(string)) error {
	return s.column(ctx, "SELECT id FROM @products", add)
}

func (s *shop) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error says more
		return err
	}
	return tx.Commit()
}

// raise returns the new price.
func (s *shop) raise(ctx context.Context, id string) (price int, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, s.sql("UPDATE @products SET price = price + 1 WHERE id = ?"), id); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, s.sql("SELECT price FROM @products WHERE id = ?"), id).Scan(&price)
	})
	return price, err
}

func (s *shop) replicate(ctx context.Context, id string, price int) error {
	return s.exec(ctx, "UPDATE @replica SET price = ? WHERE id = ? AND price < ?", price, id, price)
}

func (s *shop) openLog(ctx context.Context) (err error) {
	var log cache.Log
	if s.Driver == "sqlite" {
		log, err = sqlitelog.Open(ctx, s.db, s.sql("@products"), "id")
	} else {
		log, err = binlog.Open(ctx, s.DSN, s.sql("@products"), "id")
	}
	if err == nil {
		s.log = log
	}
	return err
}

func priceIn(row cache.Row) (int, error) { return strconv.Atoi(row["price"]) }

// follow has the cache follow the log until stop is called, and returns when it has begun.
func (s *shop) follow(ctx context.Context, client rueidis.Client, name string, c *cache.Cache[int]) (stop func(), _ error) {
	following, cancel := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- c.Follow(following, s.log, priceIn) }()
	stop = func() {
		cancel()
		<-done
	}
	ctx, giveUp := context.WithTimeout(ctx, time.Minute)
	defer giveUp()
	if err := peer.Await(ctx, "the follower", func() bool { return do(ctx, client, "GET", "{"+name+"}:position").Error() == nil }); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}
