package intset

import (
	"slices"

	"github.com/redglass/redglass/arena"
)

// Keep says which members of two sets a Merge keeps. All three make a union.
type Keep uint8

// Where a member can be.
const (
	InFirstOnly Keep = 1 << iota
	InBoth
	InSecondOnly
)

// Merge appends some of the members of two sorted arrays to another, in order. It goes along both
// at once, and always steps past the smaller member, so it needs no search.
func Merge(to, first, second []int64, keep Keep) []int64 {
	i, j := 0, 0
	for i < len(first) && j < len(second) {
		n, where := first[i], InBoth
		switch {
		case n < second[j]:
			where, i = InFirstOnly, i+1
		case n > second[j]:
			n, where, j = second[j], InSecondOnly, j+1
		default:
			i, j = i+1, j+1
		}
		if keep&where != 0 {
			to = append(to, n)
		}
	}
	if keep&InFirstOnly != 0 {
		to = append(to, first[i:]...)
	}
	if keep&InSecondOnly != 0 {
		to = append(to, second[j:]...)
	}
	return to
}

// Unpack returns the members in room's memory, or if that is too small, in new.
func (s Intset) Unpack(room []int64) []int64 {
	members, width := slices.Grow(room[:0], s.Len())[:s.Len()], s.Width()
	for i := range members {
		members[i] = s.get(i, width)
	}
	return members
}

// Pack allocates an intset of members that are sorted and distinct.
func Pack(mem *arena.Arena, members []int64) arena.Ref {
	width := minWidth
	if len(members) > 0 {
		width = max(widthOf(members[0]), widthOf(members[len(members)-1]))
	}
	ref := mem.Alloc(headerSize + len(members)*width)
	s := Intset(mem.Bytes(ref))
	s.setHeader(width, len(members))
	for i, n := range members {
		s.put(i, width, n)
	}
	return ref
}
