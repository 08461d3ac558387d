package cache

import (
	"context"
	"fmt"
	"sync"
)

// A flight is one trip to the database, on behalf of any number of readers.
//
// With the usual "singleflight", a reader joins the flight that is in the air. But that one may have read the row
// before a write which returned before this reader began. So here a reader waits for the next flight, which leaves
// when the first has landed, and most often finds the cache filled.
type flight struct {
	landed chan struct{}
	entry  entry
	err    error

	next   *flight
	depart func() // of a flight that is someone's next
}

// flights has the one in the air for each key.
type flights struct {
	mutex sync.Mutex
	byKey map[string]*flight
}

func newFlight() *flight { return &flight{landed: make(chan struct{})} }

func (f *flight) await(ctx context.Context) (entry, error) {
	select {
	case <-f.landed:
		return f.entry, f.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// fly returns the result of a trip that began after the call did. A reader who gives up does not cancel it.
func (s *store) fly(ctx context.Context, key string, share bool, trip func(context.Context) (entry, error)) (entry, error) {
	f := newFlight()
	f.depart = func() {
		if !s.enter() {
			f.err = ErrClosed
			return
		}
		defer s.working.Done()
		ctx, cancel := s.detach(ctx, s.LoadTimeout)
		defer cancel()
		switch f.entry, f.err = trip(ctx); {
		case f.err != nil && s.life.Err() != nil:
			f.err = ErrClosed
		case f.err != nil && ended(ctx) != nil:
			f.err = fmt.Errorf("cache: no value within the LoadTimeout of %v: %w", s.LoadTimeout, f.err)
		}
	}
	if share {
		return s.flights.board(key, f).await(ctx)
	}
	go func() {
		defer close(f.landed)
		f.depart()
	}()
	return f.await(ctx)
}

// board returns the next flight for the key, which is f if there was none.
func (all *flights) board(key string, f *flight) *flight {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	current := all.byKey[key]
	if current == nil {
		if all.byKey == nil {
			all.byKey = map[string]*flight{}
		}
		all.byKey[key] = f
		go all.run(key, f)
		return f
	}
	if current.next == nil {
		current.next = f
	}
	return current.next
}

func (all *flights) run(key string, f *flight) {
	for f != nil {
		f.depart()
		all.mutex.Lock()
		next := f.next
		if all.byKey[key] = next; next == nil {
			delete(all.byKey, key)
		}
		all.mutex.Unlock()
		close(f.landed)
		f = next
	}
}
