package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A scalingResult is a command's cost at two sizes.
type scalingResult struct {
	growing
	micros [2][]float64 // by size, then by server
}

func (s scalingResult) growth(server int) float64 { return s.micros[1][server] / s.micros[0][server] }

func (r *report) scaling(results []scalingResult) {
	us := max(slices.Index(r.servers, ours), 0)
	share := func(s scalingResult) float64 { return s.growth(us) / s.most }
	slices.SortStableFunc(results, func(a, b scalingResult) int { return cmp.Compare(share(b), share(a)) })
	var speeds []float64
	lines := apply(results, func(s scalingResult) []string {
		speeds = append(speeds, 1/r.ratio(s.micros[1], slices.Min))
		var growths []float64
		for server := range r.servers {
			growths = append(growths, s.growth(server))
		}
		return slices.Concat([]string{strings.ReplaceAll(s.text, "\t", " "), s.name}, numbers("%.1f", growths),
			[]string{times(s.most), strings.Join(numbers("%.1f", s.micros[1]), " / "), times(speeds[len(speeds)-1])})
	})
	r.table("Ten times the size", fmt.Sprintf("How many times more CPU a command takes at N = %d than at %d. Those nearest to their limit come first.", r.keys/10, r.keys/100),
		slices.Concat([]string{"Command", "Complexity"}, r.servers, []string{"Limit", "CPU at the larger, µs", "Ratio of speeds"}), lines)
	if len(results) > 0 && slices.Contains(r.servers, ours) {
		r.atMost(fmt.Sprintf("Growth of the cost over its limit, highest of %d (%s)", len(results), results[0].text), share(results[0]), 1)
	}
}
