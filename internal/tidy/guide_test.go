package tidy

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/docpage"
	"github.com/redglass/redglass/internal/transcript"
)

const (
	guideIndex = "docs/guide/README.md"
	appendix   = "docs/guide/misconceptions.md"
)

var chapterRow = regexp.MustCompile(`(?m)^\| \d+ \| \**\[[^]]+\]\(([\w-]+\.md)\)`)

func (r *review) isChapter() bool {
	return path.Dir(r.File) == path.Dir(guideIndex) && r.File != guideIndex && r.File != appendix
}

func exerciseRule() rule {
	const (
		start, end = "\n## Exercise\n<details>\n", "\n</details>"
		replayed   = "```redis-cli\n> PING\nPONG\n```"
		printed    = "```text TestExerciseResizing\n```"
	)
	return rule{"exercises", (*review).checkExercises, []string{
		"## The idea",
		"\n## Exercise\nThe answer is not folded away.\n" + replayed,
		start + replayed + end + "\n## Not the end",
		start + "Take our word for it." + end,
		start + replayed + end + "\n<details>\nAnd for this.\n</details>",
		start + "```text\n42\n```" + end,
		start + "```redis-cli\n> PING\n...\n```" + end,
		start + "```redis-cli\n# (varies)\n> DBSIZE\n(integer) 42\n```" + end,
		start + printed + end, // with no command that runs it
	}}
}

func (r *review) checkExercises() {
	if !r.isChapter() {
		return
	}
	before, exercises, _ := strings.Cut(r.Prose, "\n## Exercise")
	first, count := strings.Count(before, "<details")+1, strings.Count(exercises, "<details")
	if count == 0 || strings.Contains(exercises, "\n## ") {
		r.fault("a chapter must end with exercises, whose answers are folded in <details>")
	}
	for n := range count {
		answer := slices.DeleteFunc(slices.Clone(r.Blocks), func(b docpage.Block) bool { return b.Answer != first+n })
		if !r.isReplayed(answer) && !r.isRun(answer) {
			r.fault("no test checks answer %d: it needs a transcript, or a test's output and the command that runs it", n+1)
		}
	}
}

// isReplayed reports whether an answer is a transcript that ends in an exact reply.
func (r *review) isReplayed(answer []docpage.Block) bool {
	sessions, _ := transcript.OnPage(docpage.Page{Blocks: answer}) // the replay reports any mistake
	return slices.ContainsFunc(sessions, func(tr *transcript.Transcript) bool {
		last := tr.Steps[len(tr.Steps)-1]
		return !last.Varies && !strings.Contains(last.Reply, "...")
	})
}

func (r *review) isRun(answer []docpage.Block) bool {
	return len(answer) == 2 && answer[0].Language == "sh" && r.isPrintedAnswer(answer[1]) &&
		slices.Contains(strings.Fields(answer[0].Text), answer[1].Labels[0])
}

func orderRule() rule {
	return rule{"reading order", (*review).checkOrder, []string{"The end.", "Next: [Geo](geo.md)."}}
}

func (r *review) checkOrder() {
	if !r.isChapter() {
		return
	}
	var order []string
	for _, row := range chapterRow.FindAllStringSubmatch(read(r.t, guideIndex), -1) {
		order = append(order, row[1])
	}
	at := slices.Index(order, path.Base(r.File))
	if at < 0 {
		r.fault("it is not among the chapters in %s", guideIndex)
	} else if next := append(order, path.Base(appendix))[at+1]; !strings.HasSuffix(strings.TrimSpace(r.Prose), "]("+next+").") {
		r.fault("it must end with a link to %s", next)
	}
}

const viewsFolder = "server/inspect/web/page/views/"

var (
	viewMenu    = regexp.MustCompile(`export default \{([^}]*)\}`)
	viewChapter = regexp.MustCompile(`\bchapter: "([^"]*)"`)
	viewLink    = regexp.MustCompile(`http://localhost:\d+/?#([\w-]*)`)
)

// The page opens its first view for a name that it does not know, so a reader would not be told.
func viewRule(t *testing.T) rule {
	chapters := map[string]string{} // by view
	menu := viewMenu.FindStringSubmatch(read(t, viewsFolder+"all.js"))
	require.NotNil(t, menu)
	for _, view := range word.FindAllString(menu[1], -1) {
		chapter := viewChapter.FindStringSubmatch(read(t, viewsFolder+view+".js"))
		require.True(t, chapter != nil && exists(chapter[1]), "the view %s names no chapter that exists", view)
		chapters[view] = chapter[1]
	}
	return rule{"views", func(r *review) {
		linked := set{}
		for _, link := range viewLink.FindAllStringSubmatch(r.Prose, -1) {
			if linked.add(link[1]); chapters[link[1]] == "" {
				r.fault("the page has no view #%s", link[1])
			}
		}
		for view, chapter := range chapters {
			if chapter == r.File && r.isChapter() && !linked[view] {
				r.fault("the view #%s names this chapter, which does not link to it", view)
			}
		}
	}, []string{
		"[a](http://localhost:8080/#dict) [b](http://localhost:8080/#keyspace) [c](http://localhost:8080/#dictionary)",
		"[a](http://localhost:8080/#dict)",
	}}
}
