package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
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

// A Row has each column's text, by name, as UTF-8 unless it is binary. A NULL is left out.
type Row map[string]string

// Follow applies the log's changes to the cache, until ctx ends or the Cache is closed. With UpdateFromLog it stores
// what fromRow makes of each row, which must be what the Loader would return. With any other strategy it removes the
// key, and fromRow may be nil.
//
// Every process may call it: one follows, and the rest stand by. After a failure it tries again. Its position is kept
// in the cache, and saved after the changes, so a follower that is killed misses none. With no position to go on from,
// it empties the cache and starts at the end of the log.
func (c *Cache[V]) Follow(ctx context.Context, log Log, fromRow func(Row) (V, error)) error {
	s := c.store
	f := follower{s: s, log: log}
	if _, updates := s.Strategy.(UpdateFromLog); updates {
		if fromRow == nil {
			return errors.New("cache: with UpdateFromLog, Follow needs fromRow")
		}
		f.entryOf = func(row Row) entry { return c.entryOf(row, fromRow) }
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

// entryOf returns "" if the row does not make one.
func (c *Cache[V]) entryOf(row Row, fromRow func(Row) (V, error)) (e entry) {
	var err error
	guard("fromRow", &err, func() error {
		v, err := fromRow(row)
		if err == nil {
			e, err = c.codec.encode(v)
		}
		return err
	})
	if err == nil {
		return e
	}
	if !errors.Is(err, ErrNotFound) {
		c.store.report(err)
	}
	return ""
}

// changesAtOnce is how many keys of a batch are dealt with together, so as not to wait out a round trip for each.
const changesAtOnce = 64

type follower struct {
	s       *store
	log     Log
	entryOf func(Row) entry // nil if keys are only removed
	mark    *bookmark
}

// lead waits to be the one follower, and follows until something fails.
func (f follower) lead(ctx context.Context) error {
	s := f.s
	lock, err := s.awaitLock(ctx, s.own("follower"), s.Hold)
	if err != nil {
		return err
	}
	defer lock.hold(ctx, s.Hold)()
	if f.mark, err = s.openBookmark(ctx, lock); err == nil && f.mark.position() == "" {
		err = f.startOver(ctx)
	}
	if err != nil {
		return err
	}
	// While the log is quiet, nothing else would notice a failover.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer keepAlive(ctx, s.Hold, func(ctx context.Context) error {
		err := f.mark.save(ctx, "")
		if errors.Is(err, errOvertaken) {
			cancel(err)
		}
		return err
	})()
	for err == nil {
		if err = f.log.Read(ctx, f.mark.position(), func(b Batch) error { return f.apply(ctx, b) }); errors.Is(err, ErrLogGap) {
			s.report(err)
			err = cmp.Or(f.startOver(ctx), sleep(ctx, retryPause)) // in case there is nothing but gaps
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// startOver notes the end first, so that whatever changes during the purge is still to be read.
func (f follower) startOver(ctx context.Context) error {
	end, err := f.log.End(ctx)
	if err == nil {
		err = f.s.purge(ctx)
	}
	if err != nil {
		return err
	}
	return f.mark.save(ctx, end)
}

// apply needs only the last change to each key, and then their order does not matter.
func (f follower) apply(ctx context.Context, b Batch) error {
	rows := map[string]Row{}
	for _, change := range b.Changes {
		rows[change.Key] = change.Row
	}
	var stored []string
	changes, running := errgroup.WithContext(ctx)
	changes.SetLimit(changesAtOnce)
	for key, row := range rows {
		var e entry
		if running.Err() != nil {
			break
		} else if row != nil && f.entryOf != nil {
			e, stored = f.entryOf(row), append(stored, key)
		}
		changes.Go(func() error { return f.change(ctx, key, e) })
	}
	err := cmp.Or(changes.Wait(), ctx.Err())
	if err == nil {
		err = f.mark.save(ctx, b.Position)
	}
	if err != nil {
		// This follower may have been paused, and have put these rows over those of one who took its place.
		_ = f.s.invalidate(ctx, stored...) // or they are owed
	}
	return err
}

// change stores the entry if the key is in the cache, or with "" removes the key.
func (f follower) change(ctx context.Context, key string, e entry) error {
	defer f.s.forgetLocal(key)
	if err := f.s.addToFilter(ctx, key); err != nil {
		return err
	}
	if e != "" {
		// A full server refuses a SET, and keeps the old value.
		if err := f.s.set(ctx, key, e, "XX"); !isReply(err) {
			return err
		}
	}
	return f.s.remove(ctx, key)
}
