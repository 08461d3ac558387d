// Package docpage reads the pages of the docs, for the tests that check them. It imports nothing
// of the server, so the tests of any package can use it.
//
// The words after a block's opening fence say how it is checked. Package tidy lists them.
package docpage

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A Page is a Markdown file.
type Page struct {
	File   string // from the top of the repository
	Prose  string // with the blocks blanked, which keeps the line numbers
	Blocks []Block
}

// A Block is fenced code.
type Block struct {
	Line     int      // of the opening fence
	Language string   // the first word after that fence
	Labels   []string // the other words
	Text     string
	Answer   int  // which of the page's <details> it is folded in, from 1; or 0
	Unclosed bool // the page ends inside it
}

// Parse splits a page into prose and blocks.
func Parse(file, text string) Page {
	p := Page{File: file}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	var block *Block
	var fence, indent string
	answers, answer := 0, 0
	for i, line := range lines {
		switch trimmed := strings.TrimSpace(line); {
		case block != nil && trimmed == fence:
			block.Unclosed, block = false, nil
		case block != nil:
			block.Text += strings.TrimPrefix(line, indent) + "\n"
		case strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"):
			info := strings.TrimLeft(trimmed, trimmed[:1])
			fence = strings.TrimSuffix(trimmed, info)
			indent, _, _ = strings.Cut(line, fence)
			language, labels, _ := strings.Cut(strings.TrimSpace(info), " ")
			p.Blocks = append(p.Blocks, Block{Line: i + 1, Language: language, Labels: strings.Fields(labels), Answer: answer, Unclosed: true})
			block = &p.Blocks[len(p.Blocks)-1]
		case strings.HasPrefix(trimmed, "<details"):
			answers++
			answer = answers
			continue
		case trimmed == "</details>":
			answer = 0
			continue
		default:
			continue
		}
		lines[i] = ""
	}
	p.Prose = strings.Join(lines, "\n")
	return p
}

// Repository is the one that the test runs in.
func Repository(t testing.TB) fs.FS {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return os.DirFS(dir)
		}
	}
	require.FailNow(t, "no go.mod is above the test's folder")
	return nil
}

// Files lists those of the repository whose names end in suffix. It leaves out the folders that the go command does.
func Files(t testing.TB, suffix string) (files []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(Repository(t), ".", func(file string, entry fs.DirEntry, err error) error {
		switch name := path.Base(file); {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (name[0] == '.' || name[0] == '_' || name == "testdata"):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, suffix):
			files = append(files, file)
		}
		return nil
	}))
	require.NotEmpty(t, files)
	return files
}

// All returns every page of the repository.
func All(t testing.TB) (pages []Page) {
	t.Helper()
	for _, file := range Files(t, ".md") {
		text, err := fs.ReadFile(Repository(t), file)
		require.NoError(t, err)
		pages = append(pages, Parse(file, string(text)))
	}
	return pages
}

// CheckAnswer prints what an exercise found, and demands the same of the one block that is labelled with the test's name.
func CheckAnswer(t testing.TB, found string) {
	t.Helper()
	_, _ = t.Output().Write([]byte(found))
	blocks := 0
	for _, p := range All(t) {
		for _, b := range p.Blocks {
			if slices.Contains(b.Labels, t.Name()) {
				blocks++
				assert.Equal(t, b.Text, found, "the answer at %s:%d", p.File, b.Line)
			}
		}
	}
	assert.Equal(t, 1, blocks, "the number of blocks that are labelled %s", t.Name())
}
