package keyspace

import (
	"iter"

	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/value"
)

// All yields every key that has not expired. Meanwhile no key may change.
func (db *DB) All() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for e := range db.keys.all() {
			if k := (Key{e}); !db.Expired(k) && !yield(k) {
				return
			}
		}
	}
}

// Scan is dict.ScanSome over the keys. It removes the expired ones that it meets.
func (db *DB) Scan(cursor Cursor, count int, visit func(Key)) Cursor {
	return db.scan(cursor, count, true, visit)
}

func (db *DB) scan(cursor Cursor, count int, acrossSlots bool, visit func(Key)) Cursor {
	var expired []Key
	meet := func(e dict.Entry) {
		count--
		if db.Expired(Key{e}) {
			expired = append(expired, Key{e})
		} else {
			visit(Key{e})
		}
	}
	for more := true; more; {
		cursor = db.keys.step(cursor, func(s int, at uint32) uint32 { return db.keys.at(s).ScanSome(at, count, meet) })
		atStartOfSlot := cursor != 0 && uint32(cursor) == 0
		more = acrossSlots && atStartOfSlot && count > 0
	}
	for _, k := range expired {
		db.expire(k)
	}
	return cursor
}

// Random returns a key at random, if there is any.
func (db *DB) Random() (Key, bool) {
	const maxTries = 100 // while expired keys stay; then, as in Redis, one of those will do
	for tries := 0; db.Len() > 0; tries++ {
		k := Key{db.keys.at(db.keys.randomSlot(db.ks.Values.Random)).Random()}
		if !db.Expired(k) || db.ks.KeepExpired && tries == maxTries {
			return k, true
		}
		db.expire(k)
	}
	return Key{}, false
}

// Snapshot shows visit every key, with its value in the CPU's cache, until it returns
// false. Expired keys are among them, since their DEL is yet to be recorded. It
// allocates nothing and writes to no data.
func (db *DB) Snapshot(visit func(Key) bool) {
	// A key waits in a ring. Its value is asked for as it comes in, and if that leads on to
	// more, a further link is followed every few places.
	const places, placesPerStep = 16, 4
	var (
		ring    [places]Key
		leadsOn [places]bool
		n       uint
	)
	for e := range db.keys.all() {
		if n >= places && !visit(ring[n%places]) {
			return
		}
		ring[n%places], leadsOn[n%places] = Key{e}, db.ks.Values.PrefetchWhole(e.Value(), 0)
		for step := uint(1); step < value.PrefetchSteps; step++ {
			if i := (n - step*placesPerStep) % places; leadsOn[i] {
				leadsOn[i] = db.ks.Values.PrefetchWhole(ring[i].entry.Value(), int(step))
			}
		}
		n++
	}
	for i := n - min(n, places); i < n && visit(ring[i%places]); {
		i++
	}
}
