package cache_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
)

func TestEveryStrategyReadsThrough(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(strategies, func(w world) {
			c := w.open(cache.Options{})
			w.db.set("k", "1")
			for range 3 {
				w.expect(c, "k", "1")
				w.expectError(c, "none", cache.ErrNotFound)
			}
			assert.Equal(w, cache.Stats{Hits: 4, Misses: 2, Loads: 2}, c.Stats())
			assert.Equal(w, []string{"=1", "-"}, []string{w.entry("k"), w.entry("none")})
			assert.InDelta(w, 9.2, w.ttl("k").Minutes(), 0.8)
			assert.LessOrEqual(w, w.ttl("none"), 30*time.Second)

			w.db.set("k", "2")
			require.NoError(w, c.Invalidate(w.Context(), "k"))
			w.expect(c, "k", "2")
			w.db.set("k", "3")
			w.do("FLUSHALL")
			w.do("SCRIPT", "FLUSH")
			w.expect(c, "k", "3")
		})
	})
}

func TestInsertUpdateAndDelete(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(append(strategies[:3:3], cache.DoubleWrite{}), func(w world) {
			reader, writer := w.open(cache.Options{}), w.open(cache.Options{})
			w.expectError(reader, "k", cache.ErrNotFound)
			for _, value := range []string{"1", "2"} {
				w.write(writer, "k", value)
				w.expect(reader, "k", value)
			}
			w.write(writer, "k", "")
			w.expectError(reader, "k", cache.ErrNotFound)
			keys, _ := w.do("KEYS", "{"+w.name+"*").AsStrSlice()
			assert.Equal(w, []string{w.keyOf("k")}, keys, "nothing else is left behind")
		})
	})
}

func TestOddKeysAndValues(t *testing.T) {
	odd := []string{
		"", " ", "-", "=", "?", "granted 1", "k", "k}", "k}:lock", "k}:writers", "{", "}", "a:b", "*", "\x00\xff\r\n", "緩存", strings.Repeat("x", 70_000),
	}
	onBoth(t, func(w world) {
		w.each(strategies, func(w world) {
			c := newCache(w, func(_ context.Context, key string) (string, error) { return key, nil }, cache.Options{})
			for range 2 {
				for _, key := range odd {
					w.expect(c, key, key)
				}
			}
			assert.Equal(w, cache.Stats{Hits: int64(len(odd)), Misses: int64(len(odd)), Loads: int64(len(odd))}, c.Stats())
		})
	})
}

func roundTrip[V any](w world, name string, v V) {
	w.name = name
	c := newCache(w, func(context.Context, string) (V, error) { return v, nil }, cache.Options{})
	for range 2 {
		got, err := c.Get(w.Context(), "k")
		require.NoError(w, err)
		assert.Equal(w, v, got)
	}
	assert.EqualValues(w, 1, c.Stats().Loads)
}

func refused[V any](w world, v V, why string) {
	_, err := newCache(w, func(context.Context, string) (V, error) { return v, nil }, cache.Options{}).Get(w.Context(), "k")
	assert.ErrorContains(w, err, why)
	assert.Empty(w, w.entry("k"))
}

type reversed struct{}

func (reversed) Marshal(v any) ([]byte, error) { return fmt.Append(nil, -*v.(*int)), nil }

func (reversed) Unmarshal(data []byte, v any) error {
	_, err := fmt.Sscan(string(data), v)
	*v.(*int) *= -1
	return err
}

func TestTypes(t *testing.T) {
	w, _ := withClock(t)
	type row struct {
		Name string
		Tags []string
		At   time.Time
	}
	roundTrip(w, "struct", row{"<é>", []string{"a"}, time.Unix(1e9, 5).UTC()})
	roundTrip(w, "nil", (*row)(nil))
	roundTrip(w, "bytes", []byte("\x00\xff"))
	roundTrip(w, "zero", 0)
	roundTrip(w, "large", uint64(math.MaxUint64))
	roundTrip(w, "time", time.Unix(1e9, 0).UTC())

	roundTrip(w, "map", map[string]any{"a": 1.5, "b": []any{"\ufffd", nil}})
	roundTrip(w, "raw", json.RawMessage(`{"b":1,"a":"\ufffd"}`))

	refused(w, math.NaN(), "encoding a float64")
	refused(w, row{Name: "caf\xe9"}, "JSON would change it")
	refused(w, map[string]any{"id": 1<<53 + 1}, "JSON would change it")
	refused[any](w, row{}, "JSON would change it")
	refused[fmt.Stringer](w, time.Second, "JSON cannot read it back")
	_, err := cache.New(w.client, "c", func(context.Context, string) (*struct{ hidden int }, error) { return nil, nil }, cache.Options{})
	assert.ErrorContains(t, err, "export its fields")

	n, err := newCache(w, func(context.Context, string) (int, error) { return 7, nil }, cache.Options{Codec: reversed{}}).Get(t.Context(), "k")
	require.NoError(t, err)
	assert.Equal(t, 7, n)
	assert.Equal(t, "=-7", w.entry("k"))
}

func TestWhatOthersLeftInTheKeyIsReplaced(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(strategies, func(w world) {
			c := newCache(w, func(context.Context, string) (int, error) { return 7, nil }, cache.Options{})
			for i, words := range [][]string{{"SET", "=not JSON"}, {"SET", "junk"}, {"SET", ""}, {"SET", "?for ever"}, {"SADD", "member"}} {
				key := fmt.Sprint(i)
				w.do(words[0], w.keyOf(key), words[1])
				n, err := c.Get(w.Context(), key)
				require.NoError(w, err, words)
				assert.Equal(w, 7, n)
				assert.Equal(w, "=7", w.entry(key), words)
			}
		})
	})
}

func TestALoaderThatFailsLeavesNothing(t *testing.T) {
	w, _ := withClock(t)
	w.each(strategies, func(w world) {
		for i, failure := range []struct {
			do   func() error
			text string
		}{
			{func() error { return errBroken }, "broken on purpose"},
			{func() error { panic("oops") }, "the loader panicked: oops"},
			{func() error { runtime.Goexit(); return nil }, "the loader panicked"},
		} {
			key := fmt.Sprint(i)
			w.db.set(key, "1")
			c := newCache(w, func(context.Context, string) (string, error) { return "", failure.do() }, cache.Options{MaxLoads: 1})
			for range 2 {
				_, err := c.Get(w.Context(), key)
				assert.ErrorContains(w, err, failure.text)
			}
			w.expect(w.open(cache.Options{}), key, "1") // no lease has expired: the clock stands still
		}
	})
}

func TestALoaderThatHangsIsGivenUp(t *testing.T) {
	w, _ := withClock(t)
	w.each(exact, func(w world) {
		w.db.set("k", "1")
		w.db.stallNext(w)
		c := w.open(cache.Options{LoadTimeout: 300 * time.Millisecond})
		w.expectError(c, "k", context.DeadlineExceeded)
		w.db.after.Store(nil)
		w.await("the key is free", func() bool { v, _ := c.Get(w.Context(), "k"); return v == "1" })
	})
}

func TestNoRowsIsNotFound(t *testing.T) {
	w, _ := withClock(t)
	c := newCache(w, func(context.Context, string) (string, error) { return "", fmt.Errorf("query: %w", sql.ErrNoRows) }, cache.Options{})
	w.expectError(c, "k", cache.ErrNotFound)
	assert.Equal(t, "-", w.entry("k"))
}

func TestAReaderWhoGivesUpSpoilsNothing(t *testing.T) {
	w, _ := withClock(t)
	w.each(strategies, func(w world) {
		w.db.set("k", "1")
		c := w.open(cache.Options{})
		stalled, resume := w.db.stallNext(w)
		ctx, cancel := context.WithCancel(w.Context())
		first := getLater(ctx, c, "k")
		<-stalled
		cancel()
		assert.Equal(w, "context canceled", first())
		assert.Equal(w, "context canceled", getLater(ctx, c, "k")())
		resume()
		w.await("the fill", func() bool { return w.entry("k") == "=1" })
		assert.Equal(w, cache.Stats{Misses: 1, Loads: 1}, c.Stats())
	})
}

func TestAContextThatEndsAtAnyStep(t *testing.T) {
	whole, _ := withClock(t)
	whole.each(append(strategies[:3:3], cache.DoubleWrite{}), func(whole world) {
		for last, reached := int64(1), true; reached; last++ {
			ctx, cancel := context.WithCancel(whole.Context())
			var commands atomic.Int64
			w, key := whole, fmt.Sprint(last)
			w.client = intercept.Client{Client: w.client, Before: func(context.Context, []string) error {
				if commands.Add(1) == last {
					cancel()
				}
				return nil
			}}
			w.db.set(key, "old")
			c := w.open(cache.Options{})
			assert.Contains(w, []string{"old", "context canceled"}, getLater(ctx, c, key)())
			_ = c.Write(ctx, key, w.db.update(key, "new"))
			require.NoError(w, c.Close())
			reached = ctx.Err() != nil
			cancel()
			// The clock stands still, so a lease or lock that was left behind would hold these up.
			other := whole.open(cache.Options{})
			whole.expect(other, key, w.db.rows[key])
			whole.write(other, key, "last")
		}
	})
}

func TestAWriteThatCommitsAndThenGoesWrong(t *testing.T) {
	w, _ := withClock(t)
	w.each(append(exact, cache.UpdateThenDelete{}), func(w world) {
		c := w.open(cache.Options{})
		w.write(c, "k", "old")
		w.expect(c, "k", "old")

		assert.Equal(w, errBroken, c.Write(w.Context(), "k", func(context.Context) error { w.db.set("k", "error"); return errBroken }))
		w.expect(c, "k", "error")

		assert.PanicsWithValue(w, "oops", func() {
			_ = c.Write(w.Context(), "k", func(context.Context) error { w.db.set("k", "panic"); panic("oops") })
		})
		w.expect(c, "k", "panic")

		ctx, cancel := context.WithCancel(w.Context())
		assert.NoError(w, c.Write(ctx, "k", func(context.Context) error { w.db.set("k", "cancelled"); cancel(); return nil }))
		w.expect(c, "k", "cancelled")

		assert.ErrorIs(w, c.Write(ctx, "k", w.db.update("k", "too late")), context.Canceled)
		assert.Equal(w, "cancelled", w.db.rows["k"])
	})
}

func TestClose(t *testing.T) {
	w, _ := withClock(t)
	w.db.set("k", "1")
	w.db.set("slow", "1")
	c := w.open(cache.Options{Strategy: cache.DelayedDelete{Delay: 50 * time.Millisecond}})
	w.expect(c, "k", "1")
	stalled, _ := w.db.stallNext(t)
	read := getLater(t.Context(), c, "slow")
	<-stalled
	w.write(c, "k", "2")

	require.NoError(t, c.Close())
	assert.Empty(t, w.entry("k"), "the delayed delete")
	assert.Equal(t, cache.ErrClosed.Error(), read())
	w.expectError(c, "k", cache.ErrClosed)
	assert.ErrorIs(t, c.Write(t.Context(), "k", w.db.update("k", "3")), cache.ErrClosed)
	assert.ErrorIs(t, c.Invalidate(t.Context(), "k"), cache.ErrClosed)
	assert.NoError(t, c.Close())
	w.expect(w.open(cache.Options{Strategy: cache.DelayedDelete{}}), "slow", "1")
}

func TestBadOptions(t *testing.T) {
	w, _ := withClock(t)
	for text, o := range map[string]cache.Options{
		"TTL is 60ns":                {TTL: 60},
		"Hold is -1s":                {Hold: -time.Second},
		"AbsentTTL must not be more": {AbsentTTL: time.Hour},
		"Jitter must be":             {Jitter: math.NaN()},
		"MaxLoads and DownRate":      {MaxLoads: -2},
		"Replicas":                   {Replicas: -1},
		"Every must be less":         {Strategy: cache.TimedRefresh{}, TTL: time.Second},
		"Delay is 5ns":               {Strategy: &cache.DelayedDelete{Delay: 5}},
		"needs Keys":                 {Filter: &cache.Filter{}},
		"fit in 256 MiB":             {Filter: &cache.Filter{Keys: w.db.keys, Capacity: 1e9}},
		"Filter.ErrorRate":           {Filter: &cache.Filter{Keys: w.db.keys, ErrorRate: 1}},
		"Local.Rate":                 {Local: &cache.Local{Rate: -1}},
	} {
		_, err := cache.New(w.client, "c", w.db.load, o)
		assert.ErrorContains(t, err, text)
	}
	for _, name := range []string{"", "a:b", "a}"} {
		_, err := cache.New(w.client, name, w.db.load, cache.Options{})
		assert.ErrorContains(t, err, "the name")
	}
	_, err := cache.New[int](w.client, "c", nil, cache.Options{})
	assert.ErrorContains(t, err, "a loader")
}

func TestItImportsNoDatabaseAndNoServer(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), "rueidis")
	assert.NotRegexp(t, `sqlite|mysql`, string(out))
	assert.Equal(t, 1, strings.Count(string(out), "github.com/redglass/"))
}
