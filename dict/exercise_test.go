package dict

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/docpage"
)

func TestExerciseResizing(t *testing.T) {
	var found strings.Builder
	untilItResizes := func(what string, childRunning bool, change func(Dict)) {
		d := filled(t, 16)
		for d.env.ChildRunning = childRunning; !d.Rehashing(); {
			change(d)
		}
		fmt.Fprintf(&found, "%-22s at a length of %2d, from %d buckets to %d\n", what, d.Len(), d.ht[0].size(), d.ht[1].size())
	}
	add := func(d Dict) { addRange(d, d.Len(), d.Len()+1) }
	untilItResizes("adding", false, add)
	untilItResizes("adding, with a child", true, add)
	untilItResizes("deleting", false, func(d Dict) { d.Delete(d.Random().Key()) })
	docpage.CheckAnswer(t, found.String())
}
