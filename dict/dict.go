// Package dict is Redis's hash table, which holds the keyspace and every large
// hash, set and sorted set. It follows dict.c of Redis 6.2.
//
// # Vocabulary
//
// A *table* is an array of *buckets*, a power of two of them. A key belongs in
// bucket hash & sizemask, where sizemask is their number less one: with 8 buckets,
// the hash's low three bits. Each bucket is the head of a *chain* of *entries*.
// The *load factor* is entries per bucket.
//
// A *link* is a place that points to an entry: a bucket, or an entry's next field.
// One write to a link puts an entry in or takes it out, anywhere in the chain:
//
//	bucket     entry D       entry E
//	[ o-]----> [ o-| D ]---> [Nil| E ]      three links
//
// # Incremental rehash
//
// Moving a million entries to a larger table at once would stop the server for
// tens of milliseconds. So a dict has two tables, and moves one bucket from the
// old to the new each time it is used. rehashidx is the next bucket to move:
//
//	          rehashidx = 2
//	                v
//	ht[0]  [ ] [ ] [C] [D]
//	                    |
//	                    E
//	ht[1]  [ ] [B] [ ] [ ] [A] [ ] [ ] [F]
//
// Meanwhile a lookup tries both tables, and new entries (F) go to ht[1], so
// ht[0] only drains. When it is empty, ht[1] takes its place. See rehash.go.
//
// # Reading the code
//
// Read this file, then rehash.go and scan.go. The rest can wait. To *prefetch* is
// to ask the CPU for memory that will soon be read, and changes nothing but speed.
//
// Memory comes from an arena, which needs no study. An arena.Ref is a pointer,
// and arena.Nil the null one. Alloc and Make are malloc, and Free is free. Bytes
// follows a Ref, and At, Inside, View and Slice cast what is there to a type.
//
// # Where we depart from Redis
//
//   - An entry is one allocation, with its key and value inside (entry.go).
//   - A Ref takes 4 bytes, where a pointer takes 8.
//   - The hash function is Go's hash/maphash, not SipHash. Both take a random
//     seed, so that nobody can prepare keys that collide.
//   - A table shrinks by a factor of eight at a time (rehash.go).
//   - Random is fair by rejection, not by sampling a stretch (random.go).
//   - Samples for eviction come from a sweep round the table (sweep.go).
//   - Many lookups can wait for memory together (prefetch.go, findeach.go).
package dict

import (
	"bytes"
	"iter"

	"github.com/redglass/redglass/arena"
)

// A Dict maps keys to values, both of them bytes. It is a handle: copies of it
// are the same dict.
type Dict struct {
	env *Env
	*header
}

// A header is the dict itself: Redis's struct dict.
type header struct {
	ht        [2]table // ht[1] has no buckets unless a rehash is under way
	rehashidx int32    // buckets of ht[0] below this have been moved; or notRehashing
	minRows   int32    // only for Random: the longest chain that has not fitted its grid
}

// A table is Redis's dictht.
type table struct {
	buckets  arena.Ref // to an array of Refs, each the first entry of a chain
	sizemask uint32    // the number of buckets, less one
	used     uint32    // the number of entries
}

const (
	notRehashing = -1
	minBuckets   = 4
	maxBuckets   = 1 << 31
	refSize      = 4 // bytes
)

func (t *table) size() int { return int(t.sizemask) + 1 }

// Len is the number of entries.
func (d Dict) Len() int { return int(d.ht[0].used) + int(d.ht[1].used) }

// bucket is &d.buckets(t)[hash&t.sizemask]: the link that starts the chain for a hash.
func (d Dict) bucket(t *table, hash uint32) *arena.Ref {
	return arena.Inside[arena.Ref](d.env.mem, t.buckets, uintptr(hash&t.sizemask)*refSize)
}

// Find returns key's entry. Like each operation, it first does its share of any rehash.
func (d Dict) Find(key []byte) (Entry, bool) {
	d.RehashStep()
	return d.Peek(key)
}

// Peek is Find without the step of a rehash, so it changes nothing.
func (d Dict) Peek(key []byte) (Entry, bool) {
	link, _ := d.seek(d.env.hash(key), key)
	if *link == arena.Nil {
		return Entry{}, false
	}
	return EntryAt(d.env.mem, *link), true
}

// seek finds the link that points to key's entry, and the table that it is in.
// If there is no such key, the link is the Nil at the end of a chain.
func (d Dict) seek(hash uint32, key []byte) (*arena.Ref, *table) {
	link := d.env.seekInChain(d.bucket(&d.ht[0], hash), key)
	if *link != arena.Nil || !d.Rehashing() {
		return link, &d.ht[0]
	}
	return d.env.seekInChain(d.bucket(&d.ht[1], hash), key), &d.ht[1]
}

func (env *Env) seekInChain(link *arena.Ref, key []byte) *arena.Ref {
	for *link != arena.Nil {
		e := EntryAt(env.mem, *link)
		if bytes.Equal(e.Key(), key) {
			break
		}
		link = e.next()
	}
	return link
}

// Add returns key's entry. If there was none, it makes one with room for a
// value of valueLen bytes, which the caller fills in.
func (d Dict) Add(key []byte, valueLen int) (e Entry, added bool) {
	d.RehashStep()
	hash := d.env.hash(key)
	if link, _ := d.seek(hash, key); *link != arena.Nil {
		return EntryAt(d.env.mem, *link), false
	}
	e = NewEntry(d.env.mem, key, valueLen)
	d.insert(hash, e)
	return e, true
}

// Link adds an entry that NewEntry made. Its key must not be in the dict.
func (d Dict) Link(e Entry) {
	d.RehashStep()
	d.insert(d.env.hash(e.Key()), e)
}

func (d Dict) insert(hash uint32, e Entry) {
	d.growIfCrowded()
	newest := &d.ht[len(d.tables())-1] // during a rehash, ht[1]
	d.push(newest, hash, e)
}

// push puts e at the head of its chain in t.
func (d Dict) push(t *table, hash uint32, e Entry) {
	bucket := d.bucket(t, hash)
	*e.next() = *bucket
	*bucket = e.ref
	t.used++
}

// Unlink takes key's entry out of the dict and returns it, for the caller to
// look at and then free.
func (d Dict) Unlink(key []byte) (Entry, bool) {
	d.RehashStep()
	link, t := d.seek(d.env.hash(key), key)
	if *link == arena.Nil {
		return Entry{}, false
	}
	e := EntryAt(d.env.mem, *link)
	*link = *e.next()
	t.used--
	d.shrinkIfSparse()
	return e, true
}

// Delete removes and frees key's entry, and reports whether there was one.
func (d Dict) Delete(key []byte) bool {
	e, found := d.Unlink(key)
	if found {
		d.env.mem.Free(e.ref)
	}
	return found
}

// Resize changes the length of e's value, keeping as much of it as fits. The
// entry may move: use the one that is returned, and not e.
func (d Dict) Resize(e Entry, valueLen int) Entry {
	if valueLen == len(e.Value()) {
		return e
	}
	resized := NewEntry(d.env.mem, e.Key(), valueLen)
	copy(resized.Value(), e.Value())
	link, _ := d.seek(d.env.hash(e.Key()), e.Key())
	*resized.next() = *e.next()
	*link = resized.ref
	d.env.mem.Free(e.ref)
	return resized
}

// tables returns the tables in use: one, or two during a rehash.
func (d Dict) tables() []table {
	if d.Rehashing() {
		return d.ht[:]
	}
	return d.ht[:1]
}

func (d Dict) smallerTable() *table {
	if d.Rehashing() && d.ht[1].size() < d.ht[0].size() {
		return &d.ht[1]
	}
	return &d.ht[0]
}

// buckets returns a table's array.
func (d Dict) buckets(t *table) []arena.Ref {
	return arena.Slice[arena.Ref](d.env.mem.Bytes(t.buckets))[:t.size()]
}

// chain yields the entries that hang from a bucket. The caller may free or
// relink the one that it is given.
func (d Dict) chain(head arena.Ref) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for head != arena.Nil {
			e := EntryAt(d.env.mem, head)
			head = *e.next()
			if !yield(e) {
				return
			}
		}
	}
}
