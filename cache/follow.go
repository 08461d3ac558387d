package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/rueidis"
)

// A Log is a database's record of the changes to one table, in the order of their commits. Packages binlog and
// sqlitelog have one each. A position means something only to its Log, and is never "".
type Log interface {
	// End returns the position after the last change.
	End(ctx context.Context) (position string, err error)
	// Read calls apply with all that follows a position, and waits for more, until something fails or ctx ends.
	Read(ctx context.Context, after string, apply func(Batch) error) error
}

// ErrLogGap is what a Log returns when it cannot say what changed: the position is no longer in it, or the table was
// altered or emptied.
var ErrLogGap = errors.New("cache: the log has a gap")

// A Batch is some changes, and the position after them.
type Batch struct {
	Changes  []Change
	Position string
}

// A Change is to one row.
type Change struct {
	Key string
	Row Row // as it now is; nil if it was deleted, or the log does not have all of it
}

// A Row has each column's text, by name. A NULL is left out.
type Row map[string]string

// An updater is a Strategy that stores the rows in a log.
type updater interface {
	apply(ctx context.Context, s *store, key string, e entry) error
}

// Follow applies the log's changes to the cache, until ctx ends or the Cache is closed. With UpdateFromLog it stores
// what fromRow makes of each row, which must be what the Loader would return. With any other strategy it removes the
// key, and fromRow may be nil.
//
// Every process may call it: one follows, and the rest stand by. After a failure it tries again. Its position is kept
// in the cache, and saved after the changes, so a follower that is killed misses none. With no position to go on from,
// it empties the cache and starts at the end of the log.
func (c *Cache[V]) Follow(ctx context.Context, log Log, fromRow func(Row) (V, error)) error {
	s := c.store
	f := follower{s: s, log: log, change: func(ctx context.Context, change Change) error { return s.remove(ctx, change.Key) }}
	if strategy, updates := s.Strategy.(updater); updates {
		if fromRow == nil {
			return errors.New("cache: with UpdateFromLog, Follow needs fromRow")
		}
		f.change = func(ctx context.Context, change Change) error {
			if e, known := c.entryFrom(change.Row, fromRow); known {
				return strategy.apply(ctx, s, change.Key, e)
			}
			return s.remove(ctx, change.Key)
		}
	}
	if !s.enter() {
		return ErrClosed
	}
	defer s.working.Done()
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	for pause := retryPause; running.Err() == nil; pause = min(2*pause, time.Second) {
		if err := f.lead(running); running.Err() == nil {
			s.report(fmt.Errorf("following the log: %w", err))
			_ = sleep(running, pause)
		}
	}
	return s.usable(ctx)
}

func (c *Cache[V]) entryFrom(row Row, fromRow func(Row) (V, error)) (e entry, known bool) {
	if row == nil {
		return "", false
	}
	var err error
	guard("fromRow", &err, func() error {
		v, err := fromRow(row)
		if err == nil {
			e, err = c.codec.encode(v)
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		c.store.report(err)
	}
	return e, err == nil
}

type follower struct {
	s      *store
	log    Log
	change func(context.Context, Change) error

	lock     *Lock
	mutex    sync.Mutex // for saving
	position string     // as last saved
}

// lead waits to be the one follower, and follows until something fails.
func (f *follower) lead(ctx context.Context) (err error) {
	s := f.s
	if f.lock, err = s.awaitLock(ctx, s.own("follower"), s.Hold); err != nil {
		return err
	}
	defer f.lock.hold(ctx, s.Hold)()
	err = s.try(ctx, func(ctx context.Context) error {
		saved, err := entryIn(s.client.Do(ctx, s.command("GET", s.own("position"))))
		f.position = string(saved)
		return err
	})
	if err == nil && f.position == "" {
		err = f.startOver(ctx)
	}
	if err != nil {
		return err
	}
	// While the log is quiet, nothing else would notice a failover.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer keepAlive(ctx, s.Hold, func(ctx context.Context) error {
		err := f.save(ctx, "")
		if errors.Is(err, errOvertaken) {
			cancel(err)
		}
		return err
	})()
	for err == nil {
		if err = f.log.Read(ctx, f.position, func(b Batch) error { return f.apply(ctx, b) }); errors.Is(err, ErrLogGap) {
			s.report(err)
			err = cmp.Or(f.startOver(ctx), sleep(ctx, retryPause)) // in case there is nothing but gaps
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// startOver notes the end first, so that whatever changes during the purge is still to be read.
func (f *follower) startOver(ctx context.Context) error {
	end, err := f.log.End(ctx)
	if err == nil {
		err = f.s.purge(ctx)
	}
	if err != nil {
		return err
	}
	return f.save(ctx, end)
}

func (f *follower) apply(ctx context.Context, b Batch) (err error) {
	defer func() {
		if errors.Is(cmp.Or(context.Cause(ctx), err), errOvertaken) {
			for _, change := range b.Changes {
				_ = f.s.invalidate(ctx, change.Key) // these rows may have replaced newer ones
			}
		}
	}()
	for _, change := range b.Changes {
		if err := f.s.addToFilter(ctx, change.Key); err != nil {
			return err
		}
		if err := f.change(ctx, change); err != nil {
			// A full server refuses a SET, and keeps the old value.
			if !isReply(err) || f.s.remove(ctx, change.Key) != nil {
				return err
			}
		}
		f.s.forgetLocal(change.Key)
	}
	return f.save(ctx, b.Position)
}

var errOvertaken = errors.New("cache: another follower has taken over, or a failover has moved the position")

// KEYS: the position and the lock. ARGV: the token, the old position, the new one, and how long to hold the lock.
// Either key may have been evicted or flushed, which loses no change. The position is first deleted, as a script that
// has begun to write is not refused for lack of memory.
var saveScript = rueidis.NewLuaScript(`
	local position, owner = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
	if owner and owner ~= ARGV[1] or position and position ~= ARGV[2] and position ~= ARGV[3] then return 'no' end
	redis.call('DEL', KEYS[1])
	redis.call('SET', KEYS[1], ARGV[3])
	redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[4])
	return 'yes'`)

// save moves the position on, or with "" only checks it. As it is replicated with the entries, a failover that loses
// changes moves it back too.
func (f *follower) save(ctx context.Context, position string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	position = cmp.Or(position, f.position)
	reply, err := f.s.eval(ctx, saveScript, []string{f.s.own("position"), f.lock.key}, f.lock.token, f.position, position, millis(f.s.Hold))
	if err != nil {
		return err
	}
	if reply != "yes" {
		return errOvertaken
	}
	if position != f.position { // a check must not write it, as lead reads it unlocked
		f.position = position
	}
	return nil
}
