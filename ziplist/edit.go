package ziplist

import (
	"encoding/binary"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// A Stored is a ziplist that lives in an arena, and can be changed. A change
// may move it, so a Stored knows where its owner keeps the Ref, and updates
// that. A change also ends the life of every Ziplist and value read before it.
type Stored struct {
	mem *arena.Arena
	ref *arena.Ref
}

// New allocates an empty ziplist. Its owner frees it with the arena's Free.
func New(mem *arena.Arena) arena.Ref {
	ref := mem.Alloc(EmptySize)
	Empty(mem.Bytes(ref))
	return ref
}

// At returns the ziplist that *ref points to.
func At(mem *arena.Arena, ref *arena.Ref) Stored { return Stored{mem, ref} }

// View returns the ziplist as it is now.
func (s Stored) View() Ziplist {
	slot := s.mem.Bytes(*s.ref)
	return slot[:binary.LittleEndian.Uint32(slot[zlbytesAt:])]
}

func (z Ziplist) setSize()      { binary.LittleEndian.PutUint32(z[zlbytesAt:], uint32(len(z))) }
func (z Ziplist) setLast(p Pos) { binary.LittleEndian.PutUint32(z[zltailAt:], uint32(p)) }
func (z Ziplist) setLen(n int) {
	binary.LittleEndian.PutUint16(z[zllenAt:], uint16(min(n, unknownLen)))
}

// Append adds one entry or two at the end.
func (s Stored) Append(values ...scalar.Value) { s.Splice(s.View().End(), 0, values...) }

// Splice removes the given number of entries at p, and puts up to two values
// there instead. The values must not borrow from this ziplist.
//
// Every change is a splice. The entry that comes next, the *follower*, gets a
// new neighbour, so its prevlen is rewritten with the rest:
//
//	before   | ... | removed entries | prevlen : rest of follower | ...
//	after    | ... | new entries | prevlen : rest of follower | ...
//	               p
func (s Stored) Splice(p Pos, remove int, values ...scalar.Value) {
	z := s.View()
	follower, sizeBefore := z.Skip(p, remove), 0
	if p != First {
		sizeBefore = int(p - z.Prev(p))
	}

	// Measure the new entries. lastSize ends as that of whichever entry will be before the follower.
	var room [2]body
	bodies, added, lastSize := room[:len(values)], 0, sizeBefore
	for i, v := range values {
		bodies[i].encode(v)
		lastSize = bodies[i].entrySize(lastSize)
		added += lastSize
	}

	// The follower's prevlen must hold lastSize, and may need another width. Both are 0 if there is no follower.
	oldWidth, newWidth := 0, 0
	if follower != z.End() {
		oldWidth, newWidth = z.prevlenWidthAt(follower), prevlenWidth(lastSize)
		if remove == 0 && added < oldWidth-newWidth {
			newWidth = oldWidth // Redis never lets an insert shorten a ziplist
		}
	}

	// Move the rest of the ziplist once, and write the entries into the gap. Then p is at the follower.
	oldLast, oldSize := z.Last(), len(z)
	z = s.resizeGap(z, p, int(follower-p)+oldWidth, added+newWidth)
	for i := range bodies {
		next := z.putEntry(p, sizeBefore, &bodies[i])
		p, sizeBefore = next, int(next-p)
	}

	// Mend zltail, the follower's prevlen, any after that, and zllen.
	switch {
	case newWidth == 0: // no follower
		z.setLast(p - Pos(lastSize))
	case follower == oldLast:
		z.setLast(p)
	default: // the last entry has moved with the rest
		z.setLast(oldLast + Pos(len(z)-oldSize))
	}
	if newWidth != 0 {
		z.putPrevlen(p, lastSize, newWidth)
	}
	if newWidth != oldWidth {
		z = s.cascade(z, p)
	}
	if n := z.zllen(); n != unknownLen {
		z.setLen(n + len(values) - remove)
	} else if remove > len(values) {
		z.setLen(z.count())
	}
}

// resizeGap turns the oldLen bytes at p into newLen bytes of any content. It moves the
// ziplist to another allocation if it must.
func (s Stored) resizeGap(z Ziplist, p Pos, oldLen, newLen int) Ziplist {
	if newLen == oldLen {
		return z
	}
	size, oldRef := len(z)+newLen-oldLen, *s.ref
	resized := z
	if !s.mem.Fits(oldRef, size) {
		*s.ref = s.mem.Alloc(size)
		resized = s.mem.Bytes(*s.ref)
		copy(resized, z[:p])
	}
	resized = resized[:size]
	copy(resized[int(p)+newLen:], z[int(p)+oldLen:])
	resized.setSize()
	if *s.ref != oldRef {
		s.mem.Free(oldRef)
	}
	return resized
}

// cascade mends the entries after the one at changed, whose size has changed.
//
// If it has grown to 254 bytes, the next entry's prevlen must widen from one
// byte to five. That entry may then reach 254 itself, and so on, for as long as
// the entries are of 250 to 253 bytes:
//
//	before   [ 253 ] [ 253 ] [ 253 ] [ 10 ] [ 10 ]
//	after    [ 257 ] [ 257 ] [ 257 ] [ 14 ] [ 10 ]
//
// Widening them one at a time would move the rest of the ziplist each time. So
// we count them first and move the rest once. A prevlen that has become wider
// than it need be is left so; else the same entries could flap to and fro.
func (s Stored) cascade(z Ziplist, changed Pos) Ziplist {
	const growth = wideWidth - narrowWidth
	p := z.Next(changed)
	prevSize := int(p - changed)

	widen := 0 // how many entries must
	for q, size := p, prevSize; q != z.End() && z.prevlenWidthAt(q) < prevlenWidth(size); widen++ {
		next := z.Next(q)
		q, size = next, int(next-q)+growth
	}

	last := z.Last() + Pos(widen*growth)
	z = s.resizeGap(z, p, 0, widen*growth)
	// Each entry slides down into the gap, and uses up four bytes of it.
	for from := p + Pos(widen*growth); from != p; {
		next := z.Next(from)
		if from == last {
			last = p
		}
		rest := z.putPrevlen(p, prevSize, wideWidth)
		prevSize = wideWidth + copy(z[rest:], z[from+narrowWidth:next])
		p, from = p+Pos(prevSize), next
	}
	z.setLast(last)
	if p != z.End() {
		z.putPrevlen(p, prevSize, z.prevlenWidthAt(p))
	}
	return z
}
