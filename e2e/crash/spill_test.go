package crash

import (
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
)

// These tests are of the rewrite buffer once it has spilled to the disk. There is no fork on a
// simulated disk, so they hold a rewrite up where it syncs its draft.

const ballastSize = 100 << 10

// writeBulk adds to the history, with so many large writes in between. The data does not grow.
func (r *rig) writeBulk(count int) {
	r.t.Helper()
	for range count {
		r.Check("+OK", "SELECT", "9")
		r.Check("+OK", "SET", "ballast", strings.Repeat(fmt.Sprint(r.written()%10), ballastSize))
		r.write(1)
	}
}

// beginRewrite returns once the rewrite is held up at the first of the gates.
func (r *rig) beginRewrite(hook func(simdisk.Op) error, first *gate) {
	r.t.Helper()
	r.writeBulk(1)
	r.disk.SetHook(hook)
	r.Check(rewriteBegun, "BGREWRITEAOF")
	first.await(r.t)
}

// requireNoLeftovers also finds a file that has no name, but is still open.
func (r *rig) requireNoLeftovers() {
	r.t.Helper()
	r.awaitNoDrafts()
	servertest.Await(r.t, "only files with names take room", func() bool {
		names, err := r.disk.List()
		require.NoError(r.t, err)
		room := r.disk.Used()
		for _, name := range names {
			if info, err := r.disk.Stat(name); err == nil {
				room -= info.Size()
			}
		}
		return room == 0
	})
}

func TestRewriteBufferSpillsAndEvictsNothing(t *testing.T) {
	r := newRig(t).start("--appendfsync", "no", "--maxmemory", "200kb", "--maxmemory-policy", "allkeys-lru")
	rounds := []*gate{newGate(t, simdisk.Sync, aofDraft), newGate(t, simdisk.Sync, aofDraft), newGate(t, simdisk.Sync, aofDraft)}
	r.beginRewrite(func(op simdisk.Op) error {
		for _, g := range rounds {
			if !g.reached.Load() {
				return g.hook(op)
			}
		}
		return nil
	}, rounds[0])
	for i, writes := range []int{80, 20, 4} { // each round is written while the next gathers
		rounds[i].await(t)
		r.writeBulk(writes)
		assert.InDelta(t, writes*ballastSize, r.InfoInt("aof_rewrite_buffer_length"), ballastSize)
		assert.LessOrEqual(t, r.InfoInt("mem_aof_buffer"), 256<<10)
		assert.Len(t, drafts(t, r.disk), 1, "the spill has no name")
		rounds[i].open()
	}
	r.awaitJobs()
	require.Equal(t, "ok", r.info("aof_last_bgrewrite_status"))
	assert.Zero(t, r.InfoInt("evicted_keys"))
	assert.Equal(t, r.written(), r.synced())
	assert.InDelta(t, 104*ballastSize, len(r.file(aofName)), ballastSize)
	r.requireNoLeftovers()
}

// Only the rewrite's own files fail, so every write must be acknowledged, and kept.
func TestEachOperationOfASpillFails(t *testing.T) {
	for _, lasting := range []bool{false, true} {
		for nth, reached := int64(1), true; reached; nth++ {
			reached = false
			t.Run(fmt.Sprintf("operation %d, lasting %t", nth, lasting), func(t *testing.T) {
				var (
					count  atomic.Int64
					failed atomic.Pointer[simdisk.Op]
				)
				r := newRig(t).start("--appendfsync", "always", "--save", "")
				g := newGate(t, simdisk.Sync, aofDraft)
				r.beginRewrite(func(op simdisk.Op) error {
					if !g.reached.Load() || !strings.HasPrefix(op.Name, aofDraft) {
						return g.hook(op)
					}
					if n := count.Add(1); n < nth || n > nth && !lasting {
						return nil
					}
					if failed.CompareAndSwap(nil, &op); op.Kind != simdisk.Remove {
						g.open() // to give a rewrite up is to wait for its task
					}
					return simdisk.Partial{Bytes: 7, Err: syscall.EIO}
				}, g)
				r.writeBulk(7)
				g.open()
				r.awaitJobs()

				op, status := failed.Load(), r.info("aof_last_bgrewrite_status")
				if reached = op != nil; !reached {
					require.Greater(t, nth, int64(10))
				}
				if !reached || op.Kind != simdisk.Remove {
					assert.Equal(t, reached, status == "err", op)
				}
				r.write(1)
				assert.Equal(t, r.written(), r.synced(), op)
				if !lasting {
					r.requireNoLeftovers()
				}
			})
		}
	}
}

func TestSpillFillsTheDisk(t *testing.T) {
	r := newRig(t).start("--appendfsync", "always", "--save", "")
	g := newGate(t, simdisk.Sync, aofDraft)
	r.beginRewrite(g.hook, g)
	r.writeBulk(5)
	r.disk.SetHook(func(op simdisk.Op) error {
		if is(op, simdisk.Write, aofDraft) {
			g.open()
		}
		return nil
	})
	r.fill()
	r.Do("SET", "more", strings.Repeat("x", 3*ballastSize))
	r.awaitInfo("aof_last_bgrewrite_status", "err")
	assert.Equal(t, r.written(), r.synced())
	r.requireRecovery()
	r.requireNoLeftovers()
}

// A forgetful disk does something else when a draft is read.
type forgetful struct {
	*simdisk.Disk
	read func([]byte) (int, error)
}

type forgetfulFile struct {
	disk.File
	read func([]byte) (int, error)
}

func (d forgetful) Open(name string, flag int, perm fs.FileMode) (disk.File, error) {
	file, err := d.Disk.Open(name, flag, perm)
	if err == nil && strings.HasPrefix(name, aofDraft) {
		file = forgetfulFile{file, d.read}
	}
	return file, err
}

func (f forgetfulFile) ReadAt(b []byte, _ int64) (int, error) { return f.read(b) }

// When Linux fails to write a page that nobody syncs, a later read may find zeros, and no error.
func TestSpillCannotBeReadBack(t *testing.T) {
	for name, read := range map[string]func([]byte) (int, error){
		"an error": func([]byte) (int, error) { return 0, syscall.EIO },
		"zeros":    func(b []byte) (int, error) { clear(b); return len(b), nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.startOn(forgetful{r.disk, read}, "--appendfsync", "always", "--save", "")
			g := newGate(t, simdisk.Sync, aofDraft)
			r.beginRewrite(g.hook, g)
			r.writeBulk(5)
			g.open()
			r.awaitJobs()
			assert.Equal(t, "err", r.info("aof_last_bgrewrite_status"))
			assert.Equal(t, r.written(), r.synced())
			r.requireNoLeftovers()
		})
	}
}

func TestRewriteIsAbandonedAfterItHasSpilled(t *testing.T) {
	for _, command := range []string{"CONFIG SET appendonly no", "SHUTDOWN"} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t).start("--appendfsync", "always", "--save", "")
			g := newGate(t, simdisk.Sync, aofDraft)
			r.beginRewrite(g.hook, g)
			r.writeBulk(10)
			old := r.file(aofName)
			r.Write(command + "\r\n") // which is read before the next round can end
			g.open()
			if command == "SHUTDOWN" {
				r.server.AwaitStop(t)
			} else {
				r.Expect("+OK")
			}
			r.requireNoLeftovers()
			assert.True(t, old == r.file(aofName), "the AOF has changed")
			assert.Equal(t, r.written(), r.synced())
		})
	}
}
