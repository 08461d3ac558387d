package keyspace

import (
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
)

// These open what a database hides, for a caller who shows it and changes nothing.

// DictIn is the dict of a slot. Outside a cluster, all keys are in that of slot 0.
func (db *DB) DictIn(s slot.Slot) dict.Dict { return db.keys.at(int(s)) }

// NextInUse returns the first slot, from the given one on, that has a dict.
func (db *DB) NextInUse(from int) (_ slot.Slot, found bool) {
	s := db.keys.next(from)
	return slot.Slot(s), s < len(db.keys.refs)
}

// FirstVolatile returns up to so many keys from the index of those with deadlines.
func (db *DB) FirstVolatile(most int) (keys []Key) {
	for place := range min(most, db.volatile.len) {
		keys = append(keys, db.volatile.key(place))
	}
	return keys
}

// KeyIn is the key that an entry of such a dict holds.
func KeyIn(e dict.Entry) Key { return Key{e} }

// Evictable is what a policy knows of the key.
func (k Key) Evictable(id evict.ID) evict.Key { return describe(k, id) }

// Candidate returns the key that waits in the eviction pool under an ID, if it is still there.
func (ks *Keyspace) Candidate(id evict.ID) (Key, bool) {
	_, k, found := ks.evictable.revisit(id)
	return k, found
}
