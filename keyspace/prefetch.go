package keyspace

import (
	"bytes"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
)

// A Prefetcher brings many keys into the CPU's cache at once. It neither expires
// nor touches them.
type Prefetcher struct {
	ks      *Keyspace
	lookups dict.Prefetcher
	moves   uint64 // the Keyspace's, at the time of Run

	// With a dict for each slot, the dicts themselves are out of the cache. So a lookup waits
	// here, until a few more have been added, for its dict to arrive.
	slotted []slotted
}

type slotted struct {
	in   *dicts
	slot int
	name []byte
}

const dictLag = 3

// NewPrefetcher returns a Prefetcher for the Keyspace.
func (ks *Keyspace) NewPrefetcher() *Prefetcher { return &Prefetcher{ks: ks} }

// Add starts a lookup, and returns its number. No key may change until after Run.
func (p *Prefetcher) Add(db *DB, name []byte) int {
	in, last := &db.keys, len(p.slotted)-1
	if !in.split() {
		return p.lookups.Add(in.at(0), name)
	}
	at := int(slot.Of(name))
	if last >= 0 && p.slotted[last].slot == at && p.isFor(last, db, name) {
		return last // as dict.Prefetcher.Add will say
	}
	p.slotted = append(p.slotted, slotted{})
	s := &p.slotted[last+1]
	s.in, s.slot, s.name = in, at, name
	p.ks.Values.Mem.Prefetch(in.refs[at])
	p.startUntil(len(p.slotted) - dictLag)
	return last + 1
}

func (p *Prefetcher) startUntil(end int) {
	for i := p.lookups.Len(); i < end; i++ {
		s := &p.slotted[i]
		p.lookups.Add(s.in.at(s.slot), s.name)
	}
}

func (p *Prefetcher) isFor(lookup int, db *DB, name []byte) bool {
	if !db.keys.split() {
		return p.lookups.IsFor(lookup, db.keys.at(0), name)
	}
	s := &p.slotted[lookup]
	return s.in == &db.keys && bytes.Equal(s.name, name)
}

// Len is the number of lookups.
func (p *Prefetcher) Len() int { return max(p.lookups.Len(), len(p.slotted)) }

// Run takes every lookup to its end.
func (p *Prefetcher) Run() {
	p.startUntil(len(p.slotted))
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
	if p == nil || p.moves != db.ks.moves || !p.isFor(lookup, db, name) {
		return Key{}, false
	}
	p.lookups.RehashStep(lookup) // it is still a use of the dict
	return p.Found(lookup)
}

// SlotOf is slot.Of, which for the key that is expected has been worked out already.
func (ks *Keyspace) SlotOf(name []byte) slot.Slot {
	if p, lookup := ks.expected.from, ks.expected.lookup; p != nil && lookup < len(p.slotted) && bytes.Equal(p.slotted[lookup].name, name) {
		return slot.Slot(p.slotted[lookup].slot)
	}
	return slot.Of(name)
}
