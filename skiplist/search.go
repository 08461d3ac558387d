package skiplist

import (
	"bytes"
	"math"

	"github.com/redglass/redglass/arena"
)

// A Bound is a place between two neighbours in the order: just before all that
// equal it or, with After, just after them.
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

// Follows reports whether the bound lies after the given member and score.
func (b *Bound) Follows(score float64, member []byte) bool {
	if b.ScoreDecides(score) {
		return score < b.Score
	}
	if b.By == ByScore {
		return b.After
	}
	order := bytes.Compare(member, b.Member)
	return order < 0 || order == 0 && b.After
}

// ScoreDecides reports whether Follows needs nothing but the score.
func (b *Bound) ScoreDecides(score float64) bool { return score != b.Score && b.By != ByMember }

// precedes reports whether a node lies before a bound.
func (l List) precedes(ref arena.Ref, b *Bound) bool {
	return b.Follows(l.tower(ref).score, l.node(ref).Member())
}

// A path is where a search dropped from each level: the links that cross the
// place it was looking for. Redis calls the arrays update and rank.
type path struct {
	links     [maxHeight]*level
	positions [maxHeight]uint32 // of the nodes that those links start from
	last      arena.Ref         // the node where it ended, which may be the head
}

// search finds the path to a bound.
func (l List) search(b *Bound, p *path) { l.searchDownTo(0, b, p) }

// searchDownTo is search, but stops at the end of the given level. At each level it goes
// forward while the next node is before the bound, and adds up the spans that it takes.
func (l List) searchDownTo(lowest int, b *Bound, p *path) {
	ref, at, position := l.head, l.tower(l.head), uint32(0)
	overshoot := arena.Nil // where to stop: the end, and later the nearest node that is known to be past the bound
	for i := int(l.height) - 1; i >= lowest; i-- {
		for link := at.levels[i]; link.forward != overshoot; link = at.levels[i] {
			next := l.tower(link.forward)
			before := next.score < b.Score
			if !b.ScoreDecides(next.score) { // only then is the member read
				before = l.precedes(link.forward, b)
			}
			if !before {
				overshoot = link.forward
				break
			}
			ref, at, position = link.forward, next, position+link.span
		}
		p.links[i], p.positions[i] = &at.levels[i], position
	}
	p.last = ref
}

// searchRank finds the path to the place just before the node of a rank. The
// spans alone show the way.
func (l List) searchRank(rank int, p *path) { l.searchRankDownTo(0, rank, p) }

func (l List) searchRankDownTo(lowest, rank int, p *path) {
	ref, at, position := l.head, l.tower(l.head), uint32(0)
	for i := int(l.height) - 1; i >= lowest; i-- {
		for link := at.levels[i]; link.forward != arena.Nil && int(position+link.span) <= rank; link = at.levels[i] {
			ref, at, position = link.forward, l.tower(link.forward), position+link.span
		}
		p.links[i], p.positions[i] = &at.levels[i], position
	}
	p.last = ref
}

// CountBefore is the number of nodes before a bound.
func (l List) CountBefore(b *Bound) int {
	if count, known := l.countAtEnds(b); known {
		return count
	}
	var p path
	l.search(b, &p)
	return int(p.positions[0])
}

// countAtEnds is CountBefore for the open end of a range, which needs no search.
func (l List) countAtEnds(b *Bound) (count int, known bool) {
	switch {
	case b.By != ByScore:
	case b.Score > math.MaxFloat64 && b.After:
		return l.Len(), true
	case b.Score < -math.MaxFloat64 && !b.After:
		return 0, true
	}
	return 0, false
}

// Rank is the number of nodes before n.
func (l List) Rank(n Node) int { return l.CountBefore(new(n.place())) }

// ByRank is the node of a rank, which must be from 0 to Len-1.
func (l List) ByRank(rank int) Node {
	switch rank {
	case 0:
		return l.Next(l.node(l.head))
	case l.Len() - 1:
		return l.node(l.tail)
	}
	var p path
	l.searchRank(rank, &p)
	return l.node(p.links[0].forward)
}
