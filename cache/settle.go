package cache

import (
	"context"
	"errors"
	"fmt"
)

// updateThen changes the database and then the cache. An update that fails or panics may have committed first, so
// the second step is taken in any case.
func (s *store) updateThen(ctx context.Context, key string, update, then step) (err error) {
	defer func() {
		if stale := s.settle(ctx, key, then); err == nil {
			err = stale
		}
	}()
	return update(ctx)
}

// settle does what must follow a change to the key's row, or else owes it. Then may be nil.
func (s *store) settle(ctx context.Context, key string, then step) error {
	ctx = context.WithoutCancel(ctx)
	defer s.forgetLocal(key)
	err := s.addToFilter(ctx, key)
	if then != nil {
		if err = errors.Join(err, then(ctx)); err == nil {
			err = s.awaitReplicas(ctx, key)
		}
	}
	if err == nil {
		return nil
	}
	if !errors.Is(err, errFewReplicas) {
		s.owe(key)
	}
	return fmt.Errorf("%w: %w", ErrStale, err)
}

func (s *store) invalidate(ctx context.Context, keys ...string) error {
	for i, key := range keys {
		if err := s.settle(ctx, key, s.removal(key)); err != nil {
			s.owe(keys[i+1:]...) // rather than wait for each to time out
			return err
		}
	}
	return nil
}

var errFewReplicas = errors.New("too few replicas have the change")

// awaitReplicas returns when enough replicas have all that was done to the key. WAIT is about its own connection's
// last write, so it comes after one that leaves no trace.
func (s *store) awaitReplicas(ctx context.Context, key string) error {
	if s.Replicas == 0 {
		return nil
	}
	var copies int64
	err := s.try(ctx, func(ctx context.Context) (err error) {
		wait := s.client.B().Wait().Numreplicas(int64(s.Replicas)).Timeout(max(s.Timeout.Milliseconds()/2, 1)).Build()
		results := s.client.DoMulti(ctx, s.command("SET", s.keyOf(key)+":wait", "", "PX", "100"), wait)
		if err = results[0].Error(); err == nil {
			copies, err = results[1].AsInt64()
		}
		return err
	})
	if err == nil && copies < int64(s.Replicas) {
		return fmt.Errorf("%w: %d of %d", errFewReplicas, copies, s.Replicas)
	}
	return err
}
