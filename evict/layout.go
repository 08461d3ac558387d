package evict

import "math"

// Explain turns a rank back into what the policy ranks by: seconds of
// idleness, a counter, or seconds to live. Under Random that is the number drawn.
func (e *Evictor) Explain(rank uint64) (figure int64, expired bool) {
	switch e.settings.Policy.By {
	case TTL:
		figure = (math.MaxInt64 - int64(rank) - e.now) / 1000
	case LFU:
		figure = maxCounter - int64(rank>>32)
	case TinyLFU:
		figure = (maxCounter - int64(rank>>32) + quartersPerUse - 1) / quartersPerUse
	default:
		figure = int64(rank)
	}
	return figure, rank == math.MaxUint64
}

// A Rehearsal goes through the motions of Evict with a pool of its own, and removes nothing.
type Rehearsal struct{ *Evictor }

// Rehearse starts one. If the policy in force does not rank keys, it goes by LRU.
func (e *Evictor) Rehearse() Rehearsal {
	twin := *e
	if twin.pool = (pool{}); twin.settings.Policy.By < TTL {
		twin.settings.Policy.By = LRU
	}
	return Rehearsal{&twin}
}

// SampleSize is the number of keys that a round takes.
func (r Rehearsal) SampleSize() int { return r.settings.Samples }

// Round offers the pool a sample that is not empty. It returns that as it was ranked, and the key that would go.
func (r Rehearsal) Round(sample []Key) (ranked []Candidate, victim Candidate) {
	for _, k := range sample {
		ranked = append(ranked, Candidate{k.ID, r.rank(&k)})
		r.pool.offer(ranked[len(ranked)-1])
	}
	return ranked, r.pool.take()
}
