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
//     more, which is when the past is least worth knowing. And a key that keeps coming back counts
//     as many: it is a *regret*, a sign that old favourites are keeping new ones out.
//   - There is no window and no admission test. A new key competes in the pool like any other.

const (
	// The access field counts in quarters of a use, so that one use is not lost at the first halving.
	quarters     = 4
	maxFrequency = 15 // uses. It is low so that two epochs bring any key within reach of a new one.

	newKeysPerEpoch = 12 // for each key that is held
	ticksPerEpoch   = 256
	regretWeight    = 16 // new keys

	// The sketch gets a hundredth of the memory, within these bounds in bytes for each key.
	minSketchPerKey, maxSketchPerKey = 5, 16
)

// A tinyLFU keeps time by the new keys. An access field has the low 16 bits of its clock, and
// so both the epoch of the last use, and a finer time to break ties by.
type tinyLFU struct {
	sketch sketch
	clock  uint32 // ticks

	keysPerTick, sinceTick int
}

func (t *tinyLFU) with(count int) Access { return counted(t.clock, min(count, maxFrequency*quarters)) }

// count is a key's frequency in quarters, halved for each epoch that has ended since it was written.
func (t *tinyLFU) count(a Access) int {
	epochs := uint8(t.clock/ticksPerEpoch - a.time()/ticksPerEpoch)
	return min(a.count(), maxFrequency*quarters) >> epochs
}

// frequency is count in whole uses, rounded up.
func (t *tinyLFU) frequency(a Access) int { return (t.count(a) + quarters - 1) / quarters }

func (t *tinyLFU) created(db int, name []byte) Access {
	before := t.sketch.estimate(t.sketch.hash(db, name))
	if before == maxEstimate {
		t.sinceTick += regretWeight
	} else {
		t.sinceTick++
	}
	if t.sinceTick >= t.keysPerTick {
		if t.clock, t.sinceTick = t.clock+1, 0; t.clock%ticksPerEpoch == 0 {
			t.sketch.nextEpoch()
		}
	}
	return t.with((before + 1) * quarters)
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

// Fit tells TinyLFU how many keys there are. It takes the sketch one step towards the size that
// suits them, and reports whether there may be more to take.
func (e *Evictor) Fit(keys int) (more bool) {
	if e.settings.Policy.By != TinyLFU {
		return false
	}
	const leastKeys = 1024
	t := &e.tiny
	t.keysPerTick = max(keys, leastKeys) * newKeysPerEpoch / ticksPerEpoch
	switch wanted := min(max(t.sketch.mem.Used()/100, keys*minSketchPerKey), keys*maxSketchPerKey); {
	case wanted > t.sketch.size() || t.sketch.size() == 0:
		t.sketch.grow()
	case max(wanted+wanted/4, 1) <= t.sketch.size()-segmentSize:
		t.sketch.shrink()
	default:
		return false
	}
	return true
}
