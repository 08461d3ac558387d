package command

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/value"
)

// A harness runs commands with no server.
type harness struct {
	Call
	t      *testing.T
	table  *Table
	events []string // of the last command: "event key", with ":db" outside database 0
}

// newStore returns one whose arena must be empty at the end of the test.
func newStore(t *testing.T, random rand.Source) *value.Store {
	mem := arena.New()
	values := value.NewStore(mem, rand.New(random), value.Limits{
		HashZiplistEntries: 16, HashZiplistValue: 64, ZSetZiplistEntries: 16, ZSetZiplistValue: 64, SetIntsetEntries: 16,
	})
	t.Cleanup(func() {
		defer mem.Close()
		values.Close()
		assert.Zero(t, mem.Used(), "bytes leaked")
	})
	return values
}

func newHarness(t *testing.T) *harness { return harnessOn(t, newStore(t, rand.NewPCG(1, 2))) }

func harnessOn(t *testing.T, values *value.Store) *harness { return harnessWith(t, values, NewTable()) }

func harnessWith(t *testing.T, values *value.Store, table *Table) *harness {
	ks := keyspace.New(values, 2)
	t.Cleanup(ks.Close)
	ks.SetNow(1_000_000)
	h := &harness{t: t, table: table, Call: Call{Env: Env{Keyspace: ks, Values: values, MaxBulkLen: 1 << 20, HLLSparseMaxBytes: 3000}}}
	h.Reply = &resp.Writer{Admit: func(size int) bool { return size < 4<<20 }}
	h.DB, _ = ks.DB(0)
	ks.OnChange = func(db *keyspace.DB, name []byte, event keyspace.Event) {
		h.events = append(h.events, strings.TrimSuffix(fmt.Sprintf("%s %s:%d", event, name, db.ID()), ":0"))
	}
	return h
}

func words(line string) [][]byte {
	args, _ := resp.SplitArgs([]byte(line))
	return args
}

// run runs a request. Its reply is valid until the next.
func (h *harness) run(args [][]byte) (reply []byte, overflowed bool, err error) {
	h.events = h.events[:0]
	if h.Spec, h.Args = h.table.Lookup(args), args; h.Spec == nil {
		return nil, false, h.table.Refusal(args)
	}
	err = h.Run()
	overflowed, reply = h.Reply.Overflowed(), h.Reply.Swap(nil)
	h.Reply.Swap(reply[:0])
	return reply, overflowed, err
}

// must runs commands that are to succeed.
func (h *harness) must(lines ...string) {
	for _, line := range lines {
		_, _, err := h.run(words(line))
		require.NoError(h.t, err, "%.60s", line)
	}
}

// numbered repeats a pattern, with each number below count in place of #.
func numbered(pattern string, count int) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(" " + strings.ReplaceAll(pattern, "#", fmt.Sprint(i)))
	}
	return all.String()
}

// runnable returns the commands and subcommands that have a handler.
func (t *Table) runnable() (all []*Spec) {
	for _, spec := range t.Specs() {
		if spec.Run != nil {
			all = append(all, spec)
		}
		all = append(all, spec.Subcommands...)
	}
	return all
}
