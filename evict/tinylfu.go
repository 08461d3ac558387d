package evict

// LFU keeps its counter in the key, so it forgets a key when it evicts it. One that is asked
// for steadily, but seldom, starts from nothing each time, and looks no better than one that a
// scan touched once. And its counter decays by the clock, far too slowly for a busy cache.
//
// TinyLFU (Einziger, Friedman and Manes, 2017) mends both. It ranks by a *frequency* that
// outlives the key, in a sketch (sketch.go). And it *ages* with the traffic: all frequencies are
// halved at the end of each *epoch*, so what was popular gives way to what is.
//
//	                        "cat" is set   read twice   evicted   set again   an epoch ends
//	frequency in the key         1             3                      4            2
//	in the sketch                0             0           3          3            1
//
// The sketch's counters stop at 3, so a key never comes back with more than 4.
//
// # Where we depart from the paper
//
//   - There the sketch counts every use. Here it has a key's frequency only while the key is
//     away; meanwhile that is in the access field. Popular keys then do not fill the sketch,
//     where they would lend their counts to strangers. In a sketch of this size that
//     saves about one miss in twenty. A read also does not touch the sketch.
//   - An epoch is so many new keys, not so many uses. It passes sooner when the cache misses
//     more, which is when the past is least worth knowing. A key that comes back with a full
//     count is a *regret*, a sign that old favourites are keeping new ones out, and hastens it more.
//   - There is no window and no admission test. A new key competes in the pool like any other.

const (
	// The access field counts in quarters of a use, so that one use is not lost at the first halving.
	quartersPerUse = 4
	maxFrequency   = 15 // uses. It is low so that two epochs bring any key within reach of a new one.

	newKeysPerEpoch = 12 // for each key that is held
	ticksPerEpoch   = 256
	regretWeight    = 16 // a regret counts as so many new keys

	// The sketch gets a hundredth of the memory, within these bounds in bytes for each key.
	minSketchPerKey, maxSketchPerKey = 5, 16
)

// A tinyLFU has a clock that *ticks* once for every so many new keys. An access field holds its low
// 16 bits: the epoch of the last use in the high byte, and in the low a finer time, to break ties.
type tinyLFU struct {
	sketch sketch
	clock  uint32 // ticks

	keysPerTick, sinceTick int // new keys
}

// stamp returns the access field of a key that is used now, and has the given frequency.
func (t *tinyLFU) stamp(quarters int) Access {
	return packAccess(t.clock, min(quarters, maxFrequency*quartersPerUse))
}

// quarters is a key's frequency, halved for each epoch that has ended since it was written.
func (t *tinyLFU) quarters(a Access) int {
	epochs := uint8(t.clock/ticksPerEpoch - a.time()/ticksPerEpoch)
	return min(a.count(), maxFrequency*quartersPerUse) >> epochs
}

// frequency is the same in whole uses, rounded up.
func (t *tinyLFU) frequency(a Access) int {
	return (t.quarters(a) + quartersPerUse - 1) / quartersPerUse
}

// created gives a new key the frequency that the sketch remembers for its name, and one use more.
// It also winds the clock on.
func (t *tinyLFU) created(db int, name []byte) Access {
	before := t.sketch.estimate(t.sketch.hash(db, name))
	if before == maxEstimate { // a regret
		t.sinceTick += regretWeight
	} else {
		t.sinceTick++
	}
	if t.sinceTick >= t.keysPerTick {
		t.clock, t.sinceTick = t.clock+1, 0
		if t.clock%ticksPerEpoch == 0 {
			t.sketch.nextEpoch()
		}
	}
	return t.stamp((before + 1) * quartersPerUse)
}

// Removed is told of each key that goes, for whatever reason: one that has expired, or has been
// deleted because it is stale, is as likely to be back as one that was evicted.
func (e *Evictor) Removed(db int, name []byte, a Access) {
	if e.settings.Policy.By == TinyLFU {
		e.tiny.sketch.raise(e.tiny.sketch.hash(db, name), e.tiny.frequency(a))
	}
}

// Prefetch asks for what Created will read for a name, in any database. The policy must be TinyLFU.
func (e *Evictor) Prefetch(name []byte) { e.tiny.sketch.prefetch(e.tiny.sketch.hash(0, name)) }

// FitSketch tells TinyLFU how many keys there are. It takes the sketch one step towards the size that
// suits them, and reports whether there may be more to take.
func (e *Evictor) FitSketch(keys int) (more bool) {
	if e.settings.Policy.By != TinyLFU {
		return false
	}
	const leastKeys = 1024
	t := &e.tiny
	t.keysPerTick = max(keys, leastKeys) * newKeysPerEpoch / ticksPerEpoch
	size := t.sketch.size()
	wanted := min(max(t.sketch.mem.Used()/100, keys*minSketchPerKey), keys*maxSketchPerKey)
	switch {
	case size < wanted || size == 0:
		t.sketch.grow()
	case size-segmentSize >= max(wanted+wanted/4, 1): // the extra quarter keeps it from going to and fro
		t.sketch.shrink()
	default:
		return false
	}
	return true
}
