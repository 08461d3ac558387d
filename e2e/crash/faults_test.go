package crash

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
)

const (
	logFails     = "-MISCONF Errors writing to the AOF file: "
	notShutDown  = "-ERR Errors trying to SHUTDOWN. Check logs."
	rewriteBegun = "+Background append only file rewriting started"
	saveBegun    = "+Background saving started"
)

// fail has every operation of a kind fail, on any of the names.
func (r *rig) fail(kind simdisk.Kind, err error, names ...string) {
	r.disk.SetHook(func(op simdisk.Op) error {
		for _, name := range names {
			if is(op, kind, name) {
				return err
			}
		}
		return nil
	})
}

func (r *rig) fill() { r.disk.SetCapacity(r.disk.Used() + 5) }

// requireReadOnly requires that writes are refused without being run, and reads go on.
func (r *rig) requireReadOnly() {
	r.t.Helper()
	reply := r.tryWrite().String()
	require.Contains(r.t, reply, "-MISCONF ")
	require.NotContains(r.t, reply, hasRun)
	r.Check("+PONG", "PING")
	require.Equal(r.t, r.written(), held(r.t, r.Client))
}

// requireRecovery mends the disk. The server must then recover by itself, and lose nothing.
func (r *rig) requireRecovery() {
	r.t.Helper()
	r.disk.SetHook(nil)
	r.disk.SetCapacity(simdisk.Unlimited)
	servertest.Await(r.t, "writes are accepted", func() bool {
		r.clock.Advance(retryAfter)
		return r.tryWrite().Kind == servertest.Integer
	})
	r.awaitJobs()
	r.write(historyDBs)
	require.Equal(r.t, "ok", r.info("aof_last_write_status"))
	require.Equal(r.t, r.written(), r.heldBy(r.disk.Kill()))
	r.awaitInfo("aof_pending_bio_fsync", "0")
	r.tick(time.Second)
	r.awaitInfo("aof_pending_bio_fsync", "0")
	require.Equal(r.t, r.written(), r.synced())
}

// awaitNoDrafts allows for a save that has fallen due as the clock was moved.
func (r *rig) awaitNoDrafts() {
	r.t.Helper()
	servertest.Await(r.t, "no draft is left", func() bool { return len(drafts(r.t, r.disk)) == 0 })
}

func TestWriteToTheAOFFails(t *testing.T) {
	torn := simdisk.Partial{Bytes: 30, Err: syscall.EIO}
	for name, fault := range map[string]func(*rig){
		"full disk":  (*rig).fill,
		"torn write": func(r *rig) { r.fail(simdisk.Write, torn, aofName) },
		"torn write that cannot be undone": func(r *rig) {
			r.disk.SetHook(func(simdisk.Op) error { return torn })
		},
	} {
		for _, fsync := range []string{"always", "everysec", "no"} {
			t.Run(name+", "+fsync, func(t *testing.T) {
				r := newRig(t).start("--appendfsync", fsync)
				r.write(4)
				fault(r)
				require.Regexp(t, logFails+".*"+hasRun, r.tryWrite().String())
				r.requireReadOnly()
				assert.Equal(t, "err", r.info("aof_last_write_status"))
				assert.Equal(t, 4, r.heldBy(r.disk.Kill()))
				if fsync == "always" {
					assert.Equal(t, 4, r.synced())
				}
				if fsync == "no" {
					r.Check("+OK", "CONFIG", "SET", "appendfsync", "everysec") // so that it ends in an fsync
				}
				r.requireRecovery()
			})
		}
	}
}

func TestAQueuedWriteIsNotSaidToHaveRunWhenTheDiskFills(t *testing.T) {
	r := newRig(t).start()
	r.write(1)
	r.fill()
	r.Write("SET a 1\r\nMULTI\r\nSET b 2\r\n")
	require.Contains(t, r.Read().String(), hasRun)
	r.Expect("+OK", "+QUEUED")
	r.Check("+OK", "DISCARD")
	r.disk.SetCapacity(1 << 30)
}

func TestPipelinesStayInOrderWhenTheDiskFills(t *testing.T) {
	for _, threads := range []string{"1", "2"} {
		t.Run("io-threads "+threads, func(t *testing.T) {
			const rounds = 2000 // more than a turn's reading
			r := newRig(t).start("--io-threads", threads)
			r.disk.SetCapacity(30 << 10)
			clients := []*servertest.Client{r.Client, r.server.Dial(t)}
			for i, c := range clients {
				var pipeline strings.Builder
				for n := range rounds {
					fmt.Fprintf(&pipeline, "INCR n%d\r\nECHO %d\r\nLPUSH n%[1]d\r\n", i, n)
				}
				c.Write(pipeline.String())
			}
			var acknowledged [2]int
			for i, c := range clients {
				for n := range rounds {
					if reply := c.Read().String(); !strings.HasPrefix(reply, logFails) {
						acknowledged[i]++
						require.Equal(t, fmt.Sprint(":", n+1), reply)
						require.Equal(t, n+1, acknowledged[i])
					}
					c.Expect(fmt.Sprintf(`"%d"`, n), "-ERR wrong number of arguments for 'lpush' command")
				}
			}
			require.Less(t, acknowledged[0]+acknowledged[1], 2*rounds)
			r.fail(simdisk.Write, syscall.ENOSPC, aofName) // or the kill might fall within a retry
			r.Check("+PONG", "PING")
			after := servertest.Epoll.StartWith(t, servertest.Setup{Dir: r.disk.Kill()}).Dial(t)
			for i, count := range acknowledged {
				after.Check(fmt.Sprint(":", count), "INCRBY", fmt.Sprint("n", i), "0")
			}
		})
	}
}

// The simulated disk, like Linux, forgets what a failed fsync was to save, so to try it
// again would not pass.
func TestFsyncFails(t *testing.T) {
	for _, fsync := range []string{"always", "everysec"} {
		t.Run(fsync, func(t *testing.T) {
			r := newRig(t).start("--appendfsync", fsync)
			r.write(4)
			r.fail(simdisk.Sync, syscall.EIO, aofName, aofDraft)
			if fsync == "always" {
				require.Regexp(t, logFails+".*"+hasRun, r.tryWrite().String())
				assert.Equal(t, 4, r.synced())
			}
			r.clock.Advance(time.Second)
			r.awaitInfo("aof_last_bgrewrite_status", "err")
			assert.Equal(t, "err", r.info("aof_last_write_status"))
			r.requireReadOnly()
			r.requireRecovery()
			r.awaitNoDrafts()
		})
	}
}

func TestSaveOutlastsTheAOFsFailure(t *testing.T) {
	for name, fault := range map[string]func(*rig){
		"its fsync fails during the save": func(r *rig) { r.fail(simdisk.Sync, syscall.EIO, aofName, aofDraft) },
		"its fsync has failed": func(r *rig) {
			r.fail(simdisk.Sync, syscall.EIO, aofName, aofDraft)
			r.clock.Advance(time.Second)
			r.awaitInfo("aof_last_bgrewrite_status", "err")
		},
		"a write to it has failed": func(r *rig) {
			r.fail(simdisk.Write, syscall.EIO, aofName)
			r.tryWrite()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).start("--appendfsync", "always")
			r.write(2)
			r.Check("+OK", "CONFIG", "SET", "appendfsync", "everysec")
			r.write(2)
			fault(r)
			if r.Do("SAVE").Kind != servertest.Error {
				assert.Equal(t, r.written(), r.synced())
			}
			r.requireRecovery()
		})
	}
}

func TestEachOperationOfAJobFails(t *testing.T) {
	for _, job := range []struct{ command, target, status string }{
		{"SAVE", rdbName, "rdb_last_bgsave_status"},
		{"BGSAVE", rdbName, "rdb_last_bgsave_status"},
		{"BGREWRITEAOF", aofName, "aof_last_bgrewrite_status"},
	} {
		for _, lasting := range []bool{false, true} {
			for nth, reached := int64(1), true; reached; nth++ {
				reached = false
				t.Run(fmt.Sprintf("%s, operation %d, lasting %t", job.command, nth, lasting), func(t *testing.T) {
					r := newRig(t).start("--appendfsync", "always")
					r.write(2)
					r.Check("+OK", "SAVE")
					r.write(2)
					old := r.file(job.target)
					failed := r.failNth(nth, lasting, job.command)
					if reached = failed != nil; !reached {
						require.Greater(t, nth, int64(5))
						require.Equal(t, "ok", r.info(job.status))
						return
					}
					if failed.Kind != simdisk.Remove { // of a draft that has gone anyway
						assert.Equal(t, "err", r.info(job.status), failed)
					}
					if failed.Kind != simdisk.Remove && failed.Kind != simdisk.SyncDir {
						assert.True(t, strings.HasPrefix(r.file(job.target), old), failed)
					}
					if job.target == rdbName && failed.Kind != simdisk.Remove {
						r.requireReadOnly()
					}
					acknowledged := r.written()
					if r.tryWrite().Kind == servertest.Integer {
						acknowledged++
					}
					assert.GreaterOrEqual(t, r.synced(), acknowledged, failed)
					assert.GreaterOrEqual(t, r.heldBy(r.disk.Kill()), acknowledged, failed)
					r.requireRecovery()
					if !lasting {
						r.awaitNoDrafts()
					}
				})
			}
		}
	}
}

// failNth runs a job whose nth operation fails, and if the fault is lasting all after it
// too. It returns that operation, or nil if there are not so many. A rewrite has a write
// in its buffer.
func (r *rig) failNth(nth int64, lasting bool, command string) *simdisk.Op {
	var (
		count  atomic.Int64
		failed atomic.Pointer[simdisk.Op]
	)
	g := newGate(r.t, simdisk.Sync, aofDraft)
	r.disk.SetHook(func(op simdisk.Op) error {
		_ = g.hook(op)
		if op.Name == aofName && op.Kind != simdisk.Rename && failed.Load() == nil {
			return nil // not the job's
		}
		if n := count.Add(1); n == nth || lasting && n > nth {
			failed.CompareAndSwap(nil, &op)
			return simdisk.Partial{Bytes: 7, Err: syscall.EIO}
		}
		return nil
	})
	if r.Do(command).String() == rewriteBegun {
		r.write(1)
	}
	g.open()
	servertest.Await(r.t, "the job has ended", func() bool {
		info := r.Info("persistence")
		return info["rdb_bgsave_in_progress"]+info["aof_rewrite_in_progress"] == "00"
	})
	return failed.Load()
}

func TestFailedSaveStopsWritesOnlyIfAsked(t *testing.T) {
	for _, setting := range [][]string{{"save", ""}, {"stop-writes-on-bgsave-error", "no"}} {
		r := newRig(t).start()
		r.fail(simdisk.Write, syscall.ENOSPC, rdbDraft)
		r.Check("-ERR Cannot save: "+syscall.ENOSPC.Error(), "SAVE")
		r.requireReadOnly()
		r.Check("+OK", "CONFIG", "SET", setting[0], setting[1])
		r.write(1)
	}
}

func TestAOFCannotBeStarted(t *testing.T) {
	r := newRig(t).start("--appendonly", "no")
	r.write(4)
	r.fill()
	r.Check("+OK", "CONFIG", "SET", "appendonly", "yes")
	r.awaitInfo("aof_last_bgrewrite_status", "err")
	r.requireReadOnly()
	r.requireRecovery()
}

func TestShutdownIsRefusedWhenItCannotSave(t *testing.T) {
	for name, fault := range map[string]func(*rig){
		"full disk": func(r *rig) { r.start("--appendonly", "no").write(4); r.fill() },
		"failed fsync": func(r *rig) {
			r.start("--save", "").write(4)
			r.fail(simdisk.Sync, syscall.EIO, aofName, aofDraft)
		},
	} {
		t.Run(name+", until it is mended", func(t *testing.T) {
			r := newRig(t)
			fault(r)
			r.Check(notShutDown, "SHUTDOWN")
			r.requireReadOnly()
			r.disk.SetHook(nil)
			r.disk.SetCapacity(simdisk.Unlimited)
			r.shutDown()
			assert.Equal(t, 4, r.synced())
		})
		t.Run(name+", unless it is forced", func(t *testing.T) {
			r := newRig(t)
			fault(r)
			r.Check(notShutDown, "SHUTDOWN", "SAVE")
			r.shutDown("FORCE")
			assert.Empty(t, drafts(t, r.disk))
		})
	}
}

func TestStartOnAFullDisk(t *testing.T) {
	for name, leave := range map[string]func(*rig){
		"a torn tail":      func(r *rig) { r.disk.WriteFile(aofName, []byte(r.file(aofName)+"*2\r\n$4\r\nINCR\r\n")) },
		"only an RDB file": func(r *rig) { require.NoError(r.t, r.disk.Remove(aofName)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).start()
			r.write(10)
			r.shutDown()
			r.disk = r.disk.Kill() // a copy, with no file still open
			leave(r)
			r.fill()
			r.start().requireReadOnly()
			r.requireRecovery()
		})
	}
}
