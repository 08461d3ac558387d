package keyspace

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
)

// Evict removes the key that the policy can best spare, and reports whether there was one.
// When to do so is for the owner to decide.
func (ks *Keyspace) Evict() bool { return ks.Evictor.Evict((*evictable)(ks)) }

// evictable is the Keyspace as package evict sees it.
type evictable Keyspace

func (db *DB) describe(k Key) evict.Key {
	return evict.Key{DB: db.id, Name: k.Name(), Access: k.access(), ID: uint32(k.entry.Ref()), Deadline: k.Deadline()}
}

func (ks *evictable) Sample(to []evict.Key, n int, volatile bool) []evict.Key {
	for _, db := range ks.dbs {
		if !volatile {
			db.keys.Sample(&db.hand, n, func(e dict.Entry) { to = append(to, db.describe(Key{e})) })
			continue
		}
		db.keys.Rehash(min(n, db.volatile.len)) // as Sample does
		for range min(n, db.volatile.len) {
			to = append(to, db.describe(db.volatile.next()))
		}
	}
	return to
}

func (ks *evictable) Random(volatile bool) (evict.Key, bool) {
	count := func(db *DB) int {
		if volatile {
			return db.volatile.len
		}
		return db.Len()
	}
	total := 0
	for _, db := range ks.dbs {
		total += count(db)
	}
	if total == 0 {
		return evict.Key{}, false
	}
	i, place := 0, ks.Values.Random.IntN(total)
	for ; place >= count(ks.dbs[i]); i++ {
		place -= count(ks.dbs[i])
	}
	db := ks.dbs[i]
	if volatile {
		return db.describe(db.volatile.key(place)), true
	}
	return db.describe(Key{db.keys.Random()}), true
}

func (ks *evictable) Find(id int, name []byte) (evict.Key, bool) {
	db, _ := (*Keyspace)(ks).DB(id)
	if k, found := db.Peek(name); found {
		return db.describe(k), true
	}
	return evict.Key{}, false
}

func (ks *evictable) Remove(victim evict.Key) {
	db, _ := (*Keyspace)(ks).DB(victim.DB)
	k := Key{dict.EntryAt(ks.Values.Mem, arena.Ref(victim.ID))}
	if db.expired(k) {
		db.expire(k)
		return
	}
	ks.Stats.Evicted++
	db.discard(k, "evicted", ks.Lazy.Eviction)
}

// touch records a use of a key.
func (ks *Keyspace) touch(k Key) {
	if !ks.Values.Dicts.ChildRunning { // or even a read would have its page copied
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
