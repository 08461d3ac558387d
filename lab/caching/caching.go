// Package caching is the three experiments on a cache in front of a database:
//
//   - Consistency forces each race of the caching article, and then puts every strategy under one load.
//   - Stampede measures the database's load in a penetration, a breakdown and an avalanche.
//   - FlashSale sells 999 items to 100,000 buyers, while a consumer and the cache's primary are killed.
//
// They share one *shop*: a few tables in SQLite, or in MySQL or MariaDB.
package caching

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/mariadb"
	"github.com/redglass/redglass/internal/peer"
)

// A lab is what an experiment works with.
type lab struct {
	out          io.Writer
	quit         context.CancelCauseFunc
	dir, program string // a temporary folder, and the cache's server
	shop         *shop
	caches       int // made so far, each with a name of its own
}

// run parses the flags, which the experiment has added its own to, and starts and stops what it needs.
func run(flags *flag.FlagSet, args []string, out io.Writer, check func() error, experiment func(*lab, context.Context) error) error {
	flags.SetOutput(out)
	dsn := flags.String("mysql", "", "use this MySQL or MariaDB database, and not SQLite: "+dsnForms)
	private := flags.Bool("mariadb", false, "start a private MariaDB, and use that")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return nil
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("%q is not a flag", flags.Arg(0))
	case *private && *dsn != "":
		return errors.New("give -mysql or -mariadb, not both")
	}
	if err := check(); err != nil {
		return err
	}
	if _, err := parseDSN(*dsn); err != nil && *dsn != "" {
		return err
	}
	fmt.Fprintln(out, "Building Redglass...")
	return peer.Experiment(func(ctx context.Context, dir, program string) (err error) {
		ctx, quit := context.WithCancelCause(ctx)
		defer quit(nil)
		if *private {
			fmt.Fprintln(out, "Starting MariaDB...")
			server, err := mariadb.Start(ctx)
			if err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
			defer server.Stop()
			*dsn = server.DSN
		}
		l := &lab{out: out, quit: quit, dir: dir, program: program}
		if l.shop, err = openShop(ctx, dir, *dsn); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, l.shop.drop()) }()
		l.printf("The database is %s.\n", l.shop.version)
		err = experiment(l, ctx)
		return cmp.Or(context.Cause(ctx), err) // Ctrl-C, rather than what it broke
	})
}

// printf ends the lab if nobody reads its output any more.
func (l *lab) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(l.out, format, args...); err != nil {
		l.quit(err)
	}
}

// A server is the cache's process, and a client of it.
type server struct {
	*peer.Process
	client rueidis.Client
}

func (l *lab) startServer() (*server, error) {
	p, err := peer.Start(l.dir, l.program)
	if err != nil {
		return nil, err
	}
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{p.Addr}, PipelineMultiplex: -1})
	if err != nil {
		p.Stop()
		return nil, err
	}
	return &server{p, client}, nil
}

func (s *server) stop() {
	s.client.Close()
	s.Stop()
}

func (l *lab) newName() string {
	l.caches++
	return fmt.Sprint("prices", l.caches)
}

// newCache makes a cache of prices. The options are the lab's own, so an error is a bug.
func newCache(client rueidis.Client, name string, load cache.Loader[int], o cache.Options) *cache.Cache[int] {
	o.Logger = slog.New(slog.DiscardHandler)
	if o.Timeout == 0 {
		o.Timeout = 10 * time.Second // a busy machine is not an outage
	}
	c, err := cache.New(client, name, load, o)
	if err != nil {
		panic(err)
	}
	return c
}

func do(ctx context.Context, client rueidis.Client, words ...string) rueidis.RedisResult {
	return client.Do(ctx, client.B().Arbitrary(words...).Build())
}

// sleep returns early if ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// A named strategy.
type named struct {
	name     string
	strategy cache.Strategy
}

func (n named) followsLog() bool {
	return n.strategy == cache.DeleteFromLog{} || n.strategy == cache.UpdateFromLog{}
}

// Consistency runs that experiment with the flags in args.
func Consistency(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("lab consistency", flag.ContinueOnError)
	each := flags.Duration("each", 1500*time.Millisecond, "how long each strategy is under load")
	check := func() error {
		if *each < 100*time.Millisecond || *each > time.Minute {
			return errors.New("-each must be from 100ms to 1m")
		}
		return nil
	}
	return run(flags, args, out, check, func(l *lab, ctx context.Context) error {
		if err := l.shop.openLog(ctx); err != nil {
			return fmt.Errorf("%w\nTwo strategies need the log. To leave this server as it is, use -mariadb instead", err)
		}
		s, err := l.startServer()
		if err != nil {
			return err
		}
		defer s.stop()
		if _, err := l.showRaces(ctx, s.client); err != nil {
			return err
		}
		return l.compare(ctx, s.client, *each)
	})
}
