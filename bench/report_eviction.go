package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/internal/workload"
)

// A peakResult is the highest RSS of each phase, in bytes above the empty server.
type peakResult struct {
	entrant
	peaks []float64
	ooms  int
}

func (r *report) peaks(phases []phase, results []peakResult) {
	var lines [][]string
	for _, result := range results {
		ratios := apply(result.peaks, func(peak float64) float64 { return peak / float64(r.maxmemory) })
		lines = append(lines, slices.Concat([]string{result.title()}, apply(ratios, times), []string{times(slices.Max(ratios)), strconv.Itoa(result.ooms)}))
		if result.name == ours {
			r.atMost("Peak RSS over maxmemory as sizes change ("+result.title()+")", slices.Max(ratios), 1.15)
		}
	}
	r.table("RSS as value sizes change",
		fmt.Sprintf("The peak of RSS above the empty server, over a maxmemory of %d MiB, while values of each size are written. Lower is better.", r.maxmemory>>20),
		slices.Concat([]string{"Server"}, apply(phases, func(p phase) string { return fmt.Sprintf("%d bytes", p.size) }), []string{"Overall", "SETs refused"}), lines)
}

// A shrinkResult is one server's memory, in bytes, around the deletion of most keys.
type shrinkResult struct {
	entrant
	work             string
	empty, full, rss float64 // RSS: at the start, when loaded, and at the end
	usedMemory       float64 // at the end
	took             time.Duration
}

func (r *report) shrinking(results []shrinkResult) {
	var lines [][]string
	for _, result := range results {
		title, ratio := result.work+", "+result.title(), result.rss/result.usedMemory
		lines = append(lines, slices.Concat([]string{title},
			numbers("%.1f", apply([]float64{result.full, result.rss, result.usedMemory}, mebibytes)),
			[]string{times(ratio), times((result.rss - result.empty) / result.usedMemory), fmt.Sprintf("%.1f", result.took.Seconds())}))
		if result.name == ours {
			r.atMost("RSS over used_memory ("+title+")", ratio, 1.25)
		}
	}
	r.table("RSS after deleting 90% of the keys",
		fmt.Sprintf("%d keys are loaded. Sizes are in MiB. The seconds run from the last DEL until RSS stopped falling. Lower is better.", r.deleteKeys),
		[]string{"Work", "RSS when full", "RSS after", "used_memory", "RSS over used_memory", "Above the empty server", "Seconds"}, lines)
}

// A trace is counted in quarters. A figure takes in those from one of these on.
const (
	warmedUp    = 1
	lastQuarter = 3
	quarters    = 4
)

// A missResult is one trace, played to every entrant.
type missResult struct {
	workload        workload.Workload
	size, maxmemory int
	quarters        [quarters]quarter
	held            []float64 // keys at the end, by entrant
	elapsed         time.Duration
}

type quarter struct {
	requests int
	misses   []int // by entrant
}

func (m *missResult) title() string { return fmt.Sprintf("%s, %d-byte values", m.workload, m.size) }

func (m *missResult) total(entrant, from int) (requests, misses int) {
	for _, q := range m.quarters[from:] {
		requests, misses = requests+q.requests, misses+q.misses[entrant]
	}
	return requests, misses
}

// percents returns each entrant's share of misses.
func (m *missResult) percents(from int) []float64 {
	percents := make([]float64, len(m.held))
	for i := range percents {
		requests, misses := m.total(i, from)
		percents[i] = 100 * float64(misses) / float64(requests)
	}
	return percents
}

// missRatio divides our misses under a policy by the fewest of any peer under
// any of its rivals. It is NaN if either side did not run.
func missRatio(entrants []entrant, percents []float64, policy string, rivals ...string) float64 {
	own, peers := math.NaN(), []float64(nil)
	for i, e := range entrants {
		if e.name == ours && e.variant == policy {
			own = percents[i]
		} else if e.name != ours && slices.Contains(rivals, e.variant) {
			peers = append(peers, percents[i])
		}
	}
	if len(peers) == 0 {
		return math.NaN()
	}
	return own / slices.Min(peers)
}

func (r *report) misses(entrants []entrant, results []missResult) {
	var lines, held [][]string
	line := func(title string, percents []float64) (byLRU, byLFU, byTinyLFU float64) {
		byLRU, byLFU = missRatio(entrants, percents, lru, lru), missRatio(entrants, percents, lfu, lfu)
		byTinyLFU = missRatio(entrants, percents, tinyLFU, lru, lfu)
		lines = append(lines, slices.Concat([]string{title}, numbers("%.2f", percents), []string{times(byLRU), times(byLFU), times(byTinyLFU)}))
		return byLRU, byLFU, byTinyLFU
	}
	for _, result := range results {
		title := result.title()
		byLRU, byLFU, byTinyLFU := line(title, result.percents(warmedUp))
		r.atMost("LRU misses ("+title+")", byLRU, 1)
		r.atMost("LFU misses ("+title+")", byLFU, 1)
		if result.workload == workload.Scanning {
			r.atMost("TinyLFU misses ("+title+")", byTinyLFU, 0.95)
		}
		if result.workload == workload.Shifting {
			_, _, byTinyLFU = line(title+", last quarter", result.percents(lastQuarter))
			r.atMost("TinyLFU misses ("+title+", last quarter)", byTinyLFU, 1)
		}
		held = append(held, slices.Concat([]string{title}, whole(result.held),
			numbers("%.1f", []float64{mebibytes(float64(result.maxmemory)), result.elapsed.Seconds()})))
	}
	columns := slices.Concat([]string{"Work"}, apply(entrants, func(e entrant) string { return strings.Replace(e.title(), ", allkeys-", " ", 1) }))
	r.table("Misses",
		fmt.Sprintf("Percent of GETs that missed, after a warm-up, in a trace of %d over %d keys. LRU and LFU are set against the better peer's, and TinyLFU against the peers' best policy. Lower ratios are better.", r.requests, r.traceKeys()),
		slices.Concat(columns, []string{"Ratio, LRU", "Ratio, LFU", "Ratio, TinyLFU"}), lines)
	r.table("Keys held", "At the end of each trace.", slices.Concat(columns, []string{"maxmemory, MiB", "Seconds"}), held)
}

// An evictingResult is a row of SETs on full servers.
type evictingResult struct {
	speedResult
	held, evictedPerSet []float64 // by server
}

func (r *report) evicting(maxmemory int, results []evictingResult) {
	if len(results) == 0 {
		return
	}
	ratios, cpuRatios := r.rates("SET while evicting, pipeline 64", apply(results, func(e evictingResult) speedResult { return e.speedResult }))
	var lines [][]string
	for i, result := range results {
		r.atLeast("SET while evicting ("+result.title+")", ratios[i], 2)
		lines = append(lines, slices.Concat([]string{result.title}, whole(result.held), []string{strings.Join(numbers("%.2f", result.evictedPerSet), " / ")}))
	}
	r.atLeast(fmt.Sprintf("SET while evicting, geometric mean of %d rows (%s by CPU)", len(results), times(geometricMean(cpuRatios))), geometricMean(ratios), 2)
	r.table("Keys held while evicting",
		fmt.Sprintf("At a maxmemory of %.0f MiB. Beside our TinyLFU the peers run LFU.", mebibytes(float64(maxmemory))),
		slices.Concat([]string{"Work"}, r.servers, []string{"Evicted for each SET"}), lines)
}

func mebibytes(bytes float64) float64 { return bytes / (1 << 20) }
