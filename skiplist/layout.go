package skiplist

import "github.com/redglass/redglass/arena"

// Head is the node that every search starts from. It holds no member.
func (l List) Head() Node { return l.node(l.head) }

// Height is the number of levels in use.
func (l List) Height() int { return int(l.height) }

// Link returns the span of one of a node's links, and whether that leads to a node.
func (n Node) Link(level int) (span int, leads bool) {
	link := n.levels()[level]
	return int(link.span), link.forward != arena.Nil
}

// A Hop is a link that a search follows.
type Hop struct {
	Level, Span int
	To          Node
}

// A Goal tells a search whether to go on to a node, which has so many before it.
type Goal func(n Node, rank int) bool

// Before is the Goal of Rank: the place just before a node.
func Before(sought Node) Goal {
	place := sought.justBefore()
	return func(n Node, _ int) bool { return Precedes(n.Score(), n.Member(), &place) }
}

// BeforeRank is the Goal of ByRank.
func BeforeRank(sought int) Goal { return func(_ Node, rank int) bool { return rank < sought } }

// Hops returns the links that a search follows, unless they are more than so many. It is the
// algorithm of search.go with nothing added for speed, and it keeps the whole way.
func (l List) Hops(goesOn Goal, most int) (hops []Hop, ok bool) {
	at, rank := l.Head(), -1
	for i := l.Height() - 1; i >= 0; i-- {
		for link := at.levels()[i]; link.forward != arena.Nil; link = at.levels()[i] {
			next, span := l.node(link.forward), int(link.span)
			if !goesOn(next, rank+span) {
				break
			}
			if len(hops) == most {
				return nil, false
			}
			at, rank, hops = next, rank+span, append(hops, Hop{i, span, next})
		}
	}
	return hops, true
}
