package cache_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
)

const (
	processes, readersEach = 4, 2500
	crowdServer            = "CACHE_TEST_CROWD"
)

// The one query does not end until all the readers have missed.
func TestTenThousandReadersCauseOneQuery(t *testing.T) {
	if addr := os.Getenv(crowdServer); addr != "" {
		crowd(newWorld(t, addr))
		return
	}
	onBoth(t, func(w world) {
		var gates []io.Closer
		var children []*exec.Cmd
		var outputs []*bufio.Reader
		for range processes {
			child := exec.CommandContext(w.Context(), os.Args[0], "-test.run=^TestTenThousandReadersCauseOneQuery$")
			child.Env = append(os.Environ(), crowdServer+"="+w.addr, "GORACE=atexit_sleep_ms=0")
			gate, err := child.StdinPipe()
			require.NoError(w, err)
			output, err := child.StdoutPipe()
			require.NoError(w, err)
			require.NoError(w, child.Start())
			gates, children, outputs = append(gates, gate), append(children, child), append(outputs, bufio.NewReader(output))
		}
		for _, output := range outputs {
			line, _ := output.ReadString('\n')
			require.Equal(w, "all have missed\n", line)
		}
		for _, gate := range gates {
			gate.Close()
		}
		for i, child := range children {
			rest, _ := io.ReadAll(outputs[i])
			assert.NoError(w, child.Wait(), string(rest))
		}
		queries, _ := w.do("GET", "queries").ToString()
		assert.Equal(w, "1", queries)
	})
}

func crowd(w world) {
	c := newCache(w, func(context.Context, string) (string, error) {
		w.do("INCR", "queries")
		_, err := io.ReadAll(os.Stdin)
		return "value", err
	}, cache.Options{Hold: time.Minute, LoadTimeout: time.Minute})
	var reads []func() string
	for range readersEach {
		reads = append(reads, getLater(w.Context(), c, "k"))
	}
	w.await("every miss", func() bool { return c.Stats().Misses == readersEach })
	fmt.Println("all have missed")
	for _, read := range reads {
		require.Equal(w, "value", read())
	}
}

func TestEveryStrategyHasOneLoader(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(strategies, func(w world) {
			w.db.set("k", "1")
			_, resume := w.db.stallNext(w)
			var reads []func() string
			for range 3 {
				c := w.open(cache.Options{Hold: time.Minute})
				for range 20 {
					reads = append(reads, getLater(w.Context(), c, "k"))
				}
				w.await("every miss", func() bool { return c.Stats().Misses == 20 })
			}
			resume()
			for _, read := range reads {
				if got := read(); w.strategy != (cache.TimedRefresh{}) || got != cache.ErrNotReady.Error() {
					assert.Equal(w, "1", got)
				}
			}
			assert.EqualValues(w, 1, w.db.loads.Load())
		})
	})
}

func TestMaxLoads(t *testing.T) {
	w, _ := withClock(t)
	var running atomic.Int64
	finish := make(chan struct{})
	c := newCache(w, func(context.Context, string) (string, error) {
		assert.LessOrEqual(t, running.Add(1), int64(3))
		defer running.Add(-1)
		<-finish
		return "1", nil
	}, cache.Options{Strategy: cache.UpdateThenDelete{}, NoSingleLoader: true, MaxLoads: 3})
	var reads []func() string
	for range 20 {
		reads = append(reads, getLater(t.Context(), c, "k"))
	}
	w.await("three loads", func() bool { return c.Stats().Misses == 20 && running.Load() == 3 })
	close(finish)
	for _, read := range reads {
		assert.Equal(t, "1", read())
	}
	assert.EqualValues(t, 20, c.Stats().Loads, "with no single loader")
}

func TestJitterAndAbsences(t *testing.T) {
	w, clock := withClock(t)
	c := w.open(cache.Options{TTL: 1000 * time.Second})
	lives := map[time.Duration]bool{}
	for i := range 50 {
		key := strconv.Itoa(i)
		w.db.set(key, "1")
		w.expect(c, key, "1")
		assert.InDelta(t, 950, w.ttl(key).Seconds(), 50)
		lives[w.ttl(key)] = true
	}
	assert.Greater(t, len(lives), 40)

	w.expectError(c, "late", cache.ErrNotFound)
	w.db.set("late", "1")
	w.expectError(c, "late", cache.ErrNotFound)
	clock.Advance(31 * time.Second)
	w.expect(c, "late", "1")

	w.each(strategies, func(w world) {
		c := w.open(cache.Options{AbsentTTL: cache.Off})
		w.expectError(c, "k", cache.ErrNotFound)
		assert.Empty(w, w.entry("k"))
	})
}

func (w world) awaitFilter(c *cache.Cache[string]) {
	w.await("the filter", func() bool {
		_, _ = c.Get(w.Context(), fmt.Sprint("probe", c.Stats().Misses))
		state, _ := w.do("GETRANGE", "{"+w.name+"}:filter", "0", "0").ToString()
		return state == "R"
	})
}

func TestFilter(t *testing.T) {
	onBoth(t, func(w world) {
		for i := range 500 {
			w.db.set(strconv.Itoa(i), "1")
		}
		c := w.open(cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 500}})
		w.awaitFilter(c)
		before := c.Stats().Filtered
		for i := range 500 {
			w.expect(c, strconv.Itoa(i), "1")
			w.expectError(c, strconv.Itoa(-1-i), cache.ErrNotFound)
		}
		assert.Greater(w, c.Stats().Filtered-before, int64(485))

		w.each(strategies, func(w world) {
			c := w.open(cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}})
			w.awaitFilter(c)
			w.write(w.open(cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 999}}), "new", "1")
			w.expect(c, "new", "1")
			w.db.set("unseen", "1")
			w.expectError(c, "unseen", cache.ErrNotFound)
			w.do("FLUSHALL")
			w.expect(c, "unseen", "1")
			w.expect(c, "new", "1")
		})
	})
}

func TestRowsInsertedWhileTheFilterIsBuilt(t *testing.T) {
	for _, evicted := range []bool{false, true} {
		w, _ := withClock(t)
		var c *cache.Cache[string]
		var once sync.Once
		c = w.open(cache.Options{Filter: &cache.Filter{Capacity: 100, Keys: func(ctx context.Context, add func(string)) error {
			err := w.db.keys(ctx, add)
			once.Do(func() {
				if evicted {
					w.do("DEL", "{c}:filter")
				}
				assert.NoError(t, c.Write(ctx, "new", w.db.update("new", "1")))
			})
			return err
		}}})
		w.awaitFilter(c)
		w.expect(c, "new", "1")
	}
}

func TestAFilterFromAnotherServerDeniesNothing(t *testing.T) {
	onBoth(t, func(promoted world) {
		old, _ := withClock(t)
		old.db = promoted.db
		options := cache.Options{Filter: &cache.Filter{Keys: old.db.keys, Capacity: 100}}
		c := old.open(options)
		old.awaitFilter(c)
		promoted.do("SET", "{c}:filter", must(old.do("GET", "{c}:filter").ToString()))
		old.write(c, "late", "1")

		c = promoted.open(options)
		promoted.expect(c, "late", "1")
		promoted.awaitFilter(c)
	})
}

func TestARowThatADeadWriterInsertedIsNotDenied(t *testing.T) {
	w, _ := withClock(t)
	options := cache.Options{Filter: &cache.Filter{Keys: w.db.keys, Capacity: 100}}
	reader := w.open(options)
	w.awaitFilter(reader)
	doomed, dead := w.cuttable()
	assert.ErrorIs(t, doomed.open(options).Write(t.Context(), "k", func(context.Context) error {
		w.db.set("k", "1")
		dead.Store(true)
		return nil
	}), cache.ErrStale)
	w.expect(reader, "k", "1")
}

func TestAFilterThatCannotBeBuiltDeniesNothing(t *testing.T) {
	w, _ := withClock(t)
	c := w.open(cache.Options{Filter: &cache.Filter{Capacity: 100, Keys: func(context.Context, func(string)) error { panic("oops") }}})
	w.expectError(c, "none", cache.ErrNotFound)
	w.await("the failure", func() bool { return c.Stats().Errors == 1 })
	w.db.set("k", "1")
	w.expect(c, "k", "1")
}
