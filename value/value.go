// Package value is what a key holds: a string, list, hash, set, sorted set, stream or
// Bloom filter.
//
// A value has a *type*, which is what commands see, and an *encoding*, which is
// how it is stored. A small value takes a compact encoding. When it outgrows
// one of the Limits it is converted, once and for good, to an encoding that
// stays fast at any size:
//
//	type     small                      large
//	string   int, embstr                raw
//	hash     ziplist                    hashtable (a dict)
//	set      intset                     hashtable
//	zset     ziplist                    skiplist (a skip list and a dict)
//	list     quicklist                  quicklist
//
// A hash whose fields have deadlines has those beside it: see timed.go.
//
// String, Hash, Set and ZSet hide the encoding, so each command is written
// once. Redis's counterparts are object.c, and the functions at the top of
// t_hash.c, t_set.c and t_zset.c.
//
// # Vocabulary
//
// An *Object* is a value's few bytes inside its key's dict entry (object.go). A *draft*
// is an Object that belongs to no key yet. To *open* an Object is to get a *handle* of its
// type, such as a Hash, which is a pointer or two and costs nothing to make.
//
// Read object.go, string.go, collection.go, and then hash.go, set.go and zset.go. Unions and
// the like are in algebra.go.
//
// A scalar.Value that comes out of this package borrows from the value it came
// from, and is valid until that changes.
package value

import (
	"hash/maphash"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/minheap"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/ziplist"
)

// Limits say how large a value may grow in its compact encoding. Entries are
// counted, and a Value limit is the length of the longest string, in bytes.
type Limits struct {
	HashZiplistEntries, HashZiplistValue int
	ZSetZiplistEntries, ZSetZiplistValue int
	SetIntsetEntries                     int
	StreamNodeEntries, StreamNodeBytes   int // of a block; 0 means no limit
}

// maxCompactSize bounds a ziplist or intset in bytes, whatever the Limits say:
// their sizes are 32 bits.
const maxCompactSize = 1 << 30

// A Store makes, opens and frees values.
type Store struct {
	Limits Limits
	Mem    *arena.Arena
	Dicts  *dict.Env
	Lists  *quicklist.Env
	Random *rand.Rand
	Clock  Clock // while it is nil, no field expires

	fieldPlaced func(entry uint32, place int) // tells a field that its deadline has moved in the heap

	skiplists *skiplist.Env
	streams   streams
	empty     [TypeHash + 1]Object // see Empty
	draft     [headerSize + maxEmbstrLen]byte
	digits    scalar.Digits // a score on its way into a ziplist
	seed      maphash.Seed
	work      workbench
}

// NewStore returns a Store that keeps values in mem.
func NewStore(mem *arena.Arena, random *rand.Rand, limits Limits) *Store {
	s := &Store{
		Limits:    limits,
		Mem:       mem,
		Dicts:     dict.NewEnv(mem, random),
		Lists:     quicklist.NewEnv(mem),
		Random:    random,
		skiplists: skiplist.NewEnv(mem, random),
		seed:      maphash.MakeSeed(),
	}
	s.work.tally.seed = s.seed
	s.fieldPlaced = func(entry uint32, place int) { setFieldPlace(dict.EntryAt(mem, arena.Ref(entry)), place) }
	for t := TypeList; t <= TypeHash; t++ {
		s.empty[t] = s.NewEmpty(t).Detach()
	}
	return s
}

// Close frees what the Store itself holds.
func (s *Store) Close() {
	for _, o := range s.empty[TypeList:] {
		s.Free(o)
	}
}

// Empty returns an empty list, hash, set or sorted set to stand for a missing
// key. It is shared: nothing may be added to it.
func (s *Store) Empty(t Type) Object { return s.empty[t] }

// Interrupt lets f use the Store, with another Clock, in the middle of making a value. The draft
// that is under way survives it.
func (s *Store) Interrupt(clock Clock, f func()) {
	draft, ours := s.draft, s.Clock
	s.Clock = clock
	f()
	s.draft, s.Clock = draft, ours
}

// newDraft returns an Object with a body to fill in. A draft is kept in the
// Store, to spare an allocation: its bytes must be copied to a key, or with
// Detach, before the next one is made.
func (s *Store) newDraft(t Type, e Encoding, bodyLen int) Object {
	o := Object(s.draft[:headerSize+bodyLen])
	*arena.View[header](o) = header{tag: newTag(t, e)}
	return o
}

func (s *Store) draftRoot(t Type, e Encoding, ref arena.Ref) Object {
	o := s.newDraft(t, e, refSize)
	o.root().ref = ref
	return o
}

func (s *Store) draftList(h quicklist.Header) Object {
	o := s.newDraft(TypeList, Quicklist, arena.SizeOf[quicklist.Header]())
	*o.listHeader() = h
	return o
}

// NewEmpty returns a draft of an empty list, hash, set or sorted set.
func (s *Store) NewEmpty(t Type) Object {
	switch t {
	case TypeList:
		return s.draftList(quicklist.Header{})
	case TypeSet:
		return s.draftRoot(t, Intset, intset.New(s.Mem))
	default:
		return s.draftRoot(t, Ziplist, ziplist.New(s.Mem))
	}
}

// Clone returns a draft of a copy of o that shares nothing with it.
func (s *Store) Clone(o Object) Object {
	var ref arena.Ref
	switch o.Encoding() {
	case Int, Embstr:
		return s.NewString(s.String(o).Value())
	case Raw, Ziplist, Intset:
		ref = s.Mem.Clone(o.root().ref)
	case Quicklist:
		return s.draftList(s.List(o).Clone())
	case Hashtable:
		ref = s.Collection(o).toHashtable(0)
	case Skiplist:
		ref = s.ZSet(o).toSkiplist(0)
	case Blocks:
		return s.cloneStream(o)
	case Layers:
		ref = s.Bloom(o).Clone()
	case TimedZiplist, TimedHashtable:
		ref = s.Hash(o).copyTimed(s.Hash(o).plainObject().Encoding())
		arena.At[timed](s.Mem, ref).place = minheap.NoPlace
	}
	return s.draftRoot(o.Type(), o.Encoding(), ref)
}

// Free frees all that o refers to.
func (s *Store) Free(o Object) {
	switch o.Encoding() {
	case Int, Embstr:
	case Raw, Ziplist, Intset:
		s.Mem.Free(o.root().ref)
	case Quicklist:
		s.List(o).Clear()
	case Hashtable:
		s.Dicts.Free(o.root().ref, s.freeFieldValue)
	case Skiplist:
		halves := s.ZSet(o).halves()
		s.Dicts.Free(halves.dict, nil)
		s.skiplists.Free(halves.list)
		s.Mem.Free(o.root().ref)
	case Blocks:
		s.freeStream(o)
	case Layers:
		s.Bloom(o).Free()
	case TimedZiplist, TimedHashtable:
		s.Hash(o).freeTimed()
	}
}

// List opens a list. It has only one encoding, so there is nothing to hide.
func (s *Store) List(o Object) quicklist.List { return s.Lists.At(o.listHeader()) }
