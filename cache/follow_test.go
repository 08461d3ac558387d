package cache_test

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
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

func TestAnUpdateFromTheLogVoidsASlowFill(t *testing.T) {
	w, _ := withClock(t)
	c := w.open(cache.Options{Strategy: cache.UpdateFromLog{}})
	w.db.set("k", "old")
	defer w.follow(c)()
	w.awaitFollower()
	stalled, resume := w.db.stallNext(t)
	read := getLater(t.Context(), c, "k")
	<-stalled
	w.write(c, "k", "new")
	w.awaitFollower()
	resume()
	assert.Equal(t, []string{"old", "=new"}, []string{read(), w.entry("k")})
	assert.ErrorContains(t, c.Follow(t.Context(), w.db, nil), "needs fromRow")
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
