package caching

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
	"github.com/redglass/redglass/internal/peer"
)

const (
	product   = "0" // that the races are about
	crowdSize = 20
	entryLife = 10 * time.Minute
	timeline  = "    %-9s %-52s %-9s %s\n"
)

// A stage plays one race. Its *actors* are processes, each with a Cache of its own, which move only when told to.
// After each move it prints what the database and the cache really hold.
type stage struct {
	*lab
	ctx      context.Context
	fail     context.CancelCauseFunc
	client   rueidis.Client
	race     race
	strategy named
	name     string
	hold     time.Duration

	delay   chan struct{} // if not nil, a delayed delete waits for it
	follow  chan struct{} // the follower waits for it
	caches  []*cache.Cache[int]
	actors  sync.WaitGroup
	verdict string
}

func (l *lab) play(ctx context.Context, client rueidis.Client, r race, strategy named) (verdict string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	s := &stage{lab: l, client: client, race: r, strategy: strategy, name: l.newName(), hold: time.Minute, follow: make(chan struct{})}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer func() {
		s.fail(nil)
		s.actors.Wait()
		for _, c := range s.caches {
			_ = c.Close() // a dead writer's fails
		}
	}()
	if err := l.shop.stockUp(ctx, 2, 0); err != nil {
		return "", err
	}
	if strategy.followsLog() {
		stop, err := l.shop.follow(s.ctx, client, s.name, s.open(intercept.Client{Client: client, Before: s.holdFollower}, s.load))
		if err != nil {
			return "", err
		}
		defer stop()
	}
	l.printf("\n  %-64s %-9s %s\n", "Under \""+strategy.name+"\"", "database", "cache")
	if r.play(s); strategy.followsLog() {
		s.awaitFollower()
	}
	if s.verdict == "" {
		s.judge()
	}
	if s.ctx.Err() != nil {
		return "", context.Cause(s.ctx)
	}
	l.printf("    => %s\n", s.verdict)
	return s.verdict, nil
}

func (s *stage) check(err error) {
	if err != nil {
		s.fail(err)
	}
}

func (s *stage) open(client rueidis.Client, load cache.Loader[int]) *cache.Cache[int] {
	c := newCache(client, s.name, load, cache.Options{
		Strategy: s.strategy.strategy, NoSingleLoader: true, Hold: s.hold, TTL: entryLife, Jitter: cache.Off,
	})
	s.caches = append(s.caches, c)
	return c
}

func (s *stage) load(ctx context.Context, id string) (int, error) {
	return s.shop.priceFrom(ctx, s.race.replica, id)
}

func (s *stage) keyOf(id string) string { return "{" + s.name + ":" + id + "}" }

// lifeOf returns how long a key of the cache has left.
func (s *stage) lifeOf(key string) time.Duration {
	left, err := do(s.ctx, s.client, "PTTL", key).AsInt64()
	s.check(err)
	return time.Duration(left) * time.Millisecond
}

func (s *stage) say(who, what string) {
	price, err := s.shop.price(s.ctx, product)
	s.check(err)
	entry, _ := do(s.ctx, s.client, "GET", s.keyOf(product)).ToString()
	held, isValue := strings.CutPrefix(entry, "=")
	switch {
	case entry == "":
		held = "-"
	case !isValue:
		held = "a lease"
	case s.lifeOf(s.keyOf(product)) <= s.hold:
		held += ", expiring"
	}
	if s.ctx.Err() == nil {
		s.printf(timeline, who, what, strconv.Itoa(price), held)
	}
}

// age takes time off the lives of the entry, and of any marker of a timed refresh.
func (s *stage) age(by time.Duration, what string) {
	for _, key := range []string{s.keyOf(product), s.keyOf(product) + ":fresh"} {
		s.check(do(s.ctx, s.client, "PEXPIRE", key, fmt.Sprint((s.lifeOf(key) - by).Milliseconds())).Error())
	}
	s.say("time", what)
}

func (s *stage) judge() {
	truth, err := s.shop.price(s.ctx, product)
	s.check(err)
	got, err := s.open(s.client, s.load).Get(s.ctx, product)
	s.check(err)
	if s.verdict = fmt.Sprintf("right: the next reader gets %d", got); got != truth {
		s.verdict = fmt.Sprintf("STALE: readers get %d, and not %d, until it expires", got, truth)
	}
}

func (s *stage) holdFollower(_ context.Context, command []string) error {
	if slices.Contains(command, s.keyOf(product)) {
		s.await(s.follow)
	}
	return nil
}

// awaitFollower lets it go, changes another row, and waits until it has dealt with that. The first such change may be in
// one batch with the race's, and overtake them. The second cannot.
func (s *stage) awaitFollower() {
	const other, mark = "1", "=0"
	close(s.follow)
	for range 2 {
		s.check(do(s.ctx, s.client, "SET", s.keyOf(other), mark).Error())
		_, err := s.shop.raise(s.ctx, other)
		s.check(err)
		s.check(peer.Await(s.ctx, "the follower", func() bool {
			entry, _ := do(s.ctx, s.client, "GET", s.keyOf(other)).ToString()
			return entry != mark
		}))
	}
	s.say("follower", "applies the log")
}

func (s *stage) holdDelayedDeletes() {
	if _, delays := s.strategy.strategy.(cache.DelayedDelete); delays {
		s.delay = make(chan struct{})
	}
}

func (s *stage) passDelay() {
	if s.delay != nil {
		close(s.delay)
		for _, c := range s.caches {
			s.check(c.Close()) // which waits for the delete
		}
		s.say("writer", "deletes, now that the delay has passed")
	}
}

// crowd has many read at once, and lets no query end until all have arrived.
func (s *stage) crowd() {
	var loading, finished, notReady atomic.Int64
	arrived := make(chan struct{})
	c := s.open(s.client, func(ctx context.Context, id string) (int, error) {
		loading.Add(1)
		s.await(arrived)
		return s.load(ctx, id)
	})
	for range crowdSize {
		s.actors.Go(func() {
			defer finished.Add(1)
			if _, err := c.Get(s.ctx, product); errors.Is(err, cache.ErrNotReady) {
				notReady.Add(1)
			} else {
				s.check(err)
			}
		})
	}
	s.check(peer.Await(s.ctx, "the readers", func() bool {
		if (s.strategy == leases || s.strategy == doubleWrite) && loading.Load() > 0 {
			return c.Stats().Misses == crowdSize // the rest wait for the lease
		}
		return loading.Load()+finished.Load() == crowdSize
	}))
	s.say("readers", fmt.Sprintf("%d come at once: misses %d, queries %d", crowdSize, c.Stats().Misses, loading.Load()))
	close(arrived)
	s.actors.Wait()
	s.say("readers", fmt.Sprintf("are answered: %d with the price, %d \"not ready\"", crowdSize-notReady.Load(), notReady.Load()))
	switch queries := loading.Load(); queries {
	case 0:
		s.verdict = "safe: the readers make no query"
	case 1:
		s.verdict = "safe: the readers make one query"
	default:
		s.verdict = fmt.Sprintf("STAMPEDE: %d queries", queries)
	}
}
