package quicklist

import (
	"iter"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// A direction is the way that a search goes: from the tail if true, and otherwise from the head.
type direction bool

func (fromTail direction) first(l List) arena.Ref {
	if fromTail {
		return l.tail
	}
	return l.head
}

func (fromTail direction) after(n node) arena.Ref {
	if fromTail {
		return n.prev
	}
	return n.next
}

func (fromTail direction) start(z ziplist.Ziplist) ziplist.Pos {
	if fromTail {
		return z.End()
	}
	return ziplist.First
}

// Matches yields how far from the head, or the tail, each element is that equals v. It looks at no
// more than limit elements. Meanwhile the caller must use no list.
func (l List) Matches(v scalar.Value, limit int, fromTail bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		text, way := v.Bytes(new(scalar.Digits)), direction(fromTail)
		for ref, seen := way.first(l), 0; ref != arena.Nil && seen < limit; ref = way.after(l.node(ref)) {
			z := l.view(l.node(ref))
			for p := way.start(z); ; seen++ {
				at, passed, found := z.Seek(p, text, fromTail)
				if seen += passed; !found {
					break
				}
				if seen >= limit || !yield(seen) {
					return
				}
				if p = at; !fromTail {
					p = z.Next(at)
				}
			}
		}
	}
}

// Remove removes the elements that equal v, up to a limit, starting at the head
// or the tail. It returns how many it removed.
func (l List) Remove(v scalar.Value, limit int, fromTail bool) (removed int) {
	text, way := v.Bytes(new(scalar.Digits)), direction(fromTail)
	ref := way.first(l)
	for ref != arena.Nil && removed < limit {
		n := l.node(ref)
		ref = way.after(n)
		removed += l.removeFrom(n, text, limit-removed, way)
		if n.count == 0 {
			l.removeNode(n)
		} else {
			l.mergeWithSearched(n, way)
		}
	}
	if ref != arena.Nil {
		l.mergeWithSearched(l.node(ref), way)
	}
	l.settleEnds()
	return removed
}

// removeFrom is Remove for one node, which it may leave empty.
func (l List) removeFrom(n node, text []byte, limit int, way direction) (removed int) {
	z := l.view(n)
	for p := way.start(z); removed < limit; removed++ {
		var found bool
		if p, _, found = z.Seek(p, text, bool(way)); !found {
			break
		}
		editor := l.edit(n)
		editor.Splice(p, 1)
		z = editor.View()
	}
	if removed > 0 {
		l.recount(n, -removed)
		l.compressIfInner(n)
	}
	return removed
}

// mergeWithSearched joins n with the neighbour that Remove has left behind.
func (l List) mergeWithSearched(n node, fromTail direction) {
	if fromTail {
		l.mergeWithNext(n.ref)
	} else {
		l.mergeWithNext(n.prev)
	}
}
