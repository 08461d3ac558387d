package dict

import (
	"iter"
	"math"

	"github.com/redglass/redglass/arena"
)

// All yields every entry once. The caller may look up any key, and may delete
// the entry that it is given, but no other.
func (d Dict) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		d.env.walking = append(d.env.walking, d.header)
		if finished := d.walk(&d.ht[0], yield); finished && d.Rehashing() {
			d.walk(&d.ht[1], yield)
		}
		d.env.walking = d.env.walking[:len(d.env.walking)-1]
	}
}

// walk yields the entries of a table. The plain way, one chain after another, would wait for
// memory at each entry. So it goes down many chains side by side, in *waves*, and prefetches the
// next wave before it yields this one:
//
//	chains   A  C  D  G
//	         B     E           wave 1: A C D G
//	               F           wave 2: B E, and the heads of further chains
func (d Dict) walk(t *table, yield func(Entry) bool) (finished bool) {
	var waves [2]wave
	ready, coming := &waves[0], &waves[1]
	for buckets := d.buckets(t); len(buckets) > 0 || ready.len > 0; ready, coming = coming, ready {
		coming.len = 0
		newChains := min(len(buckets), waveSize-ready.len)
		for _, head := range buckets[:newChains] {
			coming.add(head)
		}
		buckets = buckets[newChains:]
		for _, ref := range ready.all() {
			coming.add(d.env.after(ref))
		}
		for _, ref := range coming.all() {
			d.env.mem.Prefetch(ref)
		}
		for _, ref := range ready.all() {
			if !yield(EntryAt(d.env.mem, ref)) {
				return false
			}
		}
	}
	return true
}

type wave struct {
	refs [waveSize]arena.Ref
	len  int
}

const waveSize = 32

func (w *wave) all() []arena.Ref { return w.refs[:w.len] }

// add adds a Ref, unless it is Nil.
func (w *wave) add(ref arena.Ref) {
	w.refs[w.len] = ref
	w.len += oneUnlessNil(ref)
}

// oneUnlessNil stands in for an if, whose outcome the CPU could not guess. Nil is 0, and any
// other Ref makes the sum carry into bit 32.
func oneUnlessNil(ref arena.Ref) int { return int((uint64(ref) + math.MaxUint32) >> 32) }
