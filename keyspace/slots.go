package keyspace

import (
	"iter"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/dict"
)

// A cluster moves a slot at a time, so it must find a slot's keys without looking at the others. There
// a database has a dict for each slot. Otherwise it has one, as if every key were in slot 0.
//
// Redis 6.2 kept a second copy of each name, in a radix tree. This is Redis 7.4's kvstore.c.
type dicts struct {
	env   *dict.Env
	refs  []arena.Ref // by slot; Nil for one with no keys
	empty arena.Ref   // a dict that stands in for those

	len       int
	groupLens []int  // of each run of groupSize slots
	resizing  []bool // likewise: some dict there may have work for the cron
	lastFound Cursor // by SomeIn
}

const groupSize = 64

// SplitBySlot gives each slot its own dict. It is for a Keyspace that has no keys yet.
func (ks *Keyspace) SplitBySlot() {
	ks.slots = slot.Count
	for _, db := range ks.dbs {
		ks.freeContents(&db.contents)
		db.contents = ks.newContents()
	}
}

// LenIn is the number of keys in a slot, with those that have expired unnoticed.
func (db *DB) LenIn(s slot.Slot) int { return db.keys.at(int(s)).Len() }

// AllIn yields those keys. Meanwhile no key may change.
func (db *DB) AllIn(s slot.Slot) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for e := range db.keys.at(int(s)).All() {
			if !yield(Key{e}) {
				return
			}
		}
	}
}

// SomeIn returns so many of those keys, or all. A resharding takes a few away and asks again, so the search
// starts where it last found one, and not at the buckets that have been emptied.
func (db *DB) SomeIn(s slot.Slot, count int) []Key {
	d, cursor := db.keys.at(int(s)), uint32(0)
	if db.keys.lastFound>>32 == Cursor(s) {
		cursor = uint32(db.keys.lastFound)
	}
	count = min(count, d.Len())
	keys := make([]Key, 0, count)
	for len(keys) < count {
		if len(keys) == 0 {
			db.keys.lastFound = Cursor(s)<<32 | Cursor(cursor)
		}
		if cursor = d.Scan(cursor, func(e dict.Entry) { keys = append(keys, Key{e}) }); cursor == 0 && len(keys) < count {
			keys = keys[:0] // and again, from the very start
		}
	}
	return keys[:count]
}

// ScanIn is a Scan that goes straight to one slot, and ends with that.
func (db *DB) ScanIn(s slot.Slot, cursor Cursor, count int, visit func(Key)) Cursor {
	if cursor = max(cursor, Cursor(s)<<32); cursor>>32 == Cursor(s) {
		if db.LenIn(s) == 0 {
			return 0
		}
		cursor = db.scan(cursor, count, false, visit)
	}
	if cursor>>32 != Cursor(s) {
		return 0
	}
	return cursor
}

func newDicts(env *dict.Env, slots int) dicts {
	groups := (slots + groupSize - 1) / groupSize
	return dicts{env: env, refs: make([]arena.Ref, slots), empty: env.New(), groupLens: make([]int, groups), resizing: make([]bool, groups)}
}

func (ds *dicts) free(release func(dict.Entry)) {
	for s := range ds.inUse(0) {
		ds.env.Free(ds.refs[s], release)
	}
	ds.env.Free(ds.empty, nil)
}

func (ds *dicts) split() bool { return len(ds.refs) > 1 }

func (db *DB) slotOf(name []byte) int {
	if db.keys.split() {
		return int(db.ks.SlotOf(name))
	}
	return 0
}

func (ds *dicts) at(s int) dict.Dict {
	ref := ds.refs[s]
	if ref == arena.Nil {
		ref = ds.empty
	}
	return ds.env.At(ref)
}

// dictOf returns the dict that a key is in, if it is in any. Only add and delete may change what it holds.
func (db *DB) dictOf(name []byte) dict.Dict { return db.keys.at(db.slotOf(name)) }

func (ds *dicts) add(s int, name []byte, valueLen int) (e dict.Entry, added bool) {
	if ds.refs[s] == arena.Nil {
		ds.refs[s] = ds.env.New()
	}
	d := ds.at(s)
	if e, added = d.Add(name, valueLen); added {
		ds.count(s, d, 1)
	}
	return e, added
}

func (ds *dicts) count(s int, d dict.Dict, keys int) {
	ds.len += keys
	ds.groupLens[s/groupSize] += keys
	if d.Rehashing() || ds.env.ChildRunning { // which puts off a shrink
		ds.resizing[s/groupSize] = true
	}
}

// delete removes a key that is there.
func (ds *dicts) delete(s int, name []byte) {
	d := ds.at(s)
	d.Delete(name)
	ds.count(s, d, -1)
	if d.Len() == 0 && ds.split() {
		ds.env.Free(ds.refs[s], nil)
		ds.refs[s] = arena.Nil
	}
}

// reserve does nothing for slots: which of them the keys are for is not known.
func (ds *dicts) reserve(keys int) {
	if !ds.split() {
		if ds.refs[0] == arena.Nil {
			ds.refs[0] = ds.env.New()
		}
		ds.at(0).Reserve(keys)
		ds.resizing[0] = true // fewer may come
	}
}

// next returns the first slot from s on that has a dict, or else the number of slots.
func (ds *dicts) next(s int) int {
	for s < len(ds.refs) && ds.refs[s] == arena.Nil {
		if s++; s%groupSize == 0 {
			for s < len(ds.refs) && ds.groupLens[s/groupSize] == 0 {
				s += groupSize
			}
		}
	}
	return min(s, len(ds.refs))
}

func (ds *dicts) inUse(from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for s := ds.next(from); s < len(ds.refs) && yield(s); {
			s = ds.next(s + 1)
		}
	}
}

func (ds *dicts) all() iter.Seq[dict.Entry] {
	return func(yield func(dict.Entry) bool) {
		for s := range ds.inUse(0) {
			for e := range ds.at(s).All() {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// A Cursor is a place among all the dicts: a slot in its high half, and in the low a cursor of that slot's dict.
// It starts at 0, and is 0 again at the end.
type Cursor uint64

// step takes one step in the dict that a cursor is in, or in the next if that has gone.
func (ds *dicts) step(c Cursor, step func(s int, cursor uint32) (next uint32)) Cursor {
	s, cursor := ds.next(int(c>>32)%len(ds.refs)), uint32(c)
	if s == len(ds.refs) {
		return 0
	}
	if s != int(c>>32)%len(ds.refs) {
		cursor = 0
	}
	if cursor = step(s, cursor); cursor == 0 {
		s = ds.next(s+1) % len(ds.refs)
	}
	return Cursor(s)<<32 | Cursor(cursor)
}

// randomSlot gives each slot a chance in proportion to its keys, of which there must be some.
func (ds *dicts) randomSlot(random *rand.Rand) (s int) {
	rank := random.IntN(ds.len)
	for ; rank >= ds.groupLens[s/groupSize]; s += groupSize {
		rank -= ds.groupLens[s/groupSize]
	}
	for ; rank >= ds.at(s).Len(); s++ {
		rank -= ds.at(s).Len()
	}
	return s
}

// rehash finishes one dict after another until timeLeft returns false, and returns the one that it has had to leave.
func (ds *dicts) rehash(timeLeft func() bool) (d dict.Dict, left bool) {
	const bucketsPerCheck = 100
	for group, resizing := range ds.resizing {
		for s := group * groupSize; resizing && s < min((group+1)*groupSize, len(ds.refs)); s++ {
			d = ds.at(s)
			for busy := d.Rehash(0); busy; busy = d.Rehashing() {
				d.Rehash(bucketsPerCheck)
				if !timeLeft() {
					return d, true
				}
			}
		}
		ds.resizing[group] = resizing && ds.env.ChildRunning
	}
	return d, false
}

func (ds *dicts) overhead() (bytes int) {
	bytes = ds.env.At(ds.empty).Overhead()
	for s := range ds.inUse(0) {
		bytes += ds.at(s).Overhead()
	}
	return bytes
}

// fullest is the dict that stands for all, where only one can be shown.
func (ds *dicts) fullest() dict.Dict {
	best := ds.at(0)
	for s := range ds.inUse(0) {
		if ds.at(s).Len() > best.Len() {
			best = ds.at(s)
		}
	}
	return best
}
