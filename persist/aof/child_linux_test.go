//go:build !race

package aof_test

import (
	"io"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/value"
)

// An AOF starts with the work of an rdb.Writer or of a Rewriter, and a forked child runs
// both. If it allocates it may hang, and each page that it writes to is copied. Race
// builds do not fork.

// everyKindOfData has each encoding, and dicts in the middle of a rehash.
func everyKindOfData(t *testing.T, policy evict.Order) *keyspace.Keyspace {
	const scores = " -inf a -1.5e-300 b 0.1 c 7 7 1e300 d 4611686018427388000 e 1234567.1234567 f"
	lines := []string{
		"mset int 7 wide -9223372036854775808 embstr a raw " + xs(100) + " " + xs(300) + " long-key",
		"setrange blocks 600000 a", "set volatile a px 5", "set expired a pxat 5",
		"rpush short a 7", "rpush list" + numbered("# "+xs(20)+"#", 0, 500), "linsert list before 250 " + xs(200_000),
		"sadd intset 1 70000", "hset ziplist a b 7 8", "zadd small" + scores, "zadd skiplist" + scores + numbered("#.5 m#", 0, 100),
		"hsetex timed px 5 fields 2 a b 7 8", "hsetex timed-table ex 900 fields 2 7 8 a " + xs(300), "hset timed-table b c",
		"bf.madd filter" + numbered("#", 0, 400), "bf.reserve sparse 0.01 500000",
		"sadd set a", "hset hash a " + xs(300),
	}
	for i := range 260 {
		lines = append(lines, "sadd set"+numbered("#", i, i+1), "hset hash"+numbered("# #", i, i+1))
	}
	ks := newKeyspace(t, append(lines, "select 3", "mset"+numbered("# #", 0, 1030))...)

	ks.Evictor.Configure(evict.Settings{Policy: evict.Policy{By: policy}, Samples: 5, LFUDecayTime: 1})
	for k := range ks.DBs()[0].All() {
		ks.SetHistory(k, evict.History{Idle: 100_000, Frequency: 9})
	}
	ks.SetNow(200_000) // so that the counters are due to decay

	encodings := map[value.Encoding]bool{}
	for k := range ks.DBs()[0].All() {
		o := k.Object()
		switch encodings[o.Encoding()] = true; string(k.Name()) {
		case "set", "hash":
			require.True(t, ks.Values.Dicts.At(*arena.View[arena.Ref](o[4:])).Rehashing())
		case "list":
			require.True(t, slices.ContainsFunc(ks.Values.List(o).Shape(), func(n quicklist.NodeShape) bool { return n.Compressed }))
		}
	}
	delete(encodings, value.Blocks) // streams have tests of their own
	require.Len(t, encodings, int(value.TimedHashtable))
	return ks
}

// onBothWriters gives test a snapshot that is ready to run, of data that nothing has saved before.
func onBothWriters(t *testing.T, test func(t *testing.T, ks *keyspace.Keyspace, snapshot func() error)) {
	for _, policy := range []evict.Order{evict.Nothing, evict.LRU, evict.LFU, evict.TinyLFU} {
		t.Run("RDB, "+policy.String(), func(t *testing.T) {
			ks := everyKindOfData(t, policy)
			w, facts := rdb.NewWriter(ks), []rdb.Fact{{Name: "a", Value: "b"}}
			w.Compress, w.Checksum = true, true
			test(t, ks, func() error { return w.Snapshot(io.Discard, facts, func() {}) })
		})
	}
	t.Run("commands", func(t *testing.T) {
		ks := everyKindOfData(t, evict.Nothing)
		w, facts := aof.NewRewriter(ks), []rdb.Fact{{Name: "a", Value: "b"}}
		test(t, ks, func() error { return w.Snapshot(io.Discard, facts, func() {}) })
	})
}

// testing.AllocsPerRun would not do: it leaves the first call uncounted.
func TestTheFirstSnapshotAllocatesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	onBothWriters(t, func(t *testing.T, _ *keyspace.Keyspace, snapshot func() error) {
		var before, after runtime.MemStats
		runtime.Gosched() // whatever else is due runs now
		runtime.ReadMemStats(&before)
		err := snapshot()
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		assert.Zero(t, after.Mallocs-before.Mallocs)
	})
}

// protect sets the rights to an arena's chunks, which it keeps to itself.
func protect(t *testing.T, mem *arena.Arena, rights int) {
	chunks := reflect.ValueOf(mem).Elem().FieldByName("chunks").FieldByName("all")
	for i := range chunks.Len() {
		require.NoError(t, unix.Mprotect(chunks.Index(i).FieldByName("memory").Elem().FieldByName("bytes").Bytes(), rights))
	}
}

func TestASnapshotWritesNothingToTheArena(t *testing.T) {
	onBothWriters(t, func(t *testing.T, ks *keyspace.Keyspace, snapshot func() error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		protect(t, ks.Values.Mem, unix.PROT_READ)
		require.NoError(t, snapshot())
		assert.Panics(t, func() { ks.Rehash(func() bool { return true }) }, "a write faults, and the keys were in mid-rehash")
	})
}
