package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/redis/rueidis"
)

// DoubleWrite updates the database, reads the row back and stores it, all under the key's lock, so that two writers
// cannot reach the database in one order and the cache in the other. A write causes no miss. A key that is read in the
// last quarter of its life is loaded again in the background, so a hot key never expires, and a cold one has one loader.
//
// It promises what Leases does. But writers of one key take turns, and without the cache there is no lock, so Write
// then fails before it updates anything.
type DoubleWrite struct{}

func (d DoubleWrite) read(ctx context.Context, s *store, key string) (entry, error) {
	e, pttl, err := s.getAnd(ctx, key, func() rueidis.Completed { return s.command("PTTL", s.keyOf(key)) })
	if left, _ := pttl.AsInt64(); e.answers() && e != absence && time.Duration(left)*time.Millisecond < s.TTL/4 {
		s.chore(ctx, s.keyOf(key), s.LoadTimeout, func(ctx context.Context) error {
			err := d.renew(ctx, s, key)
			_ = sleep(ctx, min(s.TTL, s.Hold)/8) // while there are writers, even a new entry is near its end
			return err
		})
	}
	return s.orFill(ctx, key, e, err, !s.NoSingleLoader, (*store).fillLeased)
}

// renew loads again. Only to put off the deadline would keep a stale value for as long as it is popular.
func (d DoubleWrite) renew(ctx context.Context, s *store, key string) error {
	lock, err := s.tryLock(ctx, s.keyOf(key)+":lock", s.Hold)
	if errors.Is(err, ErrLocked) {
		return nil // its holder is renewing the key
	} else if err != nil {
		return err
	}
	defer lock.hold(ctx, s.Hold)()
	return d.copyRow(ctx, s, key, "")
}

func (d DoubleWrite) write(ctx context.Context, s *store, key string, update step) error {
	waiting, cancel := context.WithTimeout(ctx, s.LoadTimeout)
	defer cancel()
	lock, err := s.awaitLock(waiting, s.keyOf(key)+":lock", s.Hold)
	if err != nil {
		if ended(ctx) == nil && ended(waiting) != nil {
			err = ErrLocked
		}
		return fmt.Errorf("nothing was written: %w", err)
	}
	defer lock.hold(ctx, s.Hold)()
	w := s.announce(ctx, key)
	return w.updateThen(ctx, update, func(ctx context.Context) error {
		loading, cancel := s.detach(ctx, s.LoadTimeout)
		defer cancel()
		if err := d.copyRow(loading, s, key, w.token); err != nil {
			s.report(err)
			return w.leave(ctx)
		}
		return nil
	})
}

// The KEYS are those of keysOf. ARGV: the stamp, the entry, its life, the writer, and Hold.
var copyScript = rueidis.NewLuaScript(`
	redis.call('SREM', KEYS[2], ARGV[4])
	local latest = redis.call('GET', KEYS[3]) == ARGV[1]
	if latest then redis.call('DEL', KEYS[3]) end
	if not latest or ARGV[3] == '' then redis.call('DEL', KEYS[1]) return 'no' end
	redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
	if redis.call('EXISTS', KEYS[2]) == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[5], 'LT') end
	return 'yes'`)

// copyRow stores the row as it is now. A lock can be lost, so it also leaves a stamp before it loads, and removes the
// entry instead if anyone has stamped or removed it since.
func (DoubleWrite) copyRow(ctx context.Context, s *store, key, writer string) error {
	keys, stamp := s.keysOf(key), ""
	err := s.try(ctx, func(ctx context.Context) error {
		stamp = rand.Text() // new for each try, as a lease is
		return s.client.Do(ctx, s.command("SET", keys[2], stamp, "PX", millis(s.Hold))).Error()
	})
	if err != nil {
		return err
	}
	stop := (&Lock{s.link, keys[2], stamp}).renew(ctx, s.Hold)
	e, err := s.load(ctx, key)
	if stop(); err == nil {
		_, err = s.eval(ctx, copyScript, keys, stamp, string(e), s.lifeOf(e), writer, millis(s.Hold))
	}
	return err
}
