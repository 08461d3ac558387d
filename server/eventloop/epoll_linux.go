package eventloop

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// epoll is the transport in which the loop's goroutine does its own I/O. The
// kernel keeps the set of sockets that we watch, and epoll_wait returns those
// that are ready, at a cost that does not grow with the idle ones. It is level
// triggered: a socket is reported for as long as it is ready, so we may read a
// busy one only in part and come back to it.
type epoll struct {
	loop   *Loop
	fd     int
	wakeFD int // an eventfd, which other goroutines make readable

	watchers  []func(events uint32) // by descriptor
	listeners map[net.Listener]int  // their descriptors

	events  [maxEventsPerTurn]unix.EpollEvent
	pending []unix.EpollEvent // those that have not been handled yet
	busy    bool              // whether the last wait gave any

	// All the sockets of a turn are read into one buffer, so an idle connection
	// needs none. When it is full, the turn ends early.
	input []byte
}

const (
	inputSize         = 256 << 10 // bytes
	maxAcceptsPerTurn = 100
)

func newNativeTransport(l *Loop) (transport, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	e := &epoll{loop: l, fd: fd, listeners: map[net.Listener]int{}, input: make([]byte, 0, inputSize)}
	if e.wakeFD, err = unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC); err != nil {
		return nil, errors.Join(os.NewSyscallError("eventfd", err), unix.Close(fd))
	}
	return e, e.watch(e.wakeFD, func(uint32) {
		var count [8]byte
		_, _ = unix.Read(e.wakeFD, count[:]) // only to reset it
	})
}

// watch has poll call watcher whenever fd is readable.
func (e *epoll) watch(fd int, watcher func(events uint32)) error {
	if fd >= len(e.watchers) {
		e.watchers = append(e.watchers, make([]func(uint32), fd+1-len(e.watchers))...)
	}
	e.watchers[fd] = watcher
	return e.control(unix.EPOLL_CTL_ADD, fd, unix.EPOLLIN)
}

func (e *epoll) control(op, fd int, events uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(e.fd, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}))
}

// forget closes a descriptor. Closing alone would leave it in the kernel's set for
// as long as a forked child had a copy.
func (e *epoll) forget(fd int) {
	e.unwatch(fd)
	unix.Close(fd)
}

func (e *epoll) unwatch(fd int) {
	_ = e.control(unix.EPOLL_CTL_DEL, fd, 0) // fails only if it was never added
	e.watchers[fd] = nil
}

// poll waits for ready sockets, and calls the watcher of each. If the input buffer fills, or
// the loop is hurried, the rest stay pending for the next turn.
func (e *epoll) poll(timeout time.Duration) error {
	if len(e.pending) == 0 {
		n, err := e.wait(timeout)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("epoll_wait", err)
		}
		e.pending = e.events[:max(n, 0)]
	}
	e.input = e.input[:0]
	for len(e.pending) > 0 && inputSize-len(e.input) >= readBufferSize && !e.loop.hurried {
		event := e.pending[0]
		e.pending = e.pending[1:]
		// The descriptor may have been closed since, and even reused. Then it is
		// tried for nothing, which does no harm.
		if e.watchers[event.Fd] != nil {
			e.watchers[event.Fd](event.Events)
		}
	}
	return nil
}

// maxRawWait is the time after which Go's scheduler interrupts a goroutine anyway.
const maxRawWait = 10 * time.Millisecond

// wait first makes a raw call, of which Go's scheduler is not told. If it were, its monitor thread
// would wake every 20 µs to watch over the call, and slow a lone client by a quarter. While requests
// keep coming that call may even block: see KeepProcessor.
func (e *epoll) wait(timeout time.Duration) (n int, err error) {
	raw := e.rawPart(timeout)
	ready, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(e.fd), uintptr(unsafe.Pointer(&e.events)), maxEventsPerTurn, uintptr(millis(raw)), 0, 0)
	switch n = int(ready); {
	case errno != 0:
		n, err = 0, errno
	case n == 0 && timeout > raw:
		n, err = unix.EpollWait(e.fd, e.events[:], millis(timeout-raw))
	}
	e.busy = n > 0
	return n, err
}

func (e *epoll) rawPart(timeout time.Duration) time.Duration {
	if e.busy && e.loop.keepsProcessor {
		return min(timeout, maxRawWait)
	}
	return 0
}

// millis rounds up.
func millis(d time.Duration) int { return int((d + time.Millisecond - 1) / time.Millisecond) }

func (e *epoll) wake() {
	_, _ = unix.Write(e.wakeFD, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // fails only if it is as awake as can be
}

func (e *epoll) close() {
	for listener := range e.listeners {
		listener.Close()
	}
	unix.Close(e.wakeFD)
	unix.Close(e.fd)
}

// listen accepts from the listener's descriptor behind its back. The net package
// has made it non-blocking, and never accepts from it unless it is asked to.
func (e *epoll) listen(listener net.Listener) error {
	fd, err := descriptorOf(listener)
	if err != nil {
		listener.Close()
		return fmt.Errorf("listening on %v: %w", listener.Addr(), err)
	}
	e.listeners[listener] = fd
	return e.watch(fd, func(uint32) { e.accept(listener, fd) })
}

func (e *epoll) unlisten(listener net.Listener) {
	if fd, found := e.listeners[listener]; found {
		e.unwatch(fd)
		delete(e.listeners, listener)
		listener.Close()
	}
}

// heed changes what a listener is watched for, unless it has been closed since.
func (e *epoll) heed(listener net.Listener, events uint32) {
	if fd, found := e.listeners[listener]; found {
		_ = e.control(unix.EPOLL_CTL_MOD, fd, events) // cannot fail for a watched descriptor
	}
}

func (e *epoll) accept(listener net.Listener, listenerFD int) {
	for range maxAcceptsPerTurn {
		fd, peer, err := unix.Accept4(listenerFD, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		if err == nil {
			err = e.open(fd, netAddr(peer), e.loop.handler.Accepted)
		}
		switch {
		case err == nil || errors.Is(err, unix.ECONNABORTED):
		case errors.Is(err, unix.EAGAIN):
			return
		default:
			e.loop.AcceptFailed(err)
			e.heed(listener, 0)
			e.loop.After(acceptPause, func() { e.heed(listener, unix.EPOLLIN) })
			return
		}
	}
}
