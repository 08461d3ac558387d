package skiplist

import (
	"testing"

	"github.com/redglass/redglass/internal/docpage"
)

func TestExerciseSpans(t *testing.T) {
	l := drawnList()
	defer l.env.mem.Close()
	l.Insert(35, []byte("X"))
	l.Unlink(l.ByRank(1)) // B
	docpage.CheckAnswer(t, picture(l))
}
