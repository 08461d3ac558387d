// Package minheap keeps deadlines so that the soonest is always at hand. A hash has
// one for its fields, and a database has one for its hashes.
//
// A heap is a tree in which no item is sooner than its parent. It needs no links: the
// items lie in an array, level by level, and the children of *place* p are at 4p+1 to 4p+4.
//
//	          10                   place      0    1    2    3    4    5    6
//	  30   20   70   40            deadline  10   30   20   70   40   50   30
//	50  30
//
// An item that is out of order changes places with its parent, or with its soonest
// child, until it is not. That takes O(log n) steps, and none for an item that is added
// with a later deadline than the rest, as most are.
//
// Each item has an *owner*, who is told whenever it moves. So an owner can change or
// remove its item with no search. Telling it is a cache miss, which is why a parent has
// four children and not two: the tree is half as deep.
//
// Redis 7.4 has ebuckets.c for this, a radix tree of lists.
package minheap

import (
	"encoding/binary"

	"github.com/redglass/redglass/arena"
)

const children = 4

// An Item is a deadline and its owner.
type Item struct {
	deadline [8]byte // an int64 would pad the item from 12 bytes to 16
	Owner    uint32
}

// Deadline returns the deadline.
func (i *Item) Deadline() int64 { return int64(binary.LittleEndian.Uint64(i.deadline[:])) }

// A Header is the part of a heap that its user keeps. The zero value is an empty heap.
type Header struct {
	items arena.Ref // Nil while there are none
	len   uint32
}

// Len is the number of items.
func (h *Header) Len() int { return int(h.len) }

// A Heap is a handle on a Header.
type Heap struct {
	*Header
	mem    *arena.Arena
	placed func(owner uint32, place int)
}

// At opens a heap. Unless placed is nil, it is told of each item that comes to a place.
func At(mem *arena.Arena, h *Header, placed func(owner uint32, place int)) Heap {
	return Heap{h, mem, placed}
}

// Items returns the items by their places, so the soonest is first. The caller may change
// their owners.
func (h Heap) Items() []Item {
	if h.len == 0 {
		return nil
	}
	return arena.Slice[Item](h.mem.Bytes(h.items))[:h.len]
}

// NoPlace is the place of an owner who has no item.
const NoPlace = -1

// Set replaces the item at a place. With NoPlace it adds one.
func (h Heap) Set(place int, deadline int64, owner uint32) {
	if place == NoPlace {
		place = h.Len()
		h.resize(place + 1)
	}
	item := Item{Owner: owner}
	binary.LittleEndian.PutUint64(item.deadline[:], uint64(deadline))
	h.settle(place, item)
}

// Remove removes the item at a place. The last item fills the gap.
func (h Heap) Remove(place int) {
	last := h.Items()[h.len-1]
	h.resize(h.Len() - 1)
	if place < h.Len() {
		h.settle(place, last)
	}
}

// settle puts an item into a gap, having moved the gap up or down to where the item belongs.
func (h Heap) settle(gap int, item Item) {
	items, deadline := h.Items(), item.Deadline()
	for parent := (gap - 1) / children; gap > 0 && deadline < items[parent].Deadline(); parent = (gap - 1) / children {
		h.put(items, gap, items[parent])
		gap = parent
	}
	for child := soonestChild(items, gap); child != NoPlace && items[child].Deadline() < deadline; child = soonestChild(items, gap) {
		h.put(items, gap, items[child])
		gap = child
	}
	h.put(items, gap, item)
}

func soonestChild(items []Item, parent int) int {
	soonest := NoPlace
	for child := parent*children + 1; child < min(len(items), (parent+1)*children+1); child++ {
		if soonest == NoPlace || items[child].Deadline() < items[soonest].Deadline() {
			soonest = child
		}
	}
	return soonest
}

func (h Heap) put(items []Item, place int, item Item) {
	items[place] = item
	if h.placed != nil {
		h.placed(item.Owner, place)
	}
}

// resize shrinks the array only when it is mostly empty, since a copy holds up the server.
func (h Heap) resize(items int) {
	switch size, room := items*arena.SizeOf[Item](), h.Size(); {
	case items == 0:
		h.Free()
	case room == 0:
		h.items = h.mem.Alloc(size)
	case size > room || size < room/4:
		h.items = h.mem.Realloc(h.items, size)
	}
	h.len = uint32(items)
}

// CountBefore is the number of deadlines before a time, or limit if that is fewer. It looks
// only at those and their children.
func (h Heap) CountBefore(time int64, limit int) int { return countBefore(h.Items(), 0, time, limit) }

func countBefore(items []Item, top int, time int64, limit int) int {
	if top >= len(items) || limit == 0 || items[top].Deadline() >= time {
		return 0
	}
	count := 1
	for child := range children {
		count += countBefore(items, top*children+1+child, time, limit-count)
	}
	return count
}

// Size is the bytes that the items take.
func (h Heap) Size() int {
	if h.len == 0 {
		return 0
	}
	return len(h.mem.Bytes(h.items))
}

// Prefetch asks for the soonest item to be brought into the CPU's cache.
func (h Heap) Prefetch() {
	if h.len > 0 {
		h.mem.PrefetchStart(h.items)
	}
}

// Defrag shows a Mover the items.
func (h Heap) Defrag(m *arena.Mover) {
	if h.len > 0 {
		m.Move(&h.items)
	}
}

// Free removes all the items.
func (h Heap) Free() {
	if h.len > 0 {
		h.mem.Free(h.items)
	}
	*h.Header = Header{}
}
