package skiplist

import "github.com/redglass/redglass/arena"

// Overhead is the bytes that the list takes apart from its members' nodes.
func (l List) Overhead() int { return arena.SizeOf[header]() + l.node(l.head).Size() }

// Defrag shows a Mover the allocations that Overhead counts, of the list at *ref. The nodes
// are for their owner to move, who then calls Moved.
func (env *Env) Defrag(ref *arena.Ref, m *arena.Mover) {
	m.Move(ref)
	l := env.At(*ref)
	if old := m.Copy(&l.head); old != arena.Nil {
		*l.backwardOf(l.tower(l.head).levels[0].forward) = l.head
		env.mem.Free(old)
	}
}

// Moved puts a copy of a node in the place of the original, which may then be freed.
func (l List) Moved(n Node) {
	var p path
	l.search(new(n.justBefore()), &p)
	for _, in := range p.links[:n.Height()] {
		in.forward = n.Ref()
	}
	*l.backwardOf(n.levels()[0].forward) = n.Ref()
}
