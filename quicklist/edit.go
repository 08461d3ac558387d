package quicklist

import (
	"math"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// A value given to these methods must not borrow from the list itself.

// countedNodeLimit bounds a node's bytes when Fill counts elements, in case
// they are large.
const countedNodeLimit = 8 << 10

// fits reports whether a node may hold so many elements in so many bytes. An
// element that fits nowhere gets a node to itself.
func (env *Env) fits(count, size int) bool {
	if env.Fill >= 0 {
		return count <= env.Fill && size <= countedNodeLimit
	}
	const sizeAtMinus1 = 4 << 10 // each step below -1 doubles it
	return count < math.MaxUint16 && size <= sizeAtMinus1<<(min(-env.Fill, 5)-1)
}

func (l List) hasRoom(ref arena.Ref, v scalar.Value) bool {
	if ref == arena.Nil {
		return false
	}
	n := l.node(ref)
	return l.env.fits(int(n.count)+1, l.plainSize(n)+v.Len()+ziplist.MaxOverhead)
}

// splice removes elements of one node and puts values in their place.
func (l List) splice(n node, offset, remove int, values ...scalar.Value) {
	z := l.edit(n)
	z.Splice(z.View().Index(offset), remove, values...)
	l.recount(n, len(values)-remove)
	l.compressIfInner(n)
}

func (l List) recount(n node, change int) {
	n.count = uint16(int(n.count) + change)
	l.length += int64(change)
	l.moveSignposts(n, change)
}

// Push adds strings one after another at the head, or at the tail. It is Insert for several, of which
// each splice takes as many as it can.
func (l List) Push(texts [][]byte, atHead bool) {
	for len(texts) > 0 {
		prev, next, end := l.tail, arena.Nil, l.tail
		if atHead {
			prev, next, end = arena.Nil, l.head, l.head
		}
		var room [ziplist.MaxSpliced]scalar.Value
		batch := l.appendFitting(room[:0], end, texts)
		switch {
		case len(batch) == 0:
			l.addNode(prev, next, ziplist.New(l.env.mem))
			l.settleEnds()
		case atHead:
			slices.Reverse(batch)
			l.splice(l.node(end), 0, 0, batch...)
		default:
			l.splice(l.node(end), int(l.node(end).count), 0, batch...)
		}
		texts = texts[len(batch):]
	}
}

// appendFitting fills a batch with the first texts, as far as a node has room for them. An empty one has for any one.
func (l List) appendFitting(batch []scalar.Value, ref arena.Ref, texts [][]byte) []scalar.Value {
	if ref == arena.Nil {
		return batch
	}
	n := l.node(ref)
	size := l.plainSize(n)
	for _, text := range texts[:min(len(texts), cap(batch))] {
		count := int(n.count) + len(batch) + 1
		if size += len(text) + ziplist.MaxOverhead; count > 1 && !l.env.fits(count, size) {
			break
		}
		batch = append(batch, scalar.Text(text))
	}
	return batch
}

// Insert adds v so that it has the given index, from 0 to Len.
func (l List) Insert(index int, v scalar.Value) {
	if l.head == arena.Nil {
		l.insertBetween(arena.Nil, arena.Nil, v)
		return
	}
	switch n, offset := l.locate(index); {
	case l.hasRoom(n.ref, v):
		l.splice(n, offset, 0, v)
	case offset == 0:
		l.insertBetween(n.prev, n.ref, v)
	case offset == int(n.count):
		l.insertBetween(n.ref, n.next, v)
	default: // the middle of a full node
		rest := l.split(n, offset)
		l.insertBetween(n.ref, rest.ref, v)
		l.mergeWithNext(rest.ref)
		l.mergeWithNext(n.prev)
	}
}

// insertBetween adds v to whichever neighbour has room, or else to a new node.
func (l List) insertBetween(prev, next arena.Ref, v scalar.Value) {
	switch {
	case l.hasRoom(prev, v):
		l.splice(l.node(prev), int(l.node(prev).count), 0, v)
	case l.hasRoom(next, v):
		l.splice(l.node(next), 0, 0, v)
	default:
		l.splice(l.addNode(prev, next, ziplist.New(l.env.mem)), 0, 0, v)
		l.settleEnds()
	}
}

// split moves n's elements from offset on into a new node after it. It copies the whole node,
// and cuts from each twin what the other keeps.
func (l List) split(n node, offset int) (rest node) {
	l.edit(n) // to unpack it
	rest = l.addNode(n.ref, n.next, l.env.mem.Clone(n.data))
	l.recount(rest, int(n.count))
	l.splice(rest, 0, offset)
	l.splice(n, offset, int(n.count)-offset)
	l.settleEnds()
	return rest
}

// mergeWithNext joins two nodes if one can hold both, so that edits in the
// middle do not wear the list down to a node for each element.
func (l List) mergeWithNext(ref arena.Ref) {
	if ref == arena.Nil || l.node(ref).next == arena.Nil {
		return
	}
	n := l.node(ref)
	next := l.node(n.next)
	if !l.env.fits(int(n.count)+int(next.count), l.plainSize(n)+l.plainSize(next)) {
		return
	}
	to := l.edit(n)
	for v := range l.view(next).All() {
		to.Append(v)
	}
	l.recount(n, int(next.count))
	l.removeNode(next)
	l.compressIfInner(n)
	l.settleEnds()
}

// mergeAround joins a node that may have shrunk with its neighbours.
func (l List) mergeAround(n node) {
	l.mergeWithNext(n.ref)
	l.mergeWithNext(n.prev)
}

// Set replaces an element.
func (l List) Set(index int, v scalar.Value) {
	n, offset := l.locate(index)
	z := l.edit(n)
	p := z.View().Index(offset)
	old, _ := z.View().Read(p)
	growth := v.Len() - old.Len()
	if growth > 0 && n.count > 1 && !l.env.fits(int(n.count), len(z.View())+growth+ziplist.MaxOverhead) {
		l.DeleteRange(index, 1)
		l.Insert(index, v)
		return
	}
	z.Splice(p, 1, v)
	l.compressIfInner(n)
	if growth < 0 {
		l.mergeAround(n)
	}
}

// DeleteRange removes count elements, from index on. They must exist.
func (l List) DeleteRange(index, count int) {
	if count == 0 {
		return
	}
	l.cut(index, count)
	if 0 < index && index < l.Len() {
		before, _ := l.locate(index - 1)
		l.mergeAround(before)
		after, _ := l.locate(index)
		l.mergeAround(after)
	}
}

// cut is DeleteRange without the merging.
func (l List) cut(index, count int) {
	n, offset := l.locate(index)
	for lostNodes := false; ; offset = 0 {
		next, here := n.next, min(count, int(n.count)-offset)
		if here == int(n.count) {
			l.removeNode(n)
			lostNodes = true
		} else {
			l.splice(n, offset, here)
		}
		count -= here
		if count == 0 {
			if lostNodes {
				l.settleEnds()
			}
			return
		}
		n = l.node(next)
	}
}
