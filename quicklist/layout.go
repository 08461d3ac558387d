package quicklist

import (
	"math"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/ziplist"
)

// A Node is a read-only handle on a node, for showing how a list is laid out.
type Node struct {
	First int // the index of its first element

	list List
	node node
}

// NodeOf finds the node that holds an element. Unlike Get it never puts up signposts, which take
// memory. It moves the bookmark instead, so that one who goes through a long list page by page
// walks only from one page to the next.
func (l List) NodeOf(index int) Node {
	const longWalk = 1 << 10 // nodes
	start, offset, distance := l.nearest(index)
	mark, marked := l.bookmarked()
	if marked = marked && max(index-mark.First, mark.First-index) < distance; marked {
		start, offset = mark.node, index-mark.First
	}
	n, offset, steps := l.walk(start, offset)
	found := Node{index - offset, l, n}
	if n.ref != l.head && (marked || steps > longWalk) {
		found.bookmark()
	}
	return found
}

// The *bookmark* is like a signpost, but there is only one for all the lists. The list that it is in holds
// its *ticket* in Header.walked. So whatever drops signposts voids the bookmark too, at no further cost.
type bookmark struct {
	ticket     int32 // negative, and never given twice
	node, head arena.Ref
	between    int // the elements between those two, which no push changes
}

func (n Node) bookmark() {
	l, b := n.list, &n.list.env.bookmark
	if b.ticket > math.MinInt32 {
		*b = bookmark{b.ticket - 1, n.node.ref, l.head, n.First - int(l.node(l.head).count)}
		l.walked = b.ticket
	}
}

func (l List) bookmarked() (_ Node, found bool) {
	b := l.env.bookmark
	if l.walked >= 0 || l.walked != b.ticket {
		return Node{}, false
	}
	first := b.between
	for n := range l.nodes() { // there may be new ones in front of what was the head
		if first += int(n.count); n.ref == b.head {
			break
		}
	}
	return Node{first, l, l.node(b.node)}, true
}

func (l List) dropBookmark() { l.walked = max(l.walked, 0) }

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
