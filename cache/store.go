package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
	"golang.org/x/time/rate"
)

// A store is a Cache without its type: the steps that strategies are made of.
type store struct {
	Options
	link
	name        string
	loader      func(ctx context.Context, key string) (entry, error)
	forgetLocal func(key string)

	flights  flights
	slots    chan struct{} // one is taken by each load; nil for no limit
	downRate *rate.Limiter
	chores   sync.Map // the names of those under way
	logging  rate.Sometimes
	counts   struct{ localHits, hits, misses, filtered, loads, refused, errors atomic.Int64 }

	life    context.Context // ends at Close
	end     context.CancelFunc
	working sync.WaitGroup

	mutex  sync.Mutex  // for the start of work against Close, and for changes to the fields below
	down   atomic.Bool // there is an outage, and recover is running
	outage outage
}

func newStore(client rueidis.Client, name string, o Options, loader func(context.Context, string) (entry, error)) *store {
	s := &store{
		Options: o, name: name, loader: loader, forgetLocal: func(string) {},
		downRate: rate.NewLimiter(rate.Inf, 0), logging: rate.Sometimes{Interval: time.Second},
	}
	s.link = newLink(client, o.Timeout, s.noteFailure)
	s.life, s.end = context.WithCancel(context.Background())
	if o.MaxLoads != Off {
		s.slots = make(chan struct{}, o.MaxLoads)
	}
	if o.DownRate != Off {
		s.downRate = rate.NewLimiter(rate.Limit(o.DownRate), max(o.DownRate/10, 1))
	}
	return s
}

// keyOf names the key's entry.
func (s *store) keyOf(key string) string { return "{" + s.name + ":" + key + "}" }

// own names something that belongs to the whole cache.
func (s *store) own(what string) string { return "{" + s.name + "}:" + what }

// keysOf is the KEYS of the scripts that work on an entry.
func (s *store) keysOf(key string) []string {
	k := s.keyOf(key)
	return []string{k, k + ":writers", k + ":stamp"}
}

// lifeOf returns how long to keep an entry, in milliseconds, or "" if it is not to be kept. Jitter only ever
// shortens it, so that TTL is a bound.
func (s *store) lifeOf(e entry) string {
	ttl := s.TTL
	if e == absence {
		ttl = s.AbsentTTL
	}
	if ttl == Off {
		return ""
	}
	return millis(ttl - time.Duration(float64(ttl)*max(s.Jitter, 0)*rand.Float64()))
}

var errDown = errors.New("cache: down")

// get reads the key's entry.
func (s *store) get(ctx context.Context, key string) (e entry, err error) {
	if s.avoids(key) {
		return "", errDown
	}
	err = s.try(ctx, func(ctx context.Context) (err error) {
		e, err = entryIn(s.client.Do(ctx, s.command("GET", s.keyOf(key))))
		return err
	})
	return e, err
}

// getAnd reads the key's entry, and sends another command in the same round trip.
func (s *store) getAnd(ctx context.Context, key string, other func() rueidis.Completed) (e entry, result rueidis.RedisResult, err error) {
	if s.avoids(key) {
		return "", result, errDown
	}
	err = s.try(ctx, func(ctx context.Context) (err error) {
		results := s.client.DoMulti(ctx, s.command("GET", s.keyOf(key)), other())
		e, err = entryIn(results[0])
		result = results[1]
		return err
	})
	return e, result, err
}

// set stores an entry whatever the key holds, or with "XX" only if it holds something.
func (s *store) set(ctx context.Context, key string, e entry, condition ...string) error {
	life := s.lifeOf(e)
	if life == "" {
		return nil
	}
	return s.try(ctx, func(ctx context.Context) error {
		err := s.client.Do(ctx, s.command("SET", s.keyOf(key), append([]string{string(e), "PX", life}, condition...)...)).Error()
		if rueidis.IsRedisNil(err) {
			return nil
		}
		return err
	})
}

func (s *store) usable(ctx context.Context) error {
	if s.life.Err() != nil {
		return ErrClosed
	}
	return ctx.Err()
}

// enter counts work that Close must wait for, unless it is too late.
func (s *store) enter() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.working.Add(1)
	return true
}

// detach returns a context with the values of ctx, which ends only at Close or after the time given.
func (s *store) detach(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// chore does work in the background, unless work of that name is under way.
func (s *store) chore(ctx context.Context, name string, timeout time.Duration, work step) {
	if _, busy := s.chores.LoadOrStore(name, true); busy || !s.enter() {
		return
	}
	go func() {
		defer s.working.Done()
		defer s.chores.Delete(name)
		ctx, cancel := s.detach(ctx, timeout)
		defer cancel()
		var err error
		if guard(name, &err, func() error { return work(ctx) }); err != nil && s.life.Err() == nil {
			s.report(err)
			_ = sleep(ctx, time.Second) // or each read would try again
		}
	}()
}

func (s *store) report(err error) {
	s.counts.errors.Add(1)
	s.logging.Do(func() { s.Logger.Warn("working round a failure", "cache", s.name, "error", err) })
}

func (s *store) close() error {
	s.mutex.Lock()
	s.end()
	s.mutex.Unlock()
	s.working.Wait()
	if err := s.payDebts(context.Background()); err != nil {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return nil
}
