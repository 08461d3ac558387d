package dict

import "github.com/redglass/redglass/arena"

// A *sweep* goes through the buckets in their plain order, a few at a time. It lacks Scan's
// promise: if the table shrinks meanwhile, some entries are missed. In return it reads
// memory in order, and so is several times as fast. That suits work which may miss an
// entry, or has the dict to itself.

// sweep shows visit bucket i of each table, and returns the next i, or 0 after the last.
func (d Dict) sweep(i int, visit func(t *table, bucket *arena.Ref)) (next int) {
	end := 0
	for n := range d.tables() {
		t := &d.ht[n]
		if buckets := d.buckets(t)[:t.size()]; i < len(buckets) {
			d.prefetchChainsAfter(buckets, i)
			visit(t, &buckets[i])
		}
		end = max(end, t.size())
	}
	if next = i + 1; d.Rehashing() && next >= d.ht[1].size() {
		next = max(next, int(d.rehashidx)) // over the drained part of a table that is shrinking
	}
	if next >= end {
		return 0
	}
	return next
}

// A Hand is where Sample has got to. It goes round the table like the hand of a clock.
type Hand struct {
	bucket int
	taken  int // of that bucket's entries
}

// Sample shows visit the next n entries at the hand, or all if there are fewer.
//
// The hash has shuffled the entries already, so neighbours make a fair sample. Redis's
// dictGetSomeKeys takes neighbours too, but starts at a random bucket each time. Then some
// entries come up twice and others not for a long while. With a hand, each has its turn.
func (d Dict) Sample(h *Hand, n int, visit func(Entry)) {
	n = min(n, d.Len())
	d.Rehash(n) // so that when keys are evicted in numbers, their table keeps up
	for n > 0 {
		inBucket := 0
		next := d.sweep(h.bucket, func(_ *table, bucket *arena.Ref) {
			for e := range d.chain(*bucket) {
				if inBucket++; inBucket > h.taken && n > 0 {
					visit(e)
					h.taken, n = h.taken+1, n-1
				}
			}
		})
		if h.taken >= inBucket {
			*h = Hand{bucket: next}
		}
	}
}

// DeleteSome is the start of Env.Free, cut into steps, for a dict that nobody else uses. It
// frees the entries of a few buckets. The cursor starts at 0, and is 0 again when none
// are left.
func (d Dict) DeleteSome(cursor int, release func(Entry)) (next int) {
	const bucketsPerStep = 16
	for range bucketsPerStep {
		cursor = d.sweep(cursor, func(t *table, bucket *arena.Ref) {
			for e := range d.chain(*bucket) {
				d.env.freeEntry(e, release)
				t.used--
			}
		})
		if d.Len() == 0 {
			return 0
		}
	}
	return cursor
}

// Defrag shows a Mover one bucket's entries of the dict at *ref. The cursor starts at 0, and
// is 0 again after the last. Any Dict on *ref must then be made anew.
//
// Each entry is shown to visit too. If it has moved, the old copy is still there meanwhile.
func (env *Env) Defrag(ref *arena.Ref, m *arena.Mover, cursor int, visit func(e Entry, moved bool)) (next int) {
	if cursor == 0 {
		m.Move(ref)
		for i := range env.At(*ref).tables() {
			m.Move(&env.At(*ref).ht[i].buckets)
		}
	}
	return env.At(*ref).sweep(cursor, func(_ *table, link *arena.Ref) {
		for *link != arena.Nil {
			old := m.Copy(link)
			e := EntryAt(env.mem, *link)
			if visit(e, old != arena.Nil); old != arena.Nil {
				env.mem.Free(old)
			}
			link = e.next()
		}
	})
}
