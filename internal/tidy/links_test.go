package tidy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/redglass/redglass/internal/docpage"
)

var (
	codeSpan = regexp.MustCompile("`([^`]+)`")
	// The target of a link or an image: inline, by reference, or in HTML.
	linkTarget  = regexp.MustCompile(`(?m)\]\(\s*([^)\s]*)[^)]*\)|^ *\[[^]]+\]: +(\S+)|\b(?:href|src)="([^"]*)"`)
	linkText    = regexp.MustCompile(`\[([^]]+)\]\(([^)\s#]+)`)
	scheme      = regexp.MustCompile(`^https?://`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

	pathLike   = regexp.MustCompile(`^(?:[\w.-]+/)+[\w.-]*$|^[\w-]+\.(?:go|md)$`)
	identifier = regexp.MustCompile(`^\w+(?:\.\w+)?$`)
	// A link to a Go file, with any code spans that are said to be in it.
	goLink = regexp.MustCompile("((?:`[^`]+`(?:,|,?\\s+and)?\\s+)+in\\s+)?\\[([^]]+)\\]\\(([^)\\s:]+\\.go)\\)")
)

func linkRule() rule {
	return rule{"links", (*review).checkLinks, []string{
		"[a](none.md)",
		`[a](none.md "with a title")`,
		"![a](none.svg)",
		"[a]: none.md",
		`<img src="none.png">`,
		"[a]()",
		"[a](../limits.md#none)",
		"# One\n[a](#two)",
		"[dict/scan.go](../../dict/dict.go)",
		"[persist/rdb](../../persist/aof)",
		"[`Dict.Scan`](../../dict/dict.go)",
		"`Dict.Scan` in [dict.go](../../dict/dict.go)",
	}}
}

func (r *review) checkLinks() {
	for _, match := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(r.Prose, "code"), -1) {
		if target := strings.Join(match[1:], ""); !scheme.MatchString(target) {
			r.checkTarget(target)
		}
	}
	for _, match := range linkText.FindAllStringSubmatch(r.Prose, -1) {
		text := strings.Trim(match[1], "`")
		isPath := pathLike.MatchString(text) && (path.Ext(text) != "" || exists(text)) // and not such as pub/sub
		if isPath && !strings.HasSuffix("/"+r.resolve(match[2]), "/"+path.Clean(text)) {
			r.fault("the link that says %s leads to %s", text, match[2])
		}
	}
	for _, match := range goLink.FindAllStringSubmatch(r.Prose, -1) {
		for _, name := range spans(match[1] + match[2]) {
			if file := r.resolve(match[3]); identifier.MatchString(name) && !pathLike.MatchString(name) && !r.declared[file][name] {
				r.fault("%s does not declare %s", file, name)
			}
		}
	}
}

func (r *review) resolve(relative string) string { return path.Join(path.Dir(r.File), relative) }

func (r *review) checkTarget(target string) {
	relative, anchor, hasAnchor := strings.Cut(target, "#")
	page := r.Page
	switch file := r.resolve(relative); {
	case target == "" || !exists(file):
		r.fault("a link leads to %q, which does not exist", target)
		return
	case hasAnchor && relative != "":
		page = docpage.Parse(file, read(r.t, file))
	}
	if hasAnchor && !slices.Contains(anchors(page), anchor) {
		r.fault("#%s is no heading of %s", anchor, page.File)
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(p docpage.Page) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.Prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

// spans returns what is in backticks.
func spans(prose string) (texts []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(prose, -1) {
		texts = append(texts, squeeze(strings.ReplaceAll(match[1], `\|`, "|")))
	}
	return texts
}
