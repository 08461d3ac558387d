package linearizable

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A form is how an operation's commands are sent.
type form string

const (
	alone       form = ""
	transaction form = "MULTI"
	script      form = "EVAL"
)

type operation struct {
	client, number int // each client numbers its operations from 0
	form           form
	commands       []string

	reply          string        // empty if it was lost
	sent, answered time.Duration // since the round began
}

func (op *operation) lost() bool { return op.reply == "" }

func (op *operation) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s -> %s", op.form, strings.Join(op.commands, ", "), op.reply))
}

// waited is the timeout of a pop that has timed out, or else 0.
func (op *operation) waited() time.Duration {
	args := strings.Fields(op.commands[0])
	if op.form != alone || op.reply != null || !strings.HasPrefix(args[0], "B") {
		return 0
	}
	timeout, _ := time.ParseDuration(args[len(args)-1] + "s") // the server has accepted it
	return timeout
}

type history struct {
	start      data
	operations []*operation
}

func (h history) intervals() []porcupine.Operation {
	var intervals []porcupine.Operation
	for _, op := range h.operations {
		interval := porcupine.Operation{ClientId: op.client, Input: op, Call: int64(op.sent + op.waited()), Return: int64(op.answered)}
		if op.lost() {
			interval.Return = math.MaxInt64
		}
		intervals = append(intervals, interval)
	}
	return intervals
}

func (h history) check() (linearizable bool, steps int) {
	return porcupine.CheckOperations(newModel(h.start, &steps), h.intervals()), steps
}

// draw writes a page that shows how far the search came, and returns its path.
func (h history) draw(t *testing.T) string {
	page, err := os.CreateTemp("", "history-*.html") //nolint:usetesting // it must outlast the test
	require.NoError(t, err)
	defer page.Close()
	model := newModel(h.start, new(int))
	_, progress := porcupine.CheckOperationsVerbose(model, h.intervals(), 0)
	require.NoError(t, porcupine.Visualize(model, progress, page))
	return page.Name()
}

// parseHistory reads lines of a client, two times in milliseconds, and an operation as String writes it.
func parseHistory(t *testing.T, text string) (h history) {
	numbers := map[int]int{}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		head, rest, _ := strings.Cut(line, ": ")
		request, reply, _ := strings.Cut(rest, " ->")
		op := &operation{reply: strings.TrimSpace(reply)}
		_, err := fmt.Sscanf(strings.TrimSpace(head), "%d %d-%d", &op.client, &op.sent, &op.answered)
		require.NoError(t, err, line)
		if first, commands, _ := strings.Cut(request, " "); form(first) == transaction || form(first) == script {
			op.form, request = form(first), commands
		}
		op.sent, op.answered = op.sent*time.Millisecond, op.answered*time.Millisecond
		op.number, op.commands = numbers[op.client], strings.Split(request, ", ")
		numbers[op.client]++
		h.operations = append(h.operations, op)
	}
	return h
}

func TestDoctoredHistoriesAreRefused(t *testing.T) {
	for _, c := range []struct{ fault, honest, old, doctored string }{
		{"a stale read", `
			0 0-1: INCR n1 -> 1
			1 2-3: GET n1 -> 1`, "GET n1 -> 1", "GET n1 -> null"},
		{"half a transaction is seen", `
			0 0-9: MULTI INCR n1, INCR n2 -> [1 1]
			1 1-2: GET n1 -> 1
			1 3-4: GET n2 -> 1`, "GET n2 -> 1", "GET n2 -> null"},
		{"a write comes inside a script", `
			0 0-9: EVAL GET n1, GET n1 -> [1 1]
			1 0-9: INCR n1 -> 1`, "[1 1]", "[null 1]"},
		{"WATCH misses a change", `
			0 0-1: WATCH l1 -> OK
			1 2-3: RPUSH l1 a -> 1
			0 4-5: MULTI INCR n1 -> null`, "null", "[1]"},
		{"WATCH sees a change that was not made", `
			0 0-1: WATCH l1 -> OK
			1 2-3: RPUSH l2 a -> 1
			0 4-5: MULTI INCR n1 -> [1]`, "[1]", "null"},
		{"an element is popped twice", `
			0 0-9: BLPOP l1 0.005 -> [l1 a]
			1 0-9: BLMOVE l1 l2 LEFT RIGHT 0.005 -> null
			2 1-2: RPUSH l1 a -> 1`, "null", "a"},
		{"a waiter is not woken", `
			0 0-9: BZPOPMIN z 0.005 -> [z 7 7]
			1 1-2: ZADD z 7 7 -> 1`, "[z 7 7]", "null"},
		{"a timeout comes early", `
			0 0-6: BLPOP l1 0.005 -> null`, "0-6", "0-4"},
		{"a pipeline runs backwards", `
			0 0-9: INCR n1 -> 1
			0 0-9: GET n1 -> 1`, "GET n1 -> 1", "GET n1 -> null"},
		{"a kill undoes a write that was seen", `
			0 0-0: INCR n1 ->
			1 1-2: GET n1 -> 1
			4 8-9: MULTI GET n1 -> [1]`, "[1]", "[null]"},
		{"a kill leaves half a script", `
			0 0-0: EVAL INCR n1, INCR n2 ->
			4 8-9: MULTI GET n1, GET n2 -> [null null]`, "[null null]", "[1 null]"},
		{"a kill leaves a gap in a pipeline", `
			0 0-0: INCR n1 ->
			0 0-0: INCR n2 ->
			4 8-9: MULTI GET n1, GET n2 -> [1 null]`, "[1 null]", "[null 1]"},
	} {
		accepted, _ := parseHistory(t, c.honest).check()
		assert.True(t, accepted, "before %s", c.fault)
		accepted, _ = parseHistory(t, strings.Replace(c.honest, c.old, c.doctored, 1)).check()
		assert.False(t, accepted, c.fault)
	}
}
