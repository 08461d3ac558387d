//go:build (amd64 || arm64) && !race

package fork

import (
	"bytes"
	"math"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Everything in this file runs in the child.

// An Output is a child's file, and its means of telling the parent how it is doing.
type Output struct {
	fd, maxFD uintptr
	parent    uintptr // its pid
	progress  *sharedProgress
	caching   Caching

	keys, written int64
	flushed       int64         // bytes that the kernel has been asked to send to the disk
	measured      int64         // bytes written when the COW size was last measured
	rested        time.Duration // since then
	procText      [4096]byte
}

// exitFailed is the exit status of a child that gives up. A panic has the runtime's own.
const exitFailed = 1

// headStart is for the parent. Where the two share a core, the kernel often runs the child
// first, and the parent's clients would wait out its whole time slice.
const headStart = time.Millisecond

// call makes a system call whose failure the child can do nothing about.
func call(trap, a, b, c uintptr) (result uintptr, ok bool) {
	result, _, errno := unix.RawSyscall(trap, a, b, c)
	return result, errno == 0
}

func exit(status uintptr) { call(unix.SYS_EXIT_GROUP, status, 0, 0) }

func (o *Output) runChild(work func(*Output)) {
	defer exit(exitFailed) // further up this stack is the parent's code
	o.leaveParent()
	sleep(headStart)
	work(o)
	o.measureCOW()
	exit(0)
}

func (o *Output) leaveParent() {
	// It dies with the parent, which may have died already.
	call(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0)
	if parent, _ := call(unix.SYS_GETPPID, 0, 0, 0); parent != o.parent {
		exit(exitFailed)
	}

	// Its copies of the descriptors would keep the port bound, clients connected and
	// the AOF locked.
	const firstFD = 3 // after standard error
	o.closeAll(firstFD, o.fd-1)
	o.closeAll(o.fd+1, math.MaxUint32)

	// kill(1) should work, but not through Go's handler.
	var defaultAction [4]uintptr
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGTERM), uintptr(unsafe.Pointer(&defaultAction)), 0, unsafe.Sizeof(allSignals), 0, 0)
	setSignalMask(allSignals &^ (1 << (unix.SIGTERM - 1)))

	// Where the two share a core and both are busy, clients get three quarters of it.
	const niceness, noChange = 5, 20 // getpriority returns 20 less the nice value
	if priority, ok := call(unix.SYS_GETPRIORITY, unix.PRIO_PROCESS, 0, 0); ok {
		call(unix.SYS_SETPRIORITY, unix.PRIO_PROCESS, 0, noChange-priority+niceness)
	}

	o.transferProc(unix.SYS_WRITE, "/proc/self/comm\x00", append(o.procText[:0], "redglass-child"...))
	// If memory runs out, the kernel had better end the snapshot than the server.
	o.transferProc(unix.SYS_WRITE, "/proc/self/oom_score_adj\x00", append(o.procText[:0], "1000"...))
}

func (o *Output) closeAll(first, last uintptr) {
	if _, ok := call(unix.SYS_CLOSE_RANGE, first, last, 0); !ok { // before Linux 5.9
		for fd := first; fd <= min(last, o.maxFD); fd++ {
			call(unix.SYS_CLOSE, fd, 0, 0)
		}
	}
}

// transferProc reads or writes a file of /proc, and returns the bytes that it moved.
func (o *Output) transferProc(trap uintptr, path string, b []byte) []byte {
	mode := uintptr(unix.O_RDONLY)
	if trap == unix.SYS_WRITE {
		mode = unix.O_WRONLY
	}
	fd, _, errno := unix.RawSyscall(unix.SYS_OPENAT, 0, uintptr(unsafe.Pointer(unsafe.StringData(path))), mode)
	if errno != 0 {
		return nil
	}
	n, _ := transfer(trap, fd, b)
	call(unix.SYS_CLOSE, fd, 0, 0)
	return b[:max(n, 0)]
}

func transfer(trap, fd uintptr, b []byte) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	return int(n), errno
}

// flushEvery is how many bytes may gather in the page cache. The disk then works while
// the child does, and the fsync at the end is not one long burst that holds up the AOF's.
const flushEvery = 4 << 20

// Write writes to the file. If it cannot, the child exits.
func (o *Output) Write(b []byte) (int, error) {
	for rest := b; len(rest) > 0; {
		n, errno := transfer(unix.SYS_WRITE, o.fd, rest[:min(len(rest), flushEvery)])
		if errno != 0 {
			o.progress.errno.Store(uintptr(errno))
			exit(exitFailed)
		}
		rest, o.written = rest[n:], o.written+int64(n)
		o.progress.bytes.Store(o.written)
		if o.written-o.flushed >= flushEvery {
			o.flush()
		}
	}
	o.progress.keys.Store(o.keys)
	if o.flushed > 2*o.measured { // ever more rarely, as it walks the whole page table
		o.measureCOW()
	}
	return len(b), nil
}

// flush does not wait for the disk, so it can drop only what earlier calls have sent there.
func (o *Output) flush() {
	if o.caching == DropPages && o.flushed > 0 { // a length of 0 would mean the whole file
		_, _, _ = unix.RawSyscall6(unix.SYS_FADVISE64, o.fd, 0, uintptr(o.flushed), unix.FADV_DONTNEED, 0, 0)
	}
	_, _, _ = unix.RawSyscall6(unix.SYS_SYNC_FILE_RANGE, o.fd, uintptr(o.flushed), uintptr(o.written-o.flushed), unix.SYNC_FILE_RANGE_WRITE, 0, 0)
	o.flushed = o.written
}

// KeyDone counts a key, and then rests for so long, if at all.
func (o *Output) KeyDone(rest time.Duration) {
	o.keys++
	if rest > 0 {
		o.progress.keys.Store(o.keys)
		sleep(rest)
		if o.rested += rest; o.rested >= 250*time.Millisecond { // it is slowed down to be watched
			o.measureCOW()
		}
	}
}

func sleep(d time.Duration) {
	duration := unix.NsecToTimespec(int64(d))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&duration)), 0, 0)
}

// measureCOW asks the kernel how much memory the child has to itself. When the parent
// writes to a page it gets a copy, and the original is then the child's alone.
func (o *Output) measureCOW() {
	o.measured, o.rested = o.written, 0
	text := o.transferProc(unix.SYS_READ, "/proc/self/smaps_rollup\x00", o.procText[:])
	_, text, _ = bytes.Cut(text, []byte("Private_Dirty:"))
	text, _, _ = bytes.Cut(text, []byte("kB"))
	var kiB int64
	for _, c := range text {
		if c != ' ' {
			kiB = kiB*10 + int64(c-'0')
		}
	}
	o.progress.cow.Store(kiB << 10)
}
