package value

import "github.com/redglass/redglass/dict"

// Table returns the shape of the dict of a collection that is not Compact, and with full, its
// dict.Chains.
func (c Collection) Table(full bool) (shape dict.Shape, chains [2][]int) {
	if full {
		chains = c.dict().Chains()
	}
	return c.dict().Shape(), chains
}
