package eviction

import (
	"math/rand/v2"
	"strconv"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// ttl is in milliseconds: ten years, so that no key expires in the longest trace at the lowest rate.
const ttl = 10 * 365 * 24 * 60 * 60 * 1000

// A realCache is the server's own keyspace. We do what the server would do for it: tell it the
// time, and have it evict when it is over the limit.
type realCache struct {
	setup
	keyspace *keyspace.Keyspace
	db       *keyspace.DB
	requests int64
	name     []byte // reused for each request
}

func newRealCache(s setup, settings evict.Settings) *realCache {
	values := value.NewStore(arena.New(), rand.New(rand.NewPCG(1, 2)), value.Limits{})
	ks := keyspace.New(values, 1)
	ks.Evictor.Configure(settings)
	db, _ := ks.DB(0)
	return &realCache{setup: s, keyspace: ks, db: db}
}

func (c *realCache) request(key uint32) (hit bool) {
	// A second's requests are one batch, and share a reading of the clock as on a busy server. Were
	// it to move between evictions, the Evictor would have leisure to take two samples for each.
	now := c.requests / int64(c.rate) * 1000
	c.keyspace.SetNow(now)
	c.requests++

	c.name = strconv.AppendUint(c.name[:0], uint64(key), 10)
	if _, found := c.db.Find(c.name, keyspace.ToRead); found {
		return true
	}
	if c.db.Len() == c.size && c.keyspace.Evictor.Policy().By == evict.Nothing {
		return false // the server would answer OOM
	}
	c.db.Set(c.name, c.keyspace.Values.NewString(scalar.Int(1)), now+ttl)
	if c.db.Len() > c.size {
		c.keyspace.Evict()
	}
	return false
}

func (c *realCache) close() { c.keyspace.Values.Mem.Close() }
