package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is how a series looks. Let series differ in more than their color, for readers who
// cannot tell colors apart.
type Style struct {
	Color Color
	Line  Line
	Mark  Mark
}

// A Color is 0xRRGGBB.
type Color uint32

// All but Grey are from Okabe and Ito's palette for color-blind readers.
const (
	Black   Color = 0x000000
	Orange  Color = 0xE69F00
	SkyBlue Color = 0x56B4E9
	Green   Color = 0x009E73
	Blue    Color = 0x0072B2
	Red     Color = 0xD55E00
	Purple  Color = 0xCC79A7
	Grey    Color = 0xCCCCCC

	gridColor Color = 0xE6E6E6
	softInk   Color = 0x555555
)

// RGBA makes a Color a color.Color.
func (c Color) RGBA() (r, g, b, a uint32) {
	return color.RGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: 0xFF}.RGBA()
}

// A Line joins a series' points.
type Line uint8

// The lines, in the order of drawing: one with gaps goes on top, so that what it lies on still shows.
const (
	NoLine Line = iota
	Band        // wide, for a reference that others may lie on
	Solid
	LongDashed
	Dashed
	DashDotted
	Dotted
)

// A Mark is drawn at each of a series' points.
type Mark uint8

// The marks. All but Dot are hollow.
const (
	NoMark Mark = iota
	Dot
	Ring
	Square
	Triangle
)

func (s Style) line() draw.LineStyle {
	line := draw.LineStyle{Color: s.Color, Width: 1.4}
	switch s.Line {
	case NoLine:
		line.Width = 0
	case Dashed:
		line.Dashes = []vg.Length{4, 2.5}
	case LongDashed:
		line.Dashes = []vg.Length{9, 3}
	case DashDotted:
		line.Dashes = []vg.Length{6, 2, 1.4, 2}
	case Dotted:
		line.Dashes = []vg.Length{1.4, 2}
	case Band:
		line.Width = 5
	}
	return line
}

func (s Style) mark() draw.GlyphStyle {
	mark := draw.GlyphStyle{Color: s.Color, Radius: 3.8}
	switch s.Mark {
	case Dot:
		mark.Shape, mark.Radius = draw.CircleGlyph{}, 2.2
	case Ring:
		mark.Shape = draw.RingGlyph{}
	case Square:
		mark.Shape = draw.SquareGlyph{}
	case Triangle:
		mark.Shape = draw.TriangleGlyph{}
	}
	return mark
}
