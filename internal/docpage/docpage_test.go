package docpage

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	p := Parse("page.md", strings.Join([]string{
		"one", "  ```text a b", "   x", "  ```", "<details>", "~~~~sh", "```", "~~~~", "</details>", "two", "```", "y",
	}, "\r\n"))
	assert.Equal(t, "one\n\n\n\n<details>\n\n\n\n</details>\ntwo\n\n", p.Prose)
	assert.Equal(t, []Block{
		{Line: 2, Language: "text", Labels: []string{"a", "b"}, Text: " x\n"},
		{Line: 6, Language: "sh", Labels: []string{}, Text: "```\n", Answer: 1},
		{Line: 11, Labels: []string{}, Text: "y\n", Unclosed: true},
	}, p.Blocks)
}

// An impostor is a test by another name, whose failure is only noted.
type impostor struct {
	testing.TB
	name   string
	failed bool
}

func (i *impostor) Name() string          { return i.name }
func (i *impostor) Output() io.Writer     { return io.Discard }
func (i *impostor) Errorf(string, ...any) { i.failed = true }

func TestOnlyTheAnswerInTheGuidePasses(t *testing.T) {
	fails := func(name, found string) bool {
		test := &impostor{TB: t, name: name}
		CheckAnswer(test, found)
		return test.failed
	}
	assert.False(t, fails("TestExerciseCascade", "[300 257 253 253]\n"))
	assert.True(t, fails("TestExerciseCascade", "[300 257 253 257]\n"))
	assert.True(t, fails("TestExerciseThatNoPageHas", ""))
}
