package crash

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/fork"
)

func needFork(t *testing.T) {
	t.Helper()
	if !fork.Possible() {
		t.Skip("this build does not fork")
	}
}

// forever is a value of rdb-key-save-delay that no test outlasts.
const forever = "2000000000"

// onlyChild finds the process that the server in this one has forked.
func onlyChild(t *testing.T) int {
	t.Helper()
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(t, err)
	var children []int
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // it may have ended
		fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
		if len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			require.NoError(t, err)
			children = append(children, pid)
		}
	}
	require.Len(t, children, 1)
	return children[0]
}

func TestChildThatDiesOrHangsLeavesTheOldFile(t *testing.T) {
	needFork(t)
	for _, job := range []struct{ command, begun, target, status string }{
		{"BGSAVE", saveBegun, rdbName, "rdb_last_bgsave_status"},
		{"BGREWRITEAOF", rewriteBegun, aofName, "aof_last_bgrewrite_status"},
	} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP} {
			t.Run(fmt.Sprint(job.command, ", ", signal), func(t *testing.T) {
				dir := disk.OS(t.TempDir())
				read := func() string {
					data, err := os.ReadFile(filepath.Join(string(dir), job.target))
					require.NoError(t, err)
					return string(data)
				}
				// With no save rules, nothing is tried again before we have looked.
				r := newRig(t).startOn(dir, "--save", "")
				r.write(2)
				r.Check("+OK", "SAVE")
				r.Check("+OK", "CONFIG", "SET", "rdb-key-save-delay", forever)
				r.Check(job.begun, job.command)
				r.write(2)
				old, child := read(), onlyChild(t)
				r.awaitInfo("current_save_keys_processed", "1")

				require.NoError(t, syscall.Kill(child, signal))
				servertest.Await(t, "the job has failed", func() bool {
					if signal == syscall.SIGSTOP {
						r.clock.Advance(10 * time.Second)
					}
					return r.info(job.status) == "err"
				})
				assert.ErrorIs(t, syscall.Kill(child, 0), syscall.ESRCH, "the child has been reaped")
				assert.Equal(t, old, read())
				assert.Empty(t, drafts(t, dir))

				r.write(2)
				r.Check("+OK", "CONFIG", "SET", "rdb-key-save-delay", "0")
				r.Check(job.begun, job.command)
				r.awaitInfo(job.status, "ok")
				r.shutDown()
				assert.Equal(t, 6, held(t, r.startOn(dir).Client))
			})
		}
	}
}

// A countingDir is a real directory that counts the fsyncs of the AOF. Drafts are left as
// they are, since a child can write only to a real file.
type countingDir struct {
	disk.OS
	syncs *atomic.Int64
}

type countingFile struct {
	disk.File
	syncs *atomic.Int64
}

func (d countingDir) Open(name string, flag int, perm os.FileMode) (disk.File, error) {
	file, err := d.OS.Open(name, flag, perm)
	if err == nil && name == aofName {
		file = countingFile{file, d.syncs}
	}
	return file, err
}

func (f countingFile) Sync() error {
	f.syncs.Add(1)
	return f.File.Sync()
}

func TestNoAppendFsyncOnRewrite(t *testing.T) {
	needFork(t)
	for _, fsync := range []string{"always", "everysec"} {
		for _, setting := range []string{"yes", "no"} {
			t.Run(fsync+", "+setting, func(t *testing.T) {
				dir := countingDir{disk.OS(t.TempDir()), new(atomic.Int64)}
				r := newRig(t).startOn(dir, "--save", "", "--rdb-key-save-delay", forever,
					"--appendfsync", fsync, "--no-appendfsync-on-rewrite", setting)
				r.write(1)
				r.Check(rewriteBegun, "BGREWRITEAOF")
				dir.syncs.Store(0)
				r.write(1)
				r.tick(2 * time.Second)
				r.awaitInfo("aof_pending_bio_fsync", "0")
				require.Equal(t, setting == "yes", dir.syncs.Load() == 0)

				require.NoError(t, syscall.Kill(onlyChild(t), syscall.SIGKILL))
				servertest.Await(t, "the AOF is synced after all", func() bool { return dir.syncs.Load() > 0 })
			})
		}
	}
}

// It needs epoll, which reads all that has arrived in one turn, and a Unix socket, on which
// what has been sent has arrived.
func TestAlwaysSharesOneFsyncAmongATurnsClients(t *testing.T) {
	r := newRig(t)
	listener, err := net.Listen("unix", filepath.Join(shortTempDir(t), "socket"))
	require.NoError(t, err)
	server := servertest.Epoll.StartWith(t, servertest.Setup{
		Dir: r.disk, Clock: r.clock, Listener: listener, Settings: []string{"--appendfsync", "always"},
	})
	clients := make([]*servertest.Client, 20)
	for i := range clients {
		clients[i] = server.Dial(t)
		clients[i].Check("+PONG", "PING")
	}
	var syncs atomic.Int64
	g := newGate(t, simdisk.Sync, aofName)
	r.disk.SetHook(func(op simdisk.Op) error {
		if is(op, simdisk.Sync, aofName) {
			syncs.Add(1)
		}
		return g.hook(op)
	})
	for _, c := range clients {
		c.Write("SET a 1\r\nSET b 2\r\n")
		g.await(t) // the first holds the loop up while the rest are sent
	}
	g.open()
	for _, c := range clients {
		c.Expect("+OK", "+OK")
	}
	assert.EqualValues(t, 2, syncs.Load())
}

// shortTempDir leaves room for a socket's path, which may have about 100 bytes.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "rg") //nolint:usetesting // t.TempDir has the test's name in it
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
