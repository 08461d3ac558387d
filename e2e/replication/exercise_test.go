package replication

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/docpage"
)

func TestExerciseBacklog(t *testing.T) {
	var found strings.Builder
	for _, c := range []struct{ what, commands string }{
		{"one SET of 20,000 bytes", "SET k " + strings.Repeat("x", 20_000)},
		{"one SETRANGE that makes 1 MB", "SETRANGE k 999999 x"},
		{"5,000 INCRs of one counter", strings.Repeat("INCR k;", 4999) + "INCR k"},
	} {
		primary, replica := pair(t, "--repl-backlog-size 32kb")
		// One transaction, so that the replica cannot be back before the last write.
		primary.play("SET before 1; WAIT 1 0; MULTI; CLIENT KILL TYPE replica; %s; EXEC", c.commands)
		replica.inStepWith(primary)
		fmt.Fprintf(&found, "%-29s sync_partial_ok:%d\n", c.what, primary.InfoInt("sync_partial_ok"))
	}
	docpage.CheckAnswer(t, found.String())
}
