package eviction

import (
	"fmt"
	"io"
	"slices"

	"github.com/redglass/redglass/lab/chart"
)

func printTable(out io.Writer, r result, o options) {
	fmt.Fprintf(out, "\n%-20s", r.workload)
	for _, percent := range sizes {
		fmt.Fprintf(out, " %7d%%", percent)
	}
	fmt.Fprintf(out, "\n  %-18s", "keys in the cache")
	for _, percent := range sizes {
		fmt.Fprintf(out, " %8d", o.room(percent))
	}
	for _, c := range contenders() {
		fmt.Fprintf(out, "\n  %-18s", c.name)
		for _, ratio := range r.curves[c.name] {
			fmt.Fprintf(out, " %8.2f", ratio)
		}
	}
	fmt.Fprintln(out)
}

// picture has a column for each workload, and a row for each comparison.
func picture(results []result, o options) chart.Figure {
	quickest, slowest := turnover(results, o)
	return chart.Figure{
		Title:    "Eviction: miss ratio against cache size",
		Subtitle: o.describe() + " Lower is better.",
		Rows: []chart.Row{
			row("The policies", 340, results, slices.Concat(policies(), yardsticks())),
			row("LRU, by the number of samples", 270, results, slices.Concat(sampled(), yardsticks())),
		},
		Notes: []string{
			fmt.Sprintf("The rate matters. LRU's clock has whole seconds, and here its cache turns over in %.0f to %.0f of them.", quickest, slowest),
			"LFU forgets by the minute, so at a low rate it is little better than LRU. At a higher one it gains on TinyLFU.",
			"Size is counted in keys, so TinyLFU is not charged for its sketch (5 to 16 bytes for each key held), nor exact LRU for its list.",
			"All keys get the same long TTL, so volatile-ttl is first in, first out, and the other volatile policies lie on their allkeys twins.",
			"Once full, noeviction refuses new keys. The optimum (Belady's) knows the future, and no policy can miss less.",
			"Scans of new keys are a fifth of the second trace. In the third, other keys become popular half way.",
		},
	}
}

func row(title string, height float64, results []result, shown []contender) chart.Row {
	row := chart.Row{
		Title:  title,
		Height: height,
		X:      chart.Axis{Label: "Cache size, % of the keys", Step: 5},
		Y:      chart.Axis{Label: "Misses, % of requests", Step: 5},
	}
	for _, r := range results {
		panel := chart.Panel{Title: string(r.workload)}
		for _, c := range shown {
			series := chart.Series{Name: c.name, Style: c.style}
			for i, y := range r.curves[c.name] {
				series.Points = append(series.Points, chart.Point{X: float64(sizes[i]), Y: y})
			}
			panel.Series = append(panel.Series, series)
		}
		row.Panels = append(row.Panels, panel)
	}
	return row
}

// turnover is the seconds in which exact LRU takes in as many new keys as it has room for.
func turnover(results []result, o options) (quickest, slowest float64) {
	var seconds []float64
	for _, r := range results {
		for i, ratio := range r.curves[exactLRU().name] {
			newKeysPerSecond := ratio / 100 * float64(o.rate)
			seconds = append(seconds, float64(o.room(sizes[i]))/newKeysPerSecond)
		}
	}
	return slices.Min(seconds), slices.Max(seconds)
}
