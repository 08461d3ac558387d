package cache_test

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/servertest"
)

// heat reads a key until a read is a local hit.
func heat[V any](t testing.TB, c *cache.Cache[V], key string) {
	servertest.Await(t, "a local hit", func() bool {
		before := c.Stats().LocalHits
		for range 100 {
			if _, err := c.Get(t.Context(), key); !errors.Is(err, cache.ErrNotFound) {
				require.NoError(t, err)
			}
		}
		return c.Stats().LocalHits > before
	})
}

// With so long a TTL, only a message from the server removes a copy.
var eagerLocal = &cache.Local{Rate: 10, TTL: time.Hour}

func TestAHotKeyEntersTheLocalTierAndLeavesByTracking(t *testing.T) {
	onBoth(t, func(w world) {
		c, other := w.open(cache.Options{Local: eagerLocal}), w.open(cache.Options{})
		w.db.set("k", "0")
		for range 9 {
			w.expect(c, "k", "0")
		}
		assert.Zero(w, c.Stats().LocalHits)
		for i, change := range []func(value string){
			func(value string) { w.write(other, "k", value) },
			func(value string) { w.db.set("k", value); w.do("FLUSHALL") },
			func(value string) {
				w.do("CLIENT", "KILL", "TYPE", "normal")
				w.write(other, "k", value)
			},
			func(value string) { w.write(other, "k", value) },
		} {
			heat(w, c, "k")
			value := strconv.Itoa(i + 1)
			change(value)
			w.await("version "+value, func() bool { return getLater(w.Context(), c, "k")() == value })
		}
		for i := range 200 {
			heat(w, c, "k")
			w.write(c, "k", strconv.Itoa(i))
			w.expect(c, "k", strconv.Itoa(i))
		}
		heat(w, c, "none")
		w.expectError(c, "none", cache.ErrNotFound)
	})
}

func TestTheLocalTierWorksWithEveryStrategy(t *testing.T) {
	w, _ := withClock(t)
	w.each(strategies, func(w world) {
		c := w.open(cache.Options{Local: eagerLocal})
		w.db.set("}", "1")
		heat(w, c, "}")
		w.db.set("}", "2")
		require.NoError(w, w.open(cache.Options{}).Invalidate(w.Context(), "}"))
		w.await("the new value", func() bool { return getLater(w.Context(), c, "}")() == "2" })
	})
}

func TestReadersDoNotShareMemory(t *testing.T) {
	w, _ := withClock(t)
	type row struct{ Tags []string }
	c := newCache(w, func(context.Context, string) (row, error) { return row{[]string{"a"}}, nil }, cache.Options{Local: eagerLocal})
	heat(t, c, "k")
	for range 2 {
		got, err := c.Get(t.Context(), "k")
		require.NoError(t, err)
		require.Equal(t, "a", got.Tags[0])
		got.Tags[0] = "changed"
	}
}

// A trackedOn client has the local tier's connection go to a server of its choice, and tells of each read on it.
type trackedOn struct {
	rueidis.Client
	server  rueidis.Client
	fetched func()
}

func (c trackedOn) Dedicate() (rueidis.DedicatedClient, func()) {
	conn, release := c.server.Dedicate()
	return trackedConn{conn, c.fetched}, release
}

type trackedConn struct {
	rueidis.DedicatedClient
	fetched func()
}

func (c trackedConn) DoMulti(ctx context.Context, commands ...rueidis.Completed) []rueidis.RedisResult {
	if commands[0].Commands()[0] == "GET" {
		defer c.fetched()
	}
	return c.DedicatedClient.DoMulti(ctx, commands...)
}

func TestAWriteVoidsACopyThatIsBeingFetched(t *testing.T) {
	w, _ := withClock(t)
	var c *cache.Cache[string]
	var fetches atomic.Int64
	w.client = trackedOn{w.client, w.client, func() {
		if fetches.Add(1) == 1 {
			assert.NoError(t, c.Write(t.Context(), "k", w.db.update("k", "new")))
		}
	}}
	w.db.set("k", "old")
	c = w.open(cache.Options{Local: eagerLocal})
	heat(t, c, "k")
	w.expect(c, "k", "new")
}

func TestNoCopyComesFromAFormerPrimary(t *testing.T) {
	w, _ := withClock(t)
	former, _ := withClock(t)
	former.do("SET", w.keyOf("k"), "=old", "EX", "600")
	var fetches atomic.Int64
	w.client = trackedOn{w.client, former.client, func() { fetches.Add(1) }}
	w.db.set("k", "new")
	c := w.open(cache.Options{Local: eagerLocal})
	w.await("a second fetch", func() bool { w.expect(c, "k", "new"); return fetches.Load() > 1 || c.Stats().LocalHits > 0 })
	assert.Zero(t, c.Stats().LocalHits)
}

func TestALocalHitAllocatesNothing(t *testing.T) {
	w, _ := withClock(t)
	c := newCache(w, loadKettle, cache.Options{Local: eagerLocal})
	heat(t, c, "k")
	assert.Zero(t, testing.AllocsPerRun(1000, func() { _, _ = c.Get(t.Context(), "k") }))
}

func loadKettle(context.Context, string) (Product, error) { return Product{"kettle", 999}, nil }
