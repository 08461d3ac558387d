package skiplist

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/docpage"
)

func TestExerciseSpans(t *testing.T) {
	l := drawnList()
	defer l.env.mem.Close()
	l.Insert(35, []byte("X"))
	l.Unlink(l.ByRank(1)) // B

	var way []string
	hops, _ := l.Hops(Before(l.ByRank(l.Len()-1)), l.Len())
	for _, hop := range hops {
		way = append(way, fmt.Sprintf("%d to %s", hop.Span, hop.To.Member()))
	}
	docpage.CheckAnswer(t, toScale(l)+fmt.Sprintln("the way to F:", strings.Join(way, ", ")))
}

// toScale draws a list as the guide does, with each arrow as long as its span.
func toScale(l List) string {
	const step = len(" -1-> A")
	var b strings.Builder
	for i := int(l.height) - 1; i >= 0; i-- {
		fmt.Fprintf(&b, "level %d   head", i)
		for link := l.node(l.head).levels()[i]; link.forward != arena.Nil; link = l.node(link.forward).levels()[i] {
			shaft := strings.Repeat("-", int(link.span)*step-len(" 1> A"))
			middle := (len(shaft) + 1) / 2
			fmt.Fprintf(&b, " %s> %s", shaft[:middle]+strconv.Itoa(int(link.span))+shaft[middle:], l.node(link.forward).Member())
		}
		b.WriteString("\n")
	}
	return b.String()
}
