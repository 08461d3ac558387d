package chart

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type drawing struct {
	Texts  []string `xml:"g>text"`
	Turned []string `xml:"g>g>text"`
	Paths  []struct {
		Style string `xml:"style,attr"`
	} `xml:"g>path"`
}

func drawn(t *testing.T, f Figure) (d drawing) {
	t.Helper()
	require.NoError(t, xml.Unmarshal(f.SVG(), &d))
	return d
}

func figureOf(panels ...Panel) Figure {
	return Figure{Rows: []Row{{Height: 200, X: Axis{"x", 10}, Y: Axis{"y", 0.1}, Panels: panels}}}
}

func rising(name string, style Style, top float64) Series {
	return Series{name, style, []Point{{X: 11, Y: 0.15}, {X: 29, Y: top}}}
}

func TestTextStaysText(t *testing.T) {
	const text = `<b>"R&D"</b>`
	f := figureOf(Panel{text, []Series{rising(text, Style{Line: Solid}, 0.2)}})
	f.Title, f.Subtitle, f.Rows[0].Title, f.Notes = text, text, text, []string{text}
	assert.Len(t, slices.DeleteFunc(drawn(t, f).Texts, func(s string) bool { return s != text }), 6)
}

func TestPanelsShareAxesAndLegend(t *testing.T) {
	f := figureOf(
		Panel{"low", []Series{rising("a", Style{Line: Solid}, 0.2)}},
		Panel{"high", []Series{rising("a", Style{Line: Solid}, 0.25)}},
	)
	d := drawn(t, f)
	axes := []string{"x", "10", "20", "30", "0.1", "0.2", "0.3"}
	assert.ElementsMatch(t, slices.Concat(axes, axes, []string{"low", "high", "a"}), d.Texts)
	assert.Equal(t, []string{"y"}, d.Turned)
}

func TestBrokenLinesLieOnSolidOnesAndAllOnWhite(t *testing.T) {
	paths := drawn(t, figureOf(Panel{Series: []Series{
		rising("a", Style{Color: Red, Line: Dashed}, 0.2),
		rising("b", Style{Color: Blue, Line: Solid}, 0.2),
	}})).Paths
	var styles strings.Builder
	for _, p := range paths {
		styles.WriteString(p.Style + "\n")
	}
	assert.Regexp(t, `^fill:#FFFFFF\n(.*\n)*.*#0072B2.*\n.*#D55E00.*dasharray.*\n(.*\n)*.*#0072B2`, styles.String())
}

func TestLongNotesAreWrapped(t *testing.T) {
	note := strings.TrimSpace(strings.Repeat("word ", 50))
	lines := drawn(t, Figure{Notes: []string{note}}).Texts
	assert.Len(t, lines, 2)
	assert.Equal(t, note, strings.Join(lines, " "))
}
