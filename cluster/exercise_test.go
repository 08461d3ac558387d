package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/docpage"
	"github.com/redglass/redglass/internal/simcluster"
)

func TestExerciseHashTags(t *testing.T) {
	var found strings.Builder
	for _, key := range []string{"{ann}:cart", "ann", "orders:{ann}:{2025}", "{2025}:{ann}", "{}{ann}"} {
		fmt.Fprintf(&found, "%-20s slot %d\n", key, slot.Of([]byte(key)))
	}
	docpage.CheckAnswer(t, found.String())
}

func TestExerciseTwoPrimariesDie(t *testing.T) {
	var found strings.Builder
	for _, apart := range []simcluster.Millis{10 * timeout, 0} {
		w := form(t, 1, 3, 3)
		w.Nodes[0].Kill()
		w.Run(apart)
		w.Nodes[1].Kill()
		w.Run(minute)
		fmt.Fprintf(&found, "%2d s apart: their replicas are promoted: %t and %t; the third primary serves: %t\n",
			apart/1000, isPrimary(w.Nodes[3]), isPrimary(w.Nodes[4]), w.Nodes[2].Up())
	}
	docpage.CheckAnswer(t, found.String())
}
