package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/workload"
)

func TestPhasesWriteNewKeysAndReadOldOnes(t *testing.T) {
	const maxmemory = 1 << 20
	phases, next := newPhases(maxmemory), uint32(0)
	for i, p := range phases {
		value, _ := parseTemplate(plainValue(p.size)).width()
		require.Equal(t, p.size, value)
		written, reads := 0, map[*exchange]int{}
		for src, r := lastPhase(phases[:i+1]), new(request); src(0, r); {
			key := r.draw[varKey]
			if r.exchange == p.add {
				require.Equal(t, next, key)
				next, written = next+1, written+plainKeySize+p.size
				continue
			}
			reads[r.exchange]++
			require.Less(t, key, next)
			for _, from := range phases {
				require.Equal(t, key >= from.first && key < from.first+from.count, r.exchange == from.read)
			}
		}
		assert.GreaterOrEqual(t, written, 2*maxmemory)
		assert.Len(t, reads, i+1)
	}
}

func TestEvictionTargets(t *testing.T) {
	r := &report{options: options{servers: []string{"a", ours}, maxmemory: 100}, out: new(strings.Builder)}
	r.peaks([]phase{{size: 1}, {size: 2}}, []peakResult{
		{entrant: entrant{name: "a"}, peaks: []float64{100, 200}},
		{entrant: entrant{name: ours, variant: "x"}, peaks: []float64{120, 90}},
	})
	r.shrinking([]shrinkResult{{entrant: entrant{name: ours}, work: "Deleting", empty: 20, rss: 130, usedMemory: 100}})
	r.evicting(0, []evictingResult{
		{speedResult: ran("lru", []int{100}, []int{600}), held: []float64{1, 1}},
		{speedResult: ran("lfu", []int{100}, []int{150}), held: []float64{1, 1}},
	})
	assert.Equal(t, [][]string{
		{"Peak RSS over maxmemory as sizes change (redglass, x)", "≤ 1.15×", "1.20×", "**missed**"},
		{"RSS over used_memory (Deleting, redglass)", "≤ 1.25×", "1.30×", "**missed**"},
		{"SET while evicting (lru)", "≥ 2.00×", "6.00×", "met"},
		{"SET while evicting (lfu)", "≥ 2.00×", "1.50×", "**missed**"},
		{"SET while evicting, geometric mean of 2 rows (3.00× by CPU)", "≥ 2.00×", "3.00×", "met"},
	}, r.targets)
}

func TestMissTargets(t *testing.T) {
	r := &report{out: new(strings.Builder)}
	entrants := []entrant{
		{ours, lru, nil}, {"a", lru, nil}, {"b", lru, nil},
		{ours, lfu, nil}, {"a", lfu, nil}, {"b", lfu, nil}, {ours, tinyLFU, nil},
	}
	cold, steady := quarter{100, []int{99, 99, 99, 99, 99, 99, 99}}, quarter{100, []int{45, 60, 50, 44, 40, 48, 36}}
	moved, held := quarter{100, []int{45, 60, 50, 77, 70, 78, 55}}, make([]float64, len(entrants))
	r.misses(entrants, []missResult{
		{workload: workload.Scanning, size: 1, held: held, quarters: [quarters]quarter{cold, steady, steady, steady}},
		{workload: workload.Shifting, size: 1, held: held, quarters: [quarters]quarter{cold, steady, steady, moved}},
	})
	assert.Equal(t, [][]string{
		{"LRU misses (Zipf with scans, 1-byte values)", "≤ 1.00×", "0.90×", "met"},
		{"LFU misses (Zipf with scans, 1-byte values)", "≤ 1.00×", "1.10×", "**missed**"},
		{"TinyLFU misses (Zipf with scans, 1-byte values)", "≤ 0.95×", "0.90×", "met"},
		{"LRU misses (Zipf that moves, 1-byte values)", "≤ 1.00×", "0.90×", "met"},
		{"LFU misses (Zipf that moves, 1-byte values)", "≤ 1.00×", "1.10×", "**missed**"},
		{"TinyLFU misses (Zipf that moves, 1-byte values, last quarter)", "≤ 1.00×", "1.10×", "**missed**"},
	}, r.targets)
}
