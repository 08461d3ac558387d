// Package evict decides which key goes when memory is full. It follows evict.c of Redis 6.2.
//
// # Vocabulary
//
// A *policy* says which keys may go, and gives each a *rank*: the higher, the sooner it
// should (policy.go). To rank by, each key has an *access field* of 24 bits, which holds
// when it was last used, or how often (access.go, lfu.go).
//
// # Sampling
//
// An exact LRU keeps every key in a list, in the order of use. That takes two more links in
// each key, and each read must write to three keys far apart in memory. Instead we look at a
// *sample* of a few keys, and evict the one of the highest rank.
//
// The runners-up are not thrown away. The best 16 wait in the *pool* (pool.go), and compete
// with the next sample. With a pool of four, samples of three, and idle seconds for ranks:
//
//	pool            sample      pool with the sample   evicted
//	[]              40  7 95    [95 40  7]             95
//	[40  7]         12 88 61    [88 61 40 12]          88
//	[61 40 12]       3  9  5    [61 40 12  9]          61, though the sample was all young keys
//
// # Reading the code
//
// Read policy.go, access.go and lfu.go, then pool.go, then Evict and rank here. The package
// never sees the keyspace, only the Keys interface; the example has one made of a map.
// tinylfu.go and sketch.go are no part of Redis, and can wait. Only they use the arena, as
// malloc and free.
//
// # Where we depart from Redis
//
//   - A key that has been used since it entered the pool is passed over. Redis evicts it.
//   - A key that has expired goes before any other.
//   - Under LFU, of two keys with the same counter the one idle for longer goes first.
//   - There is a further policy, TinyLFU, which remembers keys that have gone (tinylfu.go).
package evict

import (
	"hash/maphash"
	"math"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
)

// An ID is how the owner of the Keys finds one again; this package never looks inside. Redis keeps
// a copy of the name.
type ID struct {
	DB, Slot int32  // the database, and in a cluster the hash slot
	Spot     uint64 // where the key was seen there
}

// A Key is what a policy knows of a key.
type Key struct {
	ID       ID
	Access   Access
	Deadline int64 // Unix milliseconds; negative if it has none
}

// Keys are what an Evictor chooses from.
type Keys interface {
	// Sample appends up to n keys of each database, and at least one key if there are any. They
	// may be as they were a short while ago.
	Sample(to []Key, n int) []Key
	// Find returns a key as it is now, if it is still there.
	Find(ID) (Key, bool)
	// Remove removes the key that Find has just returned.
	Remove(ID)
	// Expect says which is likely to be removed next, so that it can be prefetched.
	Expect(ID)
}

// Settings are an Evictor's part of redis.conf.
type Settings struct {
	Policy       Policy
	Samples      int // keys in a sample; at least 1
	LFULogFactor int // see increment
	LFUDecayTime int // minutes; 0 means never
}

// An Evictor keeps track of the use of keys, and chooses which to evict.
type Evictor struct {
	settings Settings
	random   *rand.Rand

	now              int64  // Unix milliseconds
	seconds, minutes uint32 // the same time, on the clocks of LRU and of LFU

	pool      pool
	sample    []Key // the latest, kept only to reuse its memory
	sampledAt int64 // Unix milliseconds
	tiny      tinyLFU
}

// New returns an Evictor whose policy is noeviction. Only TinyLFU takes memory from mem.
func New(mem *arena.Arena, random *rand.Rand) *Evictor {
	return &Evictor{random: random, tiny: tinyLFU{sketch: sketch{mem: mem, seed: maphash.MakeSeed()}}}
}

// Configure changes the settings. The keys' access fields stay as they are, so after a
// change to or from LFU they mean nothing until the keys are next used.
func (e *Evictor) Configure(s Settings) {
	changed := s.Policy != e.settings.Policy
	e.settings = s
	if changed {
		e.pool = pool{}
		e.tiny.sketch.free()
		e.FitSketch(0)
	}
}

// Policy is the policy in force.
func (e *Evictor) Policy() Policy { return e.settings.Policy }

// SetClocks sets the time, in Unix milliseconds. Idle times go by the steady clock, which never jumps.
func (e *Evictor) SetClocks(now, steady int64) {
	e.now, e.seconds, e.minutes = now, uint32(steady/1000)&lruClockMask, uint32(steady/60_000)
}

// Evict removes one of the keys, and reports whether the policy let any go. Under a Volatile
// policy the caller gives it only those with a deadline. It is one round of the loop in Redis's
// performEvictions: sample, and then evict.
func (e *Evictor) Evict(keys Keys) bool {
	switch {
	case e.settings.Policy.By == Nothing:
		return false
	case e.sampledAt == e.now:
		return e.evictThenSample(keys)
	}
	e.populate(keys)
	return e.evictFromPool(keys)
}

// evictThenSample is for evictions that follow within a millisecond. Each takes the sample for the
// next, so the key that goes is known a round ahead, and has time to reach the CPU's cache.
func (e *Evictor) evictThenSample(keys Keys) bool {
	evicted := e.evictFromPool(keys)
	if evicted && e.populate(keys) {
		keys.Expect(e.pool.entries[0].ID)
	}
	return evicted
}

// populate offers the pool a sample, and reports whether there were any keys to sample.
func (e *Evictor) populate(keys Keys) bool {
	n := e.settings.Samples
	if e.settings.Policy.By == Random {
		n = 2 // with one, keys would go in the order in which they are sampled
	}
	e.sample, e.sampledAt = keys.Sample(e.sample[:0], n), e.now
	for i := range e.sample {
		e.pool.offer(Candidate{e.sample[i].ID, e.rank(&e.sample[i])})
	}
	return len(e.sample) > 0
}

// evictFromPool removes the best candidate that still deserves it. While it waited, a key may have
// been deleted or used, and then a fresh sample takes its place.
func (e *Evictor) evictFromPool(keys Keys) bool {
	for {
		if e.pool.len > 0 {
			best := e.pool.take()
			if k, found := keys.Find(best.ID); found && e.Deserves(&k, best) {
				keys.Remove(best.ID)
				return true
			}
		}
		if !e.populate(keys) {
			return false
		}
	}
}

// Deserves reports whether a key's rank is still as high as when it entered the pool.
func (e *Evictor) Deserves(k *Key, c Candidate) bool {
	return e.settings.Policy.By == Random || e.rank(k) >= c.Rank
}

// rank is higher the sooner a key should go. Redis calls it idle, whatever the policy.
func (e *Evictor) rank(k *Key) uint64 {
	if expired := k.Deadline >= 0 && k.Deadline < e.now; expired {
		return math.MaxUint64
	}
	switch e.settings.Policy.By {
	case Random:
		return uint64(e.random.Uint32())
	case TTL:
		return uint64(math.MaxInt64 - k.Deadline)
	case LFU:
		return rankByCount(e.counter(k.Access), k.Access.age(e.minutes))
	case TinyLFU:
		return rankByCount(e.tiny.quarters(k.Access), k.Access.age(e.tiny.clock))
	default: // LRU and LRM
		return uint64(e.IdleSeconds(k.Access))
	}
}

// rankByCount puts the key with the lower count first. Age, in the low bits, only breaks a tie.
func rankByCount(count, age int) uint64 { return uint64(maxCounter-count)<<32 | uint64(age) }

// Pool returns the candidates, the next to go first. They are valid until Evict.
func (e *Evictor) Pool() []Candidate { return e.pool.entries[:e.pool.len] }
