package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoaderAddsEachItemOnceAndScattered(t *testing.T) {
	src := loader(datasets[0], 1000, 1250)
	var keys []uint32
	for r := new(request); src(0, r); {
		keys = append(keys, r.draw[varKey])
	}
	assert.False(t, slices.IsSorted(keys))
	require.Len(t, keys, 250)
	for i, key := range slices.Sorted(slices.Values(keys)) {
		require.EqualValues(t, 1000+i, key)
	}
}

func TestDrawsSpreadEvenly(t *testing.T) {
	var tenths, elements [10]int
	for seq := range uint64(100_000) {
		var d draw
		d.set(1, seq, 1_000_000)
		tenths[d[varKey]/100_000]++
		elements[d[varElement]]++
	}
	for _, count := range append(tenths[:], elements[:]...) {
		assert.InDelta(t, 10_000, count, 500)
	}
}

func TestFeedHoldsTheSizeSteady(t *testing.T) {
	const keys = 100_000
	w := newFeed(row{do: "ADD {n} => :1", undo: "REMOVE {n} => :1"}, keys)
	added := map[uint32]bool{}
	play := func(src source, most int) {
		for conn := range connections {
			var r request
			for i := 0; i < most && src(conn, &r); i++ {
				member := r.draw[varNew]
				require.Equal(t, r.exchange == w.undo, added[member])
				if added[member] {
					delete(added, member)
				} else {
					added[member] = true
				}
			}
		}
	}
	play(w.lead, keys)
	assert.Len(t, added, keys/20)
	play(w.steady, 301)
	assert.Len(t, added, keys/20+connections)
	play(w.catchUp, keys)
	assert.Empty(t, added)
}
