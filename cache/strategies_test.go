package cache_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
)

// The races of the caching article are forced in lab/caching, against real databases.

func TestAReadDoesNotJoinALoadFromBeforeAWrite(t *testing.T) {
	onBoth(t, func(w world) {
		w.db.set("k", "old")
		c := w.open(cache.Options{})
		stalled, resume := w.db.stallNext(w)
		early := getLater(w.Context(), c, "k")
		<-stalled
		w.write(w.open(cache.Options{}), "k", "new")
		late := getLater(w.Context(), c, "k")
		w.await("the second miss", func() bool { return c.Stats().Misses == 2 })
		resume()
		assert.Equal(w, []string{"old", "new", "=new"}, []string{early(), late(), w.entry("k")})
	})
}

func TestADeadWriterLeavesAValueStaleForHoldAtMost(t *testing.T) {
	w, clock := withClock(t)
	for name, before := range map[string]func(w world, reader *cache.Cache[string]) (during, after func()){
		"cached before": func(w world, reader *cache.Cache[string]) (func(), func()) {
			w.expect(reader, "k", "old")
			return func() {}, func() {}
		},
		"filled meanwhile": func(w world, reader *cache.Cache[string]) (func(), func()) {
			return func() { w.expect(reader, "k", "old") }, func() {}
		},
		"being loaded before": func(w world, reader *cache.Cache[string]) (func(), func()) {
			stalled, resume := w.db.stallNext(w)
			read := getLater(w.Context(), reader, "k")
			<-stalled
			return func() { resume(); read(); w.expect(reader, "k", "old") }, func() {}
		},
		"filled afterwards": func(w world, reader *cache.Cache[string]) (func(), func()) {
			stalled, resume := w.db.stallNext(w)
			var read func() string
			return func() { read = getLater(w.Context(), reader, "k"); <-stalled },
				func() { clock.Advance(time.Second); resume(); read(); clock.Advance(-time.Second) }
		},
	} {
		w.name = name
		w.each(exact, func(w world) {
			w.db.set("k", "old")
			reader := w.open(cache.Options{})
			during, after := before(w, reader)
			doomed, dead := w.cuttable()
			err := doomed.open(cache.Options{}).Write(w.Context(), "k", func(context.Context) error {
				during()
				w.db.set("k", "new")
				dead.Store(true)
				return nil
			})
			require.ErrorIs(w, err, cache.ErrStale)
			after()
			assert.Equal(w, "=old", w.entry("k"), name)
			clock.Advance(5*time.Second + time.Millisecond)
			w.expect(reader, "k", "new")
			assert.Greater(w, w.ttl("k"), time.Minute)
		})
	}
}

// A database goes on with a statement whose client has given up.
func TestAnUpdateThatFailsAndCommitsLater(t *testing.T) {
	w, clock := withClock(t)
	w.each(exact, func(w world) {
		c := w.open(cache.Options{})
		w.db.set("k", "old")
		for range 3 {
			assert.Equal(w, errBroken, c.Write(w.Context(), "k", func(context.Context) error { return errBroken }))
		}
		members, _ := w.do("SCARD", w.keyOf("k")+":writers").AsInt64()
		assert.EqualValues(w, 1, members, "failures do not pile up")
		w.write(c, "k", "old")
		clock.Advance(20 * time.Second)
		w.expect(c, "k", "old")
		w.db.set("k", "new")
		clock.Advance(5*time.Second + time.Millisecond)
		w.expect(c, "k", "new")
		clock.Advance(10 * time.Second)
		w.expect(c, "k", "new")
		assert.Greater(w, w.ttl("k"), time.Minute)
	})
}

// A command on a broken connection may still be on its way when it is sent again.
func TestALeaseThatArrivesTwiceStaysVoid(t *testing.T) {
	whole, _ := withClock(t)
	whole.db.set("k", "old")
	whole.expectError(whole.open(cache.Options{}), "loads the scripts", cache.ErrNotFound)
	w := whole
	var delayed []string
	w.client = intercept.Client{Client: w.client, Before: func(_ context.Context, command []string) error {
		if command[0] != "EVALSHA" || delayed != nil {
			return nil
		}
		delayed = slices.Clone(command)
		return errBroken
	}}
	stalled, resume := w.db.stallNext(t)
	read := getLater(t.Context(), w.open(cache.Options{}), "k")
	<-stalled
	whole.write(whole.open(cache.Options{}), "k", "new")
	whole.do(delayed...)
	resume()
	assert.Equal(t, "old", read())
	assert.NotEqual(t, "=old", whole.entry("k"))
}

func TestALeaseWhoseReplyIsLostIsNotWaitedFor(t *testing.T) {
	whole, _ := withClock(t)
	whole.db.set("k", "1")
	whole.expectError(whole.open(cache.Options{}), "loads the scripts", cache.ErrNotFound)
	w, lost := whole, false
	w.client = intercept.Client{Client: w.client, Before: func(_ context.Context, command []string) error {
		if command[0] != "EVALSHA" || lost {
			return nil
		}
		lost = true
		whole.do(command...)
		return errBroken
	}}
	w.expect(w.open(cache.Options{}), "k", "1")
	assert.Equal(t, "=1", whole.entry("k"))
}

func TestADeadLoaderHoldsOthersUpForHoldAtMost(t *testing.T) {
	w, clock := withClock(t)
	w.each(strategies[:8], func(w world) {
		w.db.set("k", "1")
		doomed, dead := w.cuttable()
		stalled, _ := w.db.stallNext(w)
		getLater(w.Context(), doomed.open(cache.Options{}), "k")
		<-stalled
		dead.Store(true)
		c := w.open(cache.Options{})
		read := getLater(w.Context(), c, "k")
		w.await("the miss", func() bool { return c.Stats().Misses == 1 })
		assert.EqualValues(w, 1, w.db.loads.Load())
		clock.Advance(5*time.Second + time.Millisecond)
		assert.Equal(w, "1", read())
	})
}

func TestASlowLoaderOrWriterKeepsItsHold(t *testing.T) {
	w, clock := withClock(t)
	const hold = 30 * time.Millisecond
	outlast := func(name string) {
		for range 3 {
			clock.Advance(hold / 2)
			w.await("a renewal", func() bool { n, _ := w.do("PTTL", name).AsInt64(); return n == hold.Milliseconds() })
		}
	}
	w.db.set("k", "1")
	c := w.open(cache.Options{Hold: hold})
	stalled, resume := w.db.stallNext(t)
	read := getLater(t.Context(), c, "k")
	<-stalled
	outlast(w.keyOf("k"))
	resume()
	assert.Equal(t, []string{"1", "=1"}, []string{read(), w.entry("k")})
	assert.NoError(t, c.Write(t.Context(), "k", func(context.Context) error { outlast(w.keyOf("k") + ":writers"); return nil }))
}

func TestDoubleWriteRenewsHotKeysAndLetsColdOnesGo(t *testing.T) {
	w, clock := withClock(t)
	c := w.open(cache.Options{Strategy: cache.DoubleWrite{}, TTL: time.Minute, Jitter: cache.Off})
	w.write(c, "hot", "1")
	w.write(c, "cold", "1")
	w.db.set("hot", "2")
	clock.Advance(50 * time.Second)
	w.expect(c, "hot", "1")
	w.await("the renewal", func() bool { return w.ttl("hot") == time.Minute })
	clock.Advance(20 * time.Second)
	w.expect(c, "hot", "2")
	assert.Empty(t, w.entry("cold"))
	assert.Zero(t, c.Stats().Misses)
}

func TestDoubleWriteWritesNothingWithoutItsLock(t *testing.T) {
	w, _ := withClock(t)
	_, err := cache.TryLock(t.Context(), w.client, w.keyOf("k")+":lock", time.Minute)
	require.NoError(t, err)
	w, cut := w.cuttable()
	c := w.open(cache.Options{Strategy: cache.DoubleWrite{}, LoadTimeout: 10 * time.Millisecond})
	assert.ErrorIs(t, c.Write(t.Context(), "k", w.db.update("k", "1")), cache.ErrLocked)
	cut.Store(true)
	err = c.Write(t.Context(), "other", w.db.update("other", "1"))
	assert.ErrorContains(t, err, "nothing was written")
	assert.NotErrorIs(t, err, cache.ErrStale)
	assert.Empty(t, w.db.rows)
}

func TestDoubleWriteRemovesWhatItCannotReadBack(t *testing.T) {
	w, _ := withClock(t)
	c := w.open(cache.Options{Strategy: cache.DoubleWrite{}})
	w.write(c, "k", "1")
	w.db.after.Store(new(func() { panic("oops") }))
	w.write(c, "k", "2")
	w.expect(c, "k", "2")
}

func TestTimedRefresh(t *testing.T) {
	w, clock := withClock(t)
	w.strategy = cache.TimedRefresh{}
	a, b := w.open(cache.Options{}), w.open(cache.Options{})
	w.db.set("k", "1")
	loadSlowly := func(meanwhile func()) string {
		stalled, resume := w.db.stallNext(t)
		read := getLater(t.Context(), a, "k")
		<-stalled
		meanwhile()
		resume()
		return read()
	}
	assert.Equal(t, "1", loadSlowly(func() {
		w.expectError(a, "k", cache.ErrNotReady)
		w.expectError(b, "k", cache.ErrNotReady)
	}))

	w.write(a, "k", "2")
	clock.Advance(9 * time.Second)
	w.expect(b, "k", "1")
	clock.Advance(2 * time.Second)
	assert.Equal(t, "2", loadSlowly(func() { w.expect(b, "k", "1") }))
	w.expect(b, "k", "2")
	assert.EqualValues(t, 2, w.db.loads.Load())

	clock.Advance(11 * time.Second)
	w.db.after.Store(new(func() { panic("the database is down") }))
	w.expect(a, "k", "2")

	clock.Advance(11 * time.Second)
	loadSlowly(func() {
		w.db.set("k", "3")
		require.NoError(t, b.Invalidate(t.Context(), "k"))
	})
	w.expect(b, "k", "3") // though the marker is still there
}

func TestTheLocalTierDoesNotPutOffATimedRefresh(t *testing.T) {
	w, clock := withClock(t)
	c := w.open(cache.Options{Strategy: cache.TimedRefresh{Every: time.Second}, Local: eagerLocal})
	w.db.set("k", "1")
	heat(t, c, "k")
	w.write(w.open(cache.Options{Strategy: cache.TimedRefresh{}}), "k", "2")
	clock.Advance(2 * time.Second)
	w.await("the refresh", func() bool { return getLater(t.Context(), c, "k")() == "2" })
}

func TestOnlyTheOwnerReleasesOrExtendsALock(t *testing.T) {
	onBoth(t, func(w world) {
		ctx := w.Context()
		slow, err := cache.TryLock(ctx, w.client, w.keyOf("l"), time.Minute)
		require.NoError(w, err)
		_, err = cache.TryLock(ctx, w.client, w.keyOf("l"), time.Minute)
		assert.ErrorIs(w, err, cache.ErrLocked)
		short, cancel := context.WithTimeout(ctx, 5*time.Millisecond)
		defer cancel()
		_, err = cache.AwaitLock(short, w.client, w.keyOf("l"), time.Minute)
		assert.ErrorIs(w, err, context.DeadlineExceeded)
		require.NoError(w, slow.Extend(ctx, time.Hour))
		assert.Greater(w, w.ttl("l"), time.Minute)
		assert.ErrorContains(w, slow.Extend(ctx, 0), "at least 1ms")

		require.NoError(w, slow.Extend(ctx, time.Millisecond))
		next, err := cache.AwaitLock(ctx, w.client, w.keyOf("l"), time.Minute)
		require.NoError(w, err)
		assert.ErrorIs(w, slow.Extend(ctx, time.Hour), cache.ErrNotOwner)
		assert.ErrorIs(w, slow.Unlock(ctx), cache.ErrNotOwner)
		assert.InDelta(w, 30, w.ttl("l").Seconds(), 30)
		assert.NoError(w, next.Unlock(short))
		assert.Empty(w, w.entry("l"))
	})
}
