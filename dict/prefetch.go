package dict

import (
	"bytes"
	"cmp"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/invariants"
)

// A Prefetcher brings what many lookups will read into the CPU's cache.
//
// In a large dict a lookup waits for main memory twice or more: for the bucket,
// and then for each entry of the chain. It cannot ask for the second before it
// has the first. But different lookups can wait at the same time, so the
// Prefetcher takes them all through one step before any takes the next:
//
//	one by one   bucket A, entry A, bucket B, entry B, bucket C, entry C
//	together     buckets A B C, entries A B C
//
// Call Add for each key, then Run, then Found. None changes a dict. The zero value is ready to use.
type Prefetcher struct {
	lookups []lookup
	asked   int     // how many have asked for their bucket
	started int     // how many have gone on from it
	waiting []int32 // those that have asked for an entry
}

// A lookup is Dict.seek, stopped where it would wait for memory.
type lookup struct {
	d           Dict
	key         []byte
	bucket      *arena.Ref
	hash        uint32
	entry       Entry // that has been asked for, and in the end the one found
	tryNewTable bool  // when this chain ends
	rehashing   bool  // when it was added
}

// Reset forgets all lookups.
func (p *Prefetcher) Reset() { *p = Prefetcher{lookups: p.lookups[:0], waiting: p.waiting[:0]} }

// groupSize is how many lookups take their first steps together. The CPU can wait for only
// so many things at once, so it pays to ask early, while the caller is still busy with other work.
// But a prefetch that misses the TLB stalls the CPU, and a few that come together share one stall.
const groupSize = 4

// Len is the number of lookups.
func (p *Prefetcher) Len() int { return len(p.lookups) }

// IsFor reports whether lookup i is for that key of that dict.
func (p *Prefetcher) IsFor(i int, d Dict, key []byte) bool {
	return p.lookups[i].d == d && bytes.Equal(p.lookups[i].key, key)
}

// Add starts a lookup, and returns its number. They count from 0. A pipeline often
// works on one key, so a lookup that repeats the one before gets the same number.
func (p *Prefetcher) Add(d Dict, key []byte) int {
	hash, last := d.env.hash(key), len(p.lookups)-1
	if last >= 0 && p.lookups[last].hash == hash && p.IsFor(last, d, key) {
		return last
	}
	p.lookups = append(p.lookups, lookup{})
	l := &p.lookups[last+1]
	l.d, l.key, l.hash = d, key, hash
	l.bucket = d.bucket(&d.ht[0], l.hash)
	if d.Rehashing() {
		l.tryNewTable, l.rehashing = true, true
		arena.PrefetchAt(d.bucket(&d.ht[1], l.hash))
	}
	if d.rehashingSmallTable() { // the bucket that the lookup's rehash step will move, and the two that it splits into
		arena.PrefetchAt(d.bucket(&d.ht[0], uint32(d.rehashidx)))
		arena.PrefetchAt(d.bucket(&d.ht[1], uint32(d.rehashidx)))
		arena.PrefetchAt(d.bucket(&d.ht[1], uint32(int(d.rehashidx)+d.ht[0].size())))
	}
	if len(p.lookups)-p.asked == groupSize {
		p.nextGroup()
	}
	return last + 1
}

// nextGroup asks for the buckets of the latest lookups, and takes the group before them a step on.
func (p *Prefetcher) nextGroup() {
	earlier := p.asked
	for ; p.asked < len(p.lookups); p.asked++ {
		arena.PrefetchAt(p.lookups[p.asked].bucket)
	}
	for p.started < earlier {
		p.startNext()
	}
}

// startNext takes the oldest lookup on from its bucket, which has arrived by now, to its first entry.
func (p *Prefetcher) startNext() {
	l := &p.lookups[p.started]
	if l.follow(*l.bucket) {
		p.waiting = append(p.waiting, int32(p.started))
	}
	if d := l.d; d.rehashingSmallTable() {
		next := uint32(d.rehashidx) // or the one after, if that is empty
		d.env.mem.Prefetch(cmp.Or(*d.bucket(&d.ht[0], next), *d.bucket(&d.ht[0], next+1)))
	}
	p.started++
}

// Run takes every lookup to its end. No dict may have changed since the first Add.
func (p *Prefetcher) Run() {
	for p.started < len(p.lookups) {
		p.nextGroup()
	}
	for waiting := p.waiting; len(waiting) > 0; {
		still := waiting[:0]
		for _, i := range waiting {
			l := &p.lookups[i]
			if !bytes.Equal(l.entry.Key(), l.key) && l.follow(*l.entry.next()) {
				still = append(still, i)
			}
		}
		waiting = still
	}
}

// follow asks for the next entry to compare, and reports whether there is one.
func (l *lookup) follow(next arena.Ref) bool {
	if next == arena.Nil && l.tryNewTable {
		next, l.tryNewTable = *l.d.bucket(&l.d.ht[1], l.hash), false
	}
	if next == arena.Nil {
		l.entry = Entry{}
		return false
	}
	l.entry = EntryAt(l.d.env.mem, next)
	arena.PrefetchBytes(l.entry.bytes)
	return true
}

// Found returns what lookup i found. It is valid after Run, until a dict
// changes.
func (p *Prefetcher) Found(i int) (Entry, bool) {
	e := p.lookups[i].entry
	if invariants.Enabled && e.ref != arena.Nil {
		e = EntryAt(p.lookups[i].d.env.mem, e.ref) // which checks that it has not been freed
	}
	return e, e.ref != arena.Nil
}

// RehashStep pays lookup i's share of any rehash that was under way when it was added.
func (p *Prefetcher) RehashStep(i int) {
	if l := &p.lookups[i]; l.rehashing {
		l.d.RehashStep()
	}
}

// Missing shows visit the keys that were not found, after Run.
func (p *Prefetcher) Missing(visit func(key []byte)) {
	for i := range p.lookups {
		if p.lookups[i].entry.ref == arena.Nil {
			visit(p.lookups[i].key)
		}
	}
}

// lookAhead is how many buckets before its turn an entry is asked for.
const lookAhead = 16

// A table of fewer buckets than this is likely to be one of many, each used now and
// then. What one rehash step asked for would have left the cache by the next, so a
// Prefetcher asks for it with the lookup instead.
const largeTable = 1 << 14

func (d Dict) rehashingSmallTable() bool { return d.Rehashing() && d.ht[0].size() < largeTable }

// prefetchChainsAfter keeps a rehash that has reached bucket i from waiting for
// memory. It asks for the first entry of a chain some way ahead, and for the
// second entry of a nearer one, whose first has arrived by now.
func (d Dict) prefetchChainsAfter(buckets []arena.Ref, i int) {
	if len(buckets) < largeTable || i+lookAhead >= len(buckets) {
		return
	}
	d.env.mem.Prefetch(buckets[i+lookAhead])
	if head := buckets[i+lookAhead/2]; head != arena.Nil {
		d.env.mem.Prefetch(d.env.after(head))
	}
}

// maxChains is the most chains that are prefetched at once.
const maxChains = 64

// AskForScan asks for the buckets that Scan will visit from a cursor on, to find so many entries, and
// appends them: up to maxChains. In reversed order, each is far from the last.
func (d Dict) AskForScan(buckets []*arena.Ref, cursor uint32, entries int) []*arena.Ref {
	for i := range d.tables() {
		t, at := &d.ht[i], cursor
		for range d.scanAhead(t, entries) {
			bucket := d.bucket(t, at)
			arena.PrefetchAt(bucket)
			buckets, at = append(buckets, bucket), nextCursor(at, t.sizemask)
		}
	}
	return buckets
}

// scanAhead is the number of those buckets that are in one table.
func (d Dict) scanAhead(t *table, entries int) int {
	const forLuck = 3
	return min(min(entries, maxChains)*t.size()/max(d.Len(), 1)+forLuck, t.size(), maxChains/len(d.tables()))
}

// prefetchScan asks for the chains of the next few calls of Scan, and returns how many calls.
func (d Dict) prefetchScan(cursor uint32, entries int) (calls int) {
	d.env.prefetchChainsAt(d.AskForScan(make([]*arena.Ref, 0, maxChains), cursor, entries))
	return d.scanAhead(d.smallerTable(), entries)
}

// prefetchChainsAt is PrefetchChains for up to maxChains buckets that have been asked for.
func (env *Env) prefetchChainsAt(buckets []*arena.Ref) {
	var heads [maxChains]arena.Ref
	for i, bucket := range buckets {
		heads[i] = *bucket
	}
	env.PrefetchChains(heads[:len(buckets)])
}

// PrefetchChains asks for the first entry of every chain, then for every second entry, and so on. It
// uses up the slice of their heads.
func (env *Env) PrefetchChains(refs []arena.Ref) {
	for {
		n := 0
		for _, ref := range refs {
			refs[n] = ref
			n += oneUnlessNil(ref)
		}
		if refs = refs[:n]; n == 0 {
			return
		}
		for _, ref := range refs {
			env.mem.Prefetch(ref)
		}
		for i, ref := range refs {
			refs[i] = env.after(ref)
		}
	}
}

// PrefetchBucket asks for the start of a key's lookup.
func (d Dict) PrefetchBucket(key []byte) { arena.PrefetchAt(d.bucket(&d.ht[0], d.env.hash(key))) }

// PrefetchTable and then PrefetchFirstEntries ask for the start of what All will read.
func (d Dict) PrefetchTable() { d.env.mem.Prefetch(d.ht[0].buckets) }

// PrefetchFirstEntries asks for the heads of the first chains, and does not wait for them.
func (d Dict) PrefetchFirstEntries() {
	for _, head := range d.buckets(&d.ht[0])[:min(lookAhead, d.ht[0].size())] {
		d.env.mem.Prefetch(head)
	}
}

// AppendHeads appends the heads of the first chains, for PrefetchChains.
func (d Dict) AppendHeads(to []arena.Ref) []arena.Ref {
	return append(to, d.buckets(&d.ht[0])[:min(2*lookAhead, d.ht[0].size())]...)
}
