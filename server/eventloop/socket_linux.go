package eventloop

import (
	"errors"
	"io"
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An epollSocket is a connection of the epoll transport.
type epollSocket struct {
	Conn
	e        *epoll
	fd       int
	watching uint32 // EPOLLIN until the input ends, and EPOLLOUT while output waits
}

func (e *epoll) open(fd int, peer net.Addr, client func(*Conn) Client) error {
	s := &epollSocket{e: e, fd: fd, watching: unix.EPOLLIN}
	local, err := unix.Getsockname(fd)
	if err = errors.Join(e.watch(fd, s.ready), err); err != nil {
		e.forget(fd)
		return err
	}
	s.Conn = Conn{LocalAddr: netAddr(local), RemoteAddr: peer, Descriptor: fd, socket: s}
	s.setOption(unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) // replies are sent whole, so Nagle could only delay them
	e.loop.accept(&s.Conn, client)
	return nil
}

// adopt goes on with a copy of the descriptor, of which the net package knows nothing.
func (e *epoll) adopt(conn net.Conn, client func(*Conn) Client) error {
	defer conn.Close()
	fd, err := descriptorOf(conn)
	if err == nil {
		fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	}
	if err != nil {
		return err
	}
	return e.open(fd, conn.RemoteAddr(), client) // getpeername would fail after a reset, with input still to read
}

func (s *epollSocket) ready(events uint32) {
	const trouble = unix.EPOLLERR | unix.EPOLLHUP // always reported; the next call says why
	if events&(unix.EPOLLOUT|trouble) != 0 && s.unsent > 0 {
		s.write()
	}
	switch {
	case s.broken || events&(unix.EPOLLIN|trouble) == 0: // nothing to read
	case s.watching&unix.EPOLLIN != 0:
		if s.mayRead() {
			s.read()
		}
	case events&trouble != 0: // its input had ended, so no read will tell of this
		s.fail()
	}
}

func (s *epollSocket) read() {
	input, room := s.e.input, s.room
	if room == nil {
		room = input[len(input):cap(input)]
	}
	switch n, errno := s.transfer(unix.SYS_RECVFROM, room, 0); {
	case errno == unix.EAGAIN:
	case errno != 0:
		s.fail()
	case n == 0: // the peer has closed its side
		s.watchFor(s.watching &^ unix.EPOLLIN)
		s.client.InputEnded()
	case s.room != nil:
		s.room = nil
		s.loop.Hurry() // as if the shared buffer were full
		s.client.Received(room[:n:n])
	default:
		s.e.input = input[:len(input)+n]
		s.client.Received(room[:n:n])
	}
}

// maxWritePerTurn, in bytes, keeps a fast reader of a long reply from holding up
// the other clients.
const maxWritePerTurn = 1 << 20

// write sends what the kernel will take. If some is left, it asks epoll to say when there is room.
func (s *epollSocket) write() {
	for budget := maxWritePerTurn; s.unsent > 0 && budget > 0; {
		buf := s.front()
		n, errno := s.transfer(unix.SYS_SENDTO, buf, 0)
		if errno == unix.EAGAIN {
			break
		}
		if errno != 0 {
			s.fail()
			return
		}
		s.wrote(n)
		budget -= n
		if n < len(buf) {
			break // the kernel's buffer is full
		}
	}
	if s.unsent > 0 {
		s.watchFor(s.watching | unix.EPOLLOUT)
	} else {
		s.watchFor(s.watching &^ unix.EPOLLOUT)
	}
}

func (s *epollSocket) writeNow(b []byte) int {
	n, _ := s.transfer(unix.SYS_SENDTO, b[:min(len(b), maxWritePerTurn)], unix.MSG_MORE)
	return max(n, 0) // the next write will meet any error again
}

// transfer receives or sends. The socket never blocks, so the call can be raw.
// These two calls go straight to the socket, where read and write would first
// pass through the checks that files need.
func (s *epollSocket) transfer(call uintptr, buf []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)), flags|unix.MSG_NOSIGNAL, 0, 0)
	return int(n), errno
}

func (s *epollSocket) watchFor(events uint32) {
	if events != s.watching && !s.broken {
		s.watching = events
		_ = s.e.control(unix.EPOLL_CTL_MOD, s.fd, events) // cannot fail for a watched descriptor
	}
}

func (s *epollSocket) inKernel() int { return queuedInKernel(s.fd) }

func queuedInKernel(fd int) int {
	bytes, _ := unix.IoctlGetUint32(fd, unix.SIOCOUTQ) // 0 if it will not say
	return int(bytes)
}

func (s *epollSocket) keepAlive(idle time.Duration) {
	if seconds := min(int(idle/time.Second), 32767); seconds > 0 { // the most that Linux takes
		s.setOption(unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1)
		s.setOption(unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, seconds)
		s.setOption(unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, max(seconds/keepAliveProbes, 1))
		s.setOption(unix.IPPROTO_TCP, unix.TCP_KEEPCNT, keepAliveProbes)
	}
}

// setOption ignores a refusal: a Unix socket has no TCP options, and needs none.
func (s *epollSocket) setOption(level, option, value int) {
	_ = unix.SetsockoptInt(s.fd, level, option, value)
}

func (s *epollSocket) close() { s.e.forget(s.fd) }

func netAddr(address unix.Sockaddr) net.Addr {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return &net.TCPAddr{IP: a.Addr[:], Port: a.Port}
	case *unix.SockaddrInet6:
		return &net.TCPAddr{IP: a.Addr[:], Port: a.Port}
	case *unix.SockaddrUnix:
		return &net.UnixAddr{Net: "unix", Name: a.Name}
	}
	return nil
}

func descriptorOf(socket io.Closer) (fd int, err error) {
	conn, ok := socket.(syscall.Conn)
	if !ok {
		return 0, errors.New("it has no descriptor for epoll to watch")
	}
	raw, err := conn.SyscallConn()
	if err == nil {
		err = raw.Control(func(descriptor uintptr) { fd = int(descriptor) })
	}
	return fd, err
}
