package cache_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/peer"
)

func (d *database) End(context.Context) (string, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return strconv.Itoa(len(d.log)), nil
}

func (d *database) Read(ctx context.Context, after string, apply func(cache.Batch) error) error {
	n, err := strconv.Atoi(after)
	if err != nil {
		return cache.ErrLogGap
	}
	for tick := time.Tick(time.Millisecond); ctx.Err() == nil; <-tick {
		d.mutex.Lock()
		changes := slices.Clone(d.log[n:])
		d.mutex.Unlock()
		if n += len(changes); len(changes) > 0 {
			if err := apply(cache.Batch{Changes: changes, Position: strconv.Itoa(n)}); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func fromRow(row cache.Row) (string, error) {
	if row["v"] == "unreadable" {
		panic("oops")
	}
	return row["v"], nil
}

func (w world) follow(c *cache.Cache[string]) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- c.Follow(ctx, w.db, fromRow) }()
	return func() {
		cancel()
		assert.ErrorIs(w, <-done, context.Canceled)
	}
}

func (w world) awaitFollower() {
	w.Helper()
	w.await("the follower", func() bool {
		position, _ := w.do("GET", "{"+w.name+"}:position").ToString()
		end, _ := w.db.End(w.Context())
		return position == end
	})
}

var followers = []cache.Strategy{cache.DeleteFromLog{}, cache.UpdateFromLog{}, cache.Leases{}}

func TestFollow(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(followers, func(w world) {
			c := w.open(cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}})
			w.db.set("k", "1")
			w.expect(c, "k", "1")
			w.awaitFilter(c)
			w.db.set("k", "before there was a follower")
			stop := w.follow(c)
			w.awaitFollower()
			w.expect(c, "k", "before there was a follower")
			w.awaitFilter(c)

			stop()
			w.db.set("k", "2")
			w.db.set("k", "3")
			w.db.set("cold", "1")
			defer w.follow(c)()
			defer w.follow(w.open(cache.Options{Filter: &cache.Filter{Keys: w.db.keys}}))()
			w.awaitFollower()
			assert.Equal(w, w.strategy == cache.UpdateFromLog{}, w.entry("k") == "=3")
			assert.Empty(w, w.entry("cold"))
			w.expect(c, "k", "3")
			w.expect(c, "cold", "1")

			w.db.set("k", "")
			w.db.set("cold", "unreadable")
			w.awaitFollower()
			w.expectError(c, "k", cache.ErrNotFound)
			w.expect(c, "cold", "unreadable")
		})
	})
}

func TestAChangeInTheLogVoidsASlowFill(t *testing.T) {
	w, _ := withClock(t)
	w.each(followers[:2], func(w world) {
		c := w.open(cache.Options{})
		w.db.set("k", "old")
		defer w.follow(c)()
		w.awaitFollower()
		stalled, resume := w.db.stallNext(w.T)
		read := getLater(w.Context(), c, "k")
		<-stalled
		w.write(c, "k", "new")
		w.awaitFollower()
		resume()
		assert.Equal(w, "old", read())
		w.expect(c, "k", "new")
	})
	assert.ErrorContains(t, w.open(cache.Options{Strategy: cache.UpdateFromLog{}}).Follow(t.Context(), w.db, nil), "needs fromRow")
}

// A rerouted client sends each command where route says.
type rerouted struct {
	rueidis.Client
	route func(command []string) rueidis.Client
}

func (r rerouted) Do(ctx context.Context, command rueidis.Completed) rueidis.RedisResult {
	return r.route(command.Commands()).Do(ctx, command)
}

func TestAFailoverBetweenAChangeAndItsPosition(t *testing.T) {
	old, _ := withClock(t)
	promoted, _ := withClock(t)
	promoted.db = old.db
	old.db.set("k", "old")
	for _, w := range []world{old, promoted} {
		w.do("MSET", w.keyOf("k"), "=old", "{c}:position", "1")
	}
	var failedOver atomic.Bool
	w := old
	w.client = rerouted{old.client, func(command []string) rueidis.Client {
		if failedOver.Load() {
			return promoted.client
		}
		failedOver.Store(command[0] == "DEL")
		return old.client
	}}
	w.db.set("k", "new")
	defer w.follow(w.open(cache.Options{}))()
	promoted.awaitFollower()
	assert.Empty(t, promoted.entry("k"))
}

// Another shard may have lost changes, while this one keeps the position.
func TestANewEpochOfAClusterEmptiesTheCache(t *testing.T) {
	t.Parallel() // a new node waits two seconds
	bus := peer.NeedPort(t)
	w := newWorld(t, peer.Redis88.Serve(t, "--cluster-enabled", "yes", "--cluster-port", bus))
	w.do("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	defer w.follow(w.open(cache.Options{Hold: 30 * time.Millisecond}))()
	w.await("the follower", func() bool {
		return w.client.Do(t.Context(), w.client.B().Get().Key("{c}:position").Build()).Error() == nil
	})
	w.do("SET", w.keyOf("k"), "=lost")
	w.do("CLUSTER", "BUMPEPOCH")
	w.await("the purge", func() bool { return w.entry("k") == "" })
}

func TestAFollowerThatWasPausedLeavesNoOldRow(t *testing.T) {
	whole, _ := withClock(t)
	whole.strategy = cache.UpdateFromLog{}
	whole.do("MSET", whole.keyOf("k"), "=0", "{c}:position", "0")
	paused, resume := make(chan struct{}), make(chan struct{})
	pause := sync.OnceFunc(func() { close(paused); <-resume })
	w := whole
	w.client = rerouted{whole.client, func(command []string) rueidis.Client {
		if command[0] == "SET" {
			pause()
		}
		return whole.client
	}}
	w.db.set("k", "1")
	sleeper := w.open(cache.Options{Hold: time.Hour})
	stop := w.follow(sleeper)
	<-paused
	whole.do("DEL", "{c}:follower") // as if it had expired
	w.db.set("k", "2")
	defer whole.follow(whole.open(cache.Options{}))()
	whole.awaitFollower()
	close(resume)
	w.await("the sleeper to find out", func() bool { return sleeper.Stats().Errors > 0 })
	stop()
	w.expect(sleeper, "k", "2")
}

func TestTheFollowerRecovers(t *testing.T) {
	whole, _ := withClock(t)
	whole.each(followers[:2], func(whole world) {
		w, cut := whole.cuttable()
		reader, c := whole.open(cache.Options{}), w.open(cache.Options{Hold: 30 * time.Millisecond})
		position := "{" + w.name + "}:position"
		w.db.set("k", "first")
		defer w.follow(c)()
		for _, mishap := range []func(value string){
			func(value string) { w.db.set("k", value); w.do("FLUSHALL") },
			func(value string) { // an outage
				cut.Store(true)
				w.db.set("k", value)
				w.await("a failure", func() bool { return c.Stats().Down })
				cut.Store(false)
				w.do("DEL", "{"+w.name+"}:follower") // as if it had expired
			},
			func(value string) { // a failover to a replica that lacks the last change
				before, _ := w.db.End(w.Context())
				w.db.set("k", value)
				w.awaitFollower()
				w.do("MSET", w.keyOf("k"), "=lost", position, before)
			},
			func(value string) { // a gap
				w.db.set("k", value)
				w.awaitFollower()
				w.do("MSET", w.keyOf("k"), "=lost", position, "purged")
			},
			func(value string) {
				w.do("CONFIG", "SET", "maxmemory", "1")
				w.db.set("k", value)
				w.awaitFollower()
				w.do("CONFIG", "SET", "maxmemory", "0")
			},
		} {
			w.awaitFollower()
			old, err := reader.Get(w.Context(), "k")
			require.NoError(w, err)
			mishap(old + "+")
			w.awaitFollower()
			w.expect(reader, "k", old+"+")
		}
	})
}
