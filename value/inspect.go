package value

import "github.com/redglass/redglass/dict"

// Plain returns the hash that a timed one is wrapped round, or any other value itself.
func (s *Store) Plain(o Object) Object {
	if o.Timed() {
		return s.Hash(o).plainObject()
	}
	return o
}

// Table returns the shape of the dict of a collection that is not Compact, and with full, its
// dict.Chains.
func (c Collection) Table(full bool) (shape dict.Shape, chains [2][]int) {
	if full {
		chains = c.dict().Chains()
	}
	return c.dict().Shape(), chains
}
