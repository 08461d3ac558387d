package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// saturated is the share of the time, in percent, from which a server counts as
// what limits a run.
const saturated = 90

// A report prints results as Markdown, and gathers the targets for its summary.
type report struct {
	options
	out     io.Writer
	tables  int // printed so far
	idle    int // speed results in which a server was not kept busy
	targets [][]string

	pipelined []speedResult // those that count towards the mean of all families
}

// ratio divides our figure by the peers' best one. It is NaN if either side did
// not run.
func (r *report) ratio(figures []float64, best func([]float64) float64) float64 {
	i := slices.Index(r.servers, ours)
	if i < 0 || len(figures) == 1 {
		return math.NaN()
	}
	return figures[i] / best(slices.Delete(slices.Clone(figures), i, i+1))
}

// rates prints a table of speed results, and returns their ratios.
func (r *report) rates(title string, results []speedResult) (ratios, cpuRatios []float64) {
	var lines [][]string
	for _, result := range results {
		rates, cpu := result.medians(sample.thousandsPerSecond), result.medians(sample.serverNanos)
		ratio, cpuRatio := r.ratio(rates, slices.Max), 1/r.ratio(cpu, slices.Min)
		ratios, cpuRatios = append(ratios, ratio), append(cpuRatios, cpuRatio)
		busy := result.medians(sample.serverBusyPercent)
		if slices.Min(busy) < saturated {
			r.idle++
		}
		lines = append(lines, slices.Concat([]string{result.title}, whole(rates), []string{
			times(ratio), slashed(cpu), times(cpuRatio),
			slashed(result.medians(sample.loadNanos)), slashed(busy),
		}))
	}
	r.table(title,
		"Thousands of requests a second, and CPU time per request. Higher ratios are better. Figures with slashes follow the order of the servers.",
		slices.Concat([]string{"Work"}, r.servers, []string{"Ratio", "Server CPU, ns", "Ratio by CPU", "Load CPU, ns", "Server busy, %"}), lines)
	return ratios, cpuRatios
}

func (r *report) speed(depth int, results []speedResult) {
	if len(results) == 0 {
		return
	}
	ratios, cpuRatios := r.rates(fmt.Sprintf("Pipeline %d", depth), results)
	if depth == featureDepth {
		r.pipelined = append(r.pipelined, results...)
	}
	work := fmt.Sprintf("Pipeline %d, ", depth)
	average := fmt.Sprintf("%sgeometric mean of %d rows (%s by CPU)", work, len(results), times(geometricMean(cpuRatios)))
	if goal, ok := map[int]float64{64: 2, 16: 1.5, 1: 1.05}[depth]; ok {
		r.atLeast(average, geometricMean(ratios), goal)
	}
	if lowest := slices.Index(ratios, slices.Min(ratios)); depth == 64 && lowest >= 0 {
		r.atLeast(work+"lowest row ("+results[lowest].title+")", ratios[lowest], 1.2)
	}
}

// features prints results of some of the servers. A goal of 0 is none.
func (r *report) features(title string, servers []string, results []speedResult, goal float64) {
	defer func(all []string) { r.servers = all }(r.servers)
	r.servers = servers
	ratios, cpuRatios := r.rates(title, results)
	if goal > 0 && len(results) > 0 {
		r.atLeast(fmt.Sprintf("%s, geometric mean of %d rows (%s by CPU)", title, len(results), times(geometricMean(cpuRatios))), geometricMean(ratios), goal)
	}
}

// allFamilies prints the pipelined rows of all sections together, the worst first.
func (r *report) allFamilies() error {
	ratio := func(result speedResult) float64 {
		return r.ratio(result.medians(sample.thousandsPerSecond), slices.Max)
	}
	slices.SortStableFunc(r.pipelined, func(a, b speedResult) int { return cmp.Compare(ratio(a), ratio(b)) })
	ratios, cpuRatios := r.rates("All families, pipelined", r.pipelined)
	if len(ratios) == 0 || math.IsNaN(ratios[0]) {
		return nil
	}
	r.atLeast(fmt.Sprintf("All families, geometric mean of %d rows (%s by CPU)", len(ratios), times(geometricMean(cpuRatios))), geometricMean(ratios), 2)
	r.atLeast("All families, lowest row ("+r.pipelined[0].title+")", ratios[0], 1)
	if r.chart == "" {
		return nil
	}
	return os.WriteFile(r.chart, ratioChart(ratios), 0o644)
}

func (r *report) aofWrites(everysec, always []speedResult) {
	if len(everysec) > 0 {
		ratios, cpuRatios := r.rates("Pipeline 64, appendfsync everysec", everysec)
		r.atLeast(fmt.Sprintf("Writes under everysec, geometric mean of %d rows (%s by CPU)", len(everysec), times(geometricMean(cpuRatios))),
			geometricMean(ratios), 2)
	}
	r.rates("Appendfsync always", apply(always, func(result speedResult) speedResult {
		result.title += fmt.Sprintf(", pipeline %d", result.depth)
		return result
	}))
}

func (r *report) replicatedWrites(results []speedResult) {
	var lines [][]string
	var ratios []float64
	for _, result := range results {
		cpu := result.medians(sample.serverNanos)
		ratios = append(ratios, r.ratio(cpu, slices.Min))
		lines = append(lines, slices.Concat([]string{result.title}, whole(cpu), []string{times(r.ratio(cpu, slices.Min))}))
	}
	r.table("Pipeline 64, with one replica", "Nanoseconds of the primary's CPU for each write, until the replica has it. Lower ratios are better.",
		slices.Concat([]string{"Work"}, r.servers, []string{"Ratio"}), lines)
	if len(results) > 0 {
		r.atMost(fmt.Sprintf("Primary's CPU per write with one replica, geometric mean of %d rows", len(results)), geometricMean(ratios), 0.5)
	}
}

// costs prints the medians of a ledger.
func (r *report) costs(title, caption string, l *ledger) {
	var lines [][]string
	for _, c := range l.costs {
		medians := apply(l.samples[c], median)
		ratio, goal := r.ratio(medians, slices.Min), "-"
		if c.goal > 0 {
			goal = "≤ " + times(c.goal)
			r.atMost(c.title, ratio, c.goal)
		}
		lines = append(lines, slices.Concat([]string{c.title, c.unit}, whole(medians), []string{times(ratio), goal}))
	}
	r.table(title, caption+" Lower ratios are better.", slices.Concat([]string{"Cost", "Unit"}, r.servers, []string{"Ratio", "Target"}), lines)
}

// sizes prints a table of memory results, and returns their ratios.
func (r *report) sizes(title string, results []memoryResult) (ratios []float64) {
	var lines [][]string
	toLeanest := func(bytes []float64) float64 { return r.ratio(bytes, slices.Min) }
	for _, result := range results {
		means := result.means()
		ratios = append(ratios, toLeanest(means))
		bySize := strings.Join(apply(apply(result.perItem, toLeanest), times), " / ")
		lines = append(lines, slices.Concat([]string{result.title}, numbers("%.1f", means), []string{times(toLeanest(means)), bySize}))
	}
	r.table(title,
		fmt.Sprintf("Bytes of RSS per key or member, above the empty server: the mean over sizes from %d items up to one doubling. Lower ratios are better.", r.keys),
		slices.Concat([]string{"Data"}, r.servers, []string{"Ratio", "Ratio at each size"}), lines)
	return ratios
}

func (r *report) memory(results []memoryResult) {
	if len(results) == 0 {
		return
	}
	ratios := r.sizes("Memory", results)
	r.atMost(fmt.Sprintf("RSS per item, mean of %d data sets", len(results)), mean(ratios), 0.85)
	if highest := slices.Index(ratios, slices.Max(ratios)); highest >= 0 {
		r.atMost("RSS per item, highest ("+results[highest].title+")", ratios[highest], 1)
	}
}

func (r *report) cluster(servers []string, speeds []speedResult, sizes []memoryResult) {
	r.features("Cluster mode against standalone, pipeline 64", servers, speeds, 0.9)
	defer func(all []string) { r.servers = all }(r.servers)
	r.servers = servers
	if ratios := r.sizes("Cluster mode against standalone, memory", sizes); len(ratios) > 0 {
		r.atMost("Cluster mode against standalone, RSS per item, highest", slices.Max(ratios), 1.1)
	}
}

// growth takes each server's latencies in microseconds, and its CPU time per key
// in nanoseconds.
func (r *report) growth(latencies [][]float64, cpu []float64) {
	at := func(thousandths int) []float64 {
		return apply(latencies, func(l []float64) float64 { return quantile(l, thousandths) })
	}
	line := func(name string, figures []float64) []string {
		return slices.Concat([]string{name}, whole(figures), []string{times(r.ratio(figures, slices.Min))})
	}
	r.table("Latency while growing",
		fmt.Sprintf("Microseconds for a batch of SETs, with %d new keys offered each second: a server keeps up if it spends well under %d ns on a key. Lower ratios are better.", r.growRate, 1_000_000_000/r.growRate),
		slices.Concat([]string{"Latency"}, r.servers, []string{"Ratio"}),
		[][]string{line("median", at(500)), line("p99", at(990)), line("p99.9", at(999)), line("worst", at(1000)), line("CPU per key, ns", cpu)})
	r.atMost(fmt.Sprintf("p99.9 latency while growing to %d keys", r.growKeys), r.ratio(at(999), slices.Min), 1)
}

func (r *report) crossCheck(results []crossCheckResult) {
	r.table("redis-benchmark",
		"Thousands of requests a second. The tool's own core limits a fast server, so no target rests on these.",
		slices.Concat([]string{"Test"}, r.servers, []string{"Ratio"}),
		apply(results, func(result crossCheckResult) []string {
			rates := apply(result.rates, median)
			return slices.Concat([]string{result.title}, whole(rates), []string{times(r.ratio(rates, slices.Max))})
		}))
}

func (r *report) summary() {
	r.table("Targets", "Ratios to the better peer, unless the row names another base, over the work that this run included.",
		[]string{"Work", "Target", "Measured", "Verdict"}, r.targets)
	if r.idle > 0 {
		fmt.Fprintf(r.out, "\nRows in which a server was under %d%% busy: %d. The load generator or another process set their pace, so see their ratio by CPU.\n", saturated, r.idle)
	}
}

func (r *report) atLeast(work string, ratio, goal float64) {
	r.target(work, "≥ "+times(goal), ratio, ratio >= goal)
}

func (r *report) atMost(work string, ratio, goal float64) {
	r.target(work, "≤ "+times(goal), ratio, ratio <= goal)
}

func (r *report) target(work, goal string, ratio float64, met bool) {
	if math.IsNaN(ratio) {
		return
	}
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	r.targets = append(r.targets, []string{work, goal, times(ratio), verdict})
}

// table pads its columns, so that it reads well in a terminal too.
func (r *report) table(title, caption string, heading []string, lines [][]string) {
	if len(lines) == 0 {
		return
	}
	r.tables++
	fmt.Fprintf(r.out, "\n## %s\n\n%s\n\n", title, caption)
	lines = slices.Concat([][]string{heading}, lines)
	widths := make([]int, len(heading))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	rule := apply(widths, func(width int) string { return strings.Repeat("-", width-1) + ":" })
	rule[0] = strings.Repeat("-", widths[0])
	widths[0] = -widths[0] // to the left
	for _, line := range slices.Insert(lines, 1, rule) {
		for i, cell := range line {
			fmt.Fprintf(r.out, "| %*s ", widths[i], cell)
		}
		fmt.Fprintln(r.out, "|")
	}
}

func times(ratio float64) string {
	if math.IsNaN(ratio) {
		return "-"
	}
	return fmt.Sprintf("%.2f×", ratio)
}

func numbers(format string, figures []float64) []string {
	return apply(figures, func(f float64) string { return fmt.Sprintf(format, f) })
}

func whole(figures []float64) []string { return numbers("%.0f", figures) }
func slashed(figures []float64) string { return strings.Join(whole(figures), " / ") }
