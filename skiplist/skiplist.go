// Package skiplist keeps members in order of score, and can tell any member's
// rank. It is the ordered half of a large sorted set, and follows zskiplist in
// t_zset.c of Redis 6.2, which follows William Pugh's "Skip Lists: A
// Probabilistic Alternative to Balanced Trees" (1990).
//
// # Levels
//
// Level 0 is a linked list of all the *nodes*, sorted by score and then by member.
// A quarter of them, chosen by chance, are also linked at level 1; a quarter of those
// at level 2; and so on. A node's *height* is the number of levels that it is on.
// A search starts at the top of the *head*, a node with no member. It goes forward for
// as long as that does not overshoot, and then drops a level: O(log n) steps in all.
//
// # Spans
//
// Each link records its *span*: how many nodes it advances by.
//
//	level 2   head ------------4-----------> D -------2------|
//	level 1   head -----2----> B -----2----> D -------2------|
//	level 0   head -1-> A -1-> B -1-> C -1-> D -1-> E -1-> F |
//	position    0       1      2      3      4      5      6
//
// Adding up the spans along a search gives the position where it ends: the way
// to E is 4 + 1. A link with nothing ahead spans the nodes that remain. A
// node's *rank* is the number of nodes before it, one less than its position.
//
// A new node cuts the links that it reaches into two, and the links that pass
// over it grow by one. Here X, two levels high, goes in after C:
//
//	level 2   head ---------------5---------------> D    passes over X: was 4
//	level 1   head -----2----> B -----2----> X -1-> D    cut in two at X
//	level 0   head -1-> A -1-> B -1-> C -1-> X -1-> D
//
// # Reading the code
//
// Read node.go, bound.go and search.go, then link and unlink here.
// prefetch.go and memory.go change no result.
//
// Memory comes from an arena, which needs no study. An arena.Ref is a pointer,
// and arena.Nil the null one. Make is malloc, and Free is free. At, View and
// Slice cast bytes to a type. Of a dict.Entry it is enough to know that it is one
// allocation, which holds a key and a value.
//
// # Where we depart from Redis
//
//   - A node is laid out as a dict entry, whose key is the member. A sorted set
//     links the same allocation into its dict and its skip list.
//   - There are 16 levels, not 32: enough for the 2³² nodes that can exist.
//   - Every kind of range is first turned into ranks, through a Bound.
package skiplist

import (
	"math/bits"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
)

const maxHeight = 16

// An Env is what all the skip lists of one owner share.
type Env struct {
	mem    *arena.Arena
	random *rand.Rand
}

// NewEnv returns an Env that draws the heights of nodes from random.
func NewEnv(mem *arena.Arena, random *rand.Rand) *Env { return &Env{mem, random} }

// randomHeight is 1 three times in four, 2 three times in sixteen, and so on:
// a random number ends in two zero bits one time in four, and each such pair wins a level.
func (env *Env) randomHeight() int {
	return min(1+bits.TrailingZeros32(env.random.Uint32())/2, maxHeight)
}

// A List is a handle on a skip list: copies of it are the same list.
type List struct {
	env *Env
	*header
}

// A header is the list itself: Redis's zskiplist.
type header struct {
	head   arena.Ref // a node of full height that holds no member
	tail   arena.Ref // the last node, or the head
	length uint32
	height uint32 // of the highest node, and at least 1
}

// New allocates an empty list.
func (env *Env) New() arena.Ref {
	ref, h := arena.Make[header](env.mem)
	head := env.newNode(0, nil, maxHeight).Ref()
	*h = header{head: head, tail: head, height: 1}
	return ref
}

// At returns the list that New allocated at ref.
func (env *Env) At(ref arena.Ref) List { return List{env, arena.At[header](env.mem, ref)} }

// Free frees the list at ref, but not its nodes. They belong to the caller,
// whose dict can free them without waiting for one link after another.
func (env *Env) Free(ref arena.Ref) {
	env.mem.Free(env.At(ref).head)
	env.mem.Free(ref)
}

// Len is the number of nodes.
func (l List) Len() int { return int(l.length) }

// Insert adds a member, which must not be in the list.
func (l List) Insert(score float64, member []byte) Node {
	n := l.env.newNode(score, member, l.env.randomHeight())
	var p path
	l.search(new(n.justBefore()), &p)
	l.link(n, &p)
	return n
}

// An Appender adds members that come in order, after all that the list has. It keeps the path to
// the end, so it needs no search. Meanwhile nothing else may change the list.
type Appender struct {
	l   List
	end path
}

// Appender returns one for the list.
func (l List) Appender() (a Appender) {
	a.l = l
	l.searchRank(l.Len(), &a.end)
	return a
}

// Append is Insert for a member that belongs at the end.
func (a *Appender) Append(score float64, member []byte) Node {
	n := a.l.env.newNode(score, member, a.l.env.randomHeight())
	a.l.link(n, &a.end)
	for i := range n.levels() {
		a.end.links[i], a.end.positions[i] = &n.levels()[i], a.l.length
	}
	a.end.before = n.Ref()
	return n
}

// link puts n in the gap that p leads to. It is Redis's zslInsert.
func (l List) link(n Node, p *path) {
	levels := n.levels()
	// If n is the highest node yet, the head gets new levels, whose links span the whole list.
	for ; int(l.height) < len(levels); l.height++ {
		top := &l.tower(l.head).levels[l.height]
		*top = link{span: l.length}
		p.links[l.height], p.positions[l.height] = top, 0
	}

	// Cut each link that n reaches. The two pieces span what the link did, and n too.
	// In the picture, at level 1: X is at 4 and B at 2, so 2 + 1 is cut into 2 and 1.
	position := p.positions[0] + 1
	for i := range levels {
		cut, spanToN := p.links[i], position-p.positions[i]
		levels[i] = link{forward: cut.forward, span: cut.span + 1 - spanToN}
		*cut = link{forward: n.Ref(), span: spanToN}
	}
	// The higher links pass over one more node.
	for _, over := range p.links[len(levels):l.height] {
		over.span++
	}
	l.tower(n.Ref()).backward = p.before
	*l.backwardOf(levels[0].forward) = n.Ref()
	l.length++
}

// backwardOf is a node's backward field. For Nil, which lies past the last node, that is the tail.
func (l List) backwardOf(ref arena.Ref) *arena.Ref {
	if ref == arena.Nil {
		return &l.tail
	}
	return &l.tower(ref).backward
}

// Unlink takes a node out of the list, without freeing it.
func (l List) Unlink(n Node) {
	var p path
	l.search(new(n.justBefore()), &p)
	l.unlink(n, &p)
}

// UnlinkRange takes out count nodes, from the one of the given rank on, and
// hands each to unlinked, which may free it.
func (l List) UnlinkRange(rank, count int, unlinked func(Node)) {
	var p path
	l.searchRank(rank, &p)
	for range count {
		n := l.node(p.links[0].forward)
		l.unlink(n, &p)
		unlinked(n)
	}
}

// unlink takes out n, given the path to the gap before it. It is Redis's zslDeleteNode.
// Afterwards p is still good, as the path to the gap before the next node.
func (l List) unlink(n Node, p *path) {
	levels := n.levels()
	// Join each link into n with the link out of it.
	for i, out := range levels {
		in := p.links[i]
		*in = link{forward: out.forward, span: in.span + out.span - 1}
	}
	// The higher links pass over one node fewer.
	for _, over := range p.links[len(levels):l.height] {
		over.span--
	}
	*l.backwardOf(levels[0].forward) = l.tower(n.Ref()).backward
	// Drop any levels that only n was on.
	head := l.tower(l.head)
	for l.height > 1 && head.levels[l.height-1].forward == arena.Nil {
		l.height--
	}
	l.length--
}

// SetScore gives a node a new score, and moves it if it must.
func (l List) SetScore(n Node, score float64) {
	prev, next := l.tower(n.Ref()).backward, n.levels()[0].forward
	inOrder := (prev == l.head || l.tower(prev).score < score) && (next == arena.Nil || score < l.tower(next).score)
	if inOrder {
		l.tower(n.Ref()).score = score
		return
	}
	var p path
	l.search(new(n.justBefore()), &p)
	l.unlink(n, &p)
	rises := score > n.Score()
	l.tower(n.Ref()).score = score
	if rises {
		l.searchOn(new(n.justBefore()), &p)
	} else {
		l.search(new(n.justBefore()), &p)
	}
	l.link(n, &p)
}

// Next is the node after n, which must not be the last.
func (l List) Next(n Node) Node { return l.node(n.levels()[0].forward) }

// Prev is the node before n, which must not be the first.
func (l List) Prev(n Node) Node { return l.node(l.tower(n.Ref()).backward) }
