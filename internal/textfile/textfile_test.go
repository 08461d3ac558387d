package textfile_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/textfile"
	"github.com/redglass/redglass/internal/textfile/savedas"
)

func TestLinesKeepTheirNumbersAndBytes(t *testing.T) {
	lines := textfile.Lines("\ufeff# one\r\n\r a \xff\u00a0\t\n \n\ufeffb #c")
	assert.Equal(t, map[int]string{3: "a \xff\u00a0", 5: "b #c"}, maps.Collect(lines))
	assert.Equal(t, []string{"a", "\xff\u00a0b"}, textfile.Words(" a\t\xff\u00a0b "))
}

func TestEveryWayToSaveGivesTheSameWords(t *testing.T) {
	for how, file := range savedas.Forms("a b\nc é😀\n") {
		var lines []string
		for _, line := range textfile.Lines(file) {
			lines = append(lines, strings.ToLower(strings.Join(textfile.Words(line), ",")))
		}
		assert.Equal(t, []string{"a,b", "c,é😀"}, lines, how)
	}
}

func TestHints(t *testing.T) {
	for line, want := range map[string]string{
		"port 1 #mine": "a comment", "port\u00a01": "no-break space", "save “”": "curly quote", "p\x00o\x00": "UTF-8",
	} {
		assert.Contains(t, textfile.Hint(textfile.Words(line)...), want)
	}
	assert.Empty(t, textfile.Hint("user", "é#", "#"+strings.Repeat("a", 63)))
}
