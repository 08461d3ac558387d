package evict

// PoolSize is Redis's EVPOOL_SIZE.
const PoolSize = 16

// A Candidate is a key that waits in the pool. It is there by name, since the key itself may
// be deleted at any time, and nobody tells the pool.
type Candidate struct {
	Rank uint64 // when it was sampled
	DB   int
	Name []byte
}

// A pool is the candidates of the highest ranks seen, the highest first. The entries past len
// are kept for the buffers of their names.
type pool struct {
	entries [PoolSize]Candidate
	len     int
}

// maxKeptName is the size in bytes of the largest buffer that is used again.
const maxKeptName = 256

// offer adds a key, unless the pool is full of better ones. In a full pool it takes the place
// of the worst. It is the second half of Redis's evictionPoolPopulate.
func (p *pool) offer(rank uint64, db int, name []byte) {
	if p.len < PoolSize {
		p.len++
	} else if rank <= p.entries[PoolSize-1].Rank {
		return
	}
	i := p.len - 1
	buffer := p.entries[i].buffer()
	for ; i > 0 && p.entries[i-1].Rank < rank; i-- {
		p.entries[i] = p.entries[i-1]
	}
	c := &p.entries[i]
	c.Rank, c.DB, c.Name = rank, db, append(buffer, name...)
}

// take removes the best candidate. Its name is valid until the next offer.
func (p *pool) take() Candidate {
	best := p.entries[0]
	p.len = copy(p.entries[:], p.entries[1:p.len])
	p.entries[p.len].Name = best.buffer()
	return best
}

// buffer returns the room that c's name takes, for another, unless it is too much to keep.
func (c *Candidate) buffer() []byte {
	if cap(c.Name) > maxKeptName {
		return nil
	}
	return c.Name[:0]
}
