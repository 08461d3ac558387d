package memory

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
)

func (n *node) awaitFreed() figures {
	n.t.Helper()
	return n.await("the garbage is freed", func(f figures) bool { return f["lazyfree_pending_objects"] == 0 })
}

func TestWhatIsFreedLazily(t *testing.T) {
	settings := strings.Fields("user-del user-flush server-del expire eviction")
	for _, c := range []struct {
		script, when string // "always", "never", or under a setting
		objects      int
	}{
		{"UNLINK set hash zset list", "always", 4},
		{"UNLINK string few", "never", 0},
		{"FLUSHDB ASYNC", "always", 6},
		{"FLUSHALL ASYNC", "always", 7},
		{"FLUSHDB SYNC", "never", 6},
		{"FLUSHALL SYNC", "never", 7},
		{"DEL set list few", "user-del", 2},
		{"FLUSHDB", "user-flush", 6},
		{"FLUSHALL", "user-flush", 7},
		{"SET set v", "server-del", 1},
		{"RENAME few set", "server-del", 1},
		{"COPY few set REPLACE", "server-del", 1},
		{"SUNIONSTORE set few", "server-del", 1},
		{"SINTERSTORE set none", "server-del", 1},
		{"PEXPIREAT set 1", "expire", 1},
	} {
		t.Run(c.script, func(t *testing.T) {
			n := start(t, "--list-max-ziplist-size 1")
			for _, setting := range settings {
				n.play("FLUSHALL SYNC; CONFIG RESETSTAT; SELECT 1; SET other v; SELECT 0; SET string %s", xs(10*kiB))
				n.bulk("SADD few", 64, "m#")
				n.bulk("SADD set", 65, "m#")
				n.bulk("HSET hash", 600, "# v")
				n.bulk("ZADD zset", 200, "# #")
				n.bulk("RPUSH list", 200, "#")
				want := 0
				if c.when == "always" || c.when == setting {
					want = c.objects
				}
				f := n.after("CONFIG SET lazyfree-lazy-%s yes; %s; CONFIG SET lazyfree-lazy-%[1]s no", setting, c.script)
				assert.Equal(t, want, f["lazyfree_pending_objects"], setting)
				if strings.HasPrefix(c.script, "FLUSH") { // if not lazily, then while its client waited
					want = c.objects
				}
				assert.Equal(t, want, n.awaitFreed()["lazyfreed_objects"], setting)
			}
		})
	}
}

func TestKeysThatGoByThemselvesAreFreedLazily(t *testing.T) {
	for setting, makeItGo := range map[string]func(*node){
		"expire":   func(n *node) { n.clock.Advance(time.Minute) },
		"eviction": func(n *node) { n.play("CONFIG SET maxmemory 20kb") },
	} {
		for lazily, want := range map[string]int{"no": 0, "yes": 1} {
			n := start(t, "--maxmemory-policy volatile-lru --lazyfree-lazy-"+setting+" "+lazily)
			n.bulk("SADD set", 5000, "m#")
			n.play("EXPIRE set 10")
			makeItGo(n)
			n.await("it has gone", func(f figures) bool { return f["expired_keys"]+f["evicted_keys"] == 1 })
			assert.Equal(t, want, n.awaitFreed()["lazyfreed_objects"], "%s %s", setting, lazily)
		}
	}
}

const members = 20_000

func TestGarbageCountsUntilItIsFreed(t *testing.T) {
	for _, removal := range []string{"UNLINK set", "FLUSHDB ASYNC", "FLUSHALL ASYNC"} {
		n := start(t, "")
		empty := n.figures()["used_memory"]
		n.bulk("SADD set", members, "m#")
		full := n.figures()["used_memory"]
		assert.Greater(t, n.after("%s", removal)["used_memory"], full*9/10)
		assert.InDelta(t, empty, n.awaitFreed()["used_memory"], 100)
	}
}

func TestAFlushHasFreedAllBeforeItIsAnswered(t *testing.T) {
	for script, inSlices := range map[string]int{"FLUSHALL": 1, "FLUSHDB; FLUSHDB": 1, "MULTI; FLUSHALL; EXEC": 0} {
		n := start(t, "")
		empty := n.figures()["used_memory"]
		n.bulk("SADD set", members, "m#")
		f := n.after("%s", script)
		assert.InDelta(t, empty, f["used_memory"], 100, script)
		assert.Equal(t, inSlices, f["lazyfreed_objects"], script)
	}
}

func TestGarbageGoesBeforeKeysAndBeforeOOM(t *testing.T) {
	for _, policy := range []string{"noeviction", "allkeys-lru"} {
		for _, tenacity := range []string{"0", "100"} {
			n := start(t, "--maxmemory-policy "+policy+" --maxmemory-eviction-tenacity "+tenacity)
			n.bulk("MSET", 100, "# v")
			n.bulk("SADD set", members, "m#")
			used := n.steadyUse()
			n.play("CONFIG SET maxmemory %d; UNLINK set; %s", used, numbered(10, "SETRANGE new# 30000 x", ";"))
			f := n.awaitFreed()
			assert.Zero(t, f["evicted_keys"])
			assert.Equal(t, 110, n.number("DBSIZE"))
		}
	}
}

func TestGarbageLetsNoWritePastTheLimit(t *testing.T) {
	n := start(t, "")
	n.bulk("SADD set", 100, "m#")
	n.play("SETRANGE ballast 100000 x; CONFIG SET maxmemory 50kb")
	assert.Equal(t, oom, n.pipe("UNLINK set; SETRANGE more 100000 x")[1].String())
}

func TestGarbageThatIsInNobodysWayHoldsNoWriteUp(t *testing.T) {
	n := start(t, "")
	n.bulk("SADD set", members, "m#")
	assert.Equal(t, 1, n.after("UNLINK set; SETRANGE large 5000000 x; SET small 1")["lazyfree_pending_objects"])
}

func TestGarbageDoesNotPileUp(t *testing.T) {
	const copies = 100
	n := start(t, "")
	n.bulk("SADD set", 5000, "m#")
	one := n.steadyUse()
	n.repeat(copies, "COPY set copy; UNLINK copy")
	f := n.awaitFreed()
	assert.Equal(t, copies, f["lazyfreed_objects"])
	assert.Less(t, f["used_memory_peak"], 4*one)
}

func TestReplayLeavesNoGarbage(t *testing.T) {
	dir := simdisk.New(time.Now)
	sadd := servertest.Encode(strings.Fields("SADD set " + numbered(1000, "m#", " "))...)
	round := sadd + servertest.Encode("SET", "set", "v") + servertest.Encode("DEL", "set") +
		sadd + servertest.Encode("FLUSHALL", "ASYNC") + sadd + servertest.Encode("UNLINK", "set")
	dir.WriteFile(aofFile, []byte(strings.Repeat(round, 10)))
	f := startIn(t, dir, "--lazyfree-lazy-server-del yes").figures()
	require.Zero(t, f["lazyfree_pending_objects"]+f["lazyfreed_objects"])
	assert.Less(t, f["used_memory_peak"], f["used_memory_startup"]+kiB)
}
