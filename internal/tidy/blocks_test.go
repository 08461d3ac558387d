package tidy

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/docpage"
)

var (
	transcriptLine    = regexp.MustCompile(`(?m)^\s*(\S+:\d+\S*> |> [A-Z]|\((error|integer|nil)\)|\d+\) ")`)
	sentinelDirective = regexp.MustCompile(`(?m)^sentinel (\S+)`)
	plainWord         = regexp.MustCompile(`\b[A-Za-z][a-z_]{2,}\b`)
	quotedOrPath      = regexp.MustCompile(`"[^"]*"|/\S+`)
)

func blockRule() rule {
	return rule{"blocks", (*review).checkBlocks, []string{
		"```\nno language\n```",
		"```console\n> PING\n```",
		"```sh\necho never closed",
		"```sh quietly\necho\n```",
		"```text\n127.0.0.1:6379> PING\nPONG\n```",
		"```text\nGET a\n(error) MOVED\n```",
		"```text\n 1) \"scores\": zset\n```",
		"```text\nLoop.Walk\n```",
		"```text printed-by lab/sentinel\nkills the mayor\n```",
		"```text TestLeaderboard\nwhich checks no answer\n```",
		"```go\nfunc (d Dict) Len() int { return 0 }\n```",
		"```conf\nmaxmemroy 1gb\n```",
		"```conf sentinel\nsentinel observe cache\n```",
		"Indented code is checked by nothing:\n\n    > PING\n    PONG",
	}}
}

func (r *review) checkBlocks() {
	if strings.Contains(r.Prose, "\n\n    ") {
		r.fault("code must be fenced, and not indented")
	}
	for _, b := range r.Blocks {
		switch kind := strings.Join(append([]string{b.Language}, b.Labels...), " "); {
		case b.Unclosed:
			r.fault("line %d: the block is never closed", b.Line)
		case b.Language == "redis-cli" || kind == "sh": // the replay, and shellRule
		case kind == "go":
			r.checkQuotedCode(b)
		case kind == "conf" || kind == "conf sentinel":
			r.checkSettings(b)
		case kind == "text":
			r.checkDrawing(b)
		case strings.HasPrefix(kind, "text printed-by "):
			r.checkOutput(b)
		case !r.isPrintedAnswer(b):
			r.fault("line %d: nothing checks a block of %q; go doc ./internal/tidy lists the kinds", b.Line, kind)
		}
	}
}

func (r *review) isPrintedAnswer(b docpage.Block) bool {
	return b.Language == "text" && len(b.Labels) == 1 && r.answerers[anywhere][b.Labels[0]]
}

func (r *review) checkQuotedCode(b docpage.Block) {
	for paragraph := range strings.SplitSeq(b.Text, "\n\n") {
		pieces := strings.Split(paragraph, "...")
		if !slices.ContainsFunc(r.sources, func(source string) (found bool) {
			for _, piece := range pieces {
				if _, source, found = strings.Cut(source, squeeze(piece)); !found {
					break
				}
			}
			return found
		}) {
			r.fault("line %d: no Go file has this code:\n%s", b.Line, paragraph)
		}
	}
}

func (r *review) checkSettings(b docpage.Block) {
	file := r.t.TempDir() + "/docs.conf"
	args := []string{file}
	if len(b.Labels) > 0 {
		args = append(args, "--sentinel")
	}
	err := os.WriteFile(file, []byte(b.Text), 0o600)
	if err == nil {
		_, err = config.Load(args, nil)
	}
	if err != nil {
		r.fault("line %d: %v", b.Line, err)
	}
	for _, directive := range sentinelDirective.FindAllStringSubmatch(b.Text, -1) { // which Load only passes on
		if !r.words["cluster/sentinel"][directive[1]] {
			r.fault("line %d: a sentinel has no directive %s", b.Line, directive[1])
		}
	}
}

func (r *review) checkDrawing(b docpage.Block) {
	if transcriptLine.MatchString(b.Text) {
		r.fault("line %d: a transcript must be a redis-cli block, or it is not replayed", b.Line)
	}
	r.checkMembers(b.Text)
}

func (r *review) checkOutput(b docpage.Block) {
	printed := set{}
	for _, folder := range b.Labels[1:] {
		for w := range r.words[folder] {
			printed.add(plainWord.FindAllString(w, -1)...)
		}
	}
	for _, w := range plainWord.FindAllString(quotedOrPath.ReplaceAllString(b.Text, ""), -1) {
		if !printed[w] {
			r.fault("line %d: nothing in %v prints %q", b.Line, b.Labels[1:], w)
		}
	}
}
