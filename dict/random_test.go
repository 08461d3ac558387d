package dict

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
)

func TestRandomIsFair(t *testing.T) {
	tiny := filled(t, 16)
	crowded := filled(t, 64)
	crowded.env.ChildRunning = true
	addRange(crowded, 64, 300)
	growing := filled(t, 256)
	growing.Add(key(256), 0)
	growing.Rehash(80)
	shrinking := filled(t, 1024)
	deleteRange(shrinking, 102, 1024)
	shrinking.Rehash(70)
	require.True(t, growing.Rehashing() && shrinking.Rehashing())

	for name, d := range map[string]Dict{
		"tiny": tiny, "full": filled(t, 256), "crowded": crowded, "sparse": emptiedUnderAChild(t, 200), "growing": growing, "shrinking": shrinking,
	} {
		const each = 100
		d.env.walking = append(d.env.walking, d.header) // holds the rehash where it is
		counts := map[arena.Ref]int{}
		for range each * d.Len() {
			counts[d.Random().ref]++
		}
		// Chance alone gives a mean square of about 1. Choosing a bucket and then
		// an entry gives about 20 in the full table.
		require.Len(t, counts, d.Len(), name)
		squares := 0.0
		for _, count := range counts {
			squares += math.Pow(float64(count-each), 2) / each
		}
		require.Less(t, squares/float64(d.Len()), 3.0, name)
	}
}

// withLongChain adds entries that all belong in one bucket, and returns that bucket's chain.
func withLongChain(d Dict, length int) (chain []arena.Ref) {
	for i := 1 << 20; len(chain) < length; i++ {
		if d.env.hash(key(i))&d.ht[0].sizemask == 0 {
			d.Add(key(i), 0)
			chain = chain[:0]
			for e := range d.chain(*d.bucket(&d.ht[0], 0)) {
				chain = append(chain, e.ref)
			}
		}
	}
	return chain
}

func TestRandomAndALongChain(t *testing.T) {
	const length, each = 16, 400
	for _, c := range []struct {
		entries int
		share   float64 // of an even one
	}{
		{entries: 40, share: 1},
		{entries: 1100, share: 5.0 / length}, // the grid has five rows
	} {
		d := filled(t, c.entries)
		chain := withLongChain(d, length)
		counts := map[arena.Ref]int{}
		for range each * d.Len() {
			counts[d.Random().ref]++
		}
		for _, ref := range chain {
			want := each * c.share
			require.InDelta(t, want, counts[ref], 6*math.Sqrt(want), "among %d", c.entries)
		}
	}
}

func TestARehashForgetsTheLongChain(t *testing.T) {
	d := filled(t, 40)
	withLongChain(d, 16)
	for range 1000 {
		d.Random()
	}
	require.Equal(t, 16, d.gridRows())
	addRange(d, 40, 70)
	settle(d)
	require.Equal(t, 5, d.gridRows())
}

// An entry shares its chain with a number of others that has a Poisson
// distribution, whose mean is the load factor.
func TestFewChainsAreDeeperThanTheGrid(t *testing.T) {
	const size = 1024
	steady := header{ht: [2]table{{sizemask: size - 1}}, rehashidx: notRehashing}
	shrinking := header{ht: [2]table{{sizemask: shrinkBy*size - 1}, {sizemask: size - 1}}}
	for _, h := range []header{steady, shrinking} {
		worst := 0.0
		for used := range uint32(growAtWithChild * size) {
			h.ht[0].used = used
			load := float64(used) / size
			deeper, chance := 1.0, math.Exp(-load)
			for others := range (Dict{header: &h}).gridRows() {
				deeper, chance = deeper-chance, chance*load/float64(others+1)
			}
			worst = max(worst, deeper)
		}
		require.InDelta(t, 1.0/200, worst, 0.001)
	}
}

func TestRandomShrinksATableThatAChildLeftSparse(t *testing.T) {
	d := emptiedUnderAChild(t, 1)
	d.env.ChildRunning = false
	for range 1000 {
		d.Random()
	}
	require.LessOrEqual(t, d.Shape().Buckets[0], 8)
}
