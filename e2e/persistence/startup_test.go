package persistence

import (
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist"
	"github.com/redglass/redglass/persist/disk"
)

var (
	noRules    = []string{"--save", ""}
	noPreamble = []string{"--aof-use-rdb-preamble", "no"}
)

func TestDefaultsKeepEveryWrite(t *testing.T) {
	f := newFolder(t)
	n := f.start().play("SET k v")
	n.Check(`*["appendfsync" "everysec"]`, "CONFIG", "GET", "appendfsync")
	assert.Equal(t, wire("SELECT 0; SET k v"), f.read(aofFile), "by the time of the reply")
	n.crash()
	f.start().Check(`"v"`, "GET", "k")
}

func wire(script string) (encoded string) {
	for line := range strings.SplitSeq(script, ";") {
		encoded += servertest.Encode(strings.Fields(line)...)
	}
	return encoded
}

func TestAOFStartsFromTheRDBFile(t *testing.T) {
	f := newFolder(t)
	f.start(aofOff...).play("SET k v").stop()
	require.NotContains(t, f.files(), aofFile)
	n := f.start()
	assert.Contains(t, n.log(), "Starting the AOF from the data")
	n.play("APPEND k 2").crash()
	f.remove(rdbFile)
	f.start().Check(`"v2"`, "GET", "k")
}

// backup is an RDB file in which k has a value, from another Redglass, in 2025.
func backup(t *testing.T, value string) string {
	f := newFolder(t).withClock()
	f.start().play("SET k " + value).stop()
	return f.read(rdbFile)
}

// Each past leaves two places to load from. The key k is "right" in the one that should win.
var pasts = []struct {
	name     string
	make     func(f *folder)
	settings []string
	says     string // in the log
	kept     string // the loser, if it may hold data of its own
	byTimes  bool   // or else it holds whatever the times of the files are
}{
	{name: "a clean stop", says: "the AOF was on when",
		make: func(f *folder) { f.start().play("SET k right").stop() }},
	{name: "a crash, then a start with the AOF off", settings: aofOff, says: "the AOF was on when", kept: rdbFile,
		make: func(f *folder) { f.start().play("SET k old; SAVE; SET k right").crash() }},
	{name: "a crash after a rewrite", says: "the AOF was rewritten after",
		make: func(f *folder) { f.start().play("SET k old; SAVE; SET k right").rewrite().crash() }},
	{name: "a crash after a plain rewrite", says: "the AOF was rewritten after",
		make: func(f *folder) { f.start(noPreamble...).play("SET k old; SAVE; SET k right").rewrite().crash() }},
	{name: "a run with the AOF off", says: "saved after the AOF was turned off", kept: aofFile,
		make: func(f *folder) {
			f.start().play("SET k old").stop()
			f.start(aofOff...).play("SET k right").stop()
		}},
	{name: "the AOF turned off while running", says: "saved after the AOF was turned off", kept: aofFile,
		make: func(f *folder) { f.start().play("SET k old; CONFIG SET appendonly no; SET k right").stop() }},
	{name: "on, off, and on until a crash", says: "the AOF was rewritten after",
		make: func(f *folder) {
			f.start().stop()
			f.start(aofOff...).play("SET k old").stop()
			f.start().play("SET k right").crash()
		}},
	{name: "runs with the AOF off and on by turns, whose files are all of a size", says: "saved after the AOF was turned off", kept: aofFile,
		make: func(f *folder) {
			for _, v := range []string{"first", "later", "right"} {
				f.start(noRules...).stop()
				f.start(aofOff...).play("SET k " + v).stop()
			}
		}},
	{name: "a plain rewrite that gives the same commands as before", says: "the AOF was rewritten after",
		make: func(f *folder) {
			n := f.start(noPreamble...).play("SET k right").rewrite()
			n.play("CONFIG SET appendonly no; SET k old; SAVE; SET k right; CONFIG SET appendonly yes").settle().crash()
		}},
	{name: "an RDB file that was moved away for a run", says: "the AOF has grown since", kept: rdbFile,
		make: func(f *folder) {
			f.start().play("SET k older; CONFIG SET appendonly no; SET k old").stop()
			moved := f.read(rdbFile)
			f.remove(rdbFile)
			f.start().play("SET k right").crash()
			f.write(rdbFile, moved)
		}},
	{name: "a backup beside the AOF of a server that was never used", says: "the AOF is empty",
		make: func(f *folder) {
			f.start().stop()
			f.start().stop()
			f.write(rdbFile, backup(f.t, "right"))
		}},
	{name: "a backup beside a live AOF", says: "times do not tell, and appendonly is yes", kept: rdbFile, byTimes: true,
		make: func(f *folder) {
			f.start().play("SET k right").stop()
			f.write(rdbFile, backup(f.t, "old"))
		}},
	{name: "a backup that was passed over before a rewrite", says: "the AOF was rewritten after", kept: rdbFile,
		make: func(f *folder) {
			f.start().play("SET k right").stop()
			f.write(rdbFile, backup(f.t, "old")).start().rewrite().crash()
		}},
	{name: "an AOF that was cut back to before the last save", says: "the other may hold data", kept: rdbFile, byTimes: true,
		make: func(f *folder) {
			f.start().play("SET k right; SET other 1").stop()
			f.write(aofFile, wire("SELECT 0; SET k right"))
		}},
	{name: "a plain AOF that was cut back", settings: noPreamble, says: "the other may hold data", kept: rdbFile, byTimes: true,
		make: func(f *folder) {
			f.start(noPreamble...).play("SET k right; SET other 1").stop()
			f.write(aofFile, wire("SELECT 0; SET k right"))
		}},
	{name: "an unreadable RDB file", says: "the RDB file cannot be read", kept: rdbFile,
		make: func(f *folder) { f.write(aofFile, wire("SET k right")).write(rdbFile, "something else") }},
	{name: "a later save by Redis", says: "the RDB file was saved after", kept: aofFile, byTimes: true,
		make: func(f *folder) {
			f.start().play("SET k old").stop()
			f.date(aofFile, -time.Minute)
			f.startPeer(peer.Redis74).play("SET k right").stop("SAVE")
		}},
	{name: "Redis crashed after a save", says: "the AOF was written after", kept: rdbFile, byTimes: true,
		make: func(f *folder) {
			f.startPeer(peer.Redis74, aofOn...).play("SET k old; SAVE; SET k right").crash()
			f.date(firstInc, time.Second) // the two may fall in one tick of the file system's clock
		}},
	{name: "Redis wrote in the middle of a save", says: "using=", kept: rdbFile, byTimes: true,
		make: func(f *folder) {
			n := f.startPeer(peer.Redis74, slices.Concat(aofOn, []string{"--rdb-key-save-delay", "50000"})...)
			n.play("SET k old; BGSAVE; SET k right").settle().crash()
		}},
	{name: "a copy of a backup and of an AOF that Redis had given up", settings: aofOff, says: "times do not tell", kept: firstInc, byTimes: true,
		make: func(f *folder) {
			f.startPeer(peer.Redis74, aofOn...).play("SET k old").crash()
			f.write(rdbFile, backup(f.t, "right"))
		}},
	{name: "Redis ran with its AOF off", says: "the RDB file was saved after", kept: firstInc, byTimes: true,
		make: func(f *folder) {
			f.startPeer(peer.Redis74, aofOn...).play("SET k old").crash()
			f.date(firstInc, -time.Minute)
			f.startPeer(peer.Redis74).play("SET k right").stop("SAVE")
		}},
	{name: "Redis took our AOF over", says: manifest, kept: firstInc,
		make: func(f *folder) {
			f.start().play("SET k rig").crash()
			f.startPeer(peer.Redis74, aofOn...).play("APPEND k ht").crash()
		}},
	{name: "two AOFs, and Redis's is newer", says: "There are two AOFs", kept: aofFile, byTimes: true,
		make: func(f *folder) {
			f.startPeer(peer.Redis74, aofOn...).play("SET k right").crash()
			f.write(aofFile, wire("SET k old")).date(aofFile, -time.Minute)
		}},
	{name: "two AOFs, and ours is newer", says: "There are two AOFs", kept: firstInc, byTimes: true,
		make: func(f *folder) {
			f.startPeer(peer.Redis74, aofOn...).play("SET k old").crash()
			f.write(aofFile, wire("SET k right")).date(firstInc, -time.Minute)
		}},
	{name: "a neighbour's AOF", settings: neighbourly, says: "the AOF is another server's", kept: aofFile,
		make: func(f *folder) {
			first, neighbour := f.start(neighbourly...).play("SET k right"), f.start(noRules...).play("SET k other")
			first.stop()
			neighbour.play("SET k more").rewrite().crash()
			f.start(neighbourly...).stop()
		}},
	{name: "a visitor's RDB file", says: "the RDB file is another server's", kept: rdbFile,
		make: func(f *folder) {
			n := f.start().play("SET k right")
			f.start(aofOff...).play("SET k other").stop()
			n.crash()
		}},
}

var neighbourly = []string{"--appendonly", "no", "--dbfilename", "own.rdb"}

func TestTheNewerDataWins(t *testing.T) {
	for _, past := range pasts {
		t.Run(past.name, func(t *testing.T) {
			original := newFolder(t)
			past.make(original)
			folders := []*folder{original}
			for _, rdbTime := range []time.Duration{time.Hour, -time.Hour} {
				if twin := original.copy(); !past.byTimes && original.files()[rdbFile] != "" {
					twin.date(rdbFile, rdbTime)
					folders = append(folders, twin)
				}
			}
			for _, f := range folders {
				loser := f.files()[past.kept]
				n := f.start(past.settings...)
				n.Check(`"right"`, "GET", "k")
				assert.Contains(t, n.log(), past.says)
				assert.Equal(t, past.kept != "", strings.Contains(n.log(), "WARN"), "a warning")

				n.play("SET k next; CONFIG SET appendonly yes").settle().rewrite().stop()
				if past.kept != "" {
					assert.Contains(t, slices.Collect(maps.Values(f.files())), loser, "the loser is kept")
				}
				n = f.start(past.settings...)
				n.Check(`"next"`, "GET", "k")
				assert.NotContains(t, n.log(), "WARN", "the matter is settled")
			}
		})
	}
}

func TestFlushedDataDoesNotComeBack(t *testing.T) {
	for _, settings := range [][]string{nil, noRules, aofOff, slices.Concat(noRules, noPreamble)} {
		for _, then := range []string{"", "BGREWRITEAOF"} {
			f := newFolder(t)
			f.start().play("SET k v").stop()
			f.start(settings...).play("FLUSHALL;" + then).settle().crash()
			f.copy().start(aofOff...).Check(":0", "DBSIZE")
			f.start().Check(":0", "DBSIZE")
		}
	}
}

func TestSecondServerCannotTakeTheAOF(t *testing.T) {
	f := newFolder(t)
	first := f.start(noRules...).play("SET k v")
	assert.Contains(t, f.refusal(), f.path(aofFile)+" is in use by another server")

	second := f.start(aofOff...)
	second.Check(":0", "DBSIZE")
	assert.Contains(t, second.log(), "Another server is using the AOF")
	assert.Contains(t, second.Do("CONFIG", "SET", "appendonly", "yes").Text, "in use by another server")
	assert.Contains(t, second.Do("BGREWRITEAOF").Text, "in use by another server")

	first.stop()
	firsts := f.read(aofFile)
	second.play("CONFIG SET appendonly yes").settle()
	assert.Equal(t, firsts, f.read(aofFile+".unused-1"))
}

func TestTheAOFOfARunningRedisIsLeftAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows who has a file open")
	}
	f := newFolder(t)
	f.startPeer(peer.Redis74, aofOn...).play("SET k v")
	assert.Contains(t, f.refusal(), f.path(manifest)+" is in use by another server")
	f.start(aofOff...).play("CONFIG SET appendonly yes").settle().Check(":0", "DBSIZE")
	assert.Contains(t, f.files(), firstInc)
}

func TestAnAOFInUseIsKnownUnderAnyName(t *testing.T) {
	f, other := newFolder(t), newFolder(t)
	n := f.start().play("SET k v")
	require.NoError(t, os.Symlink(f.path(aofFile), other.path(aofFile)))
	assert.Contains(t, other.refusal(), "in use by another server")
	n.rewrite()
	f.remove(aofFile + ".lock")
	assert.ErrorIs(t, persist.Check(f.path(aofFile), true, io.Discard), disk.ErrLocked)
	assert.Contains(t, f.refusal(), "in use by another server")
}

func TestAnAOFThatIsRemovedIsWrittenAgain(t *testing.T) {
	f := newFolder(t)
	n := f.start().play("SET k v")
	f.remove(aofFile)
	n.awaitInfo("aof_rewrites", "1")
	n.settle().crash()
	f.start().Check(`"v"`, "GET", "k")
}

func TestTooFewDatabases(t *testing.T) {
	f := newFolder(t)
	f.start("--databases", "32").play("SELECT 20; SET k v").stop()
	for _, file := range []string{rdbFile, aofFile} {
		alone := newFolder(t).write(file, f.read(file))
		assert.Contains(t, alone.refusal(), `beyond the setting "databases". Raise that setting`)
		alone.check(file, "--fix", "is OK: 1 keys")
	}
}

func TestRenamedCommandsKeepTheirNamesInTheAOF(t *testing.T) {
	f := newFolder(t)
	f.start("--rename-command", "incr", "bump").play("BUMP k").crash()
	assert.Equal(t, wire("SELECT 0; INCR k"), f.read(aofFile))
	f.start("--rename-command", "incr", "", "--rename-command", "select", "").Check(`"1"`, "GET", "k")
}

func TestKeysExpireWhileTheServerIsDown(t *testing.T) {
	for _, form := range forms {
		f := newFolder(t).withClock()
		n := f.start(form.settings...).play("SET gone 1 EX 10; SET extended 1 EX 10; SET kept 1 EX 10; RPUSH list a; EXPIRE list 10")
		n.play(form.between).settle().play("EXPIRE extended 100; PERSIST kept; INCR gone; RPUSH list b; RENAME list moved").stop()
		f.clock.Advance(time.Minute)

		later := (&folder{t, t.TempDir(), f.clock}).write(form.file, f.read(form.file))
		n = later.start()
		n.Check(`*[$-1 "1" "1"]`, "MGET", "gone", "extended", "kept")
		n.Check(":40", "TTL", "extended")
		n.Check(":-1", "TTL", "kept")
		n.play("SADD moved anew").crash()
		later.start().Check(`*["anew"]`, "SMEMBERS", "moved")
	}
}

func TestWhileLoading(t *testing.T) {
	source := newFolder(t)
	n := source.start(noPreamble...)
	mset := []string{"MSET"}
	for i := range 10_000 {
		mset = append(mset, strconv.Itoa(i), "v")
	}
	n.must(mset...)
	n.rewrite().stop()
	for _, file := range []string{rdbFile, aofFile} {
		f := newFolder(t).withClock().write(file, source.read(file))
		before := f.files()
		n, addr, _ := f.launch("--key-load-delay", "10000") // which is longer than any wait here
		n.Client = servertest.Dial(t, "tcp", addr)
		for _, command := range []string{"GET 0", "SET 0 w", "PING", "SAVE", "BGSAVE", "BGREWRITEAOF", "CONFIG SET appendonly no"} {
			n.Check("-LOADING Redis is loading the dataset in memory", strings.Fields(command)...)
		}
		assert.Subset(t, n.Info(), map[string]string{"loading": "1", "loading_total_bytes": strconv.Itoa(len(before[file]))})
		assert.Less(t, n.InfoInt("loading_loaded_bytes"), len(before[file])/2)
		f.clock.Advance(time.Second)
		servertest.Await(t, "progress is logged", func() bool { return strings.Contains(n.log(), "msg=Loading percent=") })
		n.stop("SAVE")
		assert.Equal(t, before, f.files())
	}
}
