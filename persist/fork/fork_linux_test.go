//go:build (amd64 || arm64) && !race

package fork

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// patience is spent only by a test that fails.
const patience = 30 * time.Second

func newFile(t *testing.T) *os.File {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func contents(t *testing.T, file *os.File) string {
	t.Helper()
	b, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	return string(b)
}

// start forks a child that is killed if it hangs, or outlasts the test.
func start(t *testing.T, file *os.File, work func(*Output)) *Child {
	t.Helper()
	child, err := Start(file, work)
	require.NoError(t, err)
	watchdog := time.AfterFunc(patience, child.Kill)
	t.Cleanup(func() {
		watchdog.Stop()
		child.Kill()
	})
	return child
}

// pause is for a child. It counts a key, and waits for resume.
func pause(out *Output) {
	out.KeyDone(1)
	pid, _ := call(unix.SYS_GETPID, 0, 0, 0)
	call(unix.SYS_KILL, pid, uintptr(unix.SIGSTOP), 0)
}

func awaitPause(t *testing.T, child *Child) {
	t.Helper()
	require.NoError(t, unix.Waitid(unix.P_PID, child.PID, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil))
}

func resume(t *testing.T, child *Child) {
	t.Helper()
	require.NoError(t, unix.Kill(child.PID, unix.SIGCONT))
}

func TestChildSeesMemoryAsAtTheFork(t *testing.T) {
	file, data := newFile(t), bytes.Clone([]byte("before"))
	child := start(t, file, func(out *Output) {
		pause(out)
		_, _ = out.Write(data)
		copy(data, "child!")
	})
	awaitPause(t, child)
	copy(data, "parent")
	resume(t, child)
	require.NoError(t, child.Wait())
	assert.Equal(t, "before", contents(t, file))
	assert.Equal(t, "parent", string(data))
}

func TestChildClosesWhatItInherits(t *testing.T) {
	below, file, above := newFile(t), newFile(t), newFile(t)
	child := start(t, file, pause)
	awaitPause(t, child)
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", child.PID))
	require.NoError(t, err)
	var open []string
	for _, e := range entries {
		open = append(open, e.Name())
	}
	assert.ElementsMatch(t, []string{"0", "1", "2", fmt.Sprint(file.Fd())}, open, "not %d or %d", below.Fd(), above.Fd())
	resume(t, child)
	require.NoError(t, child.Wait())
}

func TestChildThatCrashesRunsNoneOfTheParentsCode(t *testing.T) {
	var nowhere *[]byte
	for name, crash := range map[string]func(*Output){
		"panic":       func(*Output) { panic("on purpose") },
		"nil pointer": func(out *Output) { _, _ = out.Write(*nowhere) },
	} {
		t.Run(name, func(t *testing.T) {
			file, mark := newFile(t), []byte("unwound;")
			child := func() *Child {
				defer func() {
					_ = recover()
					_, _ = unix.Write(int(file.Fd()), mark)
				}()
				return start(t, file, func(out *Output) {
					call(unix.SYS_CLOSE, 2, 0, 0)                    // no trace in the test's output
					call(unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0, 0) // and no core file
					crash(out)
				})
			}()
			assert.ErrorContains(t, child.Wait(), "the child process")
			assert.Equal(t, "unwound;", contents(t, file), "only the parent gets that far")
		})
	}
}

func TestWriteErrorComesBack(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	readOnly, err := os.Open(newFile(t).Name())
	require.NoError(t, err)
	defer readOnly.Close()

	data := []byte("data")
	for file, want := range map[*os.File]error{full: unix.ENOSPC, readOnly: unix.EBADF} {
		assert.ErrorIs(t, start(t, file, func(out *Output) { _, _ = out.Write(data) }).Wait(), want)
	}
}

func TestKill(t *testing.T) {
	child := start(t, newFile(t), pause)
	awaitPause(t, child)
	child.Kill()
	require.ErrorContains(t, child.Wait(), "signal: killed")
	child.Kill() // too late, and harmless
	assert.EqualValues(t, 1, child.Progress().Keys)
}

func TestSIGTERMEndsTheChildButSIGINTDoesNot(t *testing.T) {
	for signal, want := range map[unix.Signal]string{unix.SIGTERM: "signal: terminated", unix.SIGINT: "<nil>"} {
		child := start(t, newFile(t), pause)
		awaitPause(t, child)
		require.NoError(t, unix.Kill(child.PID, signal))
		resume(t, child)
		assert.Contains(t, fmt.Sprint(child.Wait()), want)
	}
}

func TestChildDiesWithItsParent(t *testing.T) {
	const beParent = "REDGLASS_TEST_BE_PARENT"
	if os.Getenv(beParent) != "" {
		greeting := []byte("running\n")
		child, err := Start(os.NewFile(3, "pipe"), func(out *Output) {
			_, _ = out.Write(greeting)
			out.KeyDone(2 * patience)
		})
		require.NoError(t, err)
		require.NoError(t, child.Wait())
		return
	}
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.ExtraFiles = append(os.Environ(), beParent+"=1"), []*os.File{w}
	require.NoError(t, parent.Start())
	w.Close()

	require.NoError(t, r.SetDeadline(time.Now().Add(patience)))
	_, err = bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	_, err = io.ReadAll(r)
	require.NoError(t, err, "the child still holds the pipe")
}

func TestProgressAndCOWSize(t *testing.T) {
	const size = 32 << 20
	file, data := newFile(t), bytes.Repeat([]byte{1}, size)
	child := start(t, file, func(out *Output) {
		out.KeyDone(0)
		_, _ = out.Write(data[:flushEvery+1])
		pause(out)
		out.KeyDone(0)
		_, _ = out.Write(data[:9])
	})
	awaitPause(t, child)
	before := child.Progress()
	assert.Equal(t, Progress{Keys: 2, Bytes: flushEvery + 1, COW: before.COW}, before)
	assert.Positive(t, before.COW)
	assert.Less(t, before.COW, int64(size), "the data is still shared")

	clear(data)
	resume(t, child)
	require.NoError(t, child.Wait())
	after := child.Progress()
	assert.Equal(t, Progress{Keys: 3, Bytes: flushEvery + 10, COW: after.COW}, after)
	assert.GreaterOrEqual(t, after.COW, int64(size))
	assert.Equal(t, flushEvery+10, bytes.Count([]byte(contents(t, file)), []byte{1}))
}

func TestWhatIsOnTheDiskLeavesTheCacheUnlessItIsToBeRead(t *testing.T) {
	for caching, staysCached := range map[Caching]bool{KeepPages: true, DropPages: false} {
		file, data := newFile(t), make([]byte, flushEvery)
		out := &Output{fd: file.Fd(), progress: new(sharedProgress), caching: caching}
		_, _ = out.Write(data)
		require.NoError(t, file.Sync())
		_, _ = out.Write(data)
		cached := beginsInCache(t, file)

		require.NoError(t, unix.Fadvise(int(file.Fd()), 0, flushEvery, unix.FADV_DONTNEED))
		if beginsInCache(t, file) {
			t.Skip("the temporary directory is in memory")
		}
		assert.Equal(t, staysCached, cached)
	}
}

func beginsInCache(t *testing.T, file *os.File) bool {
	t.Helper()
	var stat unix.Cachestat_t
	if err := unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{Len: 1}, &stat, 0); err != nil {
		t.Skip("cachestat, of Linux 6.5:", err)
	}
	return stat.Cache > 0
}

func TestCollectorIsLeftAsItWas(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 40))
	require.NoError(t, start(t, newFile(t), func(*Output) {}).Wait())
	assert.Equal(t, 77, debug.SetGCPercent(100))
	assert.EqualValues(t, 1<<40, debug.SetMemoryLimit(-1))
}

// A forced collection ignores the stop, like one that was just about to begin.
func TestNoCollectionIsUnderWayInTheChild(t *testing.T) {
	var collecting sync.WaitGroup
	stop := make(chan struct{})
	defer collecting.Wait()
	defer close(stop)
	collecting.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				runtime.GC()
			}
		}
	})
	file, mark := newFile(t), []byte("!")
	for range 300 {
		require.NoError(t, start(t, file, func(out *Output) {
			if writeBarrier.enabled {
				_, _ = out.Write(mark)
			}
		}).Wait())
	}
	assert.Empty(t, contents(t, file))
}

func TestWhatSurroundsAWriterAllocatesNothing(t *testing.T) {
	file, data := newFile(t), make([]byte, flushEvery+1) // enough to flush, and to measure
	out := &Output{fd: file.Fd(), progress: new(sharedProgress)}
	work := Writing(func(to io.Writer, keyDone func()) error {
		keyDone()
		_, err := to.Write(data)
		return err
	}, time.Microsecond, DropPages)
	assert.Zero(t, testing.AllocsPerRun(3, func() {
		work(out)
		out.measureCOW()
	}))
	assert.EqualValues(t, 4, out.progress.keys.Load())
}
