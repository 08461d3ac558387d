package quicklist

import (
	"math"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// A list goes to a file node by node, and comes back the same way.

// NodeCount is the number of nodes, which it walks.
func (l List) NodeCount() (count int) {
	for range l.nodes() {
		count++
	}
	return count
}

// Nodes yields what each node holds, and the size of its ziplist. If that is more than
// the length of the bytes, they are the ziplist in LZF.
//
// It is an iterator itself, as Elements is. To return one allocates unless the call is
// inlined, and a forked child cannot count on that.
func (l List) Nodes(yield func(held []byte, plainSize int) bool) {
	for n := range l.nodes() {
		var held []byte
		if n.compressed {
			held = l.packed(n)
		} else {
			held = l.view(n)
		}
		if !yield(held, l.plainSize(n)) {
			return
		}
	}
}

// Elements is Forward from the head. The list must not be empty.
func (l List) Elements(yield func(scalar.Value) bool) { l.Forward(0)(yield) }

// maxAdoptedSize, in bytes, is twice that of the largest node that Fill can ask for.
const maxAdoptedSize = 128 << 10

// AppendZiplist adds a ziplist's elements at the tail. It must have passed its Check.
// Unless it is outsize it becomes a node as it is, whatever Fill says.
func (l List) AppendZiplist(z ziplist.Ziplist) {
	if z.Len() == 0 || z.Len() >= math.MaxUint16 || len(z) > maxAdoptedSize {
		for v := range z.All() {
			l.Insert(l.Len(), v)
		}
		return
	}
	data := l.env.mem.Alloc(len(z))
	copy(l.env.mem.Bytes(data), z)
	l.recount(l.addNode(l.tail, arena.Nil, data), z.Len())
	l.settleEnds()
}
