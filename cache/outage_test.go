package cache_test

import (
	"context"
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
	"github.com/redglass/redglass/internal/peer"
)

func TestReadsGoOnWithoutTheCache(t *testing.T) {
	w, _ := withClock(t)
	w.each(strategies, func(w world) {
		w, cut := w.cuttable()
		c := w.open(cache.Options{Local: eagerLocal, Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}})
		w.db.set("k", "1")
		cut.Store(true)
		w.expect(c, "k", "1")
		w.expectError(c, "none", cache.ErrNotFound)
		assert.True(w, c.Stats().Down)
	})
}

func TestARemovalThatFailsIsOwed(t *testing.T) {
	whole, _ := withClock(t)
	w, cut := whole.cuttable()
	c := w.open(cache.Options{Local: eagerLocal})
	w.db.set("k", "old")
	heat(t, c, "k")
	cut.Store(true)
	assert.ErrorIs(t, c.Write(t.Context(), "k", w.db.update("k", "new")), cache.ErrStale)
	assert.Equal(t, "=old", whole.entry("k"))
	w.expect(c, "k", "new")
	cut.Store(false)
	w.await("the cache is up", func() bool { w.expect(c, "k", "new"); return !c.Stats().Down })
	w.expect(whole.open(cache.Options{}), "k", "new")

	cut.Store(true)
	assert.ErrorIs(t, c.Invalidate(t.Context(), "other", "k"), cache.ErrStale)
	assert.ErrorIs(t, c.Close(), cache.ErrStale)
	cut.Store(false)
	assert.NoError(t, c.Close())
	assert.Empty(t, w.entry("k"))
}

func TestTooManyDebtsEmptyTheCache(t *testing.T) {
	whole, _ := withClock(t)
	whole.name = `c*[\`
	whole.do("MSET", whole.keyOf("k"), "=old", "{cat[:k}", "another cache's")
	w, cut := whole.cuttable()
	c := w.open(cache.Options{})
	keys := make([]string, 100_000)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	cut.Store(true)
	assert.ErrorIs(t, c.Invalidate(t.Context(), append([]string{"k"}, keys...)...), cache.ErrStale)
	cut.Store(false)
	w.await("the cache is up", func() bool { return !c.Stats().Down })
	left, _ := w.do("KEYS", "*").AsStrSlice()
	assert.Equal(t, []string{"{cat[:k}"}, left)
}

func TestLoadsAreCappedWhileTheCacheIsDown(t *testing.T) {
	w, _ := withClock(t)
	w, cut := w.cuttable()
	cut.Store(true)
	c := w.open(cache.Options{DownRate: 1, Timeout: 10 * time.Millisecond})
	start := time.Now()
	for i := range 100 {
		_, err := c.Get(t.Context(), strconv.Itoa(i))
		assert.True(t, errors.Is(err, cache.ErrOverloaded) || errors.Is(err, cache.ErrNotFound), err)
	}
	assert.LessOrEqual(t, float64(w.db.loads.Load()), 1+time.Since(start).Seconds())
	assert.EqualValues(t, 100, c.Stats().Loads+c.Stats().Refused)
}

func TestASilentCacheIsFoundOutEvenByImpatientReaders(t *testing.T) {
	w, _ := withClock(t)
	w.client = intercept.Client{Client: w.client, Before: func(ctx context.Context, _ []string) error {
		select {
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return errBroken
	}}
	w.db.set("k", "1")
	read := func(c *cache.Cache[string], deadline time.Duration) string {
		ctx, cancel := context.WithTimeout(t.Context(), deadline)
		defer cancel()
		return getLater(ctx, c, "k")()
	}
	patient := w.open(cache.Options{})
	assert.Equal(t, "context deadline exceeded", read(patient, time.Millisecond))
	assert.False(t, patient.Stats().Down, "it has not been silent for long")

	c := w.open(cache.Options{Timeout: 100 * time.Millisecond, DownRate: cache.Off})
	w.await("a read", func() bool { return read(c, 20*time.Millisecond) == "1" })
	assert.True(t, c.Stats().Down)
}

func TestABrokenNodeCostsOnlyItsOwnKeys(t *testing.T) {
	w, _ := withClock(t)
	w.client = intercept.Client{Client: w.client, Before: func(_ context.Context, command []string) error {
		if slices.Contains(command, "{c:lost}") {
			return errBroken
		}
		return nil
	}}
	c := w.open(cache.Options{})
	w.db.set("k", "1")
	w.expect(c, "k", "1")
	assert.ErrorIs(t, c.Write(t.Context(), "lost", w.db.update("lost", "1")), cache.ErrStale)
	w.expect(c, "lost", "1")
	w.expect(c, "k", "1")
	assert.EqualValues(t, 1, c.Stats().Hits)
}

func TestADebtThatIsIncurredWhileItIsPaid(t *testing.T) {
	whole, _ := withClock(t)
	w, cut := whole.cuttable()
	var c *cache.Cache[string]
	var once sync.Once
	w.client = afterEach{w.client, func(command string) {
		if command == "DEL" {
			once.Do(func() {
				whole.do("SET", w.keyOf("k"), "=old")
				cut.Store(true)
				assert.ErrorIs(t, c.Write(t.Context(), "k", w.db.update("k", "newer")), cache.ErrStale)
				cut.Store(false)
			})
		}
	}}
	c = w.open(cache.Options{})
	cut.Store(true)
	assert.ErrorIs(t, c.Write(t.Context(), "k", w.db.update("k", "new")), cache.ErrStale)
	cut.Store(false)
	w.await("the cache is up", func() bool { return !c.Stats().Down })
	w.expect(c, "k", "newer")
}

// afterEach is a client that tells of each command that has succeeded.
type afterEach struct {
	rueidis.Client
	then func(command string)
}

func (c afterEach) Do(ctx context.Context, command rueidis.Completed) rueidis.RedisResult {
	name := command.Commands()[0]
	result := c.Client.Do(ctx, command)
	if result.Error() == nil {
		c.then(name)
	}
	return result
}

// While a slot is being moved, a cluster refuses a command on several keys unless one node has them all.
func TestWritesToASlotThatIsHalfMoved(t *testing.T) {
	whole, _ := withClock(t)
	tryAgain := whole.client.Do(t.Context(), whole.client.B().Eval().Script("return {err = 'TRYAGAIN'}").Numkeys(0).Build()).Error()
	whole.each(append(exact, cache.UpdateThenDelete{}), func(whole world) {
		whole.db.set("k", "old")
		other, w := whole.open(cache.Options{}), whole
		whole.expect(other, "k", "old")
		w.client = intercept.Client{Client: w.client, Before: func(_ context.Context, command []string) error {
			if slices.Contains(command, w.keyOf("k")) && slices.Contains(command, w.keyOf("k")+":stamp") {
				return tryAgain
			}
			return nil
		}}
		c := w.open(cache.Options{})
		w.write(c, "k", "new")
		w.expect(c, "k", "new")
		w.expect(other, "k", "new")
	})
	whole.name += "-followed"
	whole.each(followers, func(w world) { // each begins by removing every entry
		w.db.set("k", "old")
		other := w.open(cache.Options{})
		w.expect(other, "k", "old")
		w.db.set("k", "new")
		w.client = intercept.Client{Client: w.client, Before: func(_ context.Context, command []string) error {
			if command[0] == "DEL" && len(command) > 2 {
				return tryAgain
			}
			return nil
		}}
		defer w.follow(w.open(cache.Options{}))()
		w.awaitFollower()
		w.expect(other, "k", "new")
	})
}

func TestTheUserInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/cache.md")
	require.NoError(t, err)
	rule := regexp.MustCompile(`ACL SETUSER .*`).Find(manual)
	onBoth(t, func(w world) {
		w.do(strings.Fields(string(rule))...)
		client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{w.addr}, Username: "shop", Password: "secret"})
		require.NoError(w, err)
		w.Cleanup(client.Close)
		w.name = "products"
		for _, strategy := range strategies {
			w.do("FLUSHALL")
			user := w
			user.client = client
			c := user.open(cache.Options{Strategy: strategy, Local: eagerLocal, Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}})
			w.awaitFilter(c)
			w.write(c, "k", "1")
			heat(w, c, "k")
			require.NoError(w, c.Close())
			assert.Zero(w, c.Stats().Errors, "%T", strategy)
		}
	})
}

func TestAnOutageEndsForAUserWhoMayNotPing(t *testing.T) {
	w, _ := withClock(t)
	w.do("ACL", "SETUSER", "default", "-ping")
	w, cut := w.cuttable()
	c := w.open(cache.Options{})
	cut.Store(true)
	assert.ErrorIs(t, c.Invalidate(t.Context(), "k"), cache.ErrStale)
	cut.Store(false)
	w.await("the cache is up", func() bool { return !c.Stats().Down })
}

func TestAServerThatIsKilledAndRestarted(t *testing.T) {
	server, err := peer.Start(t.TempDir(), peer.Redis88.Need(t, "bin/redis-server"))
	require.NoError(t, err)
	defer server.Stop()
	w := newWorld(t, server.Addr)
	c := w.open(cache.Options{Local: eagerLocal})
	w.db.set("k", "old")
	heat(t, c, "k")
	w.do("SAVE")
	server.Stop()
	assert.ErrorIs(t, c.Write(t.Context(), "k", w.db.update("k", "new")), cache.ErrStale)
	w.expect(c, "k", "new")
	require.NoError(t, server.Restart()) // with the old value
	w.await("the cache is up", func() bool { w.expect(c, "k", "new"); return !c.Stats().Down })
	heat(t, c, "k")
	w.expect(c, "k", "new")
}

func TestAFullServerKeepsNothingStale(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(append(strategies[:3:3], cache.TimedRefresh{}), func(w world) {
			options := cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}}
			c, other := w.open(options), w.open(options)
			w.db.set("k", "old")
			w.awaitFilter(c)
			w.expect(c, "k", "old")
			w.do("CONFIG", "SET", "maxmemory", "1")
			defer w.do("CONFIG", "SET", "maxmemory", "0")
			for _, key := range []string{"k", "inserted"} {
				w.write(c, key, "new")
				w.expect(other, key, "new")
			}
			assert.False(w, c.Stats().Down)
		})
	})
}

func TestReadsSeeWritesOnAServerThatEvicts(t *testing.T) {
	w := newWorld(t, startRedglass(t, nil, "--maxmemory", "2mb", "--maxmemory-policy", "allkeys-random", "--maxmemory-clients", "0"))
	w.each(exact, func(w world) {
		c := w.open(cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}})
		var users sync.WaitGroup
		for user := range 4 {
			users.Go(func() {
				for i := range 60 {
					key, value := strconv.Itoa(user*100+i%30), strings.Repeat(strconv.Itoa(i), 20_000)
					assert.NoError(w, c.Write(w.Context(), key, w.db.update(key, value)))
					assert.True(w, getLater(w.Context(), c, key)() == value)
				}
			})
		}
		users.Wait()
	})
	info, _ := w.do("INFO", "stats").ToString()
	assert.Regexp(t, `evicted_keys:[1-9]`, info)
}

func TestReplicasKeepARemovalThroughAFailover(t *testing.T) {
	primary := newWorld(t, startRedglass(t, nil, "--repl-diskless-sync-delay", "0"))
	replica := newWorld(t, startRedglass(t, nil))
	replica.db = primary.db
	host, port, _ := net.SplitHostPort(primary.addr)
	replica.do("REPLICAOF", host, port)
	c := primary.open(cache.Options{Replicas: 1})
	primary.db.set("k", "old")
	primary.expect(c, "k", "old")
	primary.await("the sync", func() bool {
		entry, _ := replica.client.Do(t.Context(), replica.client.B().Get().Key("{c:k}").Build()).ToString()
		return entry == "=old"
	})

	demoted := replica.open(cache.Options{})
	assert.ErrorIs(t, demoted.Write(t.Context(), "other", primary.db.update("other", "1")), cache.ErrStale, "READONLY")
	replica.expect(demoted, "other", "1")

	primary.write(c, "k", "new")
	replica.do("REPLICAOF", "NO", "ONE")
	replica.expect(replica.open(cache.Options{}), "k", "new")

	alone := primary.open(cache.Options{Replicas: 1, Timeout: 200 * time.Millisecond})
	assert.ErrorIs(t, alone.Write(t.Context(), "k", primary.db.update("k", "newer")), cache.ErrStale)
}

func TestOverRESP2ThereIsNoLocalTier(t *testing.T) {
	w, _ := withClock(t)
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{w.addr}, AlwaysRESP2: true, DisableCache: true})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	w.client = client
	c := w.open(cache.Options{Local: eagerLocal})
	w.db.set("k", "1")
	w.await("a second refusal", func() bool { w.expect(c, "k", "1"); return c.Stats().Errors > 1 })
	assert.Zero(t, c.Stats().LocalHits)
	assert.False(t, c.Stats().Down)
}
