package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStatistics(t *testing.T) {
	assert.Equal(t, 2.0, median([]float64{9, 1, 2}))
	assert.Equal(t, 2.5, median([]float64{9, 1, 2, 3}))
	assert.InDelta(t, 4, geometricMean([]float64{2, 8}), 1e-9)

	values := make([]float64, 2000)
	for i := range values {
		values[i] = float64(2000 - i)
	}
	assert.Equal(t, 1000.0, quantile(values, 500))
	assert.Equal(t, 1998.0, quantile(values, 999))
	assert.Equal(t, 2000.0, quantile(values, 1000))
	assert.Equal(t, 7.0, quantile([]float64{7}, 999))
}

// ran makes a result from each server's requests in rounds of one second.
func ran(title string, requests ...[]int) speedResult {
	return speedResult{title: title, samples: apply(requests, func(rounds []int) []sample {
		return apply(rounds, func(n int) sample { return sample{n, time.Second, time.Second, time.Second} })
	})}
}

func TestTargetsAreAgainstTheBetterPeer(t *testing.T) {
	r := &report{options: options{servers: []string{"a", ours, "b"}, growKeys: 5, growRate: 1}, out: new(strings.Builder)}
	r.speed(64, []speedResult{
		ran("GET", []int{100}, []int{1, 1800, 9999}, []int{200}),
		ran("SET", []int{400}, []int{400}, []int{300}),
	})
	r.memory([]memoryResult{
		{"strings", [][]float64{{90, 30, 70}, {110, 50, 90}}},
		{"sets", [][]float64{{10, 11, 20}}},
	})
	r.growth([][]float64{{1, 40}, {30, 2}, {60}}, []float64{1, 1, 1})
	assert.Equal(t, [][]string{
		{"Pipeline 64, geometric mean of 2 rows (3.00× by CPU)", "≥ 2.00×", "3.00×", "met"},
		{"Pipeline 64, lowest row (SET)", "≥ 1.20×", "1.00×", "**missed**"},
		{"RSS per item, mean of 2 data sets", "≤ 0.85×", "0.80×", "met"},
		{"RSS per item, highest (sets)", "≤ 1.00×", "1.10×", "**missed**"},
		{"p99.9 latency while growing to 5 keys", "≤ 1.00×", "0.75×", "met"},
	}, r.targets)
}

func TestOneServerAloneMeetsNoTarget(t *testing.T) {
	var out strings.Builder
	r := &report{options: options{servers: []string{ours}}, out: &out}
	r.speed(64, []speedResult{ran("GET", []int{2_000_000})})
	assert.Contains(t, out.String(), "| GET  |     2000 |     - |            500 |")
	assert.Empty(t, r.targets)
}

func TestPersistenceTargets(t *testing.T) {
	r := &report{options: options{servers: []string{"a", ours, "b"}}, out: new(strings.Builder)}
	l := newLedger(3)
	for server, samples := range [][]float64{{100, 90, 900}, {1, 30, 40}, {200}} {
		l.add(cost{"Save", "ms", 0.5}, server, samples...)
		l.add(cost{"Size", "MB", 0}, server, samples...)
		l.add(cost{"Fork", "µs", 0.25}, server, samples...)
	}
	r.costs("Saving", "", l)
	r.aofWrites(
		[]speedResult{ran("SET", []int{100}, []int{800}, []int{200}), ran("INCR", []int{100}, []int{225}, []int{50})},
		[]speedResult{ran("SET", []int{100}, []int{1}, []int{100})})
	assert.Equal(t, [][]string{
		{"Save", "≤ 0.50×", "0.30×", "met"},
		{"Fork", "≤ 0.25×", "0.30×", "**missed**"},
		{"Writes under everysec, geometric mean of 2 rows (3.00× by CPU)", "≥ 2.00×", "3.00×", "met"},
	}, r.targets)
}
