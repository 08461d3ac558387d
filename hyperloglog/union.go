package hyperloglog

// A Union gathers Sketches. Each register takes the highest rank that any of them has there, which is
// what it would hold had it seen all their elements. So a union loses no accuracy.
//
// The zero value is empty. It takes 12 KiB. The Sketches must stay as they are until Store or Count.
type Union struct {
	own      dense  // whose header is unused
	borrowed *dense // in place of that, the first Sketch, until another has more
	anyDense bool
	census   census // kept up until a dense Sketch is added
}

func (u *Union) registers() *dense {
	if u.borrowed != nil {
		return u.borrowed
	}
	return &u.own
}

func (u *Union) stopBorrowing() {
	if u.borrowed != nil {
		u.own, u.borrowed = *u.borrowed, nil
	}
}

// Add adds a Sketch's elements. After an error the Union is of no use.
func (u *Union) Add(s Sketch) error {
	if !s.Sparse() {
		u.addDense((*dense)(s))
		return nil
	}
	u.stopBorrowing()
	sound := s.eachSet(func(first int, r run) {
		for index := first; index < first+r.length; index++ {
			if had := u.own.raise(index, r.rank); r.rank > had {
				u.census.usual += weigh(r.rank) - weigh(had)
			}
		}
	})
	if !sound {
		return ErrCorrupt
	}
	return nil
}

func (u *Union) addDense(d *dense) {
	if !u.anyDense && u.census.usual == 0 { // there is nothing to compare with
		u.borrowed = d
	} else if !u.registers().covers(d) {
		u.stopBorrowing()
		u.own.merge(d)
	}
	u.anyDense = true
}

// Count estimates the number of different elements.
func (u *Union) Count() uint64 {
	if u.anyDense {
		return u.registers().census().estimate()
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
	for i := range groups {
		for index, g := i*groupSize, u.own.group(i); g != 0; index, g = index+1, g>>registerBits {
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
