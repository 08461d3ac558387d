package skiplist

import (
	"iter"
	"math"

	"github.com/redglass/redglass/arena"
)

// A path is the result of a search: at each level, the link that crosses the gap that was sought.
// These are the only links that an insert or a removal there can change. For the gap after C:
//
//	                               gap
//	level 2   head ---------4-------:-> D     links[2] starts at position 0
//	level 1             B -----2----:-> D     links[1] starts at position 2
//	level 0                   C --1-:-> D     links[0] starts at position 3, and before is C
//
// So positions[0] is the number of nodes before the gap. Redis calls the arrays update and rank.
type path struct {
	links     [maxHeight]*link
	positions [maxHeight]uint32
	before    arena.Ref // the node before the gap, or the head
}

// search finds the path to a bound. At each level it goes forward while the next node precedes the
// bound, and adds up the spans that it takes. (Only a Prefetcher stops above level 0.)
func (l List) search(b *Bound, p *path) { l.searchDownTo(0, b, p) }

func (l List) searchDownTo(lowest int, b *Bound, p *path) {
	l.descend(l.head, 0, int(l.height)-1, lowest, b, p)
}

// searchOn is search for a bound that lies after the gap that p leads to. It climbs only as high as
// there are links that fall short, so a bound that is near is found in a few steps.
func (l List) searchOn(b *Bound, p *path) {
	short := 0
	for short < int(l.height) && p.links[short].forward != arena.Nil && l.precedes(p.links[short].forward, b) {
		short++
	}
	if top := short - 1; top >= 0 {
		l.descend(p.links[top].forward, p.positions[top]+p.links[top].span, top, 0, b, p)
	}
}

// descend fills in some levels of a path. It starts at a node that precedes the bound.
func (l List) descend(ref arena.Ref, position uint32, highest, lowest int, b *Bound, p *path) {
	at := l.tower(ref) // the node that we stand on
	// A level ends at Nil, or at the node that was too far on the level above. That saves
	// comparing with it again.
	stop := arena.Nil
	for i := highest; i >= lowest; i-- {
		for out := at.levels[i]; out.forward != stop; out = at.levels[i] {
			next := l.tower(out.forward)
			precedes := next.score < b.Score // as a rule, that is all there is to Precedes
			if !b.ScoreDecides(next.score) {
				precedes = l.precedes(out.forward, b)
			}
			if !precedes {
				stop = out.forward
				break
			}
			ref, at, position = out.forward, next, position+out.span
		}
		p.links[i], p.positions[i] = &at.levels[i], position
	}
	p.before = ref
}

// searchRank finds the path to the gap that has rank nodes before it. It compares no
// scores, and takes each link whose span does not carry it too far.
func (l List) searchRank(rank int, p *path) { l.searchRankDownTo(0, rank, p) }

func (l List) searchRankDownTo(lowest, rank int, p *path) {
	ref, at, position := l.head, l.tower(l.head), uint32(0)
	for i := int(l.height) - 1; i >= lowest; i-- {
		for out := at.levels[i]; out.forward != arena.Nil && int(position+out.span) <= rank; out = at.levels[i] {
			ref, at, position = out.forward, l.tower(out.forward), position+out.span
		}
		p.links[i], p.positions[i] = &at.levels[i], position
	}
	p.before = ref
}

// CountBefore is the number of nodes before a bound.
func (l List) CountBefore(b *Bound) int {
	if count, known := l.countIfInfinite(b); known {
		return count
	}
	var p path
	l.search(b, &p)
	return int(p.positions[0])
}

// countIfInfinite is CountBefore for a range that ends at +inf or -inf, which needs no search.
func (l List) countIfInfinite(b *Bound) (count int, known bool) {
	switch { // with math.IsInf, this would be too large to inline
	case b.By == ByScore && b.After && b.Score > math.MaxFloat64:
		return l.Len(), true
	case b.By == ByScore && !b.After && b.Score < -math.MaxFloat64:
		return 0, true
	}
	return 0, false
}

// Rank is the number of nodes before n.
func (l List) Rank(n Node) int { return l.CountBefore(new(n.justBefore())) }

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

// From yields the nodes after a bound, in order. Meanwhile the list must not change.
func (l List) From(b *Bound) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		var p path
		l.search(b, &p)
		for ref := p.links[0].forward; ref != arena.Nil && yield(l.node(ref)); {
			ref = l.tower(ref).levels[0].forward
		}
	}
}
