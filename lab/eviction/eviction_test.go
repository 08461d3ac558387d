package eviction

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/workload"
)

func TestRunPrintsTablesAndDraws(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	require.NoError(t, Run(strings.Fields("-keys 1000 -requests 2000 -rate 7 -seed 3"), &out))
	assert.True(t, strings.HasSuffix(out.String(), " eviction.svg\n"), out.String())

	file, err := os.ReadFile("eviction.svg")
	require.NoError(t, err)
	var svg struct {
		Texts []string `xml:"g>text"`
		Paths []struct {
			Data  string `xml:"d,attr"`
			Style string `xml:"style,attr"`
		} `xml:"g>path"`
	}
	require.NoError(t, xml.Unmarshal(file, &svg))
	assert.Regexp(t, `at 7 a second.*Seed 3.*TinyLFU is not charged for its sketch`, strings.Join(svg.Texts, " "))

	assert.Len(t, policies(), 9)
	for _, c := range contenders() {
		row := regexp.MustCompile(fmt.Sprintf(`(?m)^  %s( +\d+\.\d\d){%d}$`, c.name, len(sizes)))
		assert.Len(t, row.FindAllString(out.String(), -1), len(workload.All()), c.name)
		assert.Contains(t, svg.Texts, c.name)

		strokes := 0
		for _, path := range svg.Paths {
			if strings.Contains(path.Style, fmt.Sprintf("stroke:#%06X", uint32(c.style.Color))) &&
				strings.Count(path.Data, "L") == len(sizes)-1 {
				strokes++
			}
		}
		assert.GreaterOrEqual(t, strokes, len(workload.All()), "curves in the color of %s", c.name)
	}
}

func TestPictureShowsWhatWasMeasured(t *testing.T) {
	o := options{keys: 1000, requests: 2000, rate: 7}
	r := measure(workload.Scanning, o)
	trace := workload.Scanning.Trace(o.keys, o.requests, o.seed)
	lruMisses := misses(newLRUCache(setup{size: 100}), trace)

	for _, row := range picture([]result{r}, o).Rows {
		series := row.Panels[0].Series
		lru, best := series[len(series)-2], series[len(series)-1]
		assert.Equal(t, []string{"exact LRU", "optimum"}, []string{lru.Name, best.Name})
		assert.InDelta(t, 10, lru.Points[1].X, 1e-9)
		assert.InDelta(t, 100*float64(lruMisses)/2000, lru.Points[1].Y, 1e-9)
	}
}

func TestBadFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, message := range map[string]string{
		"-keys 999":           "-keys must be from 1000 to 50000000",
		"-keys 50000001":      "-keys must be from 1000 to 50000000",
		"-keys many":          `invalid value "many" for flag -keys`,
		"-keys 300000":        "-requests must be from 600000 (twice -keys",
		"-requests -1":        "-requests must be from 100000",
		"-requests 100000001": "to 100000000",
		"-rate 0":             "-rate must be at least 1",
		"-seed -1":            `invalid value "-1" for flag -seed`,
		"-size 5":             "not defined: -size (-h lists the flags)",
		"a.svg":               `unexpected argument "a.svg"`,
		"-out=":               "-out must name a file",
		"-out .":              "-out must name a file",

		"-out " + filepath.Join("absent", "a.svg"): `there is no directory "absent"`,
	} {
		var out strings.Builder
		assert.ErrorContains(t, Run(strings.Fields(args), &out), message, args)
		assert.Empty(t, out.String(), args)
	}
	assert.NoFileExists(t, "eviction.svg")
}
