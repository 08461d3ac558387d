package workload

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ranked returns the keys of a trace, the most wanted first, and their counts.
func ranked(trace []uint32) ([]uint32, map[uint32]int) {
	counts := map[uint32]int{}
	for _, key := range trace {
		counts[key]++
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int { return counts[b] - counts[a] }), counts
}

func TestTheSeedDecidesTheTrace(t *testing.T) {
	for _, w := range All() {
		assert.Equal(t, w.Trace(100, 1000, 1), w.Trace(100, 1000, 1), w)
		assert.NotEqual(t, w.Trace(100, 1000, 1), w.Trace(100, 1000, 2), w)
	}
}

func TestSkewedFollowsZipfsLaw(t *testing.T) {
	keys, counts := ranked(Skewed.Trace(100, 200_000, 1))
	require.Len(t, keys, 100)
	assert.EqualValues(t, 99, slices.Max(keys))
	assert.False(t, slices.IsSorted(keys[:10]), "ranks are dealt at random")
	for _, rank := range []int{2, 10, 50} {
		assert.InEpsilon(t, math.Pow(float64(rank), 0.9), float64(counts[keys[0]])/float64(counts[keys[rank-1]]), 0.05, rank)
	}
}

func TestScansEndEachPeriodAndNeverRepeat(t *testing.T) {
	const keys = 1000
	unseen := uint32(keys)
	for period := range slices.Chunk(Scanning.Trace(keys, 10_000, 1), 250) {
		require.Less(t, slices.Max(period[:200]), uint32(keys))
		for _, key := range period[200:] {
			require.Equal(t, unseen, key)
			unseen++
		}
	}
	assert.EqualValues(t, keys+2000, unseen)
}

func TestTheHotSetMovesHalfWay(t *testing.T) {
	trace := Shifting.Trace(10_000, 100_000, 1)
	require.Equal(t, Skewed.Trace(10_000, 50_000, 1), trace[:50_000])
	before, _ := ranked(trace[:50_000])
	justAfter, _ := ranked(trace[50_000:52_000])
	atTheEnd, _ := ranked(trace[98_000:])
	assert.NotContains(t, before[:100], justAfter[0])
	assert.Equal(t, justAfter[0], atTheEnd[0])
}

func TestOneKeyIsEnough(t *testing.T) {
	assert.Equal(t, []uint32{0, 0, 0, 0, 1, 0}, Scanning.Trace(1, 6, 1))
}
