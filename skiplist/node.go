package skiplist

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
)

// A Node is a member with its score. As a dict entry, its key is the member and
// its value is this:
//
//	+---------+------------+----------------------+----------------------+-----
//	| score 8 | backward 4 | forward 4 | span 4   | forward 4 | span 4   | ...
//	+---------+------------+----------------------+----------------------+-----
//	                        level 0                level 1
type Node struct{ dict.Entry }

// A tower is that value. Only as many of its levels exist as the node is high,
// which a search never needs to ask: it reaches a node by one of them, and goes on
// from there by that or a lower one.
type tower struct {
	score    float64
	backward arena.Ref // to the node before, or to the head
	levels   [maxHeight]level
}

// A level is one link.
type level struct {
	forward arena.Ref // the next node that is this high, or Nil
	span    uint32    // how many steps at level 0 lead there
}

const (
	levelsAt  = 12 // bytes: the score and backward
	levelSize = 8
)

func (env *Env) newNode(score float64, member []byte, height int) Node {
	n := Node{dict.NewEntry(env.mem, member, levelsAt+height*levelSize)}
	clear(n.Value())
	*arena.View[float64](n.Value()) = score
	return n
}

// node and tower both follow a Ref: to the whole node, and to just the part that a search reads.
func (l List) node(ref arena.Ref) Node    { return Node{dict.EntryAt(l.env.mem, ref)} }
func (l List) tower(ref arena.Ref) *tower { return dict.ValueAt[tower](l.env.mem, ref) }
func (n Node) levels() []level            { return arena.Slice[level](n.Value()[levelsAt:]) }

// Member returns the member, which the caller must not change.
func (n Node) Member() []byte { return n.Key() }

// Score returns the score.
func (n Node) Score() float64 { return *arena.View[float64](n.Value()) }

// Height is the number of levels at which the node is linked.
func (n Node) Height() int { return len(n.levels()) }

// place is the bound just before the node.
func (n Node) place() Bound { return Bound{Score: n.Score(), Member: n.Member()} }
