package cache_test

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/cache/binlog"
)

// This is the code in docs/cache.md, which package tidy holds to it. It needs a database, so it is compiled and never run.
//
//nolint:ineffassign,staticcheck,errcheck // the manual leaves out the handling of errors
var _ = func(ctx context.Context, db *sql.DB) (Product, error) {
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{"127.0.0.1:6379"}})

	products, err := cache.New(client, "products", func(ctx context.Context, id string) (p Product, err error) {
		err = db.QueryRowContext(ctx, "SELECT name, price FROM products WHERE id = ?", id).Scan(&p.Name, &p.Price)
		return p, err
	}, cache.Options{})
	defer products.Close()

	p, err := products.Get(ctx, "101")

	err = products.Write(ctx, "101", func(ctx context.Context) error {
		_, err := db.ExecContext(ctx, "UPDATE products SET price = 899 WHERE id = 101")
		return err
	})

	//nolint:revive // the manual names the parameters
	_ = cache.Options{Filter: &cache.Filter{Capacity: 5_000_000, Keys: func(ctx context.Context, add func(string)) error { return nil }}}
	_ = cache.Options{Local: &cache.Local{}}

	log, err := binlog.Open(ctx, "user:password@tcp(db:3306)/shop", "products", "id")
	// or: sqlitelog.Open(ctx, db, "products", "id")

	go products.Follow(ctx, log, func(row cache.Row) (Product, error) {
		price, err := strconv.Atoi(row["price"])
		return Product{row["name"], price}, err
	})
	return p, err
}
