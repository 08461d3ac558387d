package keyspace

import (
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
)

// A Prefetcher brings many keys into the CPU's cache at once. It neither expires
// nor touches them.
type Prefetcher struct {
	ks      *Keyspace
	lookups dict.Prefetcher
	moves   uint64 // the Keyspace's, at the time of Run
}

// NewPrefetcher returns a Prefetcher for the Keyspace.
func (ks *Keyspace) NewPrefetcher() *Prefetcher { return &Prefetcher{ks: ks} }

// Add starts a lookup, and returns its number. No key may change until after Run.
func (p *Prefetcher) Add(db *DB, name []byte) int { return p.lookups.Add(db.keys.of(name), name) }

// Len is the number of lookups.
func (p *Prefetcher) Len() int { return p.lookups.Len() }

// Run takes every lookup to its end.
func (p *Prefetcher) Run() {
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
	p.ks.expected = expectation{}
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
	d := db.keys.of(name)
	if !p.lookups.IsFor(lookup, d, name) {
		return Key{}, false
	}
	d.RehashStep() // it is still a use of the dict
	return p.Found(lookup)
}
