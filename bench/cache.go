package main

import (
	"math/rand/v2"
	"strconv"

	"github.com/redglass/redglass/internal/workload"
)

const (
	lru     = "allkeys-lru"
	lfu     = "allkeys-lfu"
	tinyLFU = "allkeys-tinylfu" // ours alone

	plainKey     = "key:{k}"
	plainKeySize = 12
	cacheDepth   = 64
)

// An entrant is a program with settings of its own.
type entrant struct {
	name     string // one of -servers
	variant  string // sets it apart from others of that name
	settings []string
}

func (e entrant) title() string {
	if e.variant == "" {
		return e.name
	}
	return e.name + ", " + e.variant
}

func cacheSettings(maxmemory int, policy string) []string {
	return []string{"--maxmemory", strconv.Itoa(maxmemory), "--maxmemory-policy", policy}
}

// roomFor returns a maxmemory at which the peers hold about so many plain keys.
func roomFor(keys, size int) int {
	const emptyServer, perKey = 2 << 20, 40
	return emptyServer + keys*(plainKeySize+size+perKey)
}

// plainValue is a value of the given size that names its key, and does not
// compress.
func plainValue(size int) string {
	return "{k}" + author{rand.New(rand.NewPCG(1, 1))}.token(size-8)
}

// cached is the shape of a plain key that may have been evicted.
func cached(size int, ttl string) shape {
	s := stringShape(plainKey, plainValue(size), ttl)
	s.read.mayMiss = true
	return s
}

// aim makes r an exchange on one key, with the draw that the key alone decides.
func (r *request) aim(e *exchange, key uint32) {
	r.exchange = e
	r.draw.setItem(key, maxKeys)
}

// newKeys is the endless source of writes to new keys. It starts over when eight
// digits run out, long after the first keys were evicted.
func newKeys(set *exchange) source {
	key := uint32(0)
	return func(_ int, r *request) bool {
		r.aim(set, key)
		key = (key + 1) % (2 * maxKeys)
		return true
	}
}

// cacheAside is the source of one batch: SETs of the keys that the last batch
// missed, and then GETs.
func cacheAside(s shape, missed, wanted []uint32) source {
	return func(_ int, r *request) bool {
		switch {
		case len(missed) > 0:
			r.aim(s.add, missed[0])
			missed = missed[1:]
		case len(wanted) > 0:
			r.aim(s.read, wanted[0])
			wanted = wanted[1:]
		default:
			return false
		}
		return true
	}
}

// A phase writes new keys with values of one size.
type phase struct {
	shape
	size         int
	first, count uint32   // its keys
	ages         []uint32 // of the keys to read, counted back from its newest
}

// newPhases returns phases whose keys and values each come to twice maxmemory.
func newPhases(maxmemory int) []phase {
	var phases []phase
	first := 0
	for _, size := range []int{30, 900, 120, 5000} {
		count := 2*maxmemory/(plainKeySize+size) + 1
		ages := workload.Skewed.Trace(count/4, count/3, 1)
		phases = append(phases, phase{cached(size, ""), size, uint32(first), uint32(count), ages})
		first += count
	}
	return phases
}

// lastPhase is the source of the last of these phases. Every fourth request is a
// read, from each phase in turn. An earlier phase's newest key stays the same, so
// its popular ages are the same scattered keys, which outlive their neighbours.
func lastPhase(phases []phase) source {
	now := &phases[len(phases)-1]
	sent, written := 0, uint32(0)
	return func(conn int, r *request) bool {
		if conn >= fewLanes || written == now.count {
			return false
		}
		if sent++; sent%4 != 0 {
			r.aim(now.add, now.first+written)
			written++
			return true
		}
		reads := sent / 4
		p := &phases[reads%len(phases)]
		keys := p.count
		if p == now {
			keys = written
		}
		r.aim(p.read, p.first+keys-1-p.ages[reads/len(phases)%len(p.ages)]%keys)
		return true
	}
}

// survives picks the tenth of the keys that is not deleted, whatever their shapes.
func survives(key uint32) bool { return mix(1<<40+uint64(key))%10 == 0 }
