package crash

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
)

func countSyncs(d *simdisk.Disk) *atomic.Int64 {
	syncs := new(atomic.Int64)
	d.SetHook(func(op simdisk.Op) error {
		if is(op, simdisk.Sync, aofName) {
			syncs.Add(1)
		}
		return nil
	})
	return syncs
}

func TestReplyWaitsForTheLog(t *testing.T) {
	for fsync, kind := range map[string]simdisk.Kind{"always": simdisk.Sync, "everysec": simdisk.Write, "no": simdisk.Write} {
		for _, threads := range []string{"1", "2"} {
			t.Run(fsync+", io-threads "+threads, func(t *testing.T) {
				r := newRig(t).start("--appendfsync", fsync, "--io-threads", threads)
				r.Check(":200001", "SETRANGE", "long", "200000", "x")
				g := newGate(t, kind, aofName)
				r.disk.SetHook(g.hook)
				r.Write("INCR n\r\nGET long\r\n") // which would otherwise be sent at once
				g.await(t)
				require.NoError(t, r.Conn.SetReadDeadline(time.Now().Add(20*time.Millisecond)))
				_, err := r.Conn.Read(make([]byte, 1))
				require.ErrorIs(t, err, os.ErrDeadlineExceeded)
				g.open()
				r.Expect(":1")
			})
		}
	}
}

func TestEverysecServesWhileAnFsyncIsStuck(t *testing.T) {
	r := newRig(t).start()
	g := newGate(t, simdisk.Sync, aofName)
	r.disk.SetHook(g.hook)
	r.write(1)
	r.clock.Advance(time.Second)
	g.await(t)
	for range 4 {
		r.write(3)
		r.tick(time.Second)
	}
	assert.Equal(t, "1", r.info("aof_pending_bio_fsync"))
	assert.Equal(t, "1", r.info("aof_delayed_fsync"))
	assert.Equal(t, r.written(), r.heldBy(r.disk.Kill()), "writes do not wait in memory")

	g.open()
	servertest.Await(t, "it has caught up", func() bool { return r.synced() == r.written() })
}

func TestNoSyncsOnlyAtShutdown(t *testing.T) {
	r := newRig(t).start("--appendfsync", "no", "--save", "")
	syncs := countSyncs(r.disk)
	for range 3 {
		r.write(2)
		r.tick(time.Hour)
	}
	assert.Equal(t, "0", r.info("aof_pending_bio_fsync"))
	assert.Zero(t, syncs.Load())
	assert.Equal(t, r.written(), r.heldBy(r.disk.Kill()))
	r.shutDown()
	assert.Equal(t, r.written(), r.synced())
}

func TestAlwaysDoesNotSyncForReads(t *testing.T) {
	r := newRig(t).start("--appendfsync", "always")
	syncs := countSyncs(r.disk)
	r.Write(strings.Repeat("GET n\r\nDEL n\r\n", 2))
	r.Expect("$-1", ":0", "$-1", ":0")
	assert.Zero(t, syncs.Load())
	r.write(1)
	assert.EqualValues(t, 1, syncs.Load())
}
