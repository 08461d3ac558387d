package crash

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/docpage"
)

// The clock stands still, so no second ever ends.
func TestExerciseKillOrPowerCut(t *testing.T) {
	var found strings.Builder
	for _, policy := range []string{"always", "everysec", "no"} {
		r := newRig(t).start("--appendfsync", policy)
		r.write(10)
		fmt.Fprintf(&found, "%-9s after kill -9: %2d    after a power cut: %2d\n", policy, r.heldBy(r.disk.Kill()), r.synced())
	}
	docpage.CheckAnswer(t, found.String())
}
