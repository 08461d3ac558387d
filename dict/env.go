package dict

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
)

// An Env makes and frees dicts, and holds what they all share. A server has one.
type Env struct {
	// ChildRunning is set while a forked child shares our memory. Each page
	// that a rehash wrote would have to be copied, so tables resize reluctantly.
	ChildRunning bool

	mem    *arena.Arena
	random *rand.Rand
	seed   maphash.Seed

	// The dicts that All is walking, whose entries a rehash must leave where they
	// are. Redis counts that in the dict, but a child that wrote to every dict it
	// read would have their pages copied.
	walking []*header

	probes    [MaxBatch]probe      // room for FindEach,
	probed    [MaxBatch]*arena.Ref // and for their buckets
	quiver    quiver
	sightings []sighting // room for sweep. It is a stack, as one sweep may start another
}

// NewEnv returns an Env with a fresh hash seed.
func NewEnv(mem *arena.Arena, random *rand.Rand) *Env {
	return &Env{mem: mem, random: random, seed: maphash.MakeSeed(), walking: make([]*header, 0, 8)}
}

func (env *Env) hash(key []byte) uint32 { return uint32(maphash.Bytes(env.seed, key)) }

// New allocates an empty dict.
func (env *Env) New() arena.Ref { return env.NewFor(0) }

// NewFor allocates an empty dict that can take so many entries without a rehash.
func (env *Env) NewFor(entries int) arena.Ref {
	ref, h := arena.Make[header](env.mem)
	*h = header{ht: [2]table{env.newTable(entries)}, rehashidx: notRehashing}
	return ref
}

// At returns the dict that New allocated at ref.
func (env *Env) At(ref arena.Ref) Dict { return Dict{env, arena.At[header](env.mem, ref)} }

// newTable returns an empty table, with the given number of buckets rounded up to a power of two.
func (env *Env) newTable(buckets int) table {
	buckets = min(max(buckets, minBuckets), maxBuckets)
	size := 1 << bits.Len(uint(buckets-1))
	return table{buckets: env.mem.AllocZero(size * refSize), sizemask: uint32(size - 1)}
}

// Reserve gives a dict that is empty a table that can take so many entries.
func (d Dict) Reserve(entries int) {
	const leastEntry = 64 // bytes. Where memory is so short, the table grows as far as there is room
	if d.Len() == 0 && !d.Rehashing() && (entries < costlyTable || d.env.mem.Room(entries*leastEntry) == nil) {
		d.env.mem.Free(d.ht[0].buckets)
		d.ht[0] = d.env.newTable(entries)
	}
}

// Free frees the dict at ref and its entries. Each is shown to release first,
// unless that is nil.
func (env *Env) Free(ref arena.Ref, release func(Entry)) {
	d := env.At(ref)
	if env.quiver.aimed == d.header {
		env.quiver.aimed = nil
	}
	if d.Len() > 0 { // after DeleteSome, a huge table may be empty
		for e := range d.All() {
			env.freeEntry(e, release)
		}
	}
	for _, t := range d.tables() {
		env.mem.Free(t.buckets)
	}
	env.mem.Free(ref)
}

func (env *Env) freeEntry(e Entry, release func(Entry)) {
	if release != nil {
		release(e)
	}
	env.mem.Free(e.ref)
}

// Overhead is the bytes that the dict takes apart from its entries.
func (d Dict) Overhead() int {
	bytes := arena.SizeOf[header]()
	for _, t := range d.tables() {
		bytes += len(d.env.mem.Bytes(t.buckets))
	}
	return bytes
}
