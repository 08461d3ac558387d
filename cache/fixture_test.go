package cache_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

var strategies = []cache.Strategy{
	cache.Leases{}, cache.DeleteThenUpdate{}, cache.UpdateThenDelete{}, cache.DelayedDelete{Delay: time.Millisecond},
	cache.DelayedDelete{Delay: time.Millisecond, Double: true}, cache.DeleteFromLog{}, cache.DoubleWrite{}, cache.UpdateFromLog{},
	cache.TimedRefresh{},
}

// exact are the strategies under which a read sees every write that has returned.
var exact = []cache.Strategy{cache.Leases{}, cache.DoubleWrite{}}

var errBroken = errors.New("broken on purpose")

// A world is a server, a cache's name on it, and a database in memory.
type world struct {
	*testing.T
	addr     string
	client   rueidis.Client
	strategy cache.Strategy
	name     string
	db       *database
}

func connect(t testing.TB, addr string) rueidis.Client {
	t.Helper()
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}, ForceSingleClient: true, PipelineMultiplex: -1})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func newWorld(t *testing.T, addr string) world {
	return world{T: t, addr: addr, client: connect(t, addr), name: "c", db: &database{rows: map[string]string{}}}
}

func startRedglass(t testing.TB, clock *servertest.Clock, settings ...string) string {
	settings = append([]string{"--appendonly", "no", "--save", ""}, settings...)
	return servertest.Epoll.StartWith(t, servertest.Setup{Clock: clock, Settings: settings}).Addr.String()
}

// onBoth runs a test on Redglass and on Redis 8.
func onBoth(t *testing.T, test func(world)) {
	t.Run("Redglass", func(t *testing.T) { test(newWorld(t, startRedglass(t, nil))) })
	t.Run("Redis", func(t *testing.T) { test(newWorld(t, peer.Redis88.Serve(t))) })
}

// withClock returns a world whose server's time stands still.
func withClock(t *testing.T) (world, *servertest.Clock) {
	clock := &servertest.Clock{}
	return newWorld(t, startRedglass(t, clock)), clock
}

// each runs a test under each strategy, with a cache and a database of its own.
func (w world) each(strategies []cache.Strategy, test func(world)) {
	for i, strategy := range strategies {
		w.Run(strings.TrimPrefix(fmt.Sprintf("%T", strategy), "cache."), func(t *testing.T) {
			test(world{t, w.addr, w.client, strategy, fmt.Sprint(w.name, i), &database{rows: map[string]string{}}})
		})
	}
}

// newCache allows for a very busy machine, unless the options say otherwise.
func newCache[V any](w world, load cache.Loader[V], o cache.Options) *cache.Cache[V] {
	w.Helper()
	if o.Strategy == nil {
		o.Strategy = w.strategy
	}
	if o.Timeout == 0 {
		o.Timeout = 30 * time.Second
	}
	o.Logger = slog.New(slog.DiscardHandler)
	c, err := cache.New(w.client, w.name, load, o)
	require.NoError(w, err)
	w.Cleanup(func() { _ = c.Close() })
	return c
}

// open is one process's view of the cache.
func (w world) open(o cache.Options) *cache.Cache[string] { return newCache(w, w.db.load, o) }

// cuttable returns the world as seen through a connection that can be cut.
func (w world) cuttable() (world, *atomic.Bool) {
	cut := &atomic.Bool{}
	w.client = intercept.Client{Client: w.client, Before: func(context.Context, []string) error {
		if cut.Load() {
			return errBroken
		}
		return nil
	}}
	return w, cut
}

func (w world) do(words ...string) rueidis.RedisResult {
	w.Helper()
	result := w.client.Do(context.Background(), w.client.B().Arbitrary(words...).Build())
	if !rueidis.IsRedisNil(result.Error()) {
		assert.NoError(w, result.Error(), words)
	}
	return result
}

func (w world) keyOf(key string) string { return "{" + w.name + ":" + key + "}" }

func (w world) entry(key string) string {
	text, _ := w.do("GET", w.keyOf(key)).ToString()
	return text
}

func (w world) ttl(key string) time.Duration {
	n, _ := w.do("PTTL", w.keyOf(key)).AsInt64()
	return time.Duration(n) * time.Millisecond
}

func (w world) expect(c *cache.Cache[string], key, want string) {
	w.Helper()
	got, err := c.Get(w.Context(), key)
	require.NoError(w, err)
	require.Equal(w, want, got)
}

func (w world) expectError(c *cache.Cache[string], key string, want error) {
	w.Helper()
	_, err := c.Get(w.Context(), key)
	require.ErrorIs(w, err, want)
}

func (w world) write(c *cache.Cache[string], key, value string) {
	w.Helper()
	require.NoError(w, c.Write(w.Context(), key, w.db.update(key, value)))
}

func (w world) await(what string, done func() bool) {
	w.Helper()
	servertest.Await(w, what, done)
}

// getLater starts a read, and returns the wait for its value or its error's text.
func getLater(ctx context.Context, c *cache.Cache[string], key string) func() string {
	result := make(chan string, 1)
	go func() {
		v, err := c.Get(ctx, key)
		if err != nil {
			v = err.Error()
		}
		result <- v
	}()
	return func() string { return <-result }
}

// A database is a table and its log.
type database struct {
	mutex sync.Mutex
	rows  map[string]string
	log   []cache.Change
	loads atomic.Int64
	after atomic.Pointer[func()] // is called by the next load, when it has read its row
}

// set deletes the row if the value is "".
func (d *database) set(key, value string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	change := cache.Change{Key: key}
	if delete(d.rows, key); value != "" {
		d.rows[key], change.Row = value, cache.Row{"v": value}
	}
	d.log = append(d.log, change)
}

func (d *database) update(key, value string) func(context.Context) error {
	return func(context.Context) error {
		d.set(key, value)
		return nil
	}
}

func (d *database) load(_ context.Context, key string) (string, error) {
	d.loads.Add(1)
	d.mutex.Lock()
	value, found := d.rows[key]
	d.mutex.Unlock()
	if after := d.after.Swap(nil); after != nil {
		(*after)()
	}
	if !found {
		return "", cache.ErrNotFound
	}
	return value, nil
}

// stallNext holds up the next load when it has read its row.
func (d *database) stallNext(t testing.TB) (stalled <-chan struct{}, resume func()) {
	reached, resumed := make(chan struct{}), make(chan struct{})
	d.after.Store(new(func() {
		close(reached)
		<-resumed
	}))
	resume = sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(resume)
	return reached, resume
}

func (d *database) keys(_ context.Context, add func(string)) error {
	d.mutex.Lock()
	keys := slices.Collect(maps.Keys(d.rows))
	d.mutex.Unlock()
	for _, key := range keys {
		add(key)
	}
	return nil
}
