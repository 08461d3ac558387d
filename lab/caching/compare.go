package caching

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
)

// The load that every strategy is put under.
const (
	rowCount            = 200
	readRate, writeRate = 5000, 100 // a second
	queryTime, slowTime = 2 * time.Millisecond, 30 * time.Millisecond
	slowOneIn           = 10
	replicaLag          = 50 * time.Millisecond
	deleteDelay         = 100 * time.Millisecond
	refreshPeriod       = 500 * time.Millisecond
	peakInterval        = 100 * time.Millisecond
)

var contenders = []named{
	deleteThenUpdate, updateThenDelete, delayedDelete(deleteDelay), delayedDoubleDelete(deleteDelay), deleteFromLog, doubleWrite,
	updateFromLog, timedRefresh(refreshPeriod), leases,
}

func (l *lab) compare(ctx context.Context, client rueidis.Client, each time.Duration) error {
	l.printf(`
Every strategy under one load, for %v each. Two clients make %d reads and %d writes a second, over %d rows of skewed
popularity, which are all cached at first. A query's result takes %v to come back, and one in %d takes %v. Deletes are
delayed %v, and refreshes are %v apart. A read is stale if it misses a write that had returned before it began.
Queries are the loader's, counted in each %v: not the writes, nor the reading of the log.
`, each, readRate, writeRate, rowCount, queryTime, slowOneIn, slowTime, deleteDelay, refreshPeriod, peakInterval)
	for _, replica := range []bool{false, true} {
		if replica {
			l.printf("\nLoading from a replica that lags by %v:\n", replicaLag)
		} else {
			l.printf("\nLoading from the primary:\n")
		}
		l.printf("\n%-22s %11s %17s %15s %14s %8s\n", "Strategy", "Stale reads", "Longest staleness", "Rows left stale", "Peak queries/s", "Hit rate")
		for _, strategy := range contenders {
			t := &trial{lab: l, strategy: strategy, replica: replica}
			if err := t.run(ctx, client, each); err != nil {
				return err
			}
			longest := fmt.Sprint(t.longest.Milliseconds(), " ms")
			if t.leftStale > 0 {
				longest = "until expiry" // the run's length says nothing of it
			}
			l.printf("%-22s %10.2f%% %17s %15d %14.0f %7.1f%%\n", strategy.name,
				100*float64(t.stale)/float64(t.reads), longest, t.leftStale, t.queries.peak(), 100*float64(t.hits)/float64(t.reads))
		}
	}
	return nil
}

// A trial is one strategy's turn.
type trial struct {
	*lab
	strategy named
	replica  bool
	queries  meter
	loads    atomic.Int64

	mutex                   sync.Mutex
	outdated                [rowCount][]time.Time // for each price of a row, when a write of a higher one first returned
	reads, stale, leftStale int
	hits                    int64
	longest                 time.Duration
}

func (t *trial) run(ctx context.Context, client rueidis.Client, length time.Duration) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := t.shop.stockUp(ctx, rowCount, 0); err != nil {
		return err
	}
	name, options := t.newName(), cache.Options{Strategy: t.strategy.strategy, NoSingleLoader: true}
	clients := []*cache.Cache[int]{newCache(client, name, t.load, options), newCache(client, name, t.load, options)}
	for _, c := range clients {
		defer c.Close()
	}
	if t.strategy.followsLog() {
		stop, err := t.shop.follow(ctx, client, name, clients[0])
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := warm(ctx, clients[0], rowCount); err != nil {
		return err
	}
	t.queries.start(peakInterval)
	popularity := rand.NewZipf(rand.New(rand.NewPCG(1, 0)), 1.1, 5, rowCount-1)
	var replicating sync.WaitGroup
	drive(ctx, readRate+writeRate, length, func(i int) func() {
		c, id := clients[i%2], int(popularity.Uint64())
		return func() {
			var err error
			if i%(readRate/writeRate+1) == 0 {
				err = t.write(ctx, c, id, &replicating)
			} else {
				err = t.read(ctx, c, id)
			}
			if err != nil {
				fail(err)
			}
		}
	})
	replicating.Wait()
	t.queries.stop()
	for _, c := range clients {
		t.hits += c.Stats().Hits
	}
	if err := t.countLeftStale(ctx, clients[0]); err != nil {
		fail(err)
	}
	return context.Cause(ctx)
}

func (t *trial) load(ctx context.Context, id string) (int, error) {
	if t.queries.count() {
		wait := queryTime
		if t.loads.Add(1)%slowOneIn == 0 {
			wait = slowTime
		}
		defer sleep(ctx, wait)
	}
	return t.shop.priceFrom(ctx, t.replica, id)
}

func (t *trial) write(ctx context.Context, c *cache.Cache[int], id int, replicating *sync.WaitGroup) error {
	var price int
	key := strconv.Itoa(id)
	err := c.Write(ctx, key, func(ctx context.Context) (err error) {
		if price, err = t.shop.raise(ctx, key); err == nil && t.replica {
			replicating.Go(func() {
				sleep(ctx, replicaLag)
				_ = t.shop.replicate(ctx, key, price) // a database that fails this fails the reads too
			})
		}
		return err
	})
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for len(t.outdated[id]) < price-firstPrice {
		t.outdated[id] = append(t.outdated[id], time.Now())
	}
	return err
}

func (t *trial) read(ctx context.Context, c *cache.Cache[int], id int) error {
	began := time.Now()
	price, err := c.Get(ctx, strconv.Itoa(id))
	if err != nil {
		return err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.reads++
	if since := t.outdated[id]; price-firstPrice < len(since) && since[price-firstPrice].Before(began) {
		t.stale++
		t.longest = max(t.longest, began.Sub(since[price-firstPrice]))
	}
	return nil
}

// countLeftStale counts the rows that are wrong when all has come to rest, and so would be until they expire.
func (t *trial) countLeftStale(ctx context.Context, c *cache.Cache[int]) error {
	const rest = refreshPeriod + deleteDelay
	for giveUp := time.Now().Add(rest); ; sleep(ctx, rest/10) {
		last := time.Now().After(giveUp)
		t.leftStale = 0
		for id := range rowCount {
			price, err := c.Get(ctx, strconv.Itoa(id))
			if err != nil {
				return err
			}
			if price-firstPrice < len(t.outdated[id]) {
				t.leftStale++
			}
		}
		if t.leftStale == 0 || last {
			return nil
		}
	}
}
