package persistence

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// onBoth runs a test on Redglass and on Redis 7.4, with the same defaults.
func onBoth(t *testing.T, test func(t *testing.T, f *folder, start func(settings ...string) *node)) {
	t.Run("Redglass", func(t *testing.T) {
		f := newFolder(t)
		test(t, f, f.start)
	})
	t.Run("Redis", func(t *testing.T) {
		f := newFolder(t)
		test(t, f, func(settings ...string) *node {
			return f.startPeer(peer.Redis74, slices.Concat(aofOn, []string{"--save", "3600 1"}, settings)...)
		})
	})
}

// slowChild keeps the next child at work for longer than a test takes.
const slowChild = "SET k v; SET k2 v; CONFIG SET rdb-key-save-delay 20000000"

func TestOneChildAtATime(t *testing.T) {
	needFork(t)
	onBoth(t, func(t *testing.T, f *folder, start func(...string) *node) {
		n := start().play(slowChild)
		n.Check("+Background saving started", "BGSAVE")
		for _, command := range []string{"SAVE", "BGSAVE", "BGSAVE SCHEDULE"} {
			n.Check("-ERR Background save already in progress", strings.Fields(command)...)
		}
		n.Check("+Background append only file rewriting scheduled", "BGREWRITEAOF")
		assert.Subset(t, n.Info(), map[string]string{"rdb_bgsave_in_progress": "1", "aof_rewrite_scheduled": "1", "current_save_keys_total": "2"})

		n.play("FLUSHALL;" + slowChild) // which calls the save off
		n.awaitInfo("aof_rewrite_scheduled", "0")
		n.crash()

		n = start().play(slowChild)
		n.Check("+Background append only file rewriting started", "BGREWRITEAOF")
		n.Check("-ERR Background append only file rewriting already in progress", "BGREWRITEAOF")
		n.Check("-ERR Another child process is active (AOF?): can't BGSAVE right now. "+
			"Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.", "BGSAVE")
		n.Check("+Background saving scheduled", "BGSAVE", "SCHEDULE")
		assert.Subset(t, n.Info(), map[string]string{"aof_rewrite_in_progress": "1", "rdb_bgsave_in_progress": "0"})

		n.play("CONFIG SET rdb-key-save-delay 0; CONFIG SET appendonly no") // which calls the rewrite off
		n.awaitInfo("rdb_changes_since_last_save", "0")
		assert.Contains(t, f.read(rdbFile), "k2")
	})
}

func TestSaveDuringARewrite(t *testing.T) {
	needFork(t)
	f := newFolder(t)
	n := f.start().play(slowChild + "; BGREWRITEAOF; CONFIG SET rdb-key-save-delay 0; SET k w")
	n.Check("+OK", "SAVE")
	n.settle()
	assert.True(t, strings.HasPrefix(f.read(aofFile), "REDIS"), "the rewrite is done after all")
	n.crash()
	f.start().Check(`"w"`, "GET", "k")
}

func TestShutdownSavesAsAsked(t *testing.T) {
	for _, c := range []struct {
		rules, option string
		saves         bool
	}{{"3600 1", "NOW", true}, {"3600 1", "NOSAVE", false}, {"", "NOW", false}, {"", "SAVE", true}} {
		onBoth(t, func(t *testing.T, f *folder, start func(...string) *node) {
			n := start().play("SET k v")
			n.must("CONFIG", "SET", "save", c.rules)
			n.stop(c.option)
			assert.Equal(t, c.saves, f.files()[rdbFile] != "", c)
			start().Check(`"v"`, "GET", "k")
		})
	}
}

func TestSwitchingTheAOF(t *testing.T) {
	onBoth(t, func(t *testing.T, _ *folder, start func(...string) *node) {
		n := start(aofOff...).play("RPUSH l before; CONFIG SET appendonly yes; RPUSH l during").settle()
		n.play("RPUSH l after; CONFIG SET appendonly no; RPUSH l off")
		assert.NotContains(t, n.Info(), "aof_current_size")
		n.play("SELECT 1; CONFIG SET appendonly yes").settle().play("SET k v").crash()
		n = start()
		n.Check(`*["before" "during" "after" "off"]`, "LRANGE", "l", "0", "-1")
		n.play("SELECT 1").Check(`"v"`, "GET", "k")
	})
}

// tick returns once the cron has run. It notices by a key that nobody else removes.
func (n *node) tick(clock *servertest.Clock) *node {
	for range 2 { // the first may be noticed before the rest of its turn
		expired := n.InfoInt("expired_keys")
		n.play("SET tick 1 PX 1")
		clock.Advance(2 * time.Millisecond)
		servertest.Await(n.t, "the cron runs", func() bool { return n.InfoInt("expired_keys") > expired })
	}
	return n.settle()
}

func TestSaveRules(t *testing.T) {
	f := newFolder(t).withClock()
	n := f.start("--save", "100 1 10 20", "--hz", "200").play("SET k v")
	n.Check(":1735689600", "LASTSAVE")
	f.clock.Advance(50 * time.Second)
	assert.Zero(t, n.tick(f.clock).InfoInt("rdb_saves"), "too few changes for one rule, and too soon for the other")

	n.play(strings.Repeat("INCR n;", 20)).awaitInfo("rdb_last_save_time", "1735689650")
	n.play(strings.Repeat("INCR n;", 20))
	assert.Equal(t, 1, n.tick(f.clock).InfoInt("rdb_saves"), "too soon after the last")
	n.play("SAVE; INCR n")
	assert.Equal(t, 1, n.InfoInt("rdb_changes_since_last_save"))

	f.clock.Advance(101 * time.Second)
	n.awaitInfo("rdb_changes_since_last_save", "0")
	n.Check(":1735689751", "LASTSAVE")
	newFolder(t).write(rdbFile, f.read(rdbFile)).start().Check(`"41"`, "GET", "n")
}

func TestAutomaticRewrite(t *testing.T) {
	f := newFolder(t).withClock()
	n := f.start("--auto-aof-rewrite-min-size", "10000", "--rdbcompression", "no", "--hz", "200")
	rewritesAfter := func(bytes int) int {
		n.must("APPEND", "k", strings.Repeat("x", bytes))
		return n.tick(f.clock).InfoInt("aof_rewrites")
	}
	assert.Equal(t, 0, rewritesAfter(8000), "below the least size")
	assert.Equal(t, 1, rewritesAfter(4000))
	assert.Equal(t, 1, rewritesAfter(9000), "it has not doubled")
	assert.Equal(t, 2, rewritesAfter(4000))
	n.play("CONFIG SET auto-aof-rewrite-percentage 0")
	assert.Equal(t, 2, rewritesAfter(50000))
	assert.Len(t, f.read(aofFile), n.InfoInt("aof_current_size"))
}

func TestInfoHasTheFieldsOfRedis(t *testing.T) {
	const script = "SET a 1; SADD s 1 2 3; SAVE; DEL a; BGREWRITEAOF"
	ours := newFolder(t).start().play(script).settle().Info("persistence")
	redis := newFolder(t).startPeer(peer.Redis74, aofOn...).play(script).settle().Info("persistence")
	for _, absent := range strings.Fields("current_cow_peak current_cow_size_age rdb_last_load_keys_expired module_fork_in_progress module_fork_last_cow_size") {
		delete(redis, absent)
	}
	require.Subset(t, slices.Collect(maps.Keys(ours)), slices.Collect(maps.Keys(redis)))
	for name, want := range redis {
		if !strings.Contains(name, "time") && !strings.Contains(name, "size") && !strings.Contains(name, "fsync") {
			assert.Equal(t, want, ours[name], name)
		}
	}
}

func TestInfoShowsAChildsProgress(t *testing.T) {
	needFork(t)
	n := newFolder(t).start().fill(large).play("CONFIG SET rdb-key-save-delay 200000; BGSAVE")
	servertest.Await(t, "a key is done", func() bool { return n.InfoInt("current_save_keys_processed") > 0 })
	assert.NotEqual(t, "0.00", n.Info()["current_fork_perc"])
	assert.Equal(t, 1, n.InfoInt("total_forks"))
	assert.Positive(t, n.InfoInt("latest_fork_usec"))
	n.crash()
}

func TestCompressionAndChecksumCanBeOff(t *testing.T) {
	long := strings.Repeat("a", 100)
	onBoth(t, func(t *testing.T, f *folder, start func(...string) *node) {
		n := start("--rdbchecksum", "no", "--appendonly", "no").play("SET k " + long + "; SAVE")
		assert.NotContains(t, f.read(rdbFile), long)
		n.must("RESTORE", "twin", "0", n.must("DUMP", "k").Text) // a payload has its checksum all the same
		n.play("CONFIG SET rdbcompression no").stop()
		assert.Contains(t, f.read(rdbFile), long)
		assert.True(t, strings.HasSuffix(f.read(rdbFile), "\xff\x00\x00\x00\x00\x00\x00\x00\x00"))
		start(aofOff...).Check(":2", "DBSIZE")
	})
}
