package hyperloglog

// A Union gathers Sketches. Each register takes the highest rank that any of them has there, which is
// what it would hold had it seen all their elements. So a union loses no accuracy.
//
// The zero value is empty. It takes 16 KiB.
type Union struct {
	groups    [groups]group
	anyDense  bool
	histogram histogram // kept up until a dense Sketch is added
}

// Add adds a Sketch's elements. After an error the Union is of no use.
func (u *Union) Add(s Sketch) error {
	if !s.Sparse() {
		u.anyDense = true
		dense := Sketch(s[:DenseLen])
		for i := range u.groups {
			u.groups[i] = u.groups[i].highest(dense.group(i))
		}
		return nil
	}
	sound := s.eachSet(func(first int, r run) {
		for index := first; index < first+r.length; index++ {
			g := &u.groups[uint(index)/groupSize]
			old := g.rank(index)
			rank := max(old, r.rank)
			*g = g.with(index, rank)
			u.histogram[old]--
			u.histogram[rank]++
		}
	})
	if !sound {
		return ErrCorrupt
	}
	return nil
}

// Count estimates the number of different elements.
func (u *Union) Count() uint64 {
	if u.anyDense {
		var t tally
		for _, g := range &u.groups {
			t.add(g)
		}
		u.histogram = t.histogram()
	}
	return u.histogram.estimate()
}

// Store makes s hold the union. s must be empty, or one of those that were added. It stays sparse
// if they all were, and it fits in maxSparse bytes.
func (u *Union) Store(s Sketch, maxSparse int) Sketch {
	s.MarkStale()
	if u.anyDense {
		return u.writeDense(s)
	}
	from := firstPlace()
	for i, g := range &u.groups {
		for index := i * groupSize; g != 0; index, g = index+1, g>>registerBits {
			if g&registerMask == 0 {
				continue
			}
			// A run that starts this far back is not joined to the one before it, so it keeps its place.
			from = s.seek(from, index-maxValRun)
			if s, _, _ = s.raiseSparse(from, index, g.rank(0), maxSparse); !s.Sparse() { // Add found s sound
				return u.writeDense(s)
			}
		}
	}
	return s
}
