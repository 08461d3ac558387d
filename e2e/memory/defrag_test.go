package memory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/persist/fork"
)

// fillMixed makes each type in each encoding, in two databases. What thin is to delete lies
// between what it is to keep, in every page.
func (n *node) fillMixed() {
	const keys = 150
	n.play("SELECT 2")
	for _, k := range []struct{ write, more string }{
		{"SET %s:raw:# " + xs(5000), ""}, {"SET %s:volatile:# " + xs(40), " EX 9999"}, {"HSET %s:hash:# f " + xs(60), " g #"},
		{"SADD %s:intset:#", " 1 #"}, {"ZADD %s:zset:# 1 a", " # b"}, {"RPUSH %s:list:# " + xs(3000), " #"},
	} {
		n.repeat(keys, "%s", interleaved(k.write+k.more, ";"))
	}
	n.play("SELECT 0")
	n.bulk("HSET hash", 10*keys, interleaved("%s:# "+xs(300), " "))
	n.bulk("SADD set", 30*keys, interleaved("%s:#", " "))
	n.bulk("ZADD zset", 30*keys, interleaved("# %s:#", " "))
}

func interleaved(pattern, separator string) string {
	var all []string
	for _, fate := range []string{"keep", "del1", "del2", "del3"} {
		all = append(all, fmt.Sprintf(pattern, fate))
	}
	return strings.Join(all, separator)
}

func (n *node) thin() {
	n.Do(append([]string{"DEL"}, n.play("SELECT 2; KEYS del*").Texts()...)...)
	n.play("SELECT 0")
	for _, remove := range []string{"HDEL hash", "SREM set", "ZREM zset"} {
		n.bulk(remove, 4500, "del1:# del2:# del3:#")
	}
}

// A few bytes of each size keep a page, so some waste is always left.
func (f figures) compact() bool {
	return f["active_defrag_running"] == 0 && f["allocator_active"] < f["used_memory"]+3*miB
}

func TestDefragmentationIsOnByDefault(t *testing.T) {
	n, untouched := start(t, ""), start(t, "--activedefrag no")
	for _, n := range []*node{n, untouched} {
		n.fillMixed()
		n.thin()
	}
	f := n.await("the pages are compact", figures.compact)
	assert.Positive(t, f["active_defrag_hits"])
	assert.Positive(t, f["active_defrag_key_hits"])
	assert.Equal(t, untouched.digest(), n.digest())
	n.await("the pages have gone back", func(f figures) bool { return f["allocator_resident"] == f["allocator_active"] })

	untouched.awaitTicks(3)
	was := untouched.figures()
	assert.Zero(t, was["active_defrag_hits"]+was["active_defrag_misses"])
	assert.Greater(t, was["allocator_frag_bytes"], 5*miB)
}

// startInMidPass gives the pass a hundredth of the time, so as a rule it has far to go.
func startInMidPass(t *testing.T) *node {
	n := start(t, "--activedefrag no --active-defrag-cycle-min 1 --active-defrag-cycle-max 1 --rdb-key-save-delay 2000000000")
	n.fillMixed()
	n.thin()
	n.play("CONFIG SET activedefrag yes")
	n.await("a pass has begun", func(f figures) bool { return f["active_defrag_misses"] > 0 })
	return n
}

// requireNoProgress is given the figures from when the pass was to stop.
func (n *node) requireNoProgress(was figures) {
	n.t.Helper()
	n.awaitTicks(60) // longer than the rest between two slices
	f := n.figures()
	require.Equal(n.t, was["active_defrag_hits"], f["active_defrag_hits"])
	require.Equal(n.t, was["active_defrag_misses"], f["active_defrag_misses"])
}

const hurry = "CONFIG SET active-defrag-cycle-min 99 active-defrag-cycle-max 99"

func TestTurningDefragmentationOffEndsThePass(t *testing.T) {
	n := startInMidPass(t)
	f := n.after("CONFIG SET activedefrag no")
	assert.Zero(t, f["active_defrag_running"])
	n.requireNoProgress(f)
	n.play(hurry + " activedefrag yes")
	n.await("the pages are compact", figures.compact)
}

func TestDefragmentationPausesForAChild(t *testing.T) {
	if !fork.Possible() {
		t.Skip("skipped: there is no fork in this build")
	}
	const startChild, endChild = "CONFIG SET appendonly yes", "CONFIG SET appendonly no"
	n := startInMidPass(t)
	n.requireNoProgress(n.after(startChild + ";" + hurry))
	n.play(endChild)
	n.await("the pages are compact", figures.compact)

	n.play("FLUSHALL; CONFIG SET activedefrag no")
	n.fillMixed()
	n.thin()
	n.requireNoProgress(n.after(startChild + "; CONFIG SET activedefrag yes"))
	f := n.figures()
	assert.Zero(t, f["active_defrag_running"])
	assert.False(t, f.compact())
	n.play(endChild)
	n.await("the pages are compact", figures.compact)
}

func TestResetStatInMidPass(t *testing.T) {
	n := startInMidPass(t)
	n.awaitTicks(1)
	for name, figure := range n.after("CONFIG RESETSTAT") {
		if strings.Contains(name, "active_defrag") && name != "active_defrag_running" {
			assert.Zero(t, figure, name)
		}
	}
}

// The background gets no chance here: it is the writes that must keep pace. If they did not, the
// pages would come to three times the limit.
func TestThePagesStayNearTheLimitAsValuesChangeInSize(t *testing.T) {
	const (
		limit, headroom = 6 * miB, 256 * kiB
		beyondHelp      = 2 * miB // a partly filled page of each size, and that of a table just freed
		bytesPerWrite   = 32 * kiB
	)
	n := start(t, fmt.Sprint("--active-defrag-ignore-bytes 1gb --maxmemory-policy allkeys-random --maxmemory ", limit))
	for _, size := range []int{30, 900, 120, 5000} {
		for i := range limit / bytesPerWrite * 5 / 4 {
			n.bulk("MSET", bytesPerWrite/(size+30), fmt.Sprintf("%d:%d:# %s", size, i, xs(size)))
			if i%4 == 0 {
				require.Less(t, n.figures()["allocator_resident"], limit+2*headroom+beyondHelp, "with values of %d bytes", size)
			}
		}
	}
	assert.Positive(t, n.figures()["active_defrag_hits"])
}
