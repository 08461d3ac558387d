package aof_test

import (
	"io"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/stream"
)

func TestRewriteOfAStream(t *testing.T) {
	for made, want := range map[string]string{
		"xadd s 1 a b; xadd s 2 c 7; xgroup create s g 0; xreadgroup group g c count 1 streams s >; xdel s 1": `
			XGROUP CREATE s g 0 MKSTREAM
			XGROUP CREATECONSUMER s g c
			XADD s MAXLEN 1 1-0 "" ""
			XCLAIM s g c 0 1-0 TIME 1000 RETRYCOUNT 1 FORCE JUSTID
			XTRIM s MAXLEN 0
			XSETID s 0-0
			XADD s 2-0 c 7
			XSETID s 2-0 ENTRIESADDED 2 MAXDELETEDID 1-0
			XGROUP SETID s g 1-0 ENTRIESREAD 1`,
		"xadd s maxlen 0 18446744073709551615-18446744073709551615 a b": `
			XADD s MAXLEN 1 0-1 "" ""
			XTRIM s MAXLEN 0
			XSETID s 0-0
			XSETID s 18446744073709551615-18446744073709551615 ENTRIESADDED 1 MAXDELETEDID 0-0`,
	} {
		var got strings.Builder
		require.NoError(t, aof.NewRewriter(newKeyspace(t, strings.Split(made, ";")...)).Snapshot(&got, nil, func() {}))
		encoded := new(resp.Writer)
		for line := range strings.Lines("SELECT 0" + want) {
			args, _ := resp.SplitArgs([]byte(line))
			encoded.Array(len(args))
			for _, arg := range args {
				encoded.Bulk(arg)
			}
		}
		assert.Equal(t, string(encoded.Bytes()), got.String(), made)
	}
}

// deepStream has more than one level in each of its trees, and a block too large to compress.
func deepStream(t *testing.T) *keyspace.Keyspace {
	ks := newKeyspace(t, "xadd s 0-1 a "+xs(300_000), "xadd empty maxlen 0 1 a b")
	ks.Values.Limits.StreamNodeEntries = 3
	db, _ := ks.DB(0)
	k, _ := db.Peek([]byte("s"))
	s := ks.Values.Stream(k.Object())
	for i := range 200 {
		name := []byte(strconv.Itoa(i * i * i))
		s.Add(stream.ID{Ms: 1 << 63, Seq: 1<<63 + uint64(i)}, [][]byte{[]byte(xs(i / 2)), name}, ks.Values.StreamLimits())
		s.AddGroup(name, stream.ID{}, 0)
	}
	g := s.Group([]byte("0"))
	for i := range 100 {
		g.AddConsumer([]byte(strconv.Itoa(i)), 0)
	}
	for e := range s.Unread(g, 0) {
		g.Assign(stream.Pending{ID: e.ID, Owner: g.Consumer([]byte("0"))})
	}
	return ks
}

func TestSavingStreamsAllocatesNothing(t *testing.T) {
	if invariants.Enabled {
		t.Skip("such builds do not fork")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	ks := deepStream(t)
	binary := rdb.NewWriter(ks)
	binary.Compress = true
	for name, snapshot := range map[string]func(io.Writer, []rdb.Fact, func()) error{"RDB": binary.Snapshot, "commands": aof.NewRewriter(ks).Snapshot} {
		var before, after runtime.MemStats
		runtime.Gosched()
		runtime.ReadMemStats(&before)
		err := snapshot(io.Discard, nil, func() {})
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		assert.Zero(t, after.Mallocs-before.Mallocs, name)
	}
}
