package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/rueidis"
)

var (
	// ErrLocked says that someone else has the lock.
	ErrLocked = errors.New("cache: locked by another")
	// ErrNotOwner says that the lock has expired or been lost, and may be someone else's now.
	ErrNotOwner = errors.New("cache: the lock is no longer held")
)

// A Lock is a key that holds its owner's random token. It expires, so that a dead owner does not keep it, and then a
// slow owner must not release or extend the next one's: each step checks the token first.
//
// A pause, an eviction or a failover can still give it two owners. Let the database refuse what must never happen.
type Lock struct {
	link       link
	key, token string
}

var (
	takeScript = rueidis.NewLuaScript(`
		if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) or redis.call('GET', KEYS[1]) == ARGV[1] then return 'yes' end
		return 'no'`)
	extendScript = rueidis.NewLuaScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 'no' end
		redis.call('PEXPIRE', KEYS[1], ARGV[2])
		return 'yes'`)
	releaseScript = rueidis.NewLuaScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 'no' end
		redis.call('DEL', KEYS[1])
		return 'yes'`)
)

// TryLock takes the lock at key for the time ttl, or returns ErrLocked.
func TryLock(ctx context.Context, client rueidis.Client, key string, ttl time.Duration) (*Lock, error) {
	return newLink(client, lockTimeout, nil).tryLock(ctx, key, ttl)
}

// AwaitLock is TryLock, but waits for the lock until ctx ends.
func AwaitLock(ctx context.Context, client rueidis.Client, key string, ttl time.Duration) (*Lock, error) {
	return newLink(client, lockTimeout, nil).awaitLock(ctx, key, ttl)
}

const lockTimeout = 3 * time.Second // for a reply

func (l link) tryLock(ctx context.Context, key string, ttl time.Duration) (*Lock, error) {
	if err := errors.Join(ctx.Err(), longEnough("a lock's ttl", ttl)); err != nil {
		return nil, err
	}
	lock := &Lock{l, key, rand.Text()}
	// To give up half way could leave the lock taken, with nobody to release it.
	if err := lock.run(context.WithoutCancel(ctx), takeScript, ErrLocked, ttl); err != nil {
		return nil, err
	}
	return lock, nil
}

func (l link) awaitLock(ctx context.Context, key string, ttl time.Duration) (lock *Lock, err error) {
	err = poll(ctx, func() (_ bool, err error) {
		if lock, err = l.tryLock(ctx, key, ttl); errors.Is(err, ErrLocked) {
			return false, nil
		}
		return true, err
	})
	return lock, err
}

// Extend makes the lock last for ttl from now, or returns ErrNotOwner.
func (l *Lock) Extend(ctx context.Context, ttl time.Duration) error {
	if err := longEnough("a lock's ttl", ttl); err != nil {
		return err
	}
	return l.run(ctx, extendScript, ErrNotOwner, ttl)
}

// Unlock releases the lock, even if ctx has ended, or returns ErrNotOwner.
func (l *Lock) Unlock(ctx context.Context) error {
	return l.run(context.WithoutCancel(ctx), releaseScript, ErrNotOwner, 0)
}

func (l *Lock) run(ctx context.Context, script *rueidis.Lua, refusal error, ttl time.Duration) error {
	reply, err := l.link.eval(ctx, script, []string{l.key}, l.token, millis(ttl))
	if err == nil && reply != "yes" {
		return refusal
	}
	return err
}

// renew keeps extending the lock until stop is called.
func (l *Lock) renew(ctx context.Context, ttl time.Duration) (stop func()) {
	return keepAlive(ctx, ttl, func(ctx context.Context) error { return l.Extend(ctx, ttl) })
}

// hold is renew, and releases the lock at the end.
func (l *Lock) hold(ctx context.Context, ttl time.Duration) (release func()) {
	stop := l.renew(ctx, ttl)
	return func() {
		stop()
		_ = l.Unlock(ctx) // or it expires
	}
}
