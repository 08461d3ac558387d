package persistence

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/persist"
)

var (
	currentPeers = []peer.Release{peer.Redis74, peer.Redis88, peer.Valkey91}
	deepLists    = []string{"--list-compress-depth", "1", "--list-max-ziplist-size", "16"}
	aofOn        = []string{"--appendonly", "yes"}
	aofOff       = []string{"--appendonly", "no"}
)

func TestPeersLoadOurFiles(t *testing.T) {
	uncompressed := form{name: "bare", file: rdbFile, settings: []string{"--rdbcompression", "no", "--rdbchecksum", "no"}}
	for _, form := range append(slices.Clone(forms), uncompressed) {
		t.Run(form.name, func(t *testing.T) {
			content, want := form.record(newFolder(t), large, deepLists...)
			assert.Equal(t, want, newFolder(t).write(form.file, content).start().digest(), "Redglass")
			settings, checker := aofOff, "bin/redis-check-rdb"
			if form.file == aofFile {
				settings, checker = aofOn, "bin/redis-check-aof"
			}
			for _, r := range currentPeers {
				f := newFolder(t).write(form.file, content)
				output, err := exec.Command(r.Need(t, checker), f.path(form.file)).CombinedOutput()
				assert.NoError(t, err, "%s: %s", r, output)
				n := f.startPeer(r, settings...)
				assert.Equal(t, want, n.digest(), r)
				assert.NotContains(t, n.log(), "CRITICAL", "a command failed on %s", r)
			}
		})
	}
}

// theirChanges are recorded in commands that we have.
var theirChanges = map[peer.Release]string{
	peer.Redis62: "SCRIPT LOAD return(1)",
	peer.Redis74: changesOf7,
	peer.Redis88: changesOf7 + changesOf8 + `SET c d IFNE x; SET c e IFDNE 0000000000000000; SET d1 1; DELEX d1; SET d2 1; DELEX d2 IFEQ 1
		INCREX i BYINT 5 EX 100000; INCREX i BYFLOAT 0.5; HSETEX h FIELDS 1 after 1 FNX; HEXPIRE h 100000 FIELDS 1 after NX`,
	peer.Valkey91: changesOf7 + changesOf8 + "SET d1 1; DELIFEQ d1 1; HSETEX h XX FIELDS 1 there 1; HEXPIRE h 100000 NX NX FIELDS 1 there; HEXPIRE h 200000 XX GT FIELDS 1 there",
}

const (
	changesOfAll = `MULTI; INCR tx; SELECT 2; RPUSH tx a; SELECT 0; EXEC; EVAL redis.call('incr','lua')redis.call('spop','set:many') 0
		RPUSH q 1 2 3 4 5 6; BLPOP q 0; BRPOP q 0; BRPOPLPUSH q q2 0; BLMOVE q q2 LEFT LEFT 0; BZPOPMIN zset:many 0
		GEOADD places 13.4 52.5 berlin; PUBLISH channel news`
	changesOf7 = changesSince7 + "; BLMPOP 0 1 q LEFT; BZMPOP 0 1 zset:many MAX; FUNCTION FLUSH;"
	changesOf8 = `SET c a; SET c b IFEQ a GET; SET c ifeq IFEQ b; SET c c KEEPTTL IFEQ ifeq; SET c2 a; SET c2 b IFEQ a PXAT 4102444800000
		MSETEX 2 x1 1 x2 2 EX 100000; MSETEX 1 x1 nx XX KEEPTTL; DEL x3; MSETEX 2 x3 1 x3 2 NX; MSETEX 1 x4 4 EXAT 4102444800
		HSETEX h FIELDS 2 p 1 fields 2; HSETEX h FNX FIELDS 1 q 1; HSETEX h FXX KEEPTTL FIELDS 1 p 2
		HGETDEL h FIELDS 2 a none; HSET h3 a 1; HGETEX h3 PXAT 1 FIELDS 1 a; HSET h2 a 1; HGETDEL h2 FIELDS 1 a;`
)

func TestWeLoadTheirFiles(t *testing.T) {
	for r, own := range theirChanges {
		for _, preamble := range []string{"yes", "no"} {
			t.Run(string(r)+"/preamble "+preamble, func(t *testing.T) {
				f := newFolder(t)
				n := f.startPeer(r, slices.Concat(aofOn, deepLists, []string{"--aof-use-rdb-preamble", preamble})...)
				n.fill(large).change().rewrite()
				if r != peer.Redis62 {
					// A rewrite that never ends leaves a second increment.
					n.play("CONFIG SET aof-timestamp-enabled yes rdb-key-save-delay 1000000").change()
					n.play("BGREWRITEAOF; CONFIG SET rdb-key-save-delay 0")
				}
				n.change().play(changesOfAll).play(own).outlive().play("SAVE")
				var want digest
				if r != peer.Redis62 {
					want = n.digest()
					require.Equal(t, 2, strings.Count(f.read(manifest), "type i"))
				}
				n.crash()
				// Redis 6.2 has no PEXPIRETIME, and its two files may be a millisecond apart in a deadline.
				askNewer := func(f *folder, settings []string) {
					if r == peer.Redis62 {
						want = f.copy().startPeer(peer.Redis74, settings...).digest()
					}
				}

				askNewer(f, aofOff)
				assert.Equal(t, want, newFolder(t).write(rdbFile, f.read(rdbFile)).start().digest(), "from the RDB file")
				f.remove(rdbFile)
				askNewer(f, aofOn)
				n = f.start()
				assert.Equal(t, want, n.digest(), "from the AOF")
				n.crash()
				assert.Equal(t, want, f.start(deepLists...).digest(), "from the AOF that we made of it")
			})
		}
	}
}

func TestDumpAndRestoreWithPeers(t *testing.T) {
	send := func(from, to *node) {
		for _, key := range from.must("KEYS", "*").Texts() {
			to.must("RESTORE", key, "0", from.must("DUMP", key).Text, "REPLACE")
			assert.Equal(from.t, from.describe(key), to.describe(key), "%q", key)
		}
	}
	for r := range theirChanges {
		t.Run(string(r), func(t *testing.T) {
			f := newFolder(t)
			ours := f.start(deepLists...)
			send(newFolder(t).startPeer(r, deepLists...).fill(large), ours)
			if r != peer.Redis62 {
				send(ours, newFolder(t).startPeer(r))
			}
			assert.Equal(t, ours.digest(), f.copy().startPeer(peer.Redis74, aofOn...).digest(), "our AOF has no payload that is too new")
		})
	}
}

func TestWhatWeCannotHoldIsRefusedByName(t *testing.T) {
	for _, c := range []struct {
		on           []peer.Release
		command      []string
		inAOF, inRDB string // inRDB is "" if a snapshot holds plain data
	}{
		{currentPeers[1:2], strings.Fields("ARSET k 0 a"), `"ARSET"`, "an array"},
		{currentPeers[1:2], strings.Fields("VADD k VALUES 2 1 2 a"), `"VADD"`, "vectorset"},
		{currentPeers[1:2], strings.Fields("ZUNIONSTORE k 1 z AGGREGATE COUNT"), "AGGREGATE COUNT", ""},
	} {
		for _, r := range c.on {
			t.Run(c.command[0]+"/"+string(r), func(t *testing.T) {
				refused := func(f *folder, file, name string) {
					assert.Contains(t, f.refusal(), name)
					before := f.files()
					assert.ErrorContains(t, persist.Check(f.path(file), true, io.Discard), name)
					assert.Equal(t, before, f.files())
				}
				f := newFolder(t)
				n := f.startPeer(r, aofOn...).play("HSET h a 1; ZADD z 1 a")
				n.must(c.command...)
				refused(f.copy(), aofDir, c.inAOF)
				if n.play("SAVE").rewrite(); c.inRDB == "" {
					assert.Equal(t, n.digest(), f.copy().start().digest(), "after the remedy")
					return
				}
				refused(newFolder(t).write(rdbFile, f.read(rdbFile)), rdbFile, c.inRDB)
				assert.Contains(t, newFolder(t).start().Do("RESTORE", "k", "0", n.must("DUMP", "k").Text).Text, c.inRDB)
			})
		}
	}
}
