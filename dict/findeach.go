package dict

import (
	"bytes"

	"github.com/redglass/redglass/arena"
)

// FindEach is Find for up to MaxBatch keys, which wait for memory together. It sets each of found to
// the Ref of that key's entry, or to Nil.
func (d Dict) FindEach(keys [][]byte, found []arena.Ref) {
	d.Rehash(len(keys))
	clear(found)
	room, buckets := &d.env.probes, &d.env.probed
	for t := range d.tables() {
		probes := room[:len(keys)]
		for i, key := range keys {
			buckets[i] = d.bucket(&d.ht[t], d.env.hash(key))
		}
		for i := range probes { // in a loop of their own, so that many of these reads are under way at once
			probes[i] = probe{*buckets[i], int32(i)}
		}
		for probes = d.env.askFor(probes); len(probes) > 0; probes = d.env.askFor(probes) {
			for i, p := range probes {
				e := EntryAt(d.env.mem, p.next)
				hit := onesIfEqual(e.Key(), keys[p.key])
				found[p.key] |= p.next & hit
				probes[i].next = *e.next() &^ hit
			}
		}
	}
}

// MaxBatch is the most keys that FindEach takes.
const MaxBatch = 128

// onesIfEqual returns a mask, so that the CPU has no branch to guess.
func onesIfEqual(a, b []byte) (mask arena.Ref) {
	if equal(a, b) {
		mask = 1
	}
	return -mask
}

// equal stays out of line, or the compiler would make a branch of its result again.
//
//go:noinline
func equal(a, b []byte) bool { return bytes.Equal(a, b) }

// A probe is the next entry to compare with one of FindEach's keys.
type probe struct {
	next arena.Ref
	key  int32
}

// askFor drops the probes that have ended, and prefetches the entries of the rest.
func (env *Env) askFor(probes []probe) []probe {
	n := 0
	for _, p := range probes {
		probes[n] = p
		n += oneUnlessNil(p.next)
	}
	for _, p := range probes[:n] {
		env.mem.Prefetch(p.next)
	}
	return probes[:n]
}
