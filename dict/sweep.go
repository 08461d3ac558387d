package dict

import (
	"math"
	"slices"

	"github.com/redglass/redglass/arena"
)

// A *sweep* goes through the buckets in their plain order, a stretch at a time. Its cursor starts
// at 0, and is 0 again after the last. It lacks Scan's promise: if the table shrinks meanwhile,
// some entries are missed. In return it is several times as fast. That suits work which may
// miss an entry, or has the dict to itself.

// A link is where an entry hangs from: a bucket, or the entry before it.
type link struct {
	to     *arena.Ref
	bucket uint32
	table  uint8
}

// sweep shows visit the links to all the entries of so many buckets, in both tables. Each comes
// before the links of its chain that lead to it, so visit may move or free the entry.
func (d Dict) sweep(cursor, buckets int, visit func(link)) (next int) {
	env, start, end := d.env, len(d.env.links), 0
	for n, t := range d.tables() {
		for i, all := cursor, d.buckets(&t); i < min(cursor+buckets, t.size()); i++ {
			env.addLink(link{&all[i], uint32(i), uint8(n)})
		}
		end = max(end, t.size())
	}
	// Go down all the chains side by side, so that they wait for memory together.
	for done := start; done < len(env.links); {
		round := env.links[done:]
		done = len(env.links)
		for _, l := range round {
			env.mem.PrefetchStart(*l.to)
		}
		for _, l := range round {
			env.addLink(link{arena.At[arena.Ref](env.mem, *l.to), l.bucket, l.table})
		}
	}
	for _, l := range slices.Backward(env.links[start:]) {
		visit(l)
	}
	env.links = env.links[:start]

	if next = cursor + buckets; d.Rehashing() && next >= d.ht[1].size() {
		next = max(next, int(d.rehashidx)) // over the drained part of a table that is shrinking
	}
	if next >= end {
		return 0
	}
	return next
}

// addLink adds a link unless it leads nowhere. Like wave.add, it does so with no branch.
func (env *Env) addLink(l link) {
	length := len(env.links) + int((uint64(*l.to)+math.MaxUint32)>>32)
	env.links = append(env.links, l)[:length]
}

// A Spot is where an entry was seen. Unlike a Ref, it is safe to keep whatever happens to the dict.
type Spot uint64

// Sample is a step of a sweep that shows visit the entries of so many buckets.
//
// The hash has shuffled the entries already, so neighbours make a fair sample. Redis's
// dictGetSomeKeys takes neighbours too, but starts at a random bucket each time. Then some
// entries come up twice and others not for a long while. In a sweep each has its turn.
func (d Dict) Sample(cursor, buckets int, visit func(Entry, Spot)) (next int) {
	return d.sweep(cursor, buckets, func(l link) { visit(EntryAt(d.env.mem, *l.to), Spot(l.bucket)<<32|Spot(*l.to)) })
}

// Revisit returns the entry that is at a Spot now, if any is. It may be another than was seen there.
func (d Dict) Revisit(s Spot) (Entry, bool) {
	for i := range d.tables() {
		for e := range d.chain(*d.bucket(&d.ht[i], uint32(s>>32))) {
			if e.ref == arena.Ref(s) {
				return e, true
			}
		}
	}
	return Entry{}, false
}

// bucketsPerStep is short, since the owner may have much to do for each entry.
const bucketsPerStep = 32

// DeleteSome is the start of Env.Free, as a sweep, for a dict that nobody else uses.
func (d Dict) DeleteSome(cursor int, release func(Entry)) (next int) {
	return d.sweep(cursor, bucketsPerStep, func(l link) {
		d.env.freeEntry(EntryAt(d.env.mem, *l.to), release)
		*l.to = arena.Nil
		d.ht[l.table].used--
	})
}

// Defrag is a sweep that shows a Mover the dict at *ref. Any Dict on that must then be made anew.
// Each entry is shown to visit too. If it has moved, the old copy is still there meanwhile.
func (env *Env) Defrag(ref *arena.Ref, m *arena.Mover, cursor int, visit func(e Entry, moved bool)) (next int) {
	if cursor == 0 {
		m.Move(ref)
		for i := range env.At(*ref).tables() {
			m.Move(&env.At(*ref).ht[i].buckets)
		}
	}
	return env.At(*ref).sweep(cursor, bucketsPerStep, func(l link) {
		old := m.Copy(l.to)
		if visit(EntryAt(env.mem, *l.to), old != arena.Nil); old != arena.Nil {
			env.mem.Free(old)
		}
	})
}
