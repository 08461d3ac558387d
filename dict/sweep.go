package dict

import (
	"slices"

	"github.com/redglass/redglass/arena"
)

// A *sweep* goes through the buckets in their plain order, a stretch at a time. Its cursor starts
// at 0, and is 0 again after the last. It lacks Scan's promise: if the table shrinks meanwhile,
// some entries are missed. In return it is several times as fast. That suits work which may
// miss an entry, or has the dict to itself.

// A sighting is an entry that a sweep has come to, and where.
type sighting struct {
	link   *arena.Ref // that points to it
	bucket uint32
	table  uint8
}

// sweep shows visit all the entries of so many buckets, in both tables. It first lists them, and
// then visits them backwards. So an entry comes before the one that holds its link, and visit
// may move or free it.
func (d Dict) sweep(cursor, buckets int, visit func(sighting)) (next int) {
	env, start, largestSize := d.env, len(d.env.sightings), 0
	for n, t := range d.tables() {
		for i, all := cursor, d.buckets(&t); i < min(cursor+buckets, t.size()); i++ {
			env.sight(sighting{&all[i], uint32(i), uint8(n)})
		}
		largestSize = max(largestSize, t.size())
	}
	// Those are the heads. Go down all the chains side by side, so that they wait for memory together.
	for done := start; done < len(env.sightings); {
		row := env.sightings[done:]
		done = len(env.sightings)
		for _, s := range row {
			env.mem.PrefetchStart(*s.link)
		}
		for _, s := range row {
			nextLink := arena.At[arena.Ref](env.mem, *s.link) // as Entry.next
			env.sight(sighting{nextLink, s.bucket, s.table})
		}
	}
	for _, s := range slices.Backward(env.sightings[start:]) {
		visit(s)
	}
	env.sightings = env.sightings[:start]

	if next = cursor + buckets; d.Rehashing() && next >= d.ht[1].size() {
		next = max(next, int(d.rehashidx)) // over the drained part of a table that is shrinking
	}
	if next >= largestSize {
		return 0
	}
	return next
}

// sight adds a sighting to the list, unless its link is Nil.
func (env *Env) sight(s sighting) {
	length := len(env.sightings) + oneUnlessNil(*s.link)
	env.sightings = append(env.sightings, s)[:length]
}

// A Spot is where an entry was seen: its bucket in the high 32 bits, and its Ref in the low. A Ref
// alone would dangle once the entry was freed. A Spot is safe to keep, since Revisit follows the
// Ref only if it is still in that bucket's chain.
type Spot uint64

// Sample is a step of a sweep that shows visit the entries of so many buckets.
//
// The hash has shuffled the entries already, so neighbours make a fair sample. Redis's
// dictGetSomeKeys takes neighbours too, but starts at a random bucket each time. Then some
// entries come up twice and others not for a long while. In a sweep each has its turn.
func (d Dict) Sample(cursor, buckets int, visit func(Entry, Spot)) (next int) {
	return d.sweep(cursor, buckets, func(s sighting) {
		visit(EntryAt(d.env.mem, *s.link), Spot(s.bucket)<<32|Spot(*s.link))
	})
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

// DeleteSome is a step of a sweep that frees the entries, so that a huge dict can go without a
// pause. Nobody else may use the dict meanwhile. Env.Free comes last.
func (d Dict) DeleteSome(cursor int, release func(Entry)) (next int) {
	return d.sweep(cursor, bucketsPerStep, func(s sighting) {
		d.env.freeEntry(EntryAt(d.env.mem, *s.link), release)
		*s.link = arena.Nil
		d.ht[s.table].used--
	})
}

// Defrag is a step of a sweep in which a Mover may move the dict at *ref and its entries, to
// empty pages of memory. Afterwards call At again. Each entry is shown to visit, so that the
// owner can mend its own Refs; the old copy of one that has moved is freed only after that.
func (env *Env) Defrag(ref *arena.Ref, m *arena.Mover, cursor int, visit func(e Entry, moved bool)) (next int) {
	if cursor == 0 {
		m.Move(ref)
		for i := range env.At(*ref).tables() {
			m.Move(&env.At(*ref).ht[i].buckets)
		}
	}
	return env.At(*ref).sweep(cursor, bucketsPerStep, func(s sighting) {
		old := m.Copy(s.link) // Nil if the entry stays
		visit(EntryAt(env.mem, *s.link), old != arena.Nil)
		if old != arena.Nil {
			env.mem.Free(old)
		}
	})
}
