// Package keyspace is the databases: which keys exist, what they hold and when
// they expire. Redis's counterparts are db.c and expire.c.
//
// # Keys
//
// A database is a dict, or in a cluster one for each slot (slots.go). Each entry's value is
// a value.Object, and after it, for a *volatile* key (one with a TTL), the key's *deadline*.
// See key.go. The volatile keys are also listed in the database's *index*, where each has a
// *place* (index.go). Read those two files, then Find and Set in db.go.
//
// # Expiry
//
// No timer fires when a deadline passes. A key is removed when a command next
// looks for it, or when the cron comes across it in a random sample. Either way
// no command ever sees it. See expire.go, and for the fields of hashes, fields.go.
//
// # Memory
//
// The package knows of no limit on memory. For an owner who does, it can evict a key
// (evict.go), free a large value in steps (lazyfree.go), and move all that it holds so
// that pages empty (defrag.go).
//
// # Changes
//
// Whatever changes a key calls DB.Changed afterwards; expiry and eviction, just before.
// That is the one place where the rest of the server learns of it. How to make the
// same change again is recorded apart from that, once for a command: see effects.go.
//
// # Time
//
// The package never reads a clock. Its owner calls SetNow before each batch of
// commands, so no key can expire halfway through one.
package keyspace

import (
	"slices"

	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/value"
)

// A Keyspace is all the databases.
type Keyspace struct {
	Values  *value.Store
	Evictor *evict.Evictor
	Lazy    Lazy
	Stats   Stats
	Effects Effects

	// Replaying is set while effects are being replayed. Then no key expires: each
	// must be as it was when they were recorded, and they say when it went.
	Replaying bool
	// Following is set on a replica, which replays effects as they come.
	Following bool

	// KeepExpired is set while nothing may change. A key or field that has expired is then hidden,
	// but stays.
	KeepExpired bool
	// NoTouch is set for a client whose commands do not count as uses of keys.
	NoTouch bool

	// OnChange, unless nil, is told of every change. The name is nil for one
	// that touches all of a database's keys.
	OnChange func(db *DB, name []byte, event Event)
	// OnEvent, unless nil, is told of what keyspace notifications report: most changes, and some
	// things that are none.
	OnEvent func(db *DB, name []byte, event Event)
	// OnGarbage, unless nil, is told whenever there is more work for FreeSome.
	OnGarbage func()

	count int   // of databases
	slots int   // dicts in each database
	dbs   []*DB // those that have been used, in order

	now, steady int64 // Unix milliseconds; see SetClocks

	edits       uint64
	keysCreated uint64

	evictable evictable
	garbage   []garbage // values that have gone, and wait to be freed in steps
	unfreed   int

	expected expectation // the key that has been prefetched for the running command
	// Whatever frees or moves an entry must add to moves, or recall would hand out
	// a key that is no longer there.
	moves uint64

	// For ExpireSome.
	nextToSample int // index in dbs
	expiring     dict.Prefetcher
	hashPlaced   func(entry uint32, place int) // tells a hash that it has moved in its database's heap
}

// Stats are the keyspace's counters in INFO.
type Stats struct {
	Hits, Misses  int64 // lookups for reading
	Expired       int64
	ExpiredFields int64
	ExpiredInFile int64 // and so not loaded
	Evicted       int64
	LazilyFreed   int64
	Changes       int64

	StaleShare float64 // of the keys with deadlines, by the latest samples
}

// An Event says what happened to a key, by the name that Redis's keyspace
// notifications give it: "set", "lpush", "del", "expired".
type Event string

// Quietly is the Event of a change that has no notification.
const Quietly Event = ""

// New returns count empty databases.
func New(values *value.Store, count int) *Keyspace {
	ks := &Keyspace{Values: values, Evictor: evict.New(values.Mem, values.Random), count: count, slots: 1}
	ks.evictable.ks = ks
	ks.hashPlaced = func(entry uint32, place int) { *values.Hash(keyOf(values, entry).Object()).Place() = int32(place) }
	return ks
}

// SetNow sets the time, in Unix milliseconds.
func (ks *Keyspace) SetNow(now int64) { ks.SetClocks(now, now) }

// SetClocks is SetNow for a clock that may jump. Idle times go by the steady one, which does not.
func (ks *Keyspace) SetClocks(now, steady int64) {
	ks.now, ks.steady, ks.Values.Clock = now, steady, ks
	ks.Evictor.SetClocks(now, steady)
}

// Steady is the time last set on the clock that does not jump.
func (ks *Keyspace) Steady() int64 { return ks.steady }

// Now is the time last set.
func (ks *Keyspace) Now() int64 { return ks.now }

// Edits counts the changes other than expiry and eviction.
func (ks *Keyspace) Edits() uint64 { return ks.edits }

// DB returns the database of that number, if there is one. It is made on first
// use, so a large setting for their number costs nothing.
func (ks *Keyspace) DB(id int) (*DB, bool) {
	if id < 0 || id >= ks.count {
		return nil, false
	}
	place, found := ks.search(id)
	if !found {
		db := &DB{ks: ks, id: id, contents: ks.newContents()}
		ks.dbs = slices.Insert(slices.Clip(ks.dbs), place, db) // in a copy: see DBs
	}
	return ks.dbs[place], true
}

func (ks *Keyspace) search(id int) (place int, found bool) {
	if id < len(ks.dbs) && ks.dbs[id].id == id { // as it is unless lower ones were skipped
		return id, true
	}
	return slices.BinarySearchFunc(ks.dbs, id, func(db *DB, id int) int { return db.id - id })
}

// Len is the number of keys in all the databases.
func (ks *Keyspace) Len() (keys int) {
	for _, db := range ks.dbs {
		keys += db.Len()
	}
	return keys
}

// DBs returns the databases that have been used, in order. The slice never changes, so
// a client may SELECT another while the caller is in the middle of it.
func (ks *Keyspace) DBs() []*DB { return ks.dbs }

// Swap exchanges the keys of two databases.
func (ks *Keyspace) Swap(a, b *DB) {
	a.contents, b.contents = b.contents, a.contents
	ks.moves++
	a.Changed(nil, "swapdb")
	b.Changed(nil, "swapdb")
}

// Rehash spends time on databases whose dicts are being resized, until timeLeft
// returns false. It reports whether it had to leave one that is shrinking.
func (ks *Keyspace) Rehash(timeLeft func() bool) (shrinking bool) {
	for _, db := range ks.dbs {
		if d, left := db.keys.rehash(timeLeft); left {
			return d.Rehashing() && d.Shape().Buckets[1] < d.Shape().Buckets[0]
		}
	}
	return false
}

// Close frees everything.
func (ks *Keyspace) Close() {
	for ks.FreeSome() {
		continue
	}
	for _, db := range ks.dbs {
		ks.freeContents(&db.contents)
	}
	ks.Evictor.Configure(evict.Settings{})
	ks.dbs = nil
}
