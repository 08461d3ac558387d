package ziplist

import (
	"slices"

	"github.com/redglass/redglass/scalar"
)

// Empty returns an empty ziplist in room's memory, or if that is too small, in new.
func Empty(room []byte) Ziplist {
	z := Ziplist(slices.Grow(room[:0], EmptySize)[:EmptySize])
	z.setSize()
	z.setLast(First)
	z.setLen(0)
	z[First] = endMarker
	return z
}

// Append adds an entry to a ziplist that is not in an arena, as append does to a slice.
func (z Ziplist) Append(v scalar.Value) Ziplist {
	var b body
	b.encode(v)
	p := z.End()
	prevSize := int(p - z.Last())
	size := b.entrySize(prevSize)
	z = slices.Grow(z, size)[:len(z)+size]
	z[z.putEntry(p, prevSize, &b)] = endMarker
	z.setSize()
	z.setLast(p)
	z.setLen(z.zllen() + 1)
	return z
}
