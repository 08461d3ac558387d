package skiplist

import (
	"fmt"

	"github.com/redglass/redglass/arena"
)

// Check walks the whole list, and returns the first broken invariant.
func (l List) Check() error {
	// open holds, for each level, the last link seen and where it starts.
	var open path
	prev := l.node(l.head)
	for i := range prev.levels() {
		open.links[i] = &prev.levels()[i]
	}
	position, height := uint32(0), 1
	for open.links[0].forward != arena.Nil {
		n := l.node(open.links[0].forward)
		position++
		if position > 1 && !l.precedes(prev.Ref(), new(n.justBefore())) {
			return fmt.Errorf("%q comes after %q", n.Member(), prev.Member())
		}
		if l.tower(n.Ref()).backward != prev.Ref() {
			return fmt.Errorf("%q does not link back to the node before it", n.Member())
		}
		for i := range n.levels() {
			if want := (link{n.Ref(), position - open.positions[i]}); *open.links[i] != want {
				return fmt.Errorf("the link to %q at level %d is %+v, not %+v", n.Member(), i, *open.links[i], want)
			}
			open.links[i], open.positions[i] = &n.levels()[i], position
		}
		prev, height = n, max(height, n.Height())
	}
	for i, in := range open.links[:height] {
		if want := (link{arena.Nil, position - open.positions[i]}); *in != want {
			return fmt.Errorf("the last link at level %d is %+v, not %+v", i, *in, want)
		}
	}
	if want := (header{l.head, prev.Ref(), position, uint32(height)}); *l.header != want {
		return fmt.Errorf("the header is %+v, not %+v", *l.header, want)
	}
	return nil
}
