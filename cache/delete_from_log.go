package cache

import "context"

// DeleteFromLog leaves removals to [Cache.Follow], which must be running in some process. Writers need not know of
// the cache, and none can die between two steps. A value is stale for as long as the follower lags.
//
// Beyond the article, a miss is filled by lease. Or a slow reader could put an old value back after the removal, as with
// UpdateThenDelete.
type DeleteFromLog struct{}

func (DeleteFromLog) read(ctx context.Context, s *store, key string) (entry, error) {
	return s.readThrough(ctx, key, (*store).fillLeased)
}

func (DeleteFromLog) write(ctx context.Context, s *store, key string, update step) error {
	return s.updateThen(ctx, key, update, nil)
}
