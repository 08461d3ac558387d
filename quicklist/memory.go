package quicklist

import "github.com/redglass/redglass/arena"

// Size is the bytes that the list takes apart from its Header. If it has more than so many
// nodes, it is judged by those.
func (l List) Size(samples int) int {
	bytes, elements := 0, 0
	for n := range l.nodes() {
		bytes += len(l.env.mem.Bytes(n.ref)) + len(l.env.mem.Bytes(n.data))
		elements += int(n.count)
		if samples--; samples == 0 {
			bytes = int(float64(bytes) * (float64(l.length) / float64(elements)))
			break
		}
	}
	if l.signposts != arena.Nil {
		bytes += len(l.env.mem.Bytes(l.signposts))
	}
	return bytes
}

// HasMoreNodesThan walks no further than it must to tell.
func (l List) HasMoreNodesThan(count int) bool {
	for range l.nodes() {
		if count--; count < 0 {
			return true
		}
	}
	return false
}

// Defrag shows a Mover a few nodes, from the one that holds an element on. It returns the
// index to go on from, or 0 after the last.
func (l List) Defrag(m *arena.Mover, index int) (next int) {
	const nodesPerStep = 32
	if index >= l.Len() {
		return 0
	}
	if index == 0 && l.signposts != arena.Nil {
		m.Move(&l.signposts)
	}
	n, offset := l.locate(index)
	index -= offset
	for range nodesPerStep {
		if old := m.Copy(l.forwardFrom(n.prev)); old != arena.Nil {
			n = l.node(*l.forwardFrom(n.prev))
			*l.backwardFrom(n.next) = n.ref
			if post, _ := l.signpostFor(index); post != nil && post.node == old {
				post.node = n.ref
			}
			l.env.mem.Free(old)
		}
		m.Move(&n.data)
		if n.next == arena.Nil {
			return 0
		}
		n, index = l.node(n.next), index+int(n.count)
	}
	return index
}
