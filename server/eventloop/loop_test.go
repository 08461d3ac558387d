package eventloop

import (
	"bytes"
	"crypto/tls"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = 20 * time.Second

// A rig is a running Loop that echoes its input.
type rig struct {
	*Loop
	t        *testing.T
	addr     string
	tls      *tls.Config // for both ends, if any
	accepted chan *echo
	stopped  chan error
}

type echo struct {
	*Conn
	events   chan string
	received int // bytes
}

func (r *rig) Accepted(c *Conn) Client {
	e := &echo{Conn: c, events: make(chan string, 1000)}
	r.accepted <- e
	return e
}

func (r *rig) BeforeWrite() {}

func (e *echo) Received(data []byte) {
	e.received += len(data)
	e.Send(append(e.loop.Buffer(), data...))
}

func (e *echo) InputEnded() { e.events <- "ended" }
func (e *echo) Drained()    { e.events <- "drained" }
func (e *echo) Closed()     { e.events <- "closed" }

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
		panic("unreachable")
	}
}

func start(t *testing.T, threaded bool, secured *tls.Config) *rig {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if secured != nil {
		listener = tlsListener{listener, secured}
	}
	r := &rig{t: t, tls: secured, addr: listener.Addr().String(), accepted: make(chan *echo, 100), stopped: make(chan error, 1)}
	r.Loop, err = New(r, threaded, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, r.Listen(listener))
	go func() {
		r.stopped <- r.Run()
		close(r.stopped)
	}()
	t.Cleanup(r.stop)
	return r
}

func (r *rig) stop() {
	r.Stop()
	require.NoError(r.t, receive(r.t, r.stopped))
}

func eachTransport(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("native", func(t *testing.T) { test(t, start(t, false, nil)) })
	t.Run("goroutines", func(t *testing.T) { test(t, start(t, true, nil)) })
	eachWithTLS(t, test)
}

// A farEnd is the client's end of a connection.
type farEnd struct {
	halfCloser
	tcp *net.TCPConn
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// dial returns both ends of a new connection.
func (r *rig) dial() (farEnd, *echo) {
	conn, err := net.Dial("tcp", r.addr)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	require.NoError(r.t, conn.SetDeadline(time.Now().Add(patience)))
	tcp, e := conn.(*net.TCPConn), receive(r.t, r.accepted)
	if r.tls == nil {
		return farEnd{tcp, tcp}, e
	}
	secure := tls.Client(tcp, r.tls)
	require.NoError(r.t, secure.Handshake())
	r.awaitHandshake(e)
	return farEnd{secure, tcp}, e
}

func (r *rig) awaitHandshake(e *echo) {
	for shaken := false; !shaken; {
		r.do(func() { shaken = e.lower != nil })
	}
}

// do runs f on the loop, and waits for it.
func (r *rig) do(f func()) {
	done := make(chan struct{})
	r.Post(func() { f(); close(done) })
	receive(r.t, done)
}

// flood sends more than a socket holds, in buffers large and small.
func (r *rig) flood(e *echo) []byte {
	output := make([]byte, 16<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(output)
	r.do(func() {
		for piece := range slices.Chunk(output, 1<<20) {
			for _, part := range [][]byte{piece[:10], piece[10:20], piece[20:30], piece[30:]} {
				e.Send(append(r.Buffer(), part...))
			}
		}
	})
	return output
}

func requireRead(t *testing.T, from net.Conn, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(from, got)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "the output is garbled")
}

func requireEOF(t *testing.T, from net.Conn) {
	t.Helper()
	_, err := from.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
}

func (r *rig) requireEcho() {
	conn, _ := r.dial()
	_, err := conn.Write([]byte("hello"))
	require.NoError(r.t, err)
	requireRead(r.t, conn, []byte("hello"))
	conn.Close()
}

func TestTimersRunInOrderAndNeverEarly(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		// Setting a timer may take any time, so each is due between two moments.
		type window struct{ from, to time.Time }
		fired := make(chan *window, 10)
		r.do(func() {
			r.After(time.Hour, func() { t.Error("an hour has not passed") })
			for _, ms := range []time.Duration{30, 10, 0, 40, 20} {
				due := &window{from: time.Now().Add(ms * time.Millisecond)}
				r.After(ms*time.Millisecond, func() {
					assert.False(t, time.Now().Before(due.from))
					fired <- due
				})
				due.to = time.Now().Add(ms * time.Millisecond)
			}
		})
		last := new(window)
		for range 5 {
			next := receive(t, fired)
			assert.False(t, next.to.Before(last.from))
			last = next
		}
	})
}

func TestBusyTimersAndLettersLeaveSocketsTheirTurn(t *testing.T) {
	eachTransport(t, func(_ *testing.T, r *rig) {
		var timer, letter func()
		timer = func() { r.After(0, timer) }
		letter = func() { r.Post(letter) }
		r.Post(timer)
		r.Post(letter)
		r.requireEcho()
	})
}

func TestPostAndStopFromOtherGoroutines(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		for range 200 {
			r.do(func() {}) // each must wake a loop that has nothing else to wait for
		}
		var next [4]int
		var senders sync.WaitGroup
		for sender := range next {
			senders.Go(func() {
				for i := range 1000 {
					r.Post(func() { assert.Equal(t, next[sender], i); next[sender]++ })
				}
			})
		}
		senders.Wait()
		for range 4 {
			senders.Go(r.Stop)
		}
		r.stop()
		senders.Wait()
		assert.Equal(t, [4]int{1000, 1000, 1000, 1000}, next)
	})
}

func TestALoopThatKeepsItsProcessorLeavesOneForTheOthers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := start(t, false, nil)
	r.do(r.KeepProcessor)
	require.Equal(t, 2, runtime.GOMAXPROCS(0))

	// The loop still serves sockets and timers, and lets the collector stop the world.
	for _, delay := range []time.Duration{time.Millisecond, 30 * time.Millisecond} {
		r.requireEcho()
		runtime.GC()
		rang := make(chan struct{}, 1)
		r.do(func() { r.After(delay, func() { rang <- struct{}{} }) })
		receive(t, rang)
	}
}

func TestSlowReaderHoldsUpNobody(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		conn, e := r.dial()
		output := r.flood(e)
		r.requireEcho()
		r.do(func() { assert.Positive(t, e.Unsent()) })
		assert.Empty(t, e.events)

		requireRead(t, conn, output)
		assert.Equal(t, "drained", receive(t, e.events))
		r.do(func() { assert.Zero(t, e.Unsent()) })
	})
}

func TestCloseWhenSent(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		conn, e := r.dial()
		output := r.flood(e)
		r.do(e.CloseWhenSent)
		requireRead(t, conn, output)
		requireEOF(t, conn)
		assert.Equal(t, "closed", receive(t, e.events))

		conn, e = r.dial()
		r.do(e.CloseWhenSent)
		requireEOF(t, conn)
	})
}

func TestHalfClosedPeerStillReads(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		conn, e := r.dial()
		require.NoError(t, conn.CloseWrite())
		assert.Equal(t, "ended", receive(t, e.events))
		requireRead(t, conn, r.flood(e))
		assert.Equal(t, "drained", receive(t, e.events), "the end is reported once")
	})
}

func TestPeerThatResetsLeavesTheClientToClose(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		for _, state := range []string{"idle", "flooded", "half closed and flooded"} {
			conn, e := r.dial()
			if state == "half closed and flooded" {
				require.NoError(t, conn.CloseWrite())
			}
			if state != "idle" {
				r.flood(e)
			}
			require.NoError(t, conn.tcp.SetLinger(0))
			conn.tcp.Close()
			for broken := false; !broken; { // a read may see a plain end before a write sees the error
				require.NotEqual(t, "closed", receive(t, e.events), state)
				r.do(func() { broken = e.Broken() })
			}
			r.do(func() {
				e.Send([]byte("too late"))
				assert.Zero(t, e.Unsent())
				e.CloseWhenSent()
				e.Close()
			})
			for receive(t, e.events) != "closed" {
				continue
			}
			r.requireEcho()
			assert.Empty(t, e.events, state)
		}
	})
}

func TestRunLeavesNothingBehind(t *testing.T) {
	descriptors := func() int {
		open, _ := os.ReadDir("/proc/self/fd") // elsewhere only goroutines are counted
		return len(open)
	}
	start(t, true, nil).stop() // Go's own poller keeps its descriptors
	secured := selfSigned(t)
	for i, settings := range []*tls.Config{nil, nil, secured, secured} {
		goroutines, open := runtime.NumGoroutine(), descriptors()
		r := start(t, i%2 == 1, settings)
		idle, idleEnd := r.dial()
		stuck, stuckEnd := r.dial()
		r.flood(stuckEnd)
		r.stop()
		assert.Equal(t, "closed", receive(t, idleEnd.events))
		assert.Equal(t, "closed", receive(t, stuckEnd.events))
		requireEOF(t, idle)
		idle.Close()
		stuck.Close()

		assert.Equal(t, open, descriptors())
		for deadline := time.Now().Add(patience); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
			require.True(t, time.Now().Before(deadline), "a goroutine is left")
		}
	}
}
