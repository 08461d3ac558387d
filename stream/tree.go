package stream

import (
	"bytes"

	"github.com/google/btree"

	"github.com/redglass/redglass/arena"
)

// An account is the bytes of the Go heap that some part of a stream takes. They count towards the
// account of the whole, and as used in the arena, so that a limit on memory covers them.
type account struct {
	mem   *arena.Arena
	whole *account
	bytes int
}

func (a *account) charge(bytes int) {
	a.bytes += bytes
	if a.whole != nil {
		a.whole.charge(bytes)
	} else {
		a.mem.Charge(bytes)
	}
}

// close is for a part that is left to the garbage collector.
func (a *account) close() { a.charge(-a.bytes) }

// A tree is a B-tree that is charged to an account. It is changed only through put and remove.
type tree[T any] struct {
	*btree.BTreeG[T]
	account *account
	peak    int // the most items that it has had, as far as one node holds
}

const (
	// The library grows a node with append. At this degree that ends at about the size of a full
	// node, for each of our items. At most others, Go's size classes make it twice that.
	degree    = 24
	nodeItems = 2 * degree // that a full node has room for

	// In bytes, on the Go heap.
	treeSize = 48
	nodeSize = 64 // without its items
)

// size is an estimate, since the library does not tell of its nodes. When items come in order, as
// IDs do, every node is left half full. The root keeps what room it has once needed.
func (t *tree[T]) size() int {
	if t.peak == 0 {
		return treeSize
	}
	room := t.peak + t.peak/2
	if t.Len() >= nodeItems {
		room = 2 * t.Len()
	}
	return treeSize + nodeSize + t.Len()*nodeSize/degree + room*arena.SizeOf[T]()
}

func (t *tree[T]) put(item T) (old T, replaced bool) {
	before := t.size()
	old, replaced = t.ReplaceOrInsert(item)
	t.peak = min(max(t.peak, t.Len()), nodeItems)
	t.account.charge(t.size() - before)
	return old, replaced
}

func (t *tree[T]) remove(item T) (old T, found bool) {
	before := t.size()
	old, found = t.Delete(item)
	t.account.charge(t.size() - before)
	return old, found
}

// A shape is what all trees of one kind share: their order, and spare nodes, with which a tree
// that gains as much as it loses allocates nothing.
type shape[T any] struct {
	less  btree.LessFunc[T]
	spare *btree.FreeListG[T]
}

func newShape[T any](less btree.LessFunc[T]) shape[T] {
	const spareNodes = 128
	return shape[T]{less, btree.NewFreeListG[T](spareNodes)}
}

func (s shape[T]) newTree(a *account) tree[T] {
	a.charge(treeSize)
	return tree[T]{BTreeG: btree.NewWithFreeListG(degree, s.less, s.spare), account: a}
}

// A named is an item of a tree that is in the order of names.
type named[T any] struct {
	name  []byte
	thing *T
}

func (n named[T]) less(other named[T]) bool { return bytes.Compare(n.name, other.name) < 0 }

type shapes struct {
	index     shape[indexed]
	groups    shape[named[Group]]
	consumers shape[named[Consumer]]
	pending   shape[Pending]
	owned     shape[ID]
}

func newShapes() shapes {
	return shapes{
		index:     newShape(func(a, b indexed) bool { return a.base.Less(b.base) }),
		groups:    newShape(func(a, b named[Group]) bool { return a.less(b) }),
		consumers: newShape(func(a, b named[Consumer]) bool { return a.less(b) }),
		pending:   newShape(func(a, b Pending) bool { return a.ID.Less(b.ID) }),
		owned:     newShape(ID.Less),
	}
}
