package persistence

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// timedChanges are in the commands of Redis 7.4, and may be played again on top of themselves.
const timedChanges = `HSET t a 1 b 2 c 3 d 4 e 5 f 6 g 7; HEXPIRE t 100000 FIELDS 3 a b none; HPEXPIRE t 200000000 NX FIELDS 2 b c
	HEXPIREAT t 4102444800 FIELDS 3 d e f; HPEXPIREAT t 4102444800001 GT FIELDS 2 d g; HPERSIST t FIELDS 1 e; HSET t f 0
	HINCRBY t a 1; HINCRBYFLOAT t b 0.5; HEXPIRE t 0 FIELDS 1 g; COPY t t2 DB 2 REPLACE; COPY t t3 REPLACE; RENAME t3 t4; EXPIRE t4 100000
	HEXPIRE hash:large 100000 FIELDS 3 0 1 4; HPEXPIREAT hash:large 70368744177663 FIELDS 1 9
	HSET once a 1; HEXPIRE once 100000 FIELDS 1 a; HPERSIST once FIELDS 1 a;`

const timedChangesOf8 = `HSETEX t5 EX 100000 FIELDS 4 a 1 b 2 c 3 d 4; HSETEX t5 FXX KEEPTTL FIELDS 1 a 2; HSETEX t5 FNX PXAT 4102444800000 FIELDS 1 e 5
	HGETEX t5 PERSIST FIELDS 1 b; HGETEX t5 PX 100000000 FIELDS 2 c none; HGETDEL t5 FIELDS 1 d; HINCRBYFLOAT t5 a 0.25
	HSETEX t5 PXAT 1 FIELDS 2 f 6 e 5;`

// outliveField reuses the name of a field that has expired. The clock must be the real one.
func (n *node) outliveField() *node {
	n.play("HSET t brief 7; HPEXPIRE t 1 FIELDS 1 brief")
	servertest.Await(n.t, "the field is removed", func() bool {
		return n.Do("HEXISTS", "t", "brief").Text == "0" && n.Do("HLEN", "t").Text == strconv.Itoa(len(n.Do("HKEYS", "t").Elems))
	})
	return n.play("HINCRBY t brief 1")
}

func TestRedisLoadsOurFieldDeadlines(t *testing.T) {
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			f := newFolder(t)
			n := f.start(form.settings...).fill(20).play(timedChanges + timedChangesOf8 + form.between).settle()
			want := n.play(timedChanges).outliveField().play("BGSAVE").settle().digest()
			n.crash()
			content, settings := f.read(form.file), aofOn
			if form.file == rdbFile {
				settings = aofOff
			}
			assert.Equal(t, want, newFolder(t).write(form.file, content).start().digest(), "Redglass")
			for _, r := range []peer.Release{peer.Redis74, peer.Redis88} {
				assert.Equal(t, want, newFolder(t).write(form.file, content).startPeer(r, settings...).digest(), r)
			}
		})
	}
}

// The fake clock is in the past, so Redis replays these long after the deadline.
func TestRedisKeepsAFieldWhoseDeadlineWasTakenAway(t *testing.T) {
	f := newFolder(t).withClock()
	f.start().play("HSETEX h EX 5 FIELDS 2 a 1 b 2; HPERSIST h FIELDS 1 a; HGETEX h PERSIST FIELDS 1 b").crash()
	for _, r := range []peer.Release{peer.Redis74, peer.Redis88} {
		n := newFolder(t).write(aofFile, f.read(aofFile)).startPeer(r, aofOn...)
		n.Check(`*["1" "2"]`, "HMGET", "h", "a", "b")
	}
}

func TestWeLoadTheirFieldDeadlines(t *testing.T) {
	for r, own := range map[peer.Release]string{
		peer.Redis74:  "",
		peer.Redis88:  timedChangesOf8 + "HEXPIRE t 300000 FIELDS 1 a GT",
		peer.Valkey91: timedChangesOf8,
	} {
		for _, preamble := range []string{"yes", "no"} {
			t.Run(string(r)+"/preamble "+preamble, func(t *testing.T) {
				f := newFolder(t)
				n := f.startPeer(r, slices.Concat(aofOn, []string{"--aof-use-rdb-preamble", preamble})...)
				want := n.fill(20).play(timedChanges).rewrite().play(timedChanges + own).outliveField().play("SAVE").digest()
				ours := newFolder(t).start()
				for _, key := range []string{"t", "hash:large"} {
					ours.must("RESTORE", key, "0", n.must("DUMP", key).Text)
					assert.Equal(t, n.describe(key), ours.describe(key), "from DUMP")
				}
				n.crash()
				assert.Equal(t, want, newFolder(t).write(rdbFile, f.read(rdbFile)).start().digest(), "from the RDB file")
				f.remove(rdbFile)
				assert.Equal(t, want, f.start().digest(), "from the AOF")
			})
		}
	}
}

func TestAFieldThatExpiresWhileTheServerIsDownStaysGone(t *testing.T) {
	for _, form := range forms {
		f := newFolder(t).withClock()
		n := f.start(form.settings...).play("HSET h kept 1; HSETEX h EX 5 FIELDS 2 a 1 b 1; HSETEX only EX 5 FIELDS 1 a 1;" + form.between).settle()
		n.play("HINCRBY h a 1; HINCRBYFLOAT h b 0.5; SAVE").crash()
		later := newFolder(t).withClock().write(form.file, f.read(form.file))
		later.clock.Advance(time.Minute)
		n = later.start()
		n.Check(`*["kept" "1"]`, "HGETALL", "h")
		servertest.Await(t, "the cron removes the other key", func() bool { return n.Do("DBSIZE").Text == "1" })
	}
}

const filterChanges = `DEL f; BF.RESERVE f 0.001 2 EXPANSION 3; BF.MADD f a b c d e f g h i; BF.ADD f2 a; EXPIRE f2 100000
	BF.INSERT f3 NONSCALING CAPACITY 2 ITEMS a b c; DEL sparse; BF.RESERVE sparse 0.01 1000000; BF.ADD sparse a;`

func TestAServerWithoutFiltersRefusesThemByName(t *testing.T) {
	f := newFolder(t)
	f.start().play(filterChanges + "SAVE").crash()
	output, err := exec.Command(peer.Redis74.Need(t, "bin/redis-check-rdb"), f.path(rdbFile)).CombinedOutput()
	require.NoError(t, err, "a tool can skip them: %s", output)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	output, _ = exec.CommandContext(ctx, peer.Redis74.Need(t, "bin/redis-server"), "--port", "0", "--unixsocket", f.path("s"), "--dir", f.dir).CombinedOutput()
	assert.Contains(t, string(output), "no matching module type 'MBbloom--'")
}
