package ziplist

import (
	"encoding/binary"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// An Editor changes a ziplist that lives in an arena. A change may move it to another
// allocation, so the Editor points to the owner's Ref, and updates that. After a change, call
// View again: any Ziplist or value that was read before it is stale.
type Editor struct {
	mem *arena.Arena
	ref *arena.Ref
}

// New allocates an empty ziplist. Its owner frees it with the arena's Free.
func New(mem *arena.Arena) arena.Ref {
	ref := mem.Alloc(EmptySize)
	Empty(mem.Bytes(ref))
	return ref
}

// At returns an Editor for the ziplist that *ref points to.
func At(mem *arena.Arena, ref *arena.Ref) Editor { return Editor{mem, ref} }

// View returns the ziplist as it is now.
func (e Editor) View() Ziplist {
	allocation := e.mem.Bytes(*e.ref)
	return allocation[:binary.LittleEndian.Uint32(allocation[zlbytesAt:])]
}

// MaxSpliced is the most values that one change can add.
const MaxSpliced = 4

// Append adds a few entries at the end.
func (e Editor) Append(values ...scalar.Value) { e.Splice(e.View().End(), 0, values...) }

// Splice removes the given number of entries at p, and puts up to MaxSpliced
// values there instead. The values must not borrow from this ziplist.
//
// Every change is a splice. The entry that comes next, the *follower*, gets a
// new neighbour, so its prevlen is rewritten with the rest:
//
//	               p                 follower
//	before   | ... | removed entries | prevlen : rest of follower | ...
//	                `--------- old gap -------'
//	after    | ... | new entries | prevlen : rest of follower | ...
//	                `------- new gap -----'
//
// It is Redis's __ziplistInsert and __ziplistDelete in one.
func (e Editor) Splice(p Pos, remove int, values ...scalar.Value) {
	z := e.View()
	follower, prevSize := z.Skip(p, remove), 0
	if p != First {
		prevSize = int(p - z.Prev(p))
	}

	// 1. Measure the new entries. Each one's size depends on that of the one before.
	var room [MaxSpliced]body
	bodies, addedBytes, followerPrevlen := room[:len(values)], 0, prevSize
	for i, v := range values {
		bodies[i].encode(v)
		size := bodies[i].entrySize(followerPrevlen)
		addedBytes, followerPrevlen = addedBytes+size, size
	}

	// 2. Measure the follower's prevlen, which may go from one byte to five, or back.
	hasFollower, oldWidth, newWidth := follower != z.End(), 0, 0
	if hasFollower {
		oldWidth, newWidth = z.prevlenWidthAt(follower), prevlenWidth(followerPrevlen)
		if remove == 0 && addedBytes < oldWidth-newWidth {
			newWidth = oldWidth // as in Redis, an insert never shortens a ziplist
		}
	}

	// 3. Move the rest of the ziplist, once, and write the entries into the gap.
	oldGap, newGap, oldLast := int(follower-p)+oldWidth, addedBytes+newWidth, z.Last()
	z = e.resizeGap(z, p, oldGap, newGap)
	for i := range bodies {
		next := z.putEntry(p, prevSize, &bodies[i])
		p, prevSize = next, int(next-p)
	}

	// 4. Now p is at the follower. Mend zltail, the prevlens from there on, and zllen.
	switch {
	case !hasFollower:
		z.setLast(p - Pos(followerPrevlen))
	case follower == oldLast:
		z.setLast(p)
	default: // the last entry has moved with the rest
		z.setLast(oldLast + Pos(newGap-oldGap))
	}
	if hasFollower {
		z.putPrevlen(p, followerPrevlen, newWidth)
	}
	if newWidth != oldWidth {
		z = e.cascade(z, p)
	}
	if n := z.zllen(); n != unknownLen {
		z.setLen(n + len(values) - remove)
	} else if remove > len(values) {
		z.setLen(z.count()) // it may fit in zllen again
	}
}

// resizeGap turns the oldLen bytes at p into newLen bytes of any content. It moves the
// ziplist to another allocation if it must.
func (e Editor) resizeGap(z Ziplist, p Pos, oldLen, newLen int) Ziplist {
	if newLen == oldLen {
		return z
	}
	size, oldRef := len(z)+newLen-oldLen, *e.ref
	resized := z
	if !e.mem.Fits(oldRef, size) {
		*e.ref = e.mem.Alloc(size)
		resized = e.mem.Bytes(*e.ref)
		copy(resized, z[:p])
	}
	resized = resized[:size]
	copy(resized[int(p)+newLen:], z[int(p)+oldLen:])
	resized.setSize()
	if *e.ref != oldRef {
		e.mem.Free(oldRef)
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
// Widening them one at a time would move the rest of the ziplist each time. So we count
// them first, and open one gap for them all. Each then slides down, and uses four bytes of it:
//
//	to          from
//	[    12    ][ 253 ][ 253 ][ 10 ]
//	[  257  ][   8    ][ 253 ][ 10 ]
//
// A prevlen that has become wider than it need be is left so, or the same entries
// could flap to and fro. This is Redis's __ziplistCascadeUpdate.
func (e Editor) cascade(z Ziplist, changed Pos) Ziplist {
	to := z.Next(changed)
	prevSize := int(to - changed)
	gap := Pos(z.countToWiden(to, prevSize) * widening)

	last := z.Last() + gap
	z = e.resizeGap(z, to, 0, int(gap))
	for from := to + gap; from != to; {
		next := z.Next(from)
		if from == last {
			last = to
		}
		rest := z.putPrevlen(to, prevSize, wideWidth)
		prevSize = wideWidth + copy(z[rest:], z[from+narrowWidth:next])
		to, from = to+Pos(prevSize), next
	}
	z.setLast(last)
	if to != z.End() { // the cascade stops at an entry whose prevlen is wide enough
		z.putPrevlen(to, prevSize, z.prevlenWidthAt(to))
	}
	return z
}

const widening = wideWidth - narrowWidth // bytes

// countToWiden is how many entries a cascade reaches from p on, if the one before p has prevSize bytes.
func (z Ziplist) countToWiden(p Pos, prevSize int) (count int) {
	for ; p != z.End() && z.prevlenWidthAt(p) < prevlenWidth(prevSize); count++ {
		next := z.Next(p)
		p, prevSize = next, int(next-p)+widening
	}
	return count
}
