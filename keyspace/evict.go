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

func describe(k Key, id evict.ID) evict.Key {
	return evict.Key{ID: id, Access: k.access(), Deadline: k.Deadline()}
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
	if d := db.keys.at(0); d.Rehashing() {
		d.Rehash(wanted) // so that when keys go in numbers, their table keeps up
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
	const buckets = 128
	switch s := &db.samples; {
	case volatile:
		db.volatile.sample(func(k Key, spot uint64) {
			s.waiting = append(s.waiting, describe(k, evict.ID{DB: int32(db.id), Spot: spot}))
		})
	case db.keys.split():
		db.sampleSlots()
	default:
		s.cursor = db.sampleDict(0, s.cursor, buckets)
	}
}

// sampleSlots does not sweep, but takes a short stretch at random. The keys of one slot may share a
// hash tag, and all be hot. A sweep would see nothing else for a long while.
func (db *DB) sampleSlots() {
	const buckets, least = 32, 20
	random := db.ks.Values.Random
	first := db.keys.randomSlot(random)
	sizes := db.keys.at(first).Shape().Buckets
	cursor := random.IntN(max(sizes[0], sizes[1])) &^ (buckets - 1)
	for s := range db.keys.inUse(first) {
		db.sampleDict(s, cursor, buckets)
		if len(db.samples.waiting) >= least {
			break
		}
		cursor = 0
	}
}

func (db *DB) sampleDict(slot, cursor, buckets int) (next int) {
	return db.keys.at(slot).Sample(cursor, buckets, func(e dict.Entry, spot dict.Spot) {
		id := evict.ID{DB: int32(db.id), Slot: int32(slot), Spot: uint64(spot)}
		db.samples.waiting = append(db.samples.waiting, describe(Key{e}, id))
	})
}

func (e *evictable) revisit(id evict.ID) (db *DB, k Key, found bool) {
	db, _ = e.ks.DB(int(id.DB))
	if e.ks.Evictor.Policy().Volatile {
		k, found = db.volatile.revisit(id.Spot)
	} else {
		k.entry, found = db.keys.at(int(id.Slot)).Revisit(dict.Spot(id.Spot))
	}
	return db, k, found
}

func (e *evictable) Find(id evict.ID) (evict.Key, bool) {
	_, k, found := e.revisit(id)
	e.found = k
	if !found {
		return evict.Key{}, false
	}
	return describe(k, id), true
}

func (e *evictable) Remove(id evict.ID) {
	if db, _ := e.ks.DB(int(id.DB)); db.Expired(e.found) {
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
		db.dictOf(k.Name()).PrefetchBucket(k.Name())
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
	if db.ks.keysCreated++; db.ks.keysCreated%keysPerFit == 0 {
		db.ks.Evictor.FitSketch(db.ks.Len())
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
