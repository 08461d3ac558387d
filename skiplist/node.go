package skiplist

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
)

// A Node is a member with its score. It is one allocation, laid out as a dict entry so that a
// sorted set can put it in its dict as well. The key is the member, and the value is a *tower*:
//
//	+---------+------------+----------------------+----------------------+-----
//	| score 8 | backward 4 | forward 4 | span 4   | forward 4 | span 4   | ...
//	+---------+------------+----------------------+----------------------+-----
//	                        level 0                level 1
type Node struct{ dict.Entry }

// A tower is those bytes as a struct. Only as many of its levels are allocated as the node is
// high. A search never looks beyond them: it arrives at a node on one level, and goes on by that
// or a lower one.
type tower struct {
	score    float64
	backward arena.Ref // to the node before, or to the head
	levels   [maxHeight]link
}

// A link leads from a node to the next on one level. It is Redis's zskiplistLevel.
type link struct {
	forward arena.Ref // the next node that is this high, or Nil
	span    uint32    // how many steps at level 0 lead there
}

const (
	levelsAt = 12 // bytes: the score and backward
	linkSize = 8  // bytes
)

func (env *Env) newNode(score float64, member []byte, height int) Node {
	n := Node{dict.NewEntry(env.mem, member, levelsAt+height*linkSize)}
	clear(n.Value())
	*arena.View[float64](n.Value()) = score // the tower's first field
	return n
}

// node and tower both follow a Ref: to the whole node, and to just the part that a search reads.
func (l List) node(ref arena.Ref) Node    { return Node{dict.EntryAt(l.env.mem, ref)} }
func (l List) tower(ref arena.Ref) *tower { return dict.ValueAt[tower](l.env.mem, ref) }

// levels are the links that the node really has.
func (n Node) levels() []link { return arena.Slice[link](n.Value()[levelsAt:]) }

// Member returns the member, which the caller must not change.
func (n Node) Member() []byte { return n.Key() }

// Score returns the score.
func (n Node) Score() float64 { return *arena.View[float64](n.Value()) }

// Height is the number of levels at which the node is linked.
func (n Node) Height() int { return len(n.levels()) }
