package ziplist_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/docpage"
	"github.com/redglass/redglass/ziplist"
)

func TestExerciseCascade(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	ref := ziplist.New(mem)
	list := ziplist.At(mem, &ref)
	// Such a string takes three more bytes as an entry: one of prevlen, and two of encoding.
	entryOf := func(size int) string { return strings.Repeat("x", size-3) }
	for _, size := range []int{253, 249, 253} {
		list.Append(text(entryOf(size)))
	}
	list.Splice(ziplist.First, 0, text(entryOf(300)))
	docpage.CheckAnswer(t, fmt.Sprintln(entrySizes(list.View())))
}
