package hyperloglog

// A Union gathers Sketches. Each register takes the highest rank that any of them has there, which is
// what it would hold had it seen all their elements. So a union loses no accuracy.
//
// The zero value is empty. It takes 16 KiB.
type Union struct {
	groups   [groups]group
	anyDense bool
	census   census // kept up until a dense Sketch is added
}

// Add adds a Sketch's elements. After an error the Union is of no use.
func (u *Union) Add(s Sketch) error {
	if !s.Sparse() {
		u.addDense((*dense)(s))
		return nil
	}
	sound := s.eachSet(func(first int, r run) {
		for index := first; index < first+r.length; index++ {
			g := &u.groups[uint(index)/groupSize]
			old := g.rank(index)
			rank := max(old, r.rank)
			*g = g.with(index, rank)
			u.census.usual += weigh(rank) - weigh(old)
		}
	})
	if !sound {
		return ErrCorrupt
	}
	return nil
}

// addDense takes four groups in a turn, since the loop's own steps cost as much as a group does.
func (u *Union) addDense(d *dense) {
	first := !u.anyDense && u.census.usual == 0 // then there is nothing to compare with
	for i := 0; i < groups; i += 4 {
		g := (*[4]group)(u.groups[i:])
		if a, b, c, e := d.fourGroups(i); first {
			g[0], g[1], g[2], g[3] = a, b, c, e
		} else {
			g[0], g[1], g[2], g[3] = g[0].highest(a), g[1].highest(b), g[2].highest(c), g[3].highest(e)
		}
	}
	u.anyDense = true
}

// Count estimates the number of different elements.
func (u *Union) Count() uint64 {
	if u.anyDense {
		return takeCensus(&u.groups).estimate()
	}
	return u.census.estimate()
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
