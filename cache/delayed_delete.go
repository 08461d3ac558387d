package cache

import (
	"cmp"
	"context"
	"time"
)

// DelayedDelete is for a Loader that reads from a replica of the database. Just after an update the replica has the
// old row, so to remove the entry at once would only have it filled with that. This removes it later.
//
// Write does not wait for the delay, but Close does. If the process dies first, the old value stays until it expires.
type DelayedDelete struct {
	Delay  time.Duration // 1 second: make it more than the replica's lag and a load together
	Double bool          // remove the entry before the update too: the "delayed double delete"
}

func (d DelayedDelete) delay() time.Duration { return cmp.Or(d.Delay, time.Second) }

func (d DelayedDelete) check(Options) error { return longEnough("Delay", d.delay()) }

func (DelayedDelete) read(ctx context.Context, s *store, key string) (entry, error) {
	return s.readThrough(ctx, key, (*store).fillPlainly)
}

func (d DelayedDelete) write(ctx context.Context, s *store, key string, update step) error {
	if d.Double {
		_ = s.remove(ctx, key) // it is the second that counts
	}
	defer func() {
		s.working.Add(1)
		time.AfterFunc(d.delay(), func() {
			defer s.working.Done()
			_ = s.invalidate(ctx, key) // or it is owed
		})
	}()
	return s.updateThen(ctx, key, update, nil)
}
