package quicklist

import (
	"fmt"

	"github.com/redglass/redglass/arena"
)

// A NodeShape describes one node.
type NodeShape struct {
	Elements, PlainBytes int
	Compressed           bool
}

// Shape describes the nodes, from head to tail.
func (l List) Shape() (nodes []NodeShape) {
	for n := range l.nodes() {
		nodes = append(nodes, NodeShape{int(n.count), l.plainSize(n), n.compressed})
	}
	return nodes
}

// Check walks the whole list, and returns the first broken invariant. It takes
// Depth to have stayed as it is.
func (l List) Check() error {
	prev, length, starts := arena.Nil, 0, map[arena.Ref]int64{}
	for n := range l.nodes() {
		z := l.view(n)
		switch err := z.Check(); {
		case err != nil:
			return fmt.Errorf("the node at element %d: %w", length, err)
		case n.count == 0 || int(n.count) != z.Len():
			return fmt.Errorf("the node at element %d counts %d elements and holds %d", length, n.count, z.Len())
		case n.prev != prev:
			return fmt.Errorf("the node at element %d does not link back to the one before", length)
		case n.compressed && (l.env.Depth == 0 || !l.isInner(n)):
			return fmt.Errorf("the node at element %d is compressed, at depth %d", length, l.env.Depth)
		}
		starts[n.ref] = int64(length)
		prev, length = n.ref, length+int(n.count)
	}
	if l.tail != prev || l.Len() != length {
		return fmt.Errorf("the header is %+v, but the nodes end at %#x with %d elements", *l.Header, prev, length)
	}
	return l.checkSignposts(starts)
}

func (l List) checkSignposts(starts map[arena.Ref]int64) error {
	if l.signposts == arena.Nil {
		return nil
	}
	for _, post := range l.posts() {
		index := post.index + arena.At[signposts](l.env.mem, l.signposts).shift
		if start, found := starts[post.node]; !found || start != index {
			return fmt.Errorf("a signpost says that a node starts at element %d, and none does", index)
		}
	}
	return nil
}
