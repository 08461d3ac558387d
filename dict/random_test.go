package dict

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
)

// chainLengths maps each entry to the length of the chain that it is in.
func chainLengths(d Dict) map[arena.Ref]int {
	lengths := map[arena.Ref]int{}
	for _, t := range d.tables() {
		for _, head := range d.buckets(&t)[:t.size()] {
			length := 0
			for range d.chain(head) {
				length++
			}
			for e := range d.chain(head) {
				lengths[e.ref] = length
			}
		}
	}
	return lengths
}

func TestRandomIsFair(t *testing.T) {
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
		"full": filled(t, 256), "crowded": crowded, "sparse": emptiedUnderAChild(t, 200), "growing": growing, "shrinking": shrinking,
	} {
		const each = 100
		d.env.walking = append(d.env.walking, d.header) // holds the rehash where it is
		counts := map[arena.Ref]int{}
		for range each * d.Len() {
			counts[d.Random().ref]++
		}
		// Chance alone gives a mean square of about 1. Choosing a bucket and then
		// an entry gives about 20 in the full table.
		squares, entries := 0.0, 0.0
		for ref, length := range chainLengths(d) {
			require.Positive(t, counts[ref], name)
			if length <= d.gridRows() {
				squares, entries = squares+math.Pow(float64(counts[ref]-each), 2)/each, entries+1
			}
		}
		require.Less(t, squares/entries, 3.0, name)
	}
}

func TestRandomReachesAllOfADeepChain(t *testing.T) {
	d := filled(t, 0)
	d.env.ChildRunning = true
	for letter := range 20 {
		addAt(d, string(rune('A'+letter)), 0)
	}
	require.Less(t, d.gridRows(), 20)
	seen := map[arena.Ref]bool{}
	for range 2000 {
		seen[d.Random().ref] = true
	}
	require.Len(t, seen, 20)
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
