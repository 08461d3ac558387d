//go:build (amd64 || arm64) && !race

package fork

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const supported = true

// A Child is a forked process. Its methods may be called from any goroutine.
type Child struct {
	PID int

	mutex  sync.Mutex
	page   []byte   // holds a sharedProgress; nil once the child has been reaped
	latest Progress // as it was then

	notCopied int // see Copied
}

// sharedProgress lies in the one page that is not copied on a write.
type sharedProgress struct {
	keys, bytes, cow atomic.Int64
	errno            atomic.Uintptr // of the write that failed
}

// Start forks a child that runs work and exits. What work writes to the Output goes to
// file. The caller must call Wait.
func Start(file *os.File, work func(*Output)) (*Child, error) {
	page, err := unix.Mmap(-1, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	child := &Child{page: page, notCopied: faulted()}
	out := &Output{fd: file.Fd(), progress: child.shared(), parent: uintptr(os.Getpid()), maxFD: descriptorLimit()}

	restart := stopCollector()
	pid, errno := clone(out, work)
	restart()

	if errno != 0 {
		return nil, errors.Join(os.NewSyscallError("fork", errno), unix.Munmap(page))
	}
	child.PID = int(pid)
	return child, nil
}

// Pipe returns a pipe for a child's output. It is roomy, so that the two ends seldom wait for each other.
func Pipe() (out, in *os.File, err error) {
	if out, in, err = os.Pipe(); err == nil {
		_, _ = unix.FcntlInt(in.Fd(), unix.F_SETPIPE_SZ, 1<<20) // or else it keeps the usual size
	}
	return out, in, err
}

// collector stands for the garbage collector, of which a process has only one, however many
// servers it runs.
var collector sync.Mutex

// stopCollector waits for any collection to finish marking, and lets no other begin.
func stopCollector() (restart func()) {
	collector.Lock()
	limit := debug.SetMemoryLimit(math.MaxInt64) // GOMEMLIMIT would start one too
	percent := debug.SetGCPercent(-1)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
		collector.Unlock()
	}
}

// clone is the fork itself, with the precautions that the package opens with. The system call
// returns twice: in the child with a pid of 0, and runChild never returns.
func clone(out *Output, work func(*Output)) (pid uintptr, errno syscall.Errno) {
	pinBetweenCollections()
	growStack(0)
	signals := setSignalMask(allSignals)
	pid, _, errno = unix.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0) // arm64 has no fork call
	if pid == 0 && errno == 0 {
		out.runChild(work)
	}
	setSignalMask(signals)
	procUnpin()
	return pid, errno
}

// pinBetweenCollections is for a collection that is forced, or was just about to begin when
// the collector was stopped. None can begin once we are pinned, as it has to stop the world.
func pinBetweenCollections() {
	for procPin(); writeBarrier.enabled; procPin() {
		procUnpin()
		debug.SetGCPercent(-1) // waits for it
	}
}

// While a goroutine is pinned, it is neither preempted nor moved to another thread. The
// write barrier is on while a collection marks, and a write of a pointer may then take a
// lock. The runtime does not export these three, but promises to keep them.

//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier struct {
	enabled bool
	_       [3]byte
	_       uint64
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// childStack is the bytes of stack that the child's work may use.
const childStack = 64 << 10

//go:noinline
func growStack(i int) byte {
	var frame [childStack]byte
	frame[i] = 1 // at a place that the compiler cannot know, so that it keeps the array
	return frame[i/2]
}

// A signalSet has bit n-1 for signal n.
type signalSet uint64

const allSignals = ^signalSet(0)

func setSignalMask(blocked signalSet) (old signalSet) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, // it fails only for bad arguments
		uintptr(unsafe.Pointer(&blocked)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old), 0, 0)
	return old
}

func descriptorLimit() uintptr {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // it fails only for bad arguments
	return uintptr(limit.Cur)
}

func (c *Child) shared() *sharedProgress { return (*sharedProgress)(unsafe.Pointer(&c.page[0])) }

// Progress says how far the child has got.
func (c *Child) Progress() Progress {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.progress()
}

func (c *Child) progress() Progress {
	if c.page != nil {
		c.latest = Progress{c.shared().keys.Load(), c.shared().bytes.Load(), c.shared().cow.Load()}
	}
	return c.latest
}

// Kill ends the child, if it has not ended.
func (c *Child) Kill() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.page != nil {
		_ = unix.Kill(c.PID, unix.SIGKILL) // until it is reaped, it is there and the pid is its own
	}
}

// Wait waits for the child to end, and returns an error unless it finished its work.
func (c *Child) Wait() error {
	// First without reaping it, or Kill might hit a stranger who was given its pid.
	for errors.Is(unix.Waitid(unix.P_PID, c.PID, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var status unix.WaitStatus
	_, err := unix.Wait4(c.PID, &status, 0, nil)
	c.progress()
	errno := syscall.Errno(c.shared().errno.Load())
	err, c.page = errors.Join(os.NewSyscallError("wait4", err), unix.Munmap(c.page)), nil
	switch {
	case err != nil:
		return err
	case status.Signaled():
		return fmt.Errorf("the child process was ended by a signal: %v", status.Signal())
	case errno != 0:
		return os.NewSyscallError("write", errno)
	case status.ExitStatus() != 0:
		return errors.New("the child process panicked")
	}
	return nil
}
