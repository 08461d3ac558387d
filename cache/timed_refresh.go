package cache

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redis/rueidis"
)

// TimedRefresh ignores writes, and loads each key that is being read once in every period. A read also tries to set a
// marker with SET NX PX. The one reader who succeeds loads the row, and the rest use the entry meanwhile. So a hot key
// never expires, and is stale for a period and a load at most. If that load fails, the entry serves until it expires.
//
// Nobody waits for another's load: while a cold key loads, other readers get ErrNotReady.
type TimedRefresh struct {
	Every time.Duration // 10 seconds; less than the TTL
}

func (t TimedRefresh) every() time.Duration { return cmp.Or(t.Every, 10*time.Second) }

func (t TimedRefresh) check(o Options) error {
	return errors.Join(longEnough("Every", t.every()), need(t.every() < o.TTL, "TimedRefresh.Every must be less than TTL"))
}

func (t TimedRefresh) read(ctx context.Context, s *store, key string) (entry, error) {
	old, marker, err := s.getAnd(ctx, key, func() rueidis.Completed {
		return s.command("SET", s.keyOf(key)+":fresh", "", "NX", "PX", millis(t.every()))
	})
	if refusal := marker.Error(); err == nil && isReply(refusal) && !rueidis.IsRedisNil(refusal) {
		s.report(refusal)
		old, err = "", refusal // with no marker, nobody would refresh the entry
	}
	if !old.answers() || marker.Error() != nil {
		// A cold key goes by a lease. Its marker may outlive an evicted entry, or a loader that failed.
		e, err := s.orFill(ctx, key, old, err, false, (*store).fillIfFree)
		if err == nil && !e.answers() {
			err = ErrNotReady
		}
		return e, err
	}
	s.counts.misses.Add(1)
	return s.fly(ctx, key, false, func(ctx context.Context) (entry, error) {
		e, err := s.load(ctx, key)
		if err != nil {
			s.report(err)
			return old, nil
		}
		_ = s.swap(ctx, key, old, e, "0") // the reader has its answer all the same
		return e, nil
	})
}

func (TimedRefresh) write(ctx context.Context, s *store, key string, update step) error {
	return s.updateThen(ctx, key, update, nil)
}
