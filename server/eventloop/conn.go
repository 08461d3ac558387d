package eventloop

import (
	"net"
	"time"
)

// A Conn is one connection, and the output that waits to be written to it.
type Conn struct {
	LocalAddr, RemoteAddr net.Addr
	Descriptor            int // for people to see; 0 if the transport does not know it

	loop   *Loop
	socket socket
	client Client
	lower  *Conn // that carries its ciphertext, if it has TLS

	room []byte // see ReadInto

	queue  [][]byte // buffers, in order
	offset int      // bytes of the first that have been written
	unsent int

	listed        bool // in the loop's toWrite
	paused        bool
	closeWhenSent bool
	broken        bool // its socket is closed
	closed        bool
}

// A socket is a transport's side of a Conn.
type socket interface {
	// write writes from the queue without waiting, and sees to it that the rest
	// follows. It reports its progress through wrote.
	write()
	// writeNow writes what it can of b without waiting, or nothing.
	writeNow(b []byte) (written int)
	// inKernel is the bytes that have been written, but that the peer's system has yet to
	// take; or 0, where there is no telling.
	inKernel() int
	keepAlive(idle time.Duration)
	close()
}

// The kernel gives a silent peer up after this many probes, which take as long
// again as the silence before them.
const keepAliveProbes = 3

// KeepAlive has the kernel probe the peer once it has been idle for so long.
func (c *Conn) KeepAlive(idle time.Duration) { c.socket.keepAlive(idle) }

// Send queues output for the end of the turn. The Conn takes over buf, which
// should come from Loop.Buffer, and may be empty.
func (c *Conn) Send(buf []byte) {
	if len(buf) == 0 || c.broken {
		c.loop.buffers.put(buf)
		return
	}
	c.unsent += len(buf)
	// For a peer that is slow to read, pack small replies together. The first
	// buffer is left alone: a transport may be writing it.
	if last := len(c.queue) - 1; last > 0 && len(buf) <= cap(c.queue[last])-len(c.queue[last]) {
		c.queue[last] = append(c.queue[last], buf...)
		c.loop.buffers.put(buf)
	} else {
		c.queue = append(c.queue, buf)
	}
	if !c.listed {
		c.listed, c.loop.toWrite = true, append(c.loop.toWrite, c)
	}
}

// SendNow writes the start of b at once, unless other output is waiting, and says how much. The
// kernel may hold the end of it back for a Send, which must follow.
func (c *Conn) SendNow(b []byte) (sent int) {
	if c.unsent > 0 || c.broken || len(b) == 0 {
		return 0
	}
	return c.socket.writeNow(b)
}

// Pause stops or restarts reading, so that the kernel holds the peer back. It is
// for a Client that has input to work through: the loop does not sleep meanwhile.
func (c *Conn) Pause(paused bool) {
	c.paused = paused
	if c.lower != nil {
		c.lower.paused = paused
	}
}

// ReadInto offers a buffer for the next input, which a transport may use in place of its own.
func (c *Conn) ReadInto(room []byte) { c.room = room }

func (c *Conn) mayRead() bool { return !c.paused && !c.loop.stopping }

// Broken reports whether the peer has gone, so that all output is dropped.
func (c *Conn) Broken() bool { return c.broken }

// Unsent is the number of bytes that wait to be written.
func (c *Conn) Unsent() int { return c.unsent }

// Queued is the number of buffers that they are in.
func (c *Conn) Queued() int { return len(c.queue) }

// Backlog is Unsent and, if there is any, what the kernel holds ahead of it. It shows a slow
// peer's progress, where Unsent stands still until megabytes of the kernel's buffer are free.
func (c *Conn) Backlog() int {
	if c.unsent == 0 {
		return 0
	}
	return c.unsent + c.socket.inKernel()
}

// front is the next bytes to write. There must be some.
func (c *Conn) front() []byte { return c.queue[0][c.offset:] }

// wrote takes n bytes off the front.
func (c *Conn) wrote(n int) {
	c.unsent -= n
	c.offset += n
	if c.offset < len(c.queue[0]) {
		return
	}
	c.loop.buffers.put(c.queue[0])
	c.queue[0], c.offset = nil, 0
	if len(c.queue) > 1 {
		c.queue = c.queue[1:]
		return
	}
	c.queue = c.queue[:0]
	if c.closeWhenSent {
		c.Close()
	} else {
		c.client.Drained()
	}
}

// CloseWhenSent closes the connection once its output has been written.
func (c *Conn) CloseWhenSent() {
	c.closeWhenSent = true
	if c.unsent == 0 {
		c.Close()
	}
}

// Close closes the connection now, and drops its output.
func (c *Conn) Close() {
	if !c.closed {
		c.closed = true
		c.closeSocket()
		delete(c.loop.conns, c)
		c.client.Closed()
	}
}

func (c *Conn) closeSocket() {
	if !c.broken {
		c.broken, c.queue, c.unsent = true, nil, 0
		c.socket.close()
	}
}

// fail is for a socket that has given an error. The Client may yet have input to act
// on, so it is left to close the Conn.
func (c *Conn) fail() {
	switch {
	case c.broken:
	case c.closeWhenSent:
		c.Close()
	default:
		c.closeSocket()
		c.client.Drained()
		c.client.InputEnded()
	}
}
