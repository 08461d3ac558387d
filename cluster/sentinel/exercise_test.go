package sentinel

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/docpage"
)

func TestExerciseQuorum(t *testing.T) {
	var found strings.Builder
	for _, c := range []struct{ sentinels, quorum, alive int }{{5, 2, 3}, {5, 2, 2}, {5, 4, 3}, {2, 1, 1}} {
		w := settled(1, c.sentinels, c.quorum)
		for _, m := range w.sentinels[c.alive:] {
			m.kill()
		}
		w.nodes[0].kill()
		w.run(60_000)

		fmt.Fprintf(&found, "%d sentinels, quorum %d, %d alive:", c.sentinels, c.quorum, c.alive)
		for _, event := range []string{"+sdown master", "+odown", "+switch-master"} {
			if slices.ContainsFunc(w.sentinels, func(m *machine) bool { return m.said(event) != nil }) {
				fmt.Fprint(&found, " ", strings.Fields(event)[0])
			}
		}
		fmt.Fprintln(&found)
	}
	docpage.CheckAnswer(t, found.String())
}
