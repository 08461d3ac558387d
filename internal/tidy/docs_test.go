package tidy

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	link        = regexp.MustCompile(`\]\(([^)\s:]+)\)`) // with no colon, so with no scheme
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

	pathLike   = regexp.MustCompile(`^(?:[\w.-]+/)+[\w.-]*$|^[\w-]+\.(?:go|md)$`)
	identifier = regexp.MustCompile(`^\w+(?:\.\w+)?$`)
	// A link to a Go file, with any code spans that are said to be in it.
	goLink = regexp.MustCompile("((?:`[^`]+`(?:,|,?\\s+and)?\\s+)+in\\s+)?\\[([^]]+)\\]\\(([^)\\s:]+\\.go)\\)")
	goTest = regexp.MustCompile(`go test \./(\S+) -run '?([\w|]+)`)
)

// prose is a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(read(t, page), "")
}

// eachMatch calls check for every match on every page. There must be some, or
// the pattern has stopped working.
func eachMatch(t *testing.T, pattern *regexp.Regexp, text func(*testing.T, string) string, check func(page string, groups []string)) {
	t.Helper()
	matches := 0
	for _, page := range filesEndingIn(t, ".md") {
		for _, match := range pattern.FindAllStringSubmatch(text(t, page), -1) {
			check(page, match[1:])
			matches++
		}
	}
	assert.Positive(t, matches)
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachMatch(t, link, prose, func(page string, groups []string) {
		relative, anchor, hasAnchor := strings.Cut(groups[0], "#")
		target := page
		if relative != "" {
			target = path.Join(path.Dir(page), relative)
		}
		switch {
		case !exists(target):
			t.Errorf("%s links to %s, which does not exist", page, target)
		case hasAnchor && !slices.Contains(anchors(t, target), anchor):
			t.Errorf("%s links to #%s, which is no heading of %s", page, anchor, target)
		}
	})
}

func TestPathsExist(t *testing.T) {
	eachMatch(t, codeSpan, prose, func(page string, groups []string) {
		if file := groups[0]; pathLike.MatchString(file) && !exists(file) && !exists(path.Join(path.Dir(page), file)) {
			t.Errorf("%s names %s, which does not exist; if it is no path, drop its backticks", page, file)
		}
	})
}

func TestIdentifiersAreWhereTheDocsSay(t *testing.T) {
	eachMatch(t, goLink, prose, func(page string, groups []string) {
		file := path.Join(path.Dir(page), groups[2])
		for _, span := range codeSpan.FindAllStringSubmatch(groups[0]+groups[1], -1) {
			name := span[1]
			if identifier.MatchString(name) && !pathLike.MatchString(name) && !slices.Contains(declarations(t, file), name) {
				t.Errorf("%s names %s, which %s does not declare", page, name, file)
			}
		}
	})
}

// A go test that matches nothing still passes, so a reader would not be told.
func TestTestsThatTheDocsRunExist(t *testing.T) {
	testFiles := filesEndingIn(t, "_test.go")
	eachMatch(t, goTest, read, func(page string, groups []string) {
		var declared []string
		for _, file := range testFiles {
			if path.Dir(file) == groups[0] {
				declared = append(declared, declarations(t, file)...)
			}
		}
		for name := range strings.SplitSeq(groups[1], "|") {
			if !slices.Contains(declared, name) {
				t.Errorf("%s runs %s, which is not in %s", page, name, groups[0])
			}
		}
	})
}
