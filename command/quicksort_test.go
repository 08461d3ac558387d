package command

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSortingAPartAgreesWithSortingAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		items, kinds := make([]int, 1+random.IntN(200)), 1+random.IntN(300)
		for i := range items {
			items[i] = random.IntN(kinds)
		}
		want, start := slices.Sorted(slices.Values(items)), random.IntN(len(items)+1)
		end := start + random.IntN(len(items)-start+1)
		sortPart(items, start, end, func(a, b int) int { return a - b })
		require.Equal(t, want[start:end], items[start:end])
		require.Equal(t, want, slices.Sorted(slices.Values(items)))
	}
}

// McIlroy's adversary ("A Killer Adversary for Quicksort", 1999) settles each item's value as late as
// it can, so that every pivot turns out to be low.
func TestNoInputMakesSortingQuadratic(t *testing.T) {
	const n = 10_000
	items, values := make([]int, n), slices.Repeat([]int{n}, n)
	for i := range items {
		items[i] = i
	}
	settled, candidate, comparisons := 0, 0, 0
	sortPart(items, 1, n, func(a, b int) int {
		if comparisons++; values[a] == n && values[b] == n {
			if a != candidate {
				candidate = b
			}
			values[candidate], settled = settled, settled+1
		}
		if values[a] == n {
			candidate = a
		} else if values[b] == n {
			candidate = b
		}
		return values[a] - values[b]
	})
	assert.Less(t, comparisons, 100*n)
}
