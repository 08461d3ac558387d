package tidy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/docpage"
)

// A review gathers what is wrong with one page.
type review struct {
	docpage.Page
	*index
	t      *testing.T
	faults []string
}

func (r *review) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

// A rule comes with pages that break it, each in one way, which show that it can fail.
type rule struct {
	name   string
	check  func(*review)
	broken []string
}

func TestDocs(t *testing.T) {
	known, pages := newIndex(t), docpage.All(t)
	for _, rule := range []rule{linkRule(), nameRule(), redisRule(), shellRule(), blockRule(), exerciseRule(), orderRule(), viewRule(t)} {
		t.Run(rule.name, func(t *testing.T) {
			faultsOf := func(p docpage.Page) []string {
				r := review{Page: p, index: known, t: t}
				rule.check(&r)
				return r.faults
			}
			for _, p := range pages {
				for _, fault := range faultsOf(p) {
					t.Errorf("%s: %s", p.File, fault)
				}
			}
			assert.NotEmpty(t, rule.broken)
			for _, text := range rule.broken {
				assert.Len(t, faultsOf(docpage.Parse("docs/guide/dict.md", text)), 1, "the faults of %q", text)
			}
		})
	}
}
