package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
)

// With these, LFU counts each use, and forgets none.
const exactLFU = "--lfu-log-factor 0 --lfu-decay-time 0 "

// histories are what use leaves under each policy: seconds, or counts.
var histories = map[string][]int{
	"allkeys-lru": {3000, 2000, 1000}, "volatile-lfu": {5, 8, 11}, "allkeys-tinylfu": {1, 4, 7},
}

func (n *node) use() *node {
	for i, write := range []string{"SET 0 v", "SELECT 2; RPUSH 1 v; EXPIREAT 1 4102444800; TOUCH 1 1", "SELECT 0; SADD 2 v; TOUCH 2 2 2 2 2 2"} {
		n.play("%s", write)
		n.clock.Advance(1000 * time.Second)
		require.Equal(n.t, 1, n.number("EXISTS %d", i))
	}
	return n
}

func (n *node) histories(policy string) []int {
	figure := "FREQ"
	if strings.HasSuffix(policy, "lru") {
		figure = "IDLETIME"
	}
	return []int{n.number("OBJECT %s 0", figure), n.number("SELECT 2; OBJECT %s 1", figure), n.number("SELECT 0; OBJECT %s 2", figure)}
}

func TestHistoriesOutlastARestart(t *testing.T) {
	for name, way := range map[string]struct {
		settings string
		stop     func(*node)
	}{
		"the AOF off":      {"--appendonly no", func(n *node) { n.stop("") }},
		"default settings": {"", func(n *node) { n.stop("") }},
		"a rewrite, and no save": {"", func(n *node) {
			n.play("BGREWRITEAOF")
			n.await("the rewrite is over", func(f figures) bool { return f["aof_rewrite_in_progress"] == 0 })
			n.stop("NOSAVE")
		}},
	} {
		for policy, want := range histories {
			t.Run(name+", "+policy, func(t *testing.T) {
				dir, settings := disk.OS(t.TempDir()), exactLFU+way.settings+" --maxmemory-policy "+policy
				n := startIn(t, dir, settings).use()
				require.Equal(t, want, n.histories(policy))
				way.stop(n)
				assert.Equal(t, want, startIn(t, dir, settings).histories(policy))
			})
		}
	}
}

// One more DEL in the AOF, and the RDB file would no longer be known to hold the same keys.
func TestDataThatFittedFitsAgainAfterARestart(t *testing.T) {
	dir, settings := disk.OS(t.TempDir()), "--appendonly no --maxmemory-policy allkeys-lru --maxmemory 2300kb"
	n := startIn(t, dir, settings)
	for i := range 30 {
		n.bulk("MSET", 1000, fmt.Sprintf("%d:# %s", i, xs(90)))
	}
	before := n.awaitFit()
	require.Greater(t, n.number("DBSIZE"), 1<<14, "the table has been held back")
	n.stop("SAVE")
	after := startIn(t, dir, settings).awaitFit()
	assert.InDelta(t, before["used_memory"], after["used_memory"], kiB)
	assert.Zero(t, after["evicted_keys"])
}

func TestNothingGoesAfterTheLastSave(t *testing.T) {
	const settings = "--maxmemory-policy volatile-lru --maxmemory-eviction-tenacity 0"
	dir := simdisk.New(time.Now)
	n := startIn(t, dir, settings)
	n.repeat(1000, "SETEX # 9999 v")
	n.play("SET old v")
	n.clock.Advance(100 * time.Second)
	n.Write("CONFIG SET maxmemory 1\r\nSHUTDOWN\r\n")
	n.server.AwaitStop(t)
	assert.Equal(t, 100, startIn(t, dir, settings).number("OBJECT IDLETIME old"))
}

func TestADamagedOrStaleRDBFileCostsOnlyTheHistories(t *testing.T) {
	const settings = "--maxmemory-policy allkeys-lfu"
	dir := simdisk.New(time.Now)
	n := startIn(t, dir, settings).use()
	n.bulk("ZADD z", 200, "# m#")
	n.stop("")
	dump, err := dir.ReadFile(rdbFile)
	require.NoError(t, err)
	data := startIn(t, dir.Kill(), settings).digest()

	for at := 0; at < len(dump); at += max(at/3, 11) {
		flipped := slices.Clone(dump)
		flipped[at] ^= 0xFF
		for _, damaged := range [][]byte{dump[:at], flipped} {
			t.Run(strconv.Itoa(at), func(t *testing.T) {
				image := dir.Kill()
				image.WriteFile(rdbFile, damaged)
				assert.Equal(t, data, startIn(t, image, settings).digest())
			})
		}
	}

	n = startIn(t, dir, settings)
	n.play("DEL 2; SET 2 new")
	assert.Equal(t, 5, startIn(t, dir.Kill(), settings).number("OBJECT FREQ 2"))
}

func TestHistoriesGoToRedisAndBack(t *testing.T) {
	for policy, want := range histories {
		t.Run(policy, func(t *testing.T) {
			dir, settings := t.TempDir(), exactLFU+"--appendonly no --maxmemory-policy "
			startIn(t, disk.OS(dir), settings+policy).use().stop("")
			slack := float64(want[0] / 10) // Redis's clock runs, and no count is as high as 10

			redis := startRedis(t, dir, settings+strings.Replace(policy, "tiny", "", 1))
			assert.InDeltaSlice(t, want, redis.histories(policy), slack)
			redis.play("SET new v; SAVE")
			n := startIn(t, disk.OS(dir), settings+policy)
			assert.InDeltaSlice(t, want, n.histories(policy), slack)
			n.Check(":1", "EXISTS", "new")
		})
	}
}

func TestObjectAndRestoreUnderEachPolicy(t *testing.T) {
	ours, redis := start(t, exactLFU), startRedis(t, t.TempDir(), exactLFU)
	payload := ours.play("SET source v; DUMP source").Text
	for _, policy := range evict.Policies()[:8] {
		for _, options := range []string{
			"", "IDLETIME 5000", "FREQ 100", "FREQ 0", "", "IDLETIME 0", "FREQ 255", "FREQ 256", "FREQ -1", "IDLETIME -1", "FREQ 1 IDLETIME 1", "FREQ",
		} {
			var replies [2][]string
			for i, n := range []*node{redis, ours} {
				n.play("CONFIG SET maxmemory-policy %s", policy)
				restored := n.Do(append([]string{"RESTORE", "k", "0", payload, "REPLACE"}, strings.Fields(options)...)...)
				objects := n.pipe("OBJECT IDLETIME k; OBJECT FREQ k; OBJECT IDLETIME none; OBJECT FREQ none")
				if idle, err := strconv.Atoi(objects[0].Text); err == nil { // Redis's clock runs
					objects[0].Text = strconv.Itoa((idle + 500) / 1000)
				}
				for _, reply := range append(objects, restored) {
					replies[i] = append(replies[i], reply.String())
				}
			}
			assert.Equal(t, replies[0], replies[1], "%s, RESTORE %s", policy, options)
		}
	}
}

func TestTinyLFUCountsToFifteenAndRemembers(t *testing.T) {
	n := start(t, "--maxmemory-policy allkeys-tinylfu")
	payload := n.play("SET k v; DUMP k").Text
	assert.Equal(t, servertest.Error, n.Do("OBJECT", "IDLETIME", "k").Kind)
	assert.Greater(t, n.number("DEL k; SET k v; OBJECT FREQ k"), n.number("SET fresh v; OBJECT FREQ fresh"))
	for given, want := range map[string]int{"0": 0, "9": 9, "200": 15} {
		n.Check("+OK", "RESTORE", "k", "0", payload, "REPLACE", "FREQ", given)
		assert.Equal(t, want, n.number("OBJECT FREQ k"))
	}
}

func TestCommandsCountUsesAsRedisDoes(t *testing.T) {
	const (
		settings = exactLFU + "--maxmemory 1gb --maxmemory-policy allkeys-lfu" // or Redis shares its integers
		setUp    = "FLUSHALL; MSET a 1 b 2; SADD s 1 2; SADD t 3; RPUSH l 1 2; HSET h f 1; ZADD z 1 m; TOUCH a a a b"
		counts   = "OBJECT FREQ a; OBJECT FREQ b; OBJECT FREQ s; OBJECT FREQ t; OBJECT FREQ l; OBJECT FREQ h; OBJECT FREQ z; OBJECT FREQ new"
	)
	ours, redis := start(t, settings), startRedis(t, t.TempDir(), settings)
	for command := range strings.SplitSeq(`GET a, MGET a a b, SET a v, SET a v XX, SET a v NX, SET a v GET, SET a v XX KEEPTTL,
		SET s v, SET new v, SETEX a 999 v, SETNX a v, GETSET a v, GETEX a EX 999, MSET a 1 new 2, APPEND a x, SETRANGE a 99 x,
		INCR a, INCR new, DECRBY a 99999, INCRBYFLOAT a 0.5, EXPIRE a 999, PERSIST a, DUMP a, TOUCH a,
		EXISTS a, TYPE a, TTL a, OBJECT ENCODING a, MEMORY USAGE a, DBSIZE, COPY a new, COPY a b, COPY a b REPLACE,
		SADD s 9, SMOVE s t 1, SMOVE s t 9, SMOVE s new 1, SUNIONSTORE t s, LMOVE l new LEFT LEFT, LPOP l,
		HINCRBY h f 1, HGETALL h, ZINCRBY z 1 m, ZUNIONSTORE z 2 z s`, ",") {
		script := setUp + "; " + strings.TrimSpace(command)
		ours.play("%s", script)
		redis.play("%s", script)
		assert.Equal(t, redis.pipe(counts), ours.pipe(counts), command)
	}
}

// Redis 7.4 starts the count again, but a value that is in use is still so under its new name.
func TestAKeyThatMovesKeepsItsCountAsInRedis62(t *testing.T) {
	n := start(t, exactLFU+"--maxmemory-policy allkeys-lfu")
	assert.Equal(t, 9, n.number("MSET a 1 b 2; TOUCH a a a; RENAME a b; OBJECT FREQ b"))
	assert.Equal(t, 10, n.number("MOVE b 1; SELECT 1; OBJECT FREQ b"))
}

func TestIdleTimeAndDecayGoByTheClock(t *testing.T) {
	for policy, afterRead := range map[string]int{"noeviction": 0, "allkeys-lru": 0, "allkeys-lrm": 70} {
		n := start(t, "--maxmemory-policy "+policy)
		n.play("MSET a 1 b 2 c 3")
		n.clock.Advance(70 * time.Second)
		assert.Equal(t, 70, n.number("EXISTS a; TYPE a; TTL a; MEMORY USAGE a; SCAN 0; OBJECT IDLETIME a"), policy)
		assert.Equal(t, afterRead, n.number("GET a; OBJECT IDLETIME a"), policy)
		assert.Zero(t, n.number("SET b 4; OBJECT IDLETIME b"), policy)
		assert.Zero(t, n.number("RENAME c d; OBJECT IDLETIME d"), policy)
		assert.Zero(t, n.number("COPY a e; OBJECT IDLETIME e"), policy)
	}
	n := start(t, "--maxmemory-policy allkeys-lfu --lfu-decay-time 2")
	n.play("SET a 1")
	n.clock.Advance(6 * time.Minute)
	assert.Equal(t, 2, n.number("OBJECT FREQ a"))
}
