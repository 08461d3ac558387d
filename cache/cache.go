package cache

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/rueidis"
)

// The errors to look for, with errors.Is.
var (
	// ErrNotFound is what a Loader returns for a row that does not exist, and what Get then returns.
	ErrNotFound = errors.New("cache: not found")
	// ErrNotReady says that another reader is loading the row, which may or may not exist. See TimedRefresh.
	ErrNotReady = errors.New("cache: not ready")
	// ErrOverloaded says that a load was refused, to protect the database.
	ErrOverloaded = errors.New("cache: too many loads from the database")
	// ErrStale says that a write did reach the database, so do not repeat it. The cache may have the old value
	// until the removal, which is tried again in the background, succeeds.
	ErrStale = errors.New("cache: the database is updated, but the cache may be stale")
	// ErrClosed is returned after Close.
	ErrClosed = errors.New("cache: closed")
)

// A Loader reads one row from the database. If there is none it returns ErrNotFound or sql.ErrNoRows.
//
// Its result may serve many readers, so its context has one reader's values but not that reader's deadline: it ends
// after Options.LoadTimeout. No error is cached, and a panic becomes an error.
type Loader[V any] func(ctx context.Context, key string) (V, error)

// A Strategy keeps the cache in step with the database. All who share a cache's name must use the same one.
//
// They are [Leases], [DeleteThenUpdate], [UpdateThenDelete], [DelayedDelete], [DeleteFromLog], [DoubleWrite],
// [UpdateFromLog] and [TimedRefresh].
type Strategy interface {
	read(ctx context.Context, s *store, key string) (entry, error)
	write(ctx context.Context, s *store, key string, update step) error
}

// A step is one thing done to the database or the cache.
type step = func(context.Context) error

// A Cache holds values of one type. It is safe for concurrent use.
type Cache[V any] struct {
	store *store
	codec codec[V]
	local *localTier[V] // or nil
}

// New returns the cache of the given name. It sends nothing, so it works while the server is down. The client stays
// yours to close, after the Cache.
func New[V any](client rueidis.Client, name string, load Loader[V], options Options) (*Cache[V], error) {
	if client == nil || load == nil {
		return nil, errors.New("cache: New needs a client and a loader")
	}
	if name == "" || strings.ContainsAny(name, ":{}") {
		return nil, fmt.Errorf("cache: the name %q must not be empty, or have a colon or a brace", name)
	}
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &Cache[V]{}
	if c.codec, err = newCodec[V](options.Codec); err != nil {
		return nil, err
	}
	c.store = newStore(client, name, options, func(ctx context.Context, key string) (entry, error) {
		v, err := load(ctx, key)
		if err != nil {
			return "", err
		}
		return c.codec.encode(v)
	})
	if options.Local != nil {
		c.local = newLocalTier(c.store, c.codec)
		c.store.forgetLocal = c.local.forget
	}
	return c, nil
}

// Get returns the key's value, from the cache or else from the database. The value is the caller's own, to change at
// will. Get does not fail because the cache does, unless with ErrOverloaded.
func (c *Cache[V]) Get(ctx context.Context, key string) (v V, err error) {
	s := c.store
	if err := s.usable(ctx); err != nil {
		return v, err
	}
	var hot *watch[V]
	if c.local != nil {
		var held *localCopy[V]
		if held, hot = c.local.find(key); held != nil {
			s.counts.localHits.Add(1)
			return c.local.value(held)
		}
	}
	for retried := false; ; retried = true {
		e, err := s.Strategy.read(ctx, s, key)
		if err != nil {
			return v, err
		}
		v, err := c.codec.decode(e)
		if err == nil || e == absence {
			if hot != nil {
				c.local.offer(ctx, key, e, hot)
			}
			return v, err
		}
		if retried {
			return v, err
		}
		// Another version of the program may have stored another type.
		s.report(err)
		_ = s.invalidate(ctx, key) // or it is owed, and the next read goes round the cache
	}
}

// Write calls update, at most once, and brings the cache into line. Update must change the key's row (or insert it, or
// delete it) and commit before it returns.
//
// Once update has begun the cache is dealt with whatever happens: an error, a panic, or the end of ctx. Write returns
// update's error, or else ErrStale if the cache could not be reached. Any other error means that update did not run.
func (c *Cache[V]) Write(ctx context.Context, key string, update func(context.Context) error) error {
	s := c.store
	if err := s.usable(ctx); err != nil {
		return err
	}
	if !s.enter() {
		return ErrClosed
	}
	defer s.working.Done()
	// Also before the update, or a writer that died would leave a row that the filter denies.
	if !s.avoids(key) {
		_ = s.addToFilter(ctx, key) // it is added again afterwards, where a failure counts
	}
	return s.Strategy.write(ctx, s, key, update)
}

// Invalidate removes keys whose rows were changed without Write. It goes on if ctx ends, and its error is ErrStale.
func (c *Cache[V]) Invalidate(ctx context.Context, keys ...string) error {
	if !c.store.enter() {
		return ErrClosed
	}
	defer c.store.working.Done()
	return c.store.invalidate(ctx, keys...)
}

// Close cancels loads, and waits for writes and delayed deletes. It returns ErrStale if a removal is still owed.
func (c *Cache[V]) Close() error {
	err := c.store.close()
	if c.local != nil {
		c.local.close()
	}
	return err
}

// Stats count what a Cache has done since New.
type Stats struct {
	LocalHits int64 // reads answered in this process
	Hits      int64 // reads answered by an entry on the server
	Misses    int64 // all other reads
	Filtered  int64 // misses answered by the Bloom filter
	Loads     int64 // calls of the Loader
	Refused   int64 // loads that got ErrOverloaded
	Errors    int64 // failures that were worked around
	Down      bool  // whether the cache is out of reach, or removals are owed
}

// Stats returns the counts so far.
func (c *Cache[V]) Stats() Stats {
	n := &c.store.counts
	return Stats{
		n.localHits.Load(), n.hits.Load(), n.misses.Load(), n.filtered.Load(), n.loads.Load(), n.refused.Load(), n.errors.Load(),
		c.store.down.Load(),
	}
}
