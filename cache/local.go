package cache

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
)

// Local is a tier in this process's memory. A key enters it by being read often, and leaves when the server says
// that it has changed (client tracking, which needs RESP3).
//
// A process sees its own writes at once, and those of others when that message has come.
type Local struct {
	Rate int           // 5,000: the reads of one key in a second, by this process, that make it hot
	Keys int           // 10,000: how many keys' rates are watched
	TTL  time.Duration // 1 second: the longest that a copy is kept, in case the connection fails silently
}

func (l Local) withDefaults() (Local, error) {
	l.Rate, l.Keys, l.TTL = cmp.Or(l.Rate, 5000), cmp.Or(l.Keys, 10_000), cmp.Or(l.TTL, time.Second)
	return l, errors.Join(need(l.Rate > 0 && l.Keys > 0, "Local.Rate and Local.Keys must be positive"), longEnough("Local.TTL", l.TTL))
}

type localTier[V any] struct {
	s         *store
	codec     codec[V]
	shareable bool // one decoded value will do for all readers
	watched   *otter.Cache[string, *watch[V]]
	tracker   tracker
	era       atomic.Int64 // copies from an earlier one are void

	start     time.Time // of the clock that the times below are on
	window    time.Duration
	threshold int64 // reads in a window
}

// A watch is the rate of one key, and its copy if it is hot.
type watch[V any] struct {
	window, reads atomic.Int64
	hotUntil      atomic.Int64 // the last window in which it counts as hot
	held          atomic.Pointer[localCopy[V]]
}

// A localCopy with no entry holds the place of one that is being fetched. An invalidation clears the place, and the
// fetched copy, which may be from before it, is then dropped.
type localCopy[V any] struct {
	entry entry
	value V
	era   int64
	until time.Duration
}

func newLocalTier[V any](s *store, c codec[V]) *localTier[V] {
	l := &localTier[V]{
		s: s, codec: c, shareable: copiedByAssignment(reflect.TypeFor[V]()), start: time.Now(), window: time.Second,
		watched: otter.Must(&otter.Options[string, *watch[V]]{MaximumSize: s.Local.Keys}), threshold: int64(s.Local.Rate),
	}
	if l.threshold >= 1000 { // enough for a tenth of a second to tell
		l.window, l.threshold = l.window/10, l.threshold/10
	}
	l.tracker = tracker{link: newLink(s.client, s.Timeout, s.report), changed: l.changed, lostTrack: func() { l.era.Add(1) }}
	return l
}

// find counts a read. It returns the key's copy, or else its watch if it ought to have one.
func (l *localTier[V]) find(key string) (*localCopy[V], *watch[V]) {
	w, found := l.watched.GetIfPresent(key)
	if !found {
		w, _ = l.watched.SetIfAbsent(strings.Clone(key), &watch[V]{})
	}
	now := time.Since(l.start)
	window := int64(now/l.window) + 1
	if last := w.window.Load(); last < window && w.window.CompareAndSwap(last, window) {
		w.reads.Store(0)
	}
	if w.hotUntil.Load() <= window && w.reads.Add(1) >= l.threshold {
		w.hotUntil.Store(window + 1)
	}
	if l.s.avoids(key) {
		return nil, nil
	}
	switch held := w.held.Load(); {
	case held == nil:
	case held.entry == "":
		return nil, nil
	case now < held.until && held.era == l.era.Load():
		return held, nil
	default:
		w.held.CompareAndSwap(held, nil)
	}
	if w.hotUntil.Load() < window {
		return nil, nil
	}
	return nil, w
}

func (l *localTier[V]) value(held *localCopy[V]) (V, error) {
	if l.shareable && held.entry != absence {
		return held.value, nil
	}
	return l.codec.decode(held.entry)
}

// offer has a hot key's entry copied in the background, one key at a time.
func (l *localTier[V]) offer(ctx context.Context, key string, e entry, w *watch[V]) {
	l.s.chore(ctx, "the local tier", l.s.LoadTimeout, func(ctx context.Context) error {
		if !l.admit(ctx, key, e, w) {
			w.reads.Store(0) // it must earn the next try
			w.hotUntil.Store(0)
		}
		return nil
	})
}

// admit reads the entry again, so that the server will say when it changes. If it is not the same, the tracker may be
// connected to a former primary.
func (l *localTier[V]) admit(ctx context.Context, key string, e entry, w *watch[V]) bool {
	place := &localCopy[V]{}
	w.held.Store(place)
	defer w.held.CompareAndSwap(place, nil)
	if l.s.avoids(key) {
		return false
	}
	held := &localCopy[V]{entry: e, era: l.era.Load(), until: time.Since(l.start)}
	tracked, left, err := l.tracker.get(ctx, l.s.keyOf(key))
	if err != nil || tracked != e {
		return false
	}
	held.value, _ = l.codec.decode(e) // Get has done so, and only an absence has no value
	// Half of what is left, so that a strategy which renews hot keys sees a read in time.
	life := min(l.s.Local.TTL, left/2)
	held.until += life
	if w.held.CompareAndSwap(place, held) {
		time.AfterFunc(life, w.dropIf(held.until)) // for the memory's sake
	}
	return true
}

// dropIf returns a function that drops the copy with that deadline, and does not keep it alive meanwhile.
func (w *watch[V]) dropIf(until time.Duration) func() {
	return func() {
		if held := w.held.Load(); held != nil && held.until == until {
			w.held.CompareAndSwap(held, nil)
		}
	}
}

// changed is given an entry's name on the server.
func (l *localTier[V]) changed(name string) {
	if key, ours := strings.CutPrefix(name, "{"+l.s.name+":"); ours {
		l.forget(strings.TrimSuffix(key, "}"))
	}
}

func (l *localTier[V]) forget(key string) {
	if w, found := l.watched.GetEntryQuietly(key); found {
		w.Value.held.Store(nil)
	}
}

func (l *localTier[V]) close() {
	l.tracker.close()
	l.watched.InvalidateAll()
}
