package cache

import "context"

// UpdateFromLog has [Cache.Follow], which must be running in some process, store each new row in the order of the
// database's log. So writers need no lock, and a write causes no miss. A value is stale for as long as the follower lags.
//
// Only keys that are in the cache are updated, so that cold rows stay out. A key that is being loaded is in it, as a
// lease, and the update takes the place of that load's fill. Any other key is loaded when it is next read, so a Loader
// that reads a replica needs that replica's log.
type UpdateFromLog struct{}

func (UpdateFromLog) read(ctx context.Context, s *store, key string) (entry, error) {
	return s.readThrough(ctx, key, (*store).fillLeased)
}

func (UpdateFromLog) write(ctx context.Context, s *store, key string, update step) error {
	return s.updateThen(ctx, key, update, nil)
}
