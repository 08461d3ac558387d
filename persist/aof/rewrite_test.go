package aof_test

import (
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/value"
)

// newKeyspace returns the data that some commands make, at 1,000 ms after the epoch.
func newKeyspace(t *testing.T, lines ...string) *keyspace.Keyspace {
	mem := arena.New()
	t.Cleanup(mem.Close)
	values := value.NewStore(mem, rand.New(rand.NewPCG(1, 2)), value.Limits{
		HashZiplistEntries: 16, HashZiplistValue: 64, ZSetZiplistEntries: 16, ZSetZiplistValue: 64, SetIntsetEntries: 16,
	})
	values.Lists.Fill, values.Lists.Depth = 16, 1
	ks := keyspace.New(values, 16)
	ks.SetNow(1000)
	table, call := command.NewTable(), command.Call{Env: command.Env{Keyspace: ks, Values: values, MaxBulkLen: 1 << 20}, Reply: new(resp.Writer)}
	call.DB, _ = ks.DB(0)
	for _, line := range lines {
		call.Args, _ = resp.SplitArgs([]byte(line))
		call.Spec = table.Lookup(call.Args)
		require.NoError(t, call.Run(), "%.60s", line)
	}
	return ks
}

// numbered repeats a pattern, with each number of a range in place of #.
func numbered(pattern string, from, to int) string {
	var all strings.Builder
	for i := from; i < to; i++ {
		all.WriteString(" " + strings.ReplaceAll(pattern, "#", strconv.Itoa(i)))
	}
	return all.String()
}

func TestRewrite(t *testing.T) {
	for made, want := range map[string]string{
		"get k":                                  "",
		"incr k; incr k":                         "SET k 2",
		"set k v px 5":                           "SET k v; PEXPIREAT k 1005",
		"set k v pxat 5":                         "SET k v; PEXPIREAT k 5", // later commands may count on its DEL
		"lpush k a 7; expire k 1":                "RPUSH k 7 a; PEXPIREAT k 2000",
		"sadd k 2 1":                             "SADD k 1 2",
		"sadd k a":                               "SADD k a",
		"hset k a 1 2 b":                         "HSET k a 1 2 b",
		"hset k a " + xs(200_000):                "HSET k a " + xs(200_000),
		"hset k b 2; hsetex k px 5 fields 1 a 1": "HSET k b 2 a 1; HPEXPIREAT k 1005 FIELDS 1 a",
		"zadd k inf 7 0.1 a":                     "ZADD k 0.1 a inf 7",
		"zadd k 1e300 " + xs(70) + " -0 a":       "ZADD k -0 a 1e+300 " + xs(70),
		"rpush k" + numbered("#", 0, 64):         "RPUSH k" + numbered("#", 0, 64),
		"zadd k" + numbered("# m#", 0, 129):      "ZADD k" + numbered("# m#", 0, 64) + "; ZADD k" + numbered("# m#", 64, 128) + "; ZADD k 128 m128",

		"select 9; set k 9; select 5; select 0; set k 0": "SET k 0; SELECT 9; SET k 9",
	} {
		var got strings.Builder
		require.NoError(t, aof.NewRewriter(newKeyspace(t, strings.Split(made, ";")...)).Snapshot(&got, nil, func() {}))
		encoded := encode("SELECT", "0")
		for line := range strings.FieldsFuncSeq(want, func(r rune) bool { return r == ';' }) {
			encoded += encode(strings.Fields(line)...)
		}
		assert.Equal(t, encoded, got.String(), "%.60s", made)
	}
}

type closedWriter struct{}

func (closedWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAFailedRewriteStopsAndSpoilsNoOther(t *testing.T) {
	w, keys := aof.NewRewriter(newKeyspace(t, "mset"+numbered("# "+xs(1000), 0, 500))), 0
	require.ErrorIs(t, w.Snapshot(closedWriter{}, nil, func() { keys++ }), io.ErrClosedPipe)
	assert.InDelta(t, 128, keys, 5, "one buffer's worth")
	keys = 0
	require.NoError(t, w.Snapshot(io.Discard, nil, func() { keys++ }))
	assert.Equal(t, 500, keys)
}
