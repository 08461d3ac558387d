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

// A tower is the part of a node that comes before its levels.
type tower struct {
	score    float64
	backward arena.Ref // to the node before, or to the head
}

type level struct {
	forward arena.Ref
	span    uint32
}

const (
	towerSize = 12 // without the padding that Go would add
	levelSize = 8
)

func (env *Env) newNode(score float64, member []byte, height int) Node {
	n := Node{dict.NewEntry(env.mem, member, towerSize+height*levelSize)}
	clear(n.Value())
	n.tower().score = score
	return n
}

func (n Node) tower() *tower   { return arena.View[tower](n.Value()) }
func (n Node) levels() []level { return arena.Slice[level](n.Value()[towerSize:]) }

// Member returns the member, which the caller must not change.
func (n Node) Member() []byte { return n.Key() }

// Score returns the score.
func (n Node) Score() float64 { return n.tower().score }

// Height is the number of levels at which the node is linked.
func (n Node) Height() int { return len(n.levels()) }

// place is the bound just before the node.
func (n Node) place() Bound { return Bound{Score: n.Score(), Member: n.Member()} }
