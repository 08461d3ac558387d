package cache

import "context"

// UpdateThenDelete updates the database, and then removes the entry: the usual "cache-aside". A reader who loads
// before the update and fills after the removal still leaves the old value, until it expires. So does a writer that
// dies between its two steps.
type UpdateThenDelete struct{}

func (UpdateThenDelete) read(ctx context.Context, s *store, key string) (entry, error) {
	return s.readThrough(ctx, key, (*store).fillPlainly)
}

func (UpdateThenDelete) write(ctx context.Context, s *store, key string, update step) error {
	return s.updateThen(ctx, key, update, s.removal(key))
}
