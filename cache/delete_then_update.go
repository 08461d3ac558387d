package cache

import "context"

// DeleteThenUpdate removes the entry, and then updates the database. A reader who comes between the two puts the old
// value back, where it stays until it expires. It is here to be compared with: prefer any other.
type DeleteThenUpdate struct{}

func (DeleteThenUpdate) read(ctx context.Context, s *store, key string) (entry, error) {
	return s.readThrough(ctx, key, (*store).fillPlainly)
}

func (DeleteThenUpdate) write(ctx context.Context, s *store, key string, update step) error {
	err := s.remove(ctx, key)
	return s.updateThen(ctx, key, update, func(context.Context) error { return err })
}
