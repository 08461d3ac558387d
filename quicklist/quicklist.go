// Package quicklist is a doubly linked list of ziplists, which holds every
// Redis list. It follows quicklist.c of Redis 6.2.
//
// A linked list of single elements spends more on links than on data. A single
// ziplist has no links, but moves all its bytes at each change. A quicklist
// bounds both costs: each *node* holds a ziplist of a limited size.
//
//	head                                          tail
//	[a b c d] <-> [e f g h] <-> [i j k l] <-> [m n]
//	   plain      compressed    compressed    plain      at depth 1
//
// Lists are mostly used at their ends. With a *depth* above 0, the nodes further
// than that from both ends are compressed with LZF (compress.go).
//
// Read locate here, then Insert and DeleteRange in edit.go. With the default depth of 0,
// view and edit only open a node's ziplist, and compressIfInner and settleEnds do nothing.
//
// # Where we depart from Redis
//
//   - Reading a compressed node unpacks it into a buffer and leaves it as it is.
//     Redis unpacks it in place and compresses it again afterwards.
//   - A long list that is often read by index gets signposts (signposts.go).
//   - A changed setting applies to existing lists too, as they are edited.
package quicklist

import (
	"iter"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/lzf"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// An Env is what all the quicklists of one owner share.
type Env struct {
	// Fill is list-max-ziplist-size. If positive, it is the most elements in a
	// node. From -1 to -5, it is the most bytes: 4, 8, 16, 32 or 64 KiB.
	Fill int
	// Depth is list-compress-depth: how many nodes at each end stay plain. At 0
	// they all do.
	Depth int

	mem        *arena.Arena
	compressor lzf.Compressor
	buffer     []byte // holds a node on its way into or out of compression
}

// NewEnv returns an Env with Redis's default settings.
func NewEnv(mem *arena.Arena) *Env { return &Env{Fill: -2, mem: mem} }

// A List is a handle on a quicklist: copies of it are the same list.
type List struct {
	env *Env
	*Header
}

// A Header is the root of a list, which its owner keeps wherever suits it and may
// move. The zero value is an empty list.
type Header struct {
	head, tail arena.Ref
	length     int64
	signposts  arena.Ref // or Nil; see signposts.go
	walked     uint32    // nodes that long walks have passed since signposts were last dropped
}

// A node is a handle on one node.
type node struct {
	ref arena.Ref
	*nodeFields
}

type nodeFields struct {
	prev, next arena.Ref
	data       arena.Ref // a ziplist, which may be compressed
	count      uint16    // of elements; never 0
	compressed bool
}

// At returns the list that has the given header.
func (env *Env) At(h *Header) List { return List{env, h} }

// Clear frees all the elements.
func (l List) Clear() {
	for l.head != arena.Nil {
		l.ClearSome()
	}
}

// ClearSome is a step of Clear, for a list that nobody else uses and that is not empty.
func (l List) ClearSome() { l.removeNode(l.node(l.head)) }

// Clone returns the header of a copy of the list.
func (l List) Clone() Header {
	clone := l.env.At(&Header{length: l.length})
	for n := range l.nodes() {
		twin := clone.addNode(clone.tail, arena.Nil, l.env.mem.Clone(n.data))
		twin.count, twin.compressed = n.count, n.compressed
	}
	return *clone.Header
}

// Len is the number of elements.
func (l List) Len() int { return int(l.length) }

func (l List) node(ref arena.Ref) node { return node{ref, arena.At[nodeFields](l.env.mem, ref)} }

func (l List) nodes() iter.Seq[node] {
	return func(yield func(node) bool) {
		for ref := l.head; ref != arena.Nil && yield(l.node(ref)); {
			ref = l.node(ref).next
		}
	}
}

// addNode links a new node between two neighbours, either of which may be Nil.
func (l List) addNode(prev, next, data arena.Ref) node {
	ref, fields := arena.Make[nodeFields](l.env.mem)
	*fields = nodeFields{prev: prev, next: next, data: data}
	*l.forwardFrom(prev), *l.backwardFrom(next) = ref, ref
	return node{ref, fields}
}

func (l List) removeNode(n node) {
	l.dropSignposts()
	*l.forwardFrom(n.prev), *l.backwardFrom(n.next) = n.next, n.prev
	l.length -= int64(n.count)
	l.env.mem.Free(n.data)
	l.env.mem.Free(n.ref)
}

// forwardFrom is a node's next field. For Nil, which lies before the first node, that is the head.
func (l List) forwardFrom(ref arena.Ref) *arena.Ref {
	if ref == arena.Nil {
		return &l.head
	}
	return &l.node(ref).next
}

// backwardFrom is the same the other way.
func (l List) backwardFrom(ref arena.Ref) *arena.Ref {
	if ref == arena.Nil {
		return &l.tail
	}
	return &l.node(ref).prev
}

// locate finds the node that holds an element, and the element's offset in it.
// For index Len it returns the end of the last node. The list must not be empty.
func (l List) locate(index int) (n node, offset int) {
	n = l.node(l.head)
	if index < int(n.count) {
		return n, index
	}
	n = l.node(l.tail)
	offset = index - (l.Len() - int(n.count))
	if offset >= 0 {
		return n, offset
	}
	return l.locateInner(index)
}

// walk finds the element at an offset from the start of n. That may be negative, or beyond
// n's end, and it skips whole nodes until it is neither.
func (l List) walk(n node, offset int) (_ node, _, steps int) {
	for ; offset < 0; steps++ {
		n = l.node(n.prev)
		offset += int(n.count)
	}
	for ; offset >= int(n.count); steps++ {
		offset -= int(n.count)
		n = l.node(n.next)
	}
	return n, offset, steps
}

// Get returns an element. It is valid until the next use of any list.
func (l List) Get(index int) scalar.Value {
	n, offset := l.locate(index)
	z := l.view(n)
	v, _ := z.Read(z.Index(offset))
	return v
}

// Forward yields the elements from index to the tail. Meanwhile the caller must
// use no list.
func (l List) Forward(index int) iter.Seq[scalar.Value] {
	return func(yield func(scalar.Value) bool) {
		for n, offset := l.locate(index); ; n, offset = l.node(n.next), 0 {
			z := l.view(n)
			for p := z.Index(offset); p != z.End(); {
				var v scalar.Value
				v, p = z.Read(p)
				if !yield(v) {
					return
				}
			}
			if n.next == arena.Nil {
				return
			}
		}
	}
}

// Backward yields the elements from the tail to the head. Meanwhile the caller
// must use no list.
func (l List) Backward() iter.Seq[scalar.Value] {
	return func(yield func(scalar.Value) bool) {
		for ref := l.tail; ref != arena.Nil; ref = l.node(ref).prev {
			z := l.view(l.node(ref))
			for p := z.End(); p != ziplist.First; {
				p = z.Prev(p)
				if v, _ := z.Read(p); !yield(v) {
					return
				}
			}
		}
	}
}

// PrefetchEnds asks the CPU for the nodes at the list's two ends.
func (l List) PrefetchEnds() {
	l.env.mem.Prefetch(l.head)
	if l.tail != l.head {
		l.env.mem.Prefetch(l.tail)
	}
}

// AppendEndZiplists appends what to prefetch next: those nodes' ziplists. The list
// must not be empty.
func (l List) AppendEndZiplists(refs []arena.Ref) []arena.Ref {
	refs = append(refs, l.node(l.head).data)
	if l.tail != l.head {
		refs = append(refs, l.node(l.tail).data)
	}
	return refs
}
