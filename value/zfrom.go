package value

import (
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
)

// WalkFrom visits in order the members whose score is at least lowest, until visit returns false.
// It is for a caller who cannot tell beforehand where it will stop, and makes one search where
// CountBefore and Range would make two. Meanwhile the sorted set must not change.
func (z ZSet) WalkFrom(lowest float64, visit func(member scalar.Value, score float64) bool) {
	bound := &skiplist.Bound{By: skiplist.ByScore, Score: lowest}
	if !z.Compact() {
		for n := range z.skiplist().From(bound) {
			if !visit(scalar.Text(n.Member()), n.Score()) {
				return
			}
		}
		return
	}
	list := z.ziplist().View()
	for p, _ := z.searchZiplist(bound); p != list.End(); {
		var member, score scalar.Value
		if member, score, p = readPair(list, p); !visit(member, Score(score)) {
			return
		}
	}
}

// PeekScore returns a member's score. Unlike Find it takes no step of a rehash, so a Prefetcher's
// hint may use it.
func (z ZSet) PeekScore(member []byte) (score float64, found bool) {
	if z.Compact() {
		packed, found := z.Get(scalar.Text(member))
		return Score(packed), found
	}
	e, found := z.dict().Peek(member)
	if found {
		score = skiplist.Node{Entry: e}.Score()
	}
	return score, found
}
