package skiplist

import (
	"iter"

	"github.com/redglass/redglass/arena"
)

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
