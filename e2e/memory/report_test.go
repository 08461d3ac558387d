package memory

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// outline is a reply with its types, and its text only where that is a name or an error.
func outline(r servertest.Reply) string {
	if _, err := strconv.ParseFloat(r.Text, 64); err == nil || r.Kind == servertest.Verbatim {
		return string(r.Kind) + "_"
	}
	text := string(r.Kind) + r.Text
	for _, e := range r.Elems {
		text += " (" + outline(e) + ")"
	}
	return text
}

func TestMemoryAnswersAsRedisDoes(t *testing.T) {
	ours, redis := start(t, ""), startRedis(t, t.TempDir(), "")
	for _, protocol := range []string{"2", "3"} {
		for _, n := range []*node{ours, redis} {
			n.play("HELLO %s; FLUSHALL", protocol)
		}
		for _, script := range []string{
			"MEMORY STATS; SET k v; SELECT 3; SET k v EX 999; SELECT 5; SELECT 0; MEMORY STATS; MEMORY PURGE",
			"MEMORY USAGE k; MEMORY USAGE none; MEMORY USAGE k SAMPLES 0; MEMORY usage k samples 1 SAMPLES 9223372036854775807",
			"MEMORY USAGE k SAMPLES -1; MEMORY USAGE k SAMPLES x; MEMORY USAGE k SAMPLES 1.5; MEMORY USAGE k SAMPLES",
			"MEMORY USAGE k SAMPLES 9223372036854775808; MEMORY USAGE k 5; MEMORY USAGE none SAMPLES -1; MEMORY USAGE none other 1",
			"MEMORY; MEMORY USAGE; MEMORY other; MEMORY STATS 1; MEMORY DOCTOR 1; MEMORY PURGE 1; MEMORY MALLOC-STATS 1; MEMORY HELP 1",
			"CLIENT NO-EVICT; CLIENT NO-EVICT on; CLIENT NO-EVICT OFF; CLIENT NO-EVICT yes; CLIENT NO-EVICT on 1",
			"FLUSHDB ASYNC SYNC; FLUSHALL SYNC ASYNC; FLUSHALL later; UNLINK",
		} {
			want, got := redis.pipe("%s", script), ours.pipe("%s", script)
			for i, command := range strings.Split(script, ";") {
				assert.Equal(t, outline(want[i]), outline(got[i]), "RESP%s: %s", protocol, command)
			}
		}
		for _, command := range []string{"MEMORY DOCTOR", "MEMORY MALLOC-STATS", "MEMORY HELP"} {
			assert.Equal(t, redis.play("%s", command).Kind, ours.play("%s", command).Kind, "RESP%s: %s", protocol, command)
		}
	}
	help := ours.play("MEMORY HELP").String()
	for _, subcommand := range []string{"USAGE", "STATS", "MALLOC-STATS", "DOCTOR", "PURGE", "HELP"} {
		assert.Contains(t, help, "+"+subcommand)
	}
}

func TestInfoHasRedisFields(t *testing.T) {
	ours, redis := start(t, "").Info("memory", "stats"), startRedis(t, t.TempDir(), "").Info("memory", "stats")
	size, digits := regexp.MustCompile(`^[\d.]+[BKMGT]$`), regexp.MustCompile(`-?\d+`)
	form := func(value string) string { return digits.ReplaceAllString(size.ReplaceAllString(value, "size"), "0") }
	for name, value := range ours {
		if name != "mem_eviction_sketch" && name != "mem_allocator" {
			assert.Equal(t, form(redis[name]), form(value), name)
		}
	}
	wanted := regexp.MustCompile(`evict|defrag|lazyfree|^maxmemory|^keyspace|^mem_fragmentation|^used_memory_(peak|rss|dataset)`)
	for name := range redis {
		if wanted.MatchString(name) && name != "evicted_scripts" {
			assert.Contains(t, ours, name)
		}
	}
}

func TestUsageIsExactWithoutSampling(t *testing.T) {
	const reference = 4 // bytes of a table, which USAGE charges to the key and INFO to the overhead
	n := start(t, "--list-compress-depth 1")
	for i, c := range []struct {
		command string
		times   int
		pattern string
	}{
		{"SET k", 1, "7"}, {"SET k", 1, "short"}, {"SET k", 1, xs(5000)}, {"SET k", 1, xs(3 * miB)},
		{"RPUSH k", 5, "#"}, {"RPUSH k", 5000, "#" + xs(30)}, {"SADD k", 100, "#"}, {"SADD k", 3000, "m#"},
		{"HSET k", 10, "# v"}, {"HSET k", 1000, "# #"}, {"HSET k", 100, "# " + xs(1000)}, {"ZADD k", 10, "# #"}, {"ZADD k", 3000, "# #" + xs(90)},
	} {
		before := n.after("FLUSHALL; SET other 1")["used_memory_dataset"]
		n.bulk(c.command, c.times, c.pattern)
		usage := n.number("MEMORY USAGE k SAMPLES 0")
		assert.Equal(t, n.figures()["used_memory_dataset"]-before+reference, usage, "case %d", i)
		assert.InEpsilon(t, usage, n.number("MEMORY USAGE k"), 0.5, "case %d", i)
		usage = n.number("EXPIRE k 999; MEMORY USAGE k SAMPLES 0")
		assert.Equal(t, n.figures()["used_memory_dataset"]-before+2*reference, usage, "case %d, with a TTL", i)
	}
}

func TestStatsAgreeWithInfo(t *testing.T) {
	n := start(t, "--maxmemory-policy allkeys-tinylfu")
	n.repeat(1000, "SET # %s EX 999", xs(100))
	replies := n.pipe("MEMORY STATS; INFO memory")
	stats := map[string]servertest.Reply{}
	for pair := range slices.Chunk(replies[0].Elems, 2) {
		stats[pair[0].Text] = pair[1]
	}
	for stat, field := range map[string]string{
		"peak.allocated": "used_memory_peak", "total.allocated": "used_memory", "startup.allocated": "used_memory_startup",
		"overhead.total": "used_memory_overhead", "dataset.bytes": "used_memory_dataset",
		"allocator.active": "allocator_active", "allocator.resident": "allocator_resident",
	} {
		assert.Contains(t, replies[1].Text, "\n"+field+":"+stats[stat].Text+"\r")
	}
	assert.Equal(t, "1000", stats["keys.count"].Text)
	f := n.figures()
	assert.Equal(t, f["used_memory"], f["used_memory_overhead"]+f["used_memory_dataset"])
	assert.Positive(t, f["mem_eviction_sketch"])
	assert.Greater(t, f["used_memory_overhead"], f["mem_eviction_sketch"]+2*4*1000, "the sketch, the table and the index")
	assert.True(t, slices.IsSorted([]int{f["used_memory"], f["allocator_active"], f["allocator_resident"]}))
}

func TestMallocStatsAddUp(t *testing.T) {
	n := start(t, "")
	n.repeat(100, "SET # %s; SADD set m#; SETRANGE large 3000000 x", xs(500))
	used, replies := 0, n.pipe("MEMORY MALLOC-STATS; INFO memory")
	for _, line := range slices.Collect(strings.Lines(replies[0].Text))[1:] {
		var size, pages, slots, live int
		_, err := fmt.Sscan(line, &size, &pages, &slots, &live)
		require.NoError(t, err)
		used += size * live
	}
	assert.Contains(t, replies[1].Text, fmt.Sprintf("\nused_memory:%d\r", used))
}

func TestPurgeGivesFreePagesBackAtOnce(t *testing.T) {
	n := start(t, "")
	const fillAndFlush = "%s; FLUSHALL"
	fill := numbered(40, "SETRANGE # 100000 x", ";")
	assert.Greater(t, n.after(fillAndFlush, fill)["allocator_rss_bytes"], miB)
	assert.Zero(t, n.after(fillAndFlush+"; MEMORY PURGE", fill)["allocator_rss_bytes"])
}

func TestDoctor(t *testing.T) {
	n := start(t, "--activedefrag no")
	advice := func() string { return n.play("MEMORY DOCTOR").Text }
	assert.Contains(t, advice(), "Nothing is amiss")

	n.repeat(5000, "SETRANGE keep# 1000 x; SETRANGE a# 1000 x; SETRANGE b# 1000 x; SETRANGE c# 1000 x")
	n.bulk("DEL", 5000, "a# b# c#")
	assert.Contains(t, advice(), "free slots")
	assert.NotContains(t, advice(), "maxmemory")
	n.hoard("hoarder", 11*miB, "PING")
	assert.Contains(t, advice(), "Clients' buffers")
	n.play("CONFIG SET maxmemory 1mb")
	assert.Contains(t, advice(), "noeviction lets no key go")
}

func TestThePeakIsNeverMissed(t *testing.T) {
	assert.Greater(t, start(t, "").after("SETRANGE k 3000000 x; DEL k")["used_memory_peak"], 3_000_000)
}

func TestTimeOverTheLimit(t *testing.T) {
	const current, total = "current_eviction_exceeded_time", "total_eviction_exceeded_time"
	n := start(t, "")
	n.play("SET k %s; CONFIG SET maxmemory 1kb", xs(10*kiB))
	n.await("the cron has noticed", func(f figures) bool {
		n.clock.Advance(time.Second)
		return f[current] > 0
	})
	f := n.after("CONFIG RESETSTAT")
	assert.Zero(t, f[current]+f[total])

	n.clock.Advance(5 * time.Second)
	f = n.after("DEL k")
	assert.Equal(t, []int{5000, 5000}, []int{f[current], f[total]})
	assert.Equal(t, 5000, n.await("the spell is over", func(f figures) bool { return f[current] == 0 })[total])
}

func TestResetStatClearsCountersAndKeepsThePeak(t *testing.T) {
	n := start(t, "--maxmemory-policy allkeys-lru --maxmemory-clients 200kb")
	n.bulk("SADD set", 100, "m#")
	n.play("SCARD set; GET none; UNLINK set; SETRANGE k 500000 x; CONFIG SET maxmemory 100kb")
	n.hoard("hoarder", miB, "PING")
	n.awaitClosed("hoarder")
	before, after := n.awaitFit(), n.after("CONFIG RESETSTAT")
	for _, counter := range []string{"keyspace_hits", "keyspace_misses", "evicted_keys", "evicted_clients", "lazyfreed_objects"} {
		assert.Equal(t, 1, before[counter], counter)
		assert.Zero(t, after[counter], counter)
	}
	assert.Greater(t, after["used_memory_peak"], 500_000)
}
