package memory

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/fork"
)

// churn writes a MiB to three databases. Its keys come round again, and what a list or a
// counter then holds depends on whether it was evicted meanwhile.
func (n *node) churn(round int) {
	n.repeat(30, "SELECT 0; SET s%d:# %s; SELECT 1; RPUSH l# %[2]s; SELECT 3; INCR n#; HSET h%[1]d:# f %[2]s", round%7, xs(12*kiB))
}

const small = "--maxmemory 2mb --maxmemory-policy allkeys-random --appendfsync no "

func TestEvictionsReachTheAOF(t *testing.T) {
	for _, lazily := range []string{"no", "yes"} {
		dir := simdisk.New(time.Now)
		n := startIn(t, dir, small+"--lazyfree-lazy-eviction "+lazily)
		for round := range 5 {
			n.bulk(fmt.Sprint("SADD set", round), 100, "m#")
			n.churn(round)
		}
		n.play("CONFIG SET maxmemory 1mb") // so some are evicted with no write to follow
		evicted, data := n.freeze()["evicted_keys"], n.digest()
		require.Positive(t, evicted)
		log, err := dir.ReadFile(aofFile)
		require.NoError(t, err)
		assert.Equal(t, evicted, strings.Count(string(log), "\r\nDEL\r\n"))
		assert.Equal(t, data, startIn(t, dir.Kill(), "").digest())
	}
}

func TestEvictionsDuringARewrite(t *testing.T) {
	for _, preamble := range []string{"yes", "no"} {
		dir := disk.OS(t.TempDir())
		n := startIn(t, dir, small+"--auto-aof-rewrite-percentage 0 --aof-use-rdb-preamble "+preamble)
		n.churn(0)
		n.churn(1)
		// With a child, try ever slower ones until one has lasted for MiBs of writes.
		for delay, buffered := 500, 0; buffered == 0 || buffered < 4*miB && fork.Possible(); delay *= 2 {
			f := n.after("CONFIG SET rdb-key-save-delay %d; BGREWRITEAOF; SETRANGE big%[1]d 500000 x", delay)
			buffered = 1
			for round := 0; f["aof_rewrite_in_progress"] == 1 && buffered < 4*miB; round++ {
				n.churn(round)
				f = n.figures()
				buffered = max(buffered, f["aof_rewrite_buffer_length"])
				assert.Less(t, f["mem_aof_buffer"], miB)
			}
			n.await("the rewrite is over", func(f figures) bool { return f["aof_rewrite_in_progress"] == 0 })
		}
		require.Equal(t, "ok", n.Info()["aof_last_bgrewrite_status"])
		n.freeze()
		data := n.digest()
		n.stop("NOSAVE")
		names, err := dir.List()
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{aofFile, aofFile + disk.ClaimSuffix}, names)
		assert.Equal(t, data, startIn(t, dir, "").digest())
	}
}

// Each DEL is longer than its key was, so a buffer that counted would never let eviction end.
func TestAnAOFThatCannotBeWrittenEvictsNothing(t *testing.T) {
	const keys = 5000
	dir := simdisk.New(time.Now)
	n := startIn(t, dir, "--maxmemory-policy allkeys-lru")
	n.bulk("MSET", keys, "# 1")
	dir.SetCapacity(dir.Used())
	n.play("CONFIG SET maxmemory %d", n.steadyUse()*3/4)
	f := n.freeze()
	assert.Greater(t, f["mem_aof_buffer"], 10*f["evicted_keys"])
	assert.Less(t, f["evicted_keys"], keys/2)

	dir.SetCapacity(simdisk.Unlimited)
	n.await("the AOF has caught up", func(f figures) bool { return f["mem_aof_buffer"] == 0 })
	assert.ElementsMatch(t, n.play("KEYS *").Texts(), startIn(t, dir.Kill(), "").play("KEYS *").Texts())
}
