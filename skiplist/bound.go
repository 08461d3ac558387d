package skiplist

import (
	"bytes"

	"github.com/redglass/redglass/arena"
)

// A Bound is a gap between two neighbours in the order: just before all that equal it or, with
// After, just after them. Every search is for a Bound, and a range is what lies between two:
//
//	        A 10   |   B 20   C 20   |   D 30
//	ByScore        20                20, After
type Bound struct {
	By     Order
	After  bool
	Score  float64
	Member []byte
}

// An Order says what a Bound is compared with.
type Order uint8

// The orders.
const (
	ByScoreThenMember Order = iota // the order of the list itself
	ByScore
	ByMember // agrees with the list only when all scores are equal
)

// Precedes reports whether a member with the given score lies before a bound.
func Precedes(score float64, member []byte, b *Bound) bool {
	if b.ScoreDecides(score) {
		return score < b.Score
	}
	if b.By == ByScore {
		return b.After
	}
	order := bytes.Compare(member, b.Member)
	return order < 0 || order == 0 && b.After
}

// ScoreDecides reports whether Precedes is simply score < b.Score, as it nearly always is. A
// search asks first, to spare itself a call and the reading of the member.
func (b *Bound) ScoreDecides(score float64) bool { return score != b.Score && b.By != ByMember }

// precedes is Precedes for a node.
func (l List) precedes(ref arena.Ref, b *Bound) bool {
	return Precedes(l.tower(ref).score, l.node(ref).Member(), b)
}

// justBefore is the gap just before the node.
func (n Node) justBefore() Bound { return Bound{Score: n.Score(), Member: n.Member()} }
