package cache

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/rueidis"
)

// A writer is a member of the key's set of writers, from before its update until it has dealt with the cache. While
// the set exists, whatever is cached expires within Hold. So that is how long a writer that dies leaves it stale.
type writer struct {
	s          *store
	key, token string
	stop       func()
}

// The KEYS are those of keysOf.
var (
	// ARGV: the member, Hold, and how long the set must last. A lease from before the set has no deadline, so it goes.
	joinScript = rueidis.NewLuaScript(`
		redis.call('PEXPIRE', KEYS[1], ARGV[2], 'LT')
		if redis.call('SADD', KEYS[2], ARGV[1]) == 1 and redis.pcall('GETRANGE', KEYS[1], 0, 0) == '?' then
			redis.call('DEL', KEYS[1])
		end
		if redis.call('PTTL', KEYS[2]) < tonumber(ARGV[3]) then redis.call('PEXPIRE', KEYS[2], ARGV[3]) end
		return 'yes'`)
	leaveScript = rueidis.NewLuaScript(`
		redis.call('DEL', KEYS[1], KEYS[3])
		redis.call('SREM', KEYS[2], ARGV[1])
		return 'yes'`)
)

// announce does not fail: a write goes on without the cache.
func (s *store) announce(ctx context.Context, key string) *writer {
	w := &writer{s: s, key: key, token: rand.Text()}
	stay := func(ctx context.Context) error { return w.join(ctx, w.token, s.Hold) }
	_ = stay(ctx)
	w.stop = keepAlive(ctx, s.Hold, stay)
	return w
}

func (w *writer) join(ctx context.Context, member string, life time.Duration) error {
	if w.s.avoids(w.key) {
		return errDown
	}
	_, err := w.s.eval(ctx, joinScript, w.s.keysOf(w.key), member, millis(w.s.Hold), millis(life))
	return err
}

// updateThen is the store's. But an update that was given up may still be waiting in the database, and commit after
// the cache has been dealt with. So one that fails leaves a member in the set, for LoadTimeout.
func (w *writer) updateThen(ctx context.Context, update, then step) error {
	committed := false
	return w.s.updateThen(ctx, w.key, func(ctx context.Context) error {
		err := update(ctx)
		committed = err == nil
		return err
	}, func(ctx context.Context) error {
		w.stop()
		if !committed {
			_ = w.join(ctx, "in doubt", w.s.LoadTimeout)
		}
		return then(ctx)
	})
}

// leave removes the entry, and the writer from the set.
func (w *writer) leave(ctx context.Context) error {
	_, err := w.s.eval(ctx, leaveScript, w.s.keysOf(w.key), w.token)
	if isReply(err) {
		return w.s.remove(ctx, w.key) // the set expires
	}
	return err
}
