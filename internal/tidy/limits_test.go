package tidy

import (
	"fmt"
	"go/ast"
	"go/parser"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/docpage"
)

var (
	tableRow      = regexp.MustCompile(`(?m)^\|(.*)\|$(\n\|---.*)?`)
	wholeLink     = regexp.MustCompile(`\[([^]]*)\]\([^)]*\)`)
	tableFurther  = regexp.MustCompile(`^See \[[^]]*\]\(([^#)]*)#([^)]*)\)$`)
	limitCitation = regexp.MustCompile(`(?m)^(Within|Past|Within and past) the limit: (.*)$`)
)

// limitsIn returns the name of each row in some text's tables, and in those that it sends the reader to.
// A row with an empty cell has no value or no far side, and so nothing to test.
func limitsIn(t *testing.T, text string) (names []string) {
	for _, row := range tableRow.FindAllStringSubmatch(text, -1) {
		cells := strings.Split(row[1], "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch further := tableFurther.FindStringSubmatch(cells[1]); {
		case further != nil:
			heading := regexp.MustCompile(`(?is)\n## ` + strings.ReplaceAll(further[2], "-", " ") + `\n(.*?)(\n## |$)`)
			section := heading.FindStringSubmatch(read(t, "docs/"+further[1]))
			require.NotNil(t, section, further[0])
			names = append(names, limitsIn(t, section[1])...)
		case row[2] == "" && !slices.Contains(cells, ""):
			names = append(names, wholeLink.ReplaceAllString(cells[0], "$1"))
		}
	}
	return names
}

// limitFaults compares the limits with the comments on the tests.
func limitFaults(limits []string, comments string) (faults []string) {
	sides := map[string]string{}
	for _, citation := range limitCitation.FindAllStringSubmatch(comments, -1) {
		if sides[citation[2]] += strings.ToLower(citation[1]); !slices.Contains(limits, citation[2]) {
			faults = append(faults, fmt.Sprintf("no row is for the comment %q", citation[0]))
		}
	}
	for i, name := range limits {
		if slices.Contains(limits[:i], name) {
			faults = append(faults, fmt.Sprintf("two rows are named %q", name))
		}
		for _, side := range []string{"Within", "Past"} {
			if !strings.Contains(sides[name], strings.ToLower(side)) {
				faults = append(faults, fmt.Sprintf("no test has the comment %q", side+" the limit: "+name))
			}
		}
	}
	return faults
}

func TestEachLimitHasATestOnEachSide(t *testing.T) {
	var comments strings.Builder
	for _, file := range docpage.Files(t, "_test.go") {
		if !strings.Contains(read(t, file), " the limit: ") {
			continue
		}
		for _, decl := range parse(t, file, parser.ParseComments).Decls {
			if f, isFunc := decl.(*ast.FuncDecl); isFunc && strings.HasPrefix(f.Name.Name, "Test") {
				comments.WriteString(f.Doc.Text())
			}
		}
	}
	for _, fault := range limitFaults(limitsIn(t, read(t, "docs/limits.md")), comments.String()) {
		t.Error(fault)
	}
}

func TestALimitWithoutItsTestsIsNoticed(t *testing.T) {
	const table = "| Limit | Value |\n|---|---|\n| [Stars](x.md) | 1 |\n| Nodes | |\n"
	for comments, faults := range map[string]int{
		"Within and past the limit: Stars":               0,
		"Within the limit: Stars\nPast the limit: Stars": 0,
		"Past the limit: Stars":                          1,
		"":                                               2,
		"Within and past the limit: Stars\nPast the limit: Moons": 1,
	} {
		assert.Len(t, limitFaults(limitsIn(t, table), comments), faults, comments)
	}
}
