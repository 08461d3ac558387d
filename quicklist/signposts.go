package quicklist

import (
	"sort"

	"github.com/redglass/redglass/arena"
)

// To reach the middle of a million elements, a walk from either end passes a
// thousand nodes. *Signposts* shorten it: an array that gives, for one node in
// every few, the index of its first element.
//
//	signposts   0 ----------------------- 1700 ---------------------- 3400
//	            v                         v                           v
//	nodes       [ ] <-> [ ] <-> ... <->   [ ] <-> [ ] <-> ... <->     [ ] <-> ...
//
// A change at the tail moves no index, and a change at the head moves them all
// alike, which one number records. Any other change simply drops the signposts.
// They are put up again only when walks have cost as much as that will, so a list
// that is not read by index never has any, and no list pays more than double.
type signposts struct {
	count int64
	shift int64 // added to every index since they were put up
}

type signpost struct {
	index int64
	node  arena.Ref
}

const (
	nodesPerSignpost = 8
	signpostSize     = 16 // bytes, and the same for the header in front of them
)

// locateInner is locate for an element that is in neither end node.
func (l List) locateInner(index int) (node, int) {
	start, offset, distance := l.nearest(index)
	n, offset, steps := l.walk(start, offset)
	if steps > 2*nodesPerSignpost {
		l.walked += uint32(steps)
		// Judging by this walk, the list has about so many nodes.
		if nodes := steps * l.Len() / distance; int(l.walked) > nodes {
			l.putUpSignposts()
		}
	}
	return n, offset
}

// nearest is where to walk from: an end, or a signpost. The distance is in elements.
func (l List) nearest(index int) (start node, offset, distance int) {
	start, offset = l.node(l.head), index
	if post, first := l.signpostFor(index); post != nil {
		start, offset = l.node(post.node), index-first
	}
	if fromEnd := l.Len() - index; fromEnd < offset {
		start = l.node(l.tail)
		return start, int(start.count) - fromEnd, fromEnd
	}
	return start, offset, offset
}

// signpostFor returns the last signpost that is not past an index, or nil, and the index
// that it stands at.
func (l List) signpostFor(index int) (_ *signpost, first int) {
	if l.signposts == arena.Nil {
		return nil, 0
	}
	all, shift := l.posts(), int(arena.At[signposts](l.env.mem, l.signposts).shift)
	if i := sort.Search(len(all), func(i int) bool { return int(all[i].index)+shift > index }); i > 0 {
		return &all[i-1], int(all[i-1].index) + shift
	}
	return nil, 0
}

func (l List) posts() []signpost {
	count := arena.At[signposts](l.env.mem, l.signposts).count
	return arena.Slice[signpost](l.env.mem.Bytes(l.signposts)[signpostSize:])[:count]
}

// putUpSignposts leaves out the head, whose first element does not move with the
// others.
func (l List) putUpSignposts() {
	l.dropSignposts()
	var all []signpost
	nodes, index := 0, int64(0)
	for n := range l.nodes() {
		nodes++
		if nodes%nodesPerSignpost == 0 {
			all = append(all, signpost{index, n.ref})
		}
		index += int64(n.count)
	}
	l.signposts = l.env.mem.Alloc((1 + len(all)) * signpostSize)
	*arena.At[signposts](l.env.mem, l.signposts) = signposts{count: int64(len(all))}
	copy(l.posts(), all)
}

// moveSignposts keeps them true when a node gains or loses elements.
func (l List) moveSignposts(n node, change int) {
	switch {
	case n.ref == l.tail || change == 0:
	case n.ref != l.head:
		l.dropSignposts()
	case l.signposts != arena.Nil:
		arena.At[signposts](l.env.mem, l.signposts).shift += int64(change)
	}
}

func (l List) dropSignposts() {
	if l.signposts != arena.Nil {
		l.env.mem.Free(l.signposts)
	}
	l.signposts, l.walked = arena.Nil, 0
}
