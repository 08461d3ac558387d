package keyspace

import (
	"bytes"

	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
)

// A Prefetcher brings many keys into the CPU's cache at once. It neither expires
// nor touches them.
type Prefetcher struct {
	ks      *Keyspace
	lookups dict.Prefetcher
	moves   uint64 // the Keyspace's, at the time of Run

	// With a dict for each slot, the dicts themselves are out of the cache. So lookups wait here
	// until Run has asked for them all.
	slotted []slotted
}

type slotted struct {
	in   *dicts
	slot int
	name []byte
}

// NewPrefetcher returns a Prefetcher for the Keyspace.
func (ks *Keyspace) NewPrefetcher() *Prefetcher { return &Prefetcher{ks: ks} }

// Add starts a lookup, and returns its number. No key may change until after Run.
func (p *Prefetcher) Add(db *DB, name []byte) int {
	if !db.keys.split() {
		return p.lookups.Add(db.keys.at(0), name)
	}
	in, last := &db.keys, len(p.slotted)-1
	if last >= 0 && p.slotted[last].in == in && bytes.Equal(p.slotted[last].name, name) {
		return last // as dict.Prefetcher.Add will say
	}
	p.slotted = append(p.slotted, slotted{in, in.slotOf(name), name})
	return last + 1
}

// Len is the number of lookups.
func (p *Prefetcher) Len() int { return max(p.lookups.Len(), len(p.slotted)) }

// Run takes every lookup to its end.
func (p *Prefetcher) Run() {
	for _, s := range p.slotted {
		p.ks.Values.Mem.Prefetch(s.in.refs[s.slot])
	}
	for _, s := range p.slotted[min(p.lookups.Len(), len(p.slotted)):] {
		p.lookups.Add(s.in.at(s.slot), s.name)
	}
	p.lookups.Run()
	p.moves = p.ks.moves
	if p.ks.Evictor.Policy().By == evict.TinyLFU {
		p.lookups.Missing(p.ks.Evictor.Prefetch) // they may be about to be created
	}
}

// Found returns what a lookup found. It is valid after Run, until a key changes.
func (p *Prefetcher) Found(lookup int) (Key, bool) {
	e, found := p.lookups.Found(lookup)
	return Key{e}, found
}

// Expect says that a lookup is about to be made in earnest. The Prefetcher knows
// the answer, so unless some entry has moved since Run, DB.Find and DB.Set take it
// from there and do not hash the key and walk its chain again.
func (p *Prefetcher) Expect(lookup int) { p.ks.expected = expectation{p, lookup} }

// Reset forgets all lookups.
func (p *Prefetcher) Reset() {
	p.lookups.Reset()
	p.slotted, p.ks.expected = p.slotted[:0], expectation{}
}

type expectation struct {
	from   *Prefetcher // nil if nothing is expected
	lookup int
}

// recall returns the key of that name, if it was expected and is known to be there.
func (db *DB) recall(name []byte) (k Key, known bool) {
	p, lookup := db.ks.expected.from, db.ks.expected.lookup
	if p == nil || p.moves != db.ks.moves {
		return Key{}, false
	}
	slot := 0
	if db.keys.split() {
		slot = p.slotted[lookup].slot
	}
	d := db.keys.at(slot)
	if !p.lookups.IsFor(lookup, d, name) {
		return Key{}, false
	}
	d.RehashStep() // it is still a use of the dict
	return p.Found(lookup)
}
