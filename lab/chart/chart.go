// Package chart draws the lab's line charts as SVG, by way of gonum's plot package.
//
// A *figure* is a title, some rows and some notes. A *row* is *panels* side by side, which have one
// legend, and the same axes so that the eye can compare them. A panel holds *series* of points.
//
//	Figure's title
//
//	Row's title
//	   Panel's title     Panel's title
//	  |\                |\                 --- one series
//	Y | `--.__          | `-.___           ... another
//	  +--------         +--------
//	      X                 X
//
//	Notes
package chart

import (
	"bytes"
	"image/color"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Figure is one picture.
type Figure struct {
	Title, Subtitle string
	Rows            []Row
	Notes           []string // a paragraph each
}

// A Row is panels that share their axes and their legend.
type Row struct {
	Title  string
	Height float64 // in points; a figure is 700 wide
	X, Y   Axis
	Panels []Panel
}

// An Axis reaches from the tick below the lowest point in its row to the tick above the highest.
type Axis struct {
	Label string
	Step  float64 // between ticks; positive
}

// A Panel is one plot.
type Panel struct {
	Title  string
	Series []Series
}

// A Series is one curve. Those of one name in a row share an entry in its legend.
type Series struct {
	Name   string
	Style  Style
	Points []Point
}

// A Point has an X and a Y, which must be finite.
type Point = plotter.XY

// Lengths are in points, 72 to the inch.
const (
	width       = 700
	margin      = 14
	gap         = 10
	legendWidth = 108

	titleSize, headingSize, textSize = 15, 12, 9.5
	leading                          = 1.4 // a line's height, as a multiple of its text's size
)

// SVG draws the figure, on white so that it shows on a dark page too.
func (f Figure) SVG() []byte {
	// The height must be known before drawing starts, so the first time is a rehearsal.
	height := f.drawOn(draw.New(vgsvg.New(width, 1)))
	canvas := vgsvg.New(width, height)
	f.drawOn(draw.New(canvas))

	var svg bytes.Buffer
	_, _ = canvas.WriteTo(&svg) // a Buffer takes anything
	// A viewer that lacks the font would choose one with serifs. Arial has the same widths.
	const family = "font-family:Liberation Sans"
	return bytes.ReplaceAll(svg.Bytes(), []byte(family), []byte(family+",Arial,sans-serif"))
}

func (f Figure) drawOn(c draw.Canvas) (height vg.Length) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	p := page{draw.Crop(c, margin, -margin, 0, -margin)}
	p.write(f.Title, heading(titleSize))
	p.write(f.Subtitle, smallPrint())
	for _, row := range f.Rows {
		p.take(gap)
		p.write(row.Title, heading(headingSize))
		p.take(gap / 2)
		row.drawOn(p.take(vg.Length(row.Height)))
	}
	p.take(gap)
	for _, note := range f.Notes {
		p.write(note, smallPrint())
	}
	return c.Max.Y - p.rest.Max.Y + margin
}

// A page is filled from the top down.
type page struct{ rest draw.Canvas }

// take cuts a strip off the top.
func (p *page) take(height vg.Length) draw.Canvas {
	strip := p.rest
	p.rest.Max.Y -= height
	strip.Min.Y = p.rest.Max.Y
	return strip
}

// write breaks a paragraph into lines that fit.
func (p *page) write(paragraph string, style text.Style) {
	style.YAlign = draw.YTop
	for words := strings.Fields(paragraph); len(words) > 0; {
		n := 1
		for n < len(words) && style.Width(strings.Join(words[:n+1], " ")) <= p.rest.Size().X {
			n++
		}
		line := p.take(style.Font.Size * leading)
		line.FillText(style, vg.Point{X: line.Min.X, Y: line.Max.Y}, strings.Join(words[:n], " "))
		words = words[n:]
	}
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func heading(size vg.Length) text.Style {
	bold := sans(size)
	bold.Weight = xfont.WeightBold
	return text.Style{Font: bold, Color: Black, Handler: plot.DefaultTextHandler}
}

func smallPrint() text.Style {
	return text.Style{Font: sans(textSize), Color: softInk, Handler: plot.DefaultTextHandler}
}
