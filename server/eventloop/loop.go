// Package eventloop lets one goroutine serve many connections. It is Redis's
// ae.c, and knows nothing of commands.
//
// # A turn
//
// The loop sleeps until there is something to do, and then takes one *turn*:
//
//	mail     from other goroutines       the *letters*: functions given to Post
//	wait     for a socket, a letter, or the next timer
//	read     each ready socket, once     Client.Received
//	execute  what was read               Handler.BeforeWrite
//	write    each connection's replies
//	timers   that are due                the functions given to After
//
// All of these run on the goroutine that called Run, one after another, so what
// they share needs no lock. Only Post and Stop may be called from elsewhere.
//
// # Transports
//
// A *transport* does the waiting, reading and writing. With epoll, on Linux, the
// loop's goroutine does all that itself (epoll_linux.go). The other transport
// gives each connection goroutines of its own, and leaves the loop only to
// execute, like the I/O threads of Redis 6 (goroutines.go).
//
// What has no descriptor to watch, such as a pipe within the program, is served by
// goroutines beside epoll. TLS is a layer above either transport (tls.go).
package eventloop

import (
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A Handler is the program that a Loop runs.
type Handler interface {
	// Accepted returns the Client that will hear about a new connection.
	Accepted(*Conn) Client
	// BeforeWrite ends the reading part of a turn. Received's data is valid until
	// it returns.
	BeforeWrite()
}

// A Client hears what happens on one connection.
type Client interface {
	// Received delivers input, at most once in a turn.
	Received(data []byte)
	// InputEnded says that the peer will send no more. It may still be reading,
	// unless the Conn is Broken. Either way it is for the Client to close it.
	InputEnded()
	// Drained says that all that was given to Send has been written, or dropped.
	Drained()
	// Closed is the last call.
	Closed()
}

type transport interface {
	// listen takes over a listener.
	listen(net.Listener) error
	// adopt takes over a connection.
	adopt(net.Conn, func(*Conn) Client) error
	// unlisten closes a listener, if it is one of its own.
	unlisten(net.Listener)
	// poll waits for events no longer than timeout, and delivers them. The data
	// that it delivers is its own again at the next call.
	poll(timeout time.Duration) error
	// wake ends the wait in poll. Any goroutine may call it, until close.
	wake()
	close()
}

const (
	maxEventsPerTurn = 256
	readBufferSize   = 16 << 10  // bytes; the least room that a read is given
	maxPiece         = 256 << 10 // bytes that are encrypted, or given to a goroutine to write, at a time
)

// A Loop is an event loop.
type Loop struct {
	warnedAt atomic.Int64 // see AcceptFailed

	handler   Handler
	transport transport
	beside    *goroutines // a second transport, beside epoll; nil until it is needed
	log       *slog.Logger

	conns    map[*Conn]struct{}
	toWrite  []*Conn // those that were given output in this turn
	buffers  bufferPool
	timers   timers
	hurried  bool
	stopping bool

	keepsProcessor bool

	// For TLS.
	afterPoll []func()
	decrypted []byte // this turn's input
	lingering int    // connections that wait for a handshake only to be told to go

	mailbox struct {
		sync.Mutex
		letters []func()
		closed  bool
	}
}

// New returns a Loop. It uses epoll where there is one, unless it is threaded.
func New(handler Handler, threaded bool, log *slog.Logger) (l *Loop, err error) {
	l = &Loop{handler: handler, log: log, conns: map[*Conn]struct{}{}}
	if threaded {
		l.transport = newGoroutines(l)
	} else {
		l.transport, err = newNativeTransport(l)
	}
	return l, err
}

// KeepProcessor lets the Loop hold on to one of Go's processors while it waits for the next request.
// It is for the only Loop of a process, and sees to it that other goroutines have a processor too,
// even on a single core.
func (l *Loop) KeepProcessor() {
	l.keepsProcessor = true
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}
}

// Run takes turns until Stop, and then closes the Loop.
func (l *Loop) Run() error {
	defer l.Close()
	ranTimers := false
	for {
		gotMail := l.readMail()
		if l.stopping {
			return l.finishWriting()
		}
		timeout := l.timers.untilNext()
		if gotMail || ranTimers { // they may have left replies to write, so do not sleep
			timeout = 0
		}
		if err := l.serve(timeout); err != nil {
			return err
		}
		ranTimers = l.timers.runDue()
	}
}

// serve is the middle of a turn: wait and read, execute, write.
func (l *Loop) serve(timeout time.Duration) error {
	l.hurried = false
	err := l.poll(timeout)
	l.handler.BeforeWrite()
	l.write()
	return err
}

// Hurry leaves the sockets that this turn has not yet read to the next.
func (l *Loop) Hurry() { l.hurried = true }

func (l *Loop) poll(timeout time.Duration) (err error) {
	due := l.afterPoll
	l.afterPoll, l.decrypted = nil, l.decrypted[:0]
	if len(due) > 0 {
		timeout = 0
	}
	if l.beside != nil {
		err = l.beside.pollWithHost(timeout)
	} else {
		err = l.transport.poll(timeout)
	}
	for _, f := range due {
		f()
	}
	return err
}

// afterNextPoll is Post for the loop's own I/O, which goes on when it has stopped reading mail.
func (l *Loop) afterNextPoll(f func()) { l.afterPoll = append(l.afterPoll, f) }

func (l *Loop) write() {
	for i := 0; i < len(l.toWrite); i++ { // a Client may send more meanwhile
		c := l.toWrite[i]
		l.toWrite[i], c.listed = nil, false
		if !c.broken {
			c.socket.write()
		}
	}
	l.toWrite = l.toWrite[:0]
}

// Turn takes one turn, without waiting and without timers. Long work calls it now and then, so
// that clients are still heard: loading before Run, or a script in the middle of another turn. In
// that case the outer turn's Received data is no longer valid, and a Conn whose Client is in the
// midst of a call must be paused.
func (l *Loop) Turn() error {
	l.readMail()
	return l.serve(0)
}

// Transport is the name of the transport in use.
func (l *Loop) Transport() string {
	if _, threaded := l.transport.(*goroutines); threaded {
		return "goroutines"
	}
	return "epoll"
}

// Listen accepts connections from a listener, which the Loop closes in the end.
func (l *Loop) Listen(listener net.Listener) error {
	_, isBare := listener.(syscall.Conn)
	return l.transportFor(isBare).listen(listener)
}

// transportFor chooses by whether a socket is *bare*: epoll cannot serve one that is wrapped.
func (l *Loop) transportFor(isBare bool) transport {
	if _, threaded := l.transport.(*goroutines); isBare || threaded {
		return l.transport
	}
	if l.beside == nil {
		l.beside = newGoroutines(l)
		l.beside.host = l.transport
	}
	return l.beside
}

// Unlisten closes a listener. The connections that came from it stay.
func (l *Loop) Unlisten(listener net.Listener) {
	l.transport.unlisten(listener)
	if l.beside != nil {
		l.beside.unlisten(listener)
	}
}

// finishWriting gives the last replies a moment to leave.
func (l *Loop) finishWriting() error {
	const patience = 100 * time.Millisecond
	l.handler.BeforeWrite()
	l.write()
	start := time.Now()
	for c := range l.conns {
		for c.unsent > 0 && time.Since(start) < patience {
			if err := l.poll(time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}

// Post has the loop's goroutine call f, at the start of the next turn.
func (l *Loop) Post(f func()) {
	m := &l.mailbox
	m.Lock()
	defer m.Unlock()
	if m.closed {
		return
	}
	m.letters = append(m.letters, f)
	if len(m.letters) == 1 {
		l.transport.wake()
	}
}

func (l *Loop) readMail() (got bool) {
	m := &l.mailbox
	m.Lock()
	letters := m.letters
	m.letters = nil
	m.Unlock()
	for _, f := range letters {
		f()
	}
	return len(letters) > 0
}

// Stop makes Run return once this turn is over.
func (l *Loop) Stop() { l.Post(func() { l.stopping = true }) }

func (l *Loop) accept(c *Conn, client func(*Conn) Client) {
	c.loop = l
	l.conns[c] = struct{}{}
	c.client = client(c)
}

// acceptPause is how long a listener rests after an error. Trying again at once,
// with no descriptor to spare, would only fail again.
const acceptPause = 100 * time.Millisecond

// AcceptFailed logs that, but not at every try. Any goroutine may call it.
func (l *Loop) AcceptFailed(err error) {
	const every = 10 // seconds
	if now := time.Now().Unix() / every; l.warnedAt.Swap(now) != now {
		l.log.Warn("Cannot accept connections; they wait until that passes", "error", err)
	}
}

// Close closes every connection and listener. It is for a Loop that will not Run.
func (l *Loop) Close() {
	l.mailbox.Lock()
	l.mailbox.closed = true
	l.mailbox.Unlock()
	for c := range l.conns {
		c.Close()
	}
	if l.beside != nil {
		l.beside.close()
	}
	l.transport.close()
}
