package keyspace

import (
	"math"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/minheap"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A hash's fields may have deadlines of their own; see value/timed.go. Like a key, such a field
// is removed when a command names it, or by the cron. But sampling would not do here: one
// hash may hold a million of them. So each database has a heap of its timed hashes, by their
// soonest deadlines, and the cron looks only at the top of it. Redis's counterparts are
// hashTypeGetValue and hashTypeDbActiveExpire in t_hash.c.

// Horizon is the time before which a deadline has passed.
func (ks *Keyspace) Horizon() int64 {
	if ks.Replaying {
		return math.MinInt64
	}
	return ks.now
}

// TimedHashes is the number of hashes whose fields have deadlines.
func (db *DB) TimedHashes() int { return db.timed.Len() }

// timedHashes opens the heap. An item's owner is the key's entry.
func (db *DB) timedHashes() minheap.Heap {
	return minheap.At(db.ks.Values.Mem, &db.timed, db.ks.hashPlaced)
}

func keyOf(values *value.Store, owner uint32) Key {
	return Key{dict.EntryAt(values.Mem, arena.Ref(owner))}
}

// Reschedule must follow any change to a timed hash, and any that makes a hash timed.
func (db *DB) Reschedule(name []byte) { db.reschedule(db.existing(name)) }

func (db *DB) existing(name []byte) Key {
	k, known := db.recall(name)
	if !known {
		k, _ = db.Peek(name)
	}
	return k
}

// reschedule puts a hash in the heap by its soonest deadline. With none left, it is no longer timed.
func (db *DB) reschedule(k Key) {
	h := db.ks.Values.Hash(k.Object())
	if soonest := h.Soonest(); soonest != NoDeadline {
		db.timedHashes().Set(int(*h.Place()), soonest, uint32(k.entry.Ref()))
	} else {
		db.unschedule(k)
		h.MakePlain()
	}
}

// unschedule takes a timed hash out of the heap.
func (db *DB) unschedule(k Key) {
	if place := db.ks.Values.Hash(k.Object()).Place(); *place != minheap.NoPlace {
		db.timedHashes().Remove(int(*place))
		*place = minheap.NoPlace
	}
}

// ExpireFields removes any of the named fields that have expired, from a hash that exists. The names
// are args[0], args[step] and so on. It reports whether the key is still there.
func (db *DB) ExpireFields(name []byte, args [][]byte, step int) (left bool) {
	k := db.existing(name)
	h, removed := db.ks.Values.Hash(k.Object()), 0
	for i := 0; i < len(args) && !db.ks.KeepExpired; i += step {
		if h.Expired(args[i]) {
			db.Effect("HDEL", 2).Add(scalar.Text(name), scalar.Text(args[i]))
			h.Remove(args[i])
			removed++
		}
	}
	return db.fieldsExpired(k, removed)
}

// ExpireSoonestFields is ExpireFields for any of the hash's fields, up to a limit.
func (db *DB) ExpireSoonestFields(name []byte, limit int) (left bool) {
	k := db.existing(name)
	return db.fieldsExpired(k, db.removeSoonest(k, limit))
}

func (db *DB) removeSoonest(k Key, limit int) (removed int) {
	h := db.ks.Values.Hash(k.Object())
	if removed = h.CountExpired(limit); removed == 0 || db.ks.KeepExpired {
		return 0
	}
	effect := db.Effect("HDEL", 1+removed)
	effect.Add(scalar.Text(k.Name()))
	for range removed {
		field := h.SoonestField()
		effect.Add(field)
		h.Remove(field.Bytes(new(scalar.Digits)))
	}
	return removed
}

// fieldsExpired tells of fields that have been removed. If they were the last, the key goes too.
func (db *DB) fieldsExpired(k Key, removed int) (left bool) {
	if removed == 0 {
		return true
	}
	db.ks.Stats.ExpiredFields += int64(removed)
	db.reschedule(k)
	db.announce(k.Name(), "hexpired")
	if left = db.ks.Values.Hash(k.Object()).StoredLen() > 0; !left {
		db.Notify(k.Name(), "del")
		db.Remove(k, false)
	}
	return left
}

// fieldsAreDue reports whether expireSomeFields has anything to do.
func (db *DB) fieldsAreDue() bool {
	return db.timed.Len() > 0 && db.timedHashes().Items()[0].Deadline() < db.ks.Horizon() && !db.ks.KeepExpired
}

// expireSomeFields is a step of ExpireSome.
func (db *DB) expireSomeFields() {
	const work, workPerHash = 128, 4 // a field is one
	for left := work; left > 0 && db.fieldsAreDue(); left -= workPerHash {
		k := keyOf(db.ks.Values, db.timedHashes().Items()[0].Owner)
		if db.Expired(k) {
			db.expire(k)
			continue
		}
		removed := db.removeSoonest(k, left)
		db.fieldsExpired(k, removed)
		left -= removed
	}
}
