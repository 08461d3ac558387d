package evict

// PoolSize is Redis's EVPOOL_SIZE.
const PoolSize = 16

// A Candidate is a key that waits in the pool. It may be deleted at any time, and nobody tells
// the pool.
type Candidate struct {
	ID   ID
	Rank uint64 // when it was sampled
}

// A pool is the candidates of the highest ranks seen, the highest first.
type pool struct {
	entries [PoolSize]Candidate
	len     int
}

// offer adds a key, unless the pool is full of better ones. In a full pool the worst gives way.
// It is the second half of Redis's evictionPoolPopulate.
func (p *pool) offer(c Candidate) {
	if p.len < PoolSize {
		p.len++
	} else if c.Rank <= p.entries[PoolSize-1].Rank {
		return
	}
	// One step of an insertion sort, from the last place, which is free or the worst's.
	i := p.len - 1
	for ; i > 0 && p.entries[i-1].Rank < c.Rank; i-- {
		p.entries[i] = p.entries[i-1]
	}
	p.entries[i] = c
}

// take removes the best candidate.
func (p *pool) take() Candidate {
	best := p.entries[0]
	p.len = copy(p.entries[:], p.entries[1:p.len])
	return best
}
