package stream

import (
	"math/bits"

	"github.com/redglass/redglass/scalar"
)

// Clients can see where blocks end, since approximate trimming stops there. For them to end where
// Redis's do, Limits.Bytes is held not against a block's size but against its *weight*: the size
// of the listpack that Redis would have for it, and that an RDB file has (persist/rdb/stream.go).
// A header's weight leaves out the two counts, which change.

// isFull reports whether an entry with so many bytes of text must start a new block.
func (b Block) isFull(textSize int, limits Limits) bool {
	weight := int(b.weight+intWeight(int64(b.live))+intWeight(int64(b.count-b.live))) + textSize
	return limits.Entries > 0 && b.len() >= limits.Entries ||
		limits.Bytes > 0 && weight >= limits.Bytes ||
		max(weight, int(b.end)) >= maxOffset
}

// emptyWeight is that of a block with no entries, but for its names.
func emptyWeight(nameCount int) uint32 {
	const frame = 7
	return frame + intWeight(int64(nameCount)) + intWeight(0)
}

// entryWeight is that of an entry of so many strings, but for those.
func (b Block) entryWeight(id ID, strings int, flags slot) uint32 {
	weight := intWeight(int64(flags)) + intWeight(int64(id.Ms-b.base.Ms)) + intWeight(int64(id.Seq-b.base.Seq))
	if flags&sharesNames != 0 {
		return weight + intWeight(int64(3+strings))
	}
	return weight + intWeight(int64(strings/2)) + intWeight(int64(4+strings))
}

// weighEntry is the whole weight of an entry that has been written.
func (b Block) weighEntry(i int) (weight uint32) {
	e := b.entry(i)
	strings := 2 * e.Len
	if e.SharesNames() {
		strings = e.Len
	}
	for range strings {
		var v scalar.Value
		v, e.own = readString(e.own)
		weight += stringWeight(v)
	}
	return weight + b.entryWeight(e.ID, strings, *b.slot(i)&sharesNames)
}

func (c column) weight() (weight uint32) {
	for v := range c.all {
		weight += stringWeight(v)
	}
	return weight
}

func stringWeight(v scalar.Value) uint32 {
	size := len(v.Text())
	switch {
	case v.IsInt():
		n, _ := v.Int()
		return intWeight(n)
	case size < 1<<6:
		return uint32(size + 2)
	case size < 1<<12:
		return uint32(size + 2 + numberSize(uint64(size+2)))
	}
	return uint32(size + 5 + numberSize(uint64(size+6))) // see backlen in persist/rdb
}

func intWeight(n int64) uint32 {
	switch width := bits.Len64(uint64(n^n>>63)) + 1; {
	case uint64(n) < 1<<7:
		return 2
	case width <= 13:
		return 3
	case width <= 32:
		return 2 + uint32(width+7)/8
	}
	return 10
}
