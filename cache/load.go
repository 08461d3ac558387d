package cache

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
)

// A filler gets the entry for a key that a reader did not find, and stores it if it may. It is a method expression,
// as a method value would cost each hit an allocation.
type filler func(s *store, ctx context.Context, key string) (entry, error)

// readThrough is the read of most strategies.
func (s *store) readThrough(ctx context.Context, key string, fill filler) (entry, error) {
	e, err := s.get(ctx, key)
	return s.orFill(ctx, key, e, err, !s.NoSingleLoader, fill)
}

// orFill takes what came of looking in the cache, and goes on to the database if it must. With share, the readers of
// the key in this process go together.
func (s *store) orFill(ctx context.Context, key string, found entry, failure error, share bool, fill filler) (entry, error) {
	if found.answers() {
		s.counts.hits.Add(1)
		return found, nil
	}
	s.counts.misses.Add(1)
	if failure == nil && s.filterDenies(ctx, key) {
		s.counts.filtered.Add(1)
		return absence, nil
	}
	if err := ended(ctx); err != nil {
		if failure != nil {
			s.lookAgain(ctx, key)
		}
		return "", err
	}
	if failure != nil {
		share = !s.NoSingleLoader
	}
	return s.fly(ctx, key, share, func(ctx context.Context) (entry, error) {
		if failure != nil || s.avoids(key) {
			return s.loadUncached(ctx, key)
		}
		return fill(s, ctx, key)
	})
}

// lookAgain waits for the reply that a reader had no time for. If all readers' deadlines are shorter than Timeout,
// nothing else would find out that the server is silent.
func (s *store) lookAgain(ctx context.Context, key string) {
	s.chore(ctx, "looking again", 2*s.Timeout, func(ctx context.Context) error {
		_, _ = s.get(ctx, key) // noteFailure hears of it
		return nil
	})
}

// fillPlainly is the textbook fill: load, then SET. A write between the two leaves the old value in the cache.
func (s *store) fillPlainly(ctx context.Context, key string) (entry, error) {
	if !s.NoSingleLoader {
		e, release, err := s.awaitTurn(ctx, key)
		if err != nil {
			return s.loadUncached(ctx, key)
		}
		defer release()
		if e.answers() {
			return e, nil
		}
	}
	e, err := s.load(ctx, key)
	if err == nil {
		_ = s.set(ctx, key, e) // the reader has its answer all the same
	}
	return e, err
}

// awaitTurn returns when another process has filled the key, or this one has the lock for doing so.
func (s *store) awaitTurn(ctx context.Context, key string) (e entry, release func(), err error) {
	release = func() {}
	err = poll(ctx, func() (bool, error) {
		lock, err := s.tryLock(ctx, s.keyOf(key)+":lock", s.Hold)
		if err == nil {
			release = lock.hold(ctx, s.Hold)
		} else if !errors.Is(err, ErrLocked) {
			return false, err
		}
		// Also with the lock, which the last holder may have released since this reader looked.
		e, err = s.get(ctx, key)
		return lock != nil || e.answers(), err
	})
	if err != nil {
		release()
	}
	return e, release, err
}

// loadUncached is a load that the cache has failed to prevent, and will fail to keep.
func (s *store) loadUncached(ctx context.Context, key string) (entry, error) {
	if err := ended(ctx); err != nil {
		return "", err
	}
	waiting, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	if s.downRate.Wait(waiting) != nil {
		s.counts.refused.Add(1)
		return "", ErrOverloaded
	}
	return s.load(ctx, key)
}

// load asks the database. The Loader has a goroutine of its own, so that one which hangs or panics holds no reader,
// lease or lock. It does hold its slot, as the database may still be at work.
func (s *store) load(ctx context.Context, key string) (entry, error) {
	if err := ended(ctx); err != nil {
		return "", err
	}
	if s.slots != nil {
		select {
		case s.slots <- struct{}{}:
		case <-ctx.Done():
			s.counts.refused.Add(1)
			return "", ErrOverloaded
		}
	}
	s.counts.loads.Add(1)
	f := newFlight()
	go func() {
		defer close(f.landed)
		if s.slots != nil {
			defer func() { <-s.slots }()
		}
		guard("the loader", &f.err, func() (err error) {
			if f.entry, err = s.loader(ctx, key); errors.Is(err, ErrNotFound) || errors.Is(err, sql.ErrNoRows) {
				f.entry, err = absence, nil
			}
			return err
		})
	}()
	return f.await(ctx)
}

// guard runs the user's code and stores its error, which may be that it panicked or ended its goroutine.
func guard(what string, err *error, code func() error) {
	returned := false
	defer func() {
		if !returned {
			*err = fmt.Errorf("cache: %s panicked: %v\n%s", what, recover(), debug.Stack())
		}
	}()
	*err = code()
	returned = true
}
