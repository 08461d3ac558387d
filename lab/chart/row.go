package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

func (r Row) drawOn(c draw.Canvas) {
	plots := make([]*plot.Plot, len(r.Panels))
	for i, panel := range r.Panels {
		plots[i] = r.plot(panel)
		if i > 0 {
			plots[i].Y.Label.Text = "" // once is enough
		}
	}
	tiles := draw.Tiles{Rows: 1, Cols: len(plots), PadX: gap, PadRight: legendWidth + gap}
	for i, tile := range plot.Align([][]*plot.Plot{plots}, tiles, c)[0] {
		plots[i].Draw(tile)
	}
	legend := r.legend()
	legend.Draw(draw.Crop(c, c.Size().X-legendWidth, 0, 0, -2*gap))
}

func (r Row) plot(panel Panel) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = panel.Title, sans(textSize+1), gap/2
	var all plotter.XYs
	for _, s := range r.series() {
		all = append(all, s.Points...)
	}
	left, right, bottom, top := plotter.XYRange(all)
	r.X.setUp(&p.X, left, right)
	r.Y.setUp(&p.Y, bottom, top)

	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: gridColor, Width: 0.75}})
	byLine := func(a, b Series) int { return cmp.Compare(a.Style.Line, b.Style.Line) }
	for _, s := range slices.SortedStableFunc(slices.Values(panel.Series), byLine) {
		line, marks := s.plotters()
		p.Add(unpadded{line}, unpadded{marks})
	}
	return p
}

// unpadded hides the size of a plotter's marks, for which each panel would shift its axes differently.
type unpadded struct{ plot.Plotter }

func (a Axis) setUp(axis *plot.Axis, lowest, highest float64) {
	axis.Label.Text, axis.Label.TextStyle.Font, axis.Label.Padding = a.Label, sans(textSize), gap/2
	axis.Tick.Label.Font, axis.Tick.Length = sans(textSize), 3

	first, last := math.Floor(lowest/a.Step), math.Ceil(highest/a.Step)
	var ticks plot.ConstantTicks
	for n := first; n <= last; n++ {
		ticks = append(ticks, plot.Tick{Value: n * a.Step, Label: strconv.FormatFloat(n*a.Step, 'f', -1, 32)})
	}
	axis.Min, axis.Max, axis.Tick.Marker = first*a.Step, last*a.Step, ticks
}

func (r Row) legend() plot.Legend {
	legend := plot.NewLegend()
	legend.TextStyle.Font = sans(textSize)
	legend.Top, legend.Left, legend.ThumbnailWidth, legend.Padding = true, true, 26, 5
	listed := map[string]bool{}
	for _, s := range r.series() {
		if !listed[s.Name] {
			listed[s.Name] = true
			line, marks := s.plotters()
			legend.Add(s.Name, line, marks)
		}
	}
	return legend
}

// series are those of all the row's panels.
func (r Row) series() (all []Series) {
	for _, panel := range r.Panels {
		all = append(all, panel.Series...)
	}
	return all
}

func (s Series) plotters() (*plotter.Line, *plotter.Scatter) {
	return &plotter.Line{XYs: s.Points, LineStyle: s.Style.line()}, &plotter.Scatter{XYs: s.Points, GlyphStyle: s.Style.mark()}
}
