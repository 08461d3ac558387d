package keyspace

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/minheap"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A DB is one numbered database.
type DB struct {
	ks *Keyspace
	id int
	contents
}

// contents is the part of a database that SWAPDB moves.
type contents struct {
	keys     dicts
	volatile index
	timed    minheap.Header // of the hashes whose fields have deadlines
	samples  samples        // for eviction
	avgTTL   int64          // milliseconds; an estimate, from sampling
}

func (ks *Keyspace) newContents() contents {
	return contents{keys: newDicts(ks.Values.Dicts, ks.slots), volatile: index{mem: ks.Values.Mem}}
}

func (ks *Keyspace) freeContents(c *contents) {
	c.keys.free(func(e dict.Entry) { ks.Values.Free(Key{e}.Object()) })
	c.volatile.free()
	minheap.At(ks.Values.Mem, &c.timed, nil).Free()
}

// ID is the database's number.
func (db *DB) ID() int { return db.id }

// Len is the number of keys, with those that have expired unnoticed.
func (db *DB) Len() int { return db.keys.len }

// Volatile is the number of keys with a deadline, and an estimate of their mean
// time to live in milliseconds.
func (db *DB) Volatile() (count int, avgTTL int64) { return db.volatile.len, db.avgTTL }

// Overhead is the bytes that the database takes apart from its keys: for its dict, and for
// the indexes of those with deadlines.
func (db *DB) Overhead() (main, volatile int) {
	return db.keys.overhead(), len(db.volatile.blocks)*blockSize + db.timedHashes().Size()
}

// Shape is the shape of the database's dict, or in a cluster, of that with the most keys.
func (db *DB) Shape() dict.Shape { return db.keys.fullest().Shape() }

// Size is the bytes that a key takes, with its value and its share of the Overhead. For samples,
// see value.Store.Size.
func (db *DB) Size(k Key, samples int) int {
	bytes := k.entry.Size() + refSize + db.ks.Values.Size(k.Object(), samples)
	if k.volatile() {
		bytes += refSize
	}
	if k.timed() {
		bytes += arena.SizeOf[minheap.Item]()
	}
	return bytes
}

// Flush removes every key.
func (db *DB) Flush(lazily bool) {
	keys, flushed := db.Len(), db.contents
	if keys == 0 {
		return
	}
	if lazily && db.ks.mayPutOff() {
		db.ks.putOff(garbage{keys: &flushed}, keys)
	} else {
		db.ks.freeContents(&flushed)
	}
	db.ks.moves++
	db.contents = db.ks.newContents()
	db.ks.Stats.Changes += int64(keys - 1) // each key counts as a change
	db.Changed(nil, "flushdb")
}

// Changed records that a key has been created, changed or removed.
func (db *DB) Changed(name []byte, event Event) {
	db.ks.edits++
	db.announce(name, event)
}

// announce is Changed for what is no command's edit, such as expiry.
func (db *DB) announce(name []byte, event Event) {
	db.ks.Stats.Changes++
	if db.ks.OnChange != nil {
		db.ks.OnChange(db, name, event)
	}
	if name != nil && event != Quietly {
		db.Notify(name, event)
	}
}

// Amended records a change to a key that WATCH and clients' caches take no notice of, such as one
// to a stream's consumer groups.
func (db *DB) Amended() {
	db.ks.edits++
	db.ks.Stats.Changes++
}

// Notify reports an event that Changed does not.
func (db *DB) Notify(name []byte, event Event) {
	if db.ks.OnEvent != nil {
		db.ks.OnEvent(db, name, event)
	}
}

// A Purpose is why a key is looked for.
type Purpose uint8

// The purposes.
const (
	ToRead    Purpose = iota // a use of the key, and a hit or a miss
	ToWrite                  // a use of the key
	ToInspect                // a hit or a miss, as for TYPE and TTL
	ToCheck                  // neither a use, nor a hit or a miss
)

// Find returns the key of that name, unless there is none or it has expired. It is Redis's
// lookupKey, with expireIfNeeded.
func (db *DB) Find(name []byte, purpose Purpose) (Key, bool) {
	k, found := db.recall(name) // a shortcut; see prefetch.go
	if !found {
		k.entry, found = db.dictOf(name).Find(name)
	}
	if found && db.Expired(k) {
		db.expire(k)
		found = false
	}
	switch {
	case purpose == ToWrite || purpose == ToCheck:
	case found:
		db.ks.Stats.Hits++
	default:
		db.ks.Stats.Misses++
		db.Notify(name, "keymiss")
	}
	if found && (purpose == ToWrite || purpose == ToRead && db.ks.Evictor.Policy().By != evict.LRM) { // to LRM, a read is no use
		db.ks.touch(k)
	}
	return k, found
}

// Peek returns the key of that name even if it has expired. It changes nothing, and is
// neither a hit nor a miss.
func (db *DB) Peek(name []byte) (Key, bool) {
	e, found := db.dictOf(name).Peek(name)
	return Key{e}, found
}

// Set makes a key hold a draft, in place of anything that it held. The deadline
// may be NoDeadline or KeepDeadline.
func (db *DB) Set(name []byte, draft value.Object, deadline int64) Key {
	k, known := db.recall(name)
	added := false
	if !known {
		k.entry, added = db.keys.add(db.slotOf(name), name, entrySize(draft, deadline))
	}
	switch {
	case added:
		db.Notify(name, "new")
		return db.fill(k, draft, db.created(name), max(deadline, NoDeadline), noPlace) // it has no deadline to keep
	case db.Expired(k):
		db.expire(k)
		return db.Set(name, draft, deadline)
	}
	db.ks.touch(k)
	return db.Replace(k, draft, deadline)
}

// Replace is Set for a key that has been found. Say that it held "9" with no
// deadline, and is to hold "ten" with one. The old value is freed; refit moves the
// key to an entry with room for "ten" and a deadline; fill copies the draft in; and
// writeDeadline adds the deadline and gives the key a place in the index.
func (db *DB) Replace(k Key, draft value.Object, deadline int64) Key {
	if deadline == KeepDeadline {
		deadline = k.Deadline()
	}
	access, old := k.access(), k.Object()
	if old.Timed() {
		db.unschedule(k)
	}
	db.ks.free(old, db.ks.Lazy.ServerDel)
	k, place := db.refit(k, entrySize(draft, deadline), deadline)
	return db.fill(k, draft, access, deadline, place)
}

// SetDeadline gives a key a deadline, or with NoDeadline takes it away.
func (db *DB) SetDeadline(k Key, deadline int64) Key {
	k, place := db.refit(k, entrySize(k.Object(), deadline), deadline)
	db.writeDeadline(k, deadline, place)
	return k
}

func entrySize(o value.Object, deadline int64) int {
	if deadline >= 0 {
		return len(o) + expirySize
	}
	return len(o)
}

// refit resizes k's entry. It returns k's place in the index, if it has one and
// is to keep it.
func (db *DB) refit(k Key, size int, deadline int64) (_ Key, place int) {
	place = noPlace
	switch {
	case !k.volatile():
	case deadline == NoDeadline:
		db.volatile.remove(k)
	default:
		place = k.place()
	}
	if size != len(k.entry.Value()) {
		db.ks.moves++
		k.entry = db.dictOf(k.Name()).Resize(k.entry, size)
		if place != noPlace {
			*db.volatile.slot(place) = k.entry.Ref()
		}
	}
	return k, place
}

// fill writes the whole value of an entry that has the right size for it.
func (db *DB) fill(k Key, draft value.Object, access evict.Access, deadline int64, place int) Key {
	copy(k.entry.Value(), draft)
	k.setAccess(access)
	db.writeDeadline(k, deadline, place)
	return k
}

// writeDeadline is for an entry that has the right size already. A key that is newly volatile joins the index.
func (db *DB) writeDeadline(k Key, deadline int64, place int) {
	o := value.Object(k.entry.Value())
	o.SetVolatile(deadline != NoDeadline)
	if o.Timed() { // the heap of such hashes must learn of it, or of its new entry
		db.reschedule(k)
	}
	if deadline == NoDeadline {
		return
	}
	if place == noPlace {
		place = db.volatile.add(k)
	}
	k.setDeadline(deadline)
	k.setPlace(place)
}

// Remove removes a key and frees its value. See Lazy.
func (db *DB) Remove(k Key, lazily bool) {
	if k.timed() {
		db.unschedule(k)
	}
	db.ks.free(k.Object(), lazily)
	db.removeEntry(k)
}

// discard removes a key that no command has asked to remove.
func (db *DB) discard(k Key, why Event, lazily bool) {
	db.Effect("DEL", 1).Add(scalar.Text(k.Name())) // first, while there is still a name to give
	db.announce(k.Name(), why)
	db.Remove(k, lazily)
}

func (db *DB) removeEntry(k Key) {
	if k.volatile() {
		db.volatile.remove(k)
	}
	db.ks.Evictor.Removed(db.id, k.Name(), k.access())
	db.ks.moves++
	db.keys.delete(db.slotOf(k.Name()), k.Name())
}

// Move hands a key's value, deadline and access field to another key, of any database, and
// removes the first.
func (db *DB) Move(k Key, to *DB, name []byte) {
	if k.timed() {
		db.unschedule(k)
	}
	to.Set(name, k.Object(), k.Deadline()).setAccess(k.access())
	db.removeEntry(k)
}

// Reserve tells a database that is empty how many keys are on their way.
func (db *DB) Reserve(keys int) { db.keys.reserve(keys) }
