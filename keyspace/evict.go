package keyspace

import (
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
)

// Evict removes the key that the policy can best spare, and reports whether there was one.
// When to do so is for the owner to decide.
func (ks *Keyspace) Evict() bool { return ks.Evictor.Evict(&ks.evictable) }

// evictable is the Keyspace as package evict sees it: all the keys, or under a volatile policy
// those in the indexes.
type evictable struct {
	ks    *Keyspace
	found Key // by the last Find
}

// samples are a database's keys that have been looked at, a hundred or so together, and wait to be
// handed out a few at a time.
type samples struct {
	cursor  int // of the sweep round the dict
	waiting []evict.Key
}

func (db *DB) describe(k Key, spot uint64) evict.Key {
	return evict.Key{ID: evict.ID{DB: db.id, Spot: spot}, Access: k.access(), Deadline: k.Deadline()}
}

func (e *evictable) Sample(to []evict.Key, n int) []evict.Key {
	volatile, before := e.ks.Evictor.Policy().Volatile, len(to)
	for {
		keys := 0
		for _, db := range e.ks.dbs {
			count := db.Len()
			if volatile {
				count = db.volatile.len
			}
			if count <= n { // all can be looked at, as they are now
				db.samples.waiting = db.samples.waiting[:0]
			}
			if wanted := min(n, count); wanted > 0 {
				to, keys = db.appendSamples(to, wanted, volatile), keys+wanted
			}
		}
		if keys == 0 || len(to) > before {
			return to
		}
	}
}

// appendSamples gives up in a table that is very sparse, as one may be while a child runs.
// To go all round that for a key or two would slow the eviction of every other.
func (db *DB) appendSamples(to []evict.Key, wanted int, volatile bool) []evict.Key {
	const maxGatherings = 16
	if db.keys.Rehashing() {
		db.keys.Rehash(wanted) // so that when keys go in numbers, their table keeps up
	}
	for s, i := &db.samples, 0; wanted > 0 && i < maxGatherings; i++ {
		if len(s.waiting) == 0 {
			db.gatherSamples(volatile)
		}
		left := max(len(s.waiting)-wanted, 0)
		wanted -= len(s.waiting) - left
		to, s.waiting = append(to, s.waiting[left:]...), s.waiting[:left]
	}
	return to
}

func (db *DB) gatherSamples(volatile bool) {
	s := &db.samples
	if volatile {
		db.volatile.sample(func(k Key, spot uint64) { s.waiting = append(s.waiting, db.describe(k, spot)) })
		return
	}
	s.cursor = db.keys.Sample(s.cursor, func(e dict.Entry, spot dict.Spot) {
		s.waiting = append(s.waiting, db.describe(Key{e}, uint64(spot)))
	})
}

func (e *evictable) revisit(id evict.ID) (db *DB, k Key, found bool) {
	if db, _ = e.ks.DB(id.DB); e.ks.Evictor.Policy().Volatile {
		k, found = db.volatile.revisit(id.Spot)
	} else {
		k.entry, found = db.keys.Revisit(dict.Spot(id.Spot))
	}
	return db, k, found
}

func (e *evictable) Find(id evict.ID) (evict.Key, bool) {
	db, k, found := e.revisit(id)
	if e.found = k; !found {
		return evict.Key{}, false
	}
	return db.describe(k, id.Spot), true
}

func (e *evictable) Remove(id evict.ID) {
	if db, _ := e.ks.DB(id.DB); db.Expired(e.found) {
		db.expire(e.found)
	} else {
		e.ks.Stats.Evicted++
		db.discard(e.found, "evicted", e.ks.Lazy.Eviction)
	}
}

func (e *evictable) Expect(id evict.ID) {
	db, k, found := e.revisit(id)
	if !found {
		return
	}
	e.ks.Values.Mem.Prefetch(k.entry.Ref())
	e.ks.Values.PrefetchWhole(k.entry.Value(), 0)
	if e.ks.Evictor.Policy().Volatile { // a sweep would have come by way of its bucket
		db.keys.PrefetchBucket(k.Name())
	}
}

// touch records a use of a key.
func (ks *Keyspace) touch(k Key) {
	if !ks.NoTouch && !ks.Values.Dicts.ChildRunning { // with a child, even a read would have its page copied
		k.setAccess(ks.Evictor.Used(k.access()))
	}
}

// created returns the access field of a key that has just been added.
func (db *DB) created(name []byte) evict.Access {
	const keysPerFit = 256
	if db.ks.created++; db.ks.created%keysPerFit == 0 {
		db.ks.Evictor.Fit(db.ks.Len())
	}
	return db.ks.Evictor.Created(db.id, name)
}

// IdleSeconds is how long ago a key was last used, unless the policy counts uses instead.
func (ks *Keyspace) IdleSeconds(k Key) int { return ks.Evictor.IdleSeconds(k.access()) }

// History is what the eviction policy knows of a key's use.
func (ks *Keyspace) History(k Key) evict.History { return ks.Evictor.History(k.access()) }

// SetHistory gives a key another history.
func (ks *Keyspace) SetHistory(k Key, h evict.History) {
	k.setAccess(ks.Evictor.Restored(k.access(), h))
}
