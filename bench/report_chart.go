package main

import (
	"fmt"

	"github.com/redglass/redglass/lab/chart"
)

// ratioChart draws ratios, which are in ascending order, beside their targets.
func ratioChart(ratios []float64) []byte {
	const top = 5 // or a few rows would flatten the rest
	var points []chart.Point
	for i, ratio := range ratios {
		points = append(points, chart.Point{X: float64(i + 1), Y: min(ratio, top)})
	}
	level := func(name string, ratio float64, style chart.Style) chart.Series {
		return chart.Series{Name: name, Style: style, Points: []chart.Point{{X: 0, Y: ratio}, {X: float64(len(ratios)), Y: ratio}}}
	}
	return chart.Figure{
		Title:    "Redglass against the better of Redis 8.8 and Valkey 9.1",
		Subtitle: fmt.Sprintf("%d kinds of pipelined work, with a geometric mean of %s", len(ratios), times(geometricMean(ratios))),
		Rows: []chart.Row{{
			Height: 280,
			X:      chart.Axis{Label: "Rows of the table, the worst first", Step: 25},
			Y:      chart.Axis{Label: fmt.Sprint("Ratio of requests a second, up to ", top), Step: 1},
			Panels: []chart.Panel{{Series: []chart.Series{
				{Name: "One row", Style: chart.Style{Color: chart.Blue, Mark: chart.Dot}, Points: points},
				level("Twice as fast", 2, chart.Style{Color: chart.Green, Line: chart.Dashed}),
				level("As fast", 1, chart.Style{Color: chart.Red, Line: chart.Solid}),
			}}},
		}},
	}.SVG()
}
