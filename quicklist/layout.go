package quicklist

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/ziplist"
)

// A Node is a read-only handle on a node, for showing how a list is laid out.
type Node struct {
	First int // the index of its first element

	list List
	node node
}

// NodeOf finds the node that holds an element. It uses the signposts that there are, but unlike Get it never puts any up.
func (l List) NodeOf(index int) Node {
	start, offset, _ := l.nearest(index)
	n, offset, _ := l.walk(start, offset)
	return Node{index - offset, l, n}
}

// Next is the node after n, if there is one.
func (n Node) Next() (_ Node, found bool) {
	if n.node.next == arena.Nil {
		return Node{}, false
	}
	return Node{n.First + n.Len(), n.list, n.list.node(n.node.next)}, true
}

// Len is the number of elements.
func (n Node) Len() int { return int(n.node.count) }

// Sizes are in bytes: of the ziplist, and of that in LZF, which is 0 for a plain node.
func (n Node) Sizes() (plain, compressed int) {
	if n.node.compressed {
		compressed = len(n.list.packed(n.node))
	}
	return n.list.plainSize(n.node), compressed
}

// Ziplist is valid until the next use of any list. A compressed node stays so.
func (n Node) Ziplist() ziplist.Ziplist { return n.list.view(n.node) }
