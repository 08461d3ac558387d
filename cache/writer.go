package cache

import (
	"context"
	"crypto/rand"

	"github.com/redis/rueidis"
)

// A writer is a member of the key's set of writers, from before its update until it has dealt with the cache. While
// the set exists, no entry is given a longer life than the set has. So if the writer dies, both expire.
type writer struct {
	s          *store
	key, token string
	stop       func()
}

// The KEYS are those of keysOf.
var (
	// The first time, a lease is void: it was granted with no deadline.
	announceScript = rueidis.NewLuaScript(`
		redis.call('PEXPIRE', KEYS[1], ARGV[2], 'LT')
		if redis.call('SADD', KEYS[2], ARGV[1]) == 1 and redis.pcall('GETRANGE', KEYS[1], 0, 0) == '?' then
			redis.call('DEL', KEYS[1])
		end
		redis.call('PEXPIRE', KEYS[2], ARGV[2])
		return 'yes'`)
	leaveScript = rueidis.NewLuaScript(`
		redis.call('DEL', KEYS[1], KEYS[3])
		redis.call('SREM', KEYS[2], ARGV[1])
		return 'yes'`)
)

// announce does not fail: a write goes on without the cache.
func (s *store) announce(ctx context.Context, key string) *writer {
	w := &writer{s: s, key: key, token: rand.Text()}
	send := func(ctx context.Context) error {
		if s.down.Load() {
			return errDown
		}
		_, err := s.eval(ctx, announceScript, s.keysOf(key), w.token, millis(s.Hold))
		return err
	}
	_ = send(ctx)
	w.stop = keepAlive(ctx, s.Hold, send)
	return w
}

// leave removes the entry, and the writer from the set.
func (w *writer) leave(ctx context.Context) error {
	w.stop()
	_, err := w.s.eval(ctx, leaveScript, w.s.keysOf(w.key), w.token)
	return err
}
