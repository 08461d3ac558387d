package eventloop

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"time"
)

// A tunnel is TLS between two Conns. It is the socket of the one that the Handler knows, and the
// Client of a plain one, which a transport serves like any other:
//
//	Client <── text ──> Conn ── tunnel ── Conn <── ciphertext ──> socket
//
// The handshake comes first, on a goroutine, since it is long and crypto/tls cannot leave it half done.
// The upper Conn exists by then, so the Handler counts it and can close it.
type tunnel struct {
	Conn
	tls  *tls.Conn
	wire *wire

	sealed    int  // bytes at the front of the queue whose ciphertext the lower Conn is writing
	heard     bool // it has received something
	ended     bool // the peer has said that it will send no more
	lingering bool // it is counted in the loop's lingering
}

const (
	handshakePatience = 10 * time.Second
	goodbyePatience   = 100 * time.Millisecond

	// A connection that the Handler turns away can be told why only after its handshake. So many
	// may wait for that, and others are just closed, or they could use up all descriptors.
	maxLingering = 16
)

// Secure returns conn under TLS, in the form that Adopt takes. side is tls.Server or tls.Client.
func Secure(conn net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) *tls.Conn {
	return side(&wire{Conn: conn}, config)
}

func (l *Loop) openTunnel(secure *tls.Conn, client func(*Conn) Client) {
	t := &tunnel{tls: secure, wire: secure.NetConn().(*wire)}
	t.Conn = Conn{LocalAddr: secure.LocalAddr(), RemoteAddr: secure.RemoteAddr(), socket: t}
	withDescriptor(t.wire.Conn, func(fd int) { t.Descriptor = fd })
	l.accept(&t.Conn, client)
	go func() {
		err := shakeHands(secure, l.log)
		l.Post(func() {
			if err != nil || t.broken || l.Adopt(t.wire.Conn, t.attach) != nil {
				t.fail()
			}
		})
	}()
}

func shakeHands(conn *tls.Conn, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(context.Background(), handshakePatience)
	defer cancel()
	err := conn.HandshakeContext(ctx)
	if err != nil {
		level := slog.LevelInfo
		if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) { // as with a probe of the port
			level = slog.LevelDebug
		}
		log.Log(ctx, level, "A TLS handshake failed", "addr", conn.RemoteAddr(), "error", err)
	}
	return err
}

// attach puts the tunnel on its lower Conn.
func (t *tunnel) attach(lower *Conn) Client {
	t.lower, t.Descriptor, t.wire.onLoop = lower, lower.Descriptor, true
	lower.Pause(t.paused)
	t.loop.afterNextPoll(t.begin)
	return t
}

// begin delivers what the handshake has read beyond its own end, and writes what has waited for it.
func (t *tunnel) begin() {
	switch {
	case t.broken:
		t.lower.Close()
	case t.heard:
	case t.mayRead():
		t.Received(nil)
	default:
		t.loop.afterNextPoll(t.begin)
	}
	t.write()
}

// Received decrypts the whole records that have come. crypto/tls keeps the start of the next.
func (t *tunnel) Received(ciphertext []byte) {
	if t.broken || t.ended {
		return
	}
	t.heard, t.wire.in = true, ciphertext
	text, start := t.loop.decrypted, len(t.loop.decrypted)
	var err error
	for n := 0; err == nil; text = text[:len(text)+n] {
		text = slices.Grow(text, readBufferSize)
		n, err = t.tls.Read(text[len(text):cap(text)])
	}
	t.loop.decrypted, t.wire.in = text, nil
	t.sendCiphertext() // an alert, or the answer to a change of keys
	if len(text) > start {
		t.client.Received(slices.Clip(text[start:]))
	}
	switch {
	case errors.Is(err, io.EOF):
		t.InputEnded()
	case !errors.Is(err, errNoInput) || t.lower.unsent > 2*maxPiece: // it asks for such answers, and reads none
		t.fail()
	}
}

func (t *tunnel) InputEnded() {
	if !t.heard { // the end has come before begin
		t.Received(nil)
	}
	switch {
	case t.lower.broken:
		t.fail()
	case !t.ended && !t.broken:
		t.ended = true
		t.client.InputEnded()
	}
}

// write encrypts a piece of the queue, which counts as unsent until its ciphertext has left.
func (t *tunnel) write() {
	if t.lower == nil && t.closeWhenSent && !t.mayLinger() {
		t.fail()
	}
	if t.lower == nil || t.broken || t.sealed > 0 || t.unsent == 0 {
		return
	}
	t.wire.out = t.loop.Buffer()
	for i, from := 0, t.offset; i < len(t.queue) && t.sealed < maxPiece; i, from = i+1, 0 {
		text := t.queue[i][from:]
		n, err := t.tls.Write(text[:min(len(text), maxPiece-t.sealed)])
		t.sealed += n
		if err != nil {
			t.fail()
			return
		}
	}
	t.sendCiphertext()
	t.lower.socket.write() // at once, so that the next connection can use the same buffer
}

func (t *tunnel) sendCiphertext() {
	if t.wire.out != nil {
		t.lower.Send(t.wire.out)
		t.wire.out = nil
	}
}

// Drained leaves the next piece to the next turn, lest a fast reader hold up the others.
func (t *tunnel) Drained() {
	for t.sealed > 0 && !t.broken && !t.lower.broken {
		n := min(t.sealed, len(t.front()))
		t.sealed -= n
		t.wrote(n)
	}
	if t.unsent > 0 {
		t.loop.afterNextPoll(t.write)
	}
}

func (t *tunnel) Closed() {}

// mayLinger is asked when the last words to a peer must wait for its handshake.
func (t *tunnel) mayLinger() bool {
	if !t.lingering && t.loop.lingering < maxLingering {
		t.lingering = true
		t.loop.lingering++
	}
	return t.lingering
}

func (t *tunnel) close() {
	if t.lingering {
		t.loop.lingering--
	}
	switch lower := t.lower; {
	case lower == nil:
		t.wire.Close()
	case lower.broken || lower.unsent > 0:
		lower.Close()
	default:
		_ = t.tls.CloseWrite() // it says goodbye, if it still can
		t.sendCiphertext()
		lower.CloseWhenSent()
		if !lower.broken {
			lower.socket.write()
		}
		if !lower.closed {
			t.loop.After(goodbyePatience, lower.Close)
		}
	}
}

func (t *tunnel) writeNow([]byte) int { return 0 }

func (t *tunnel) inKernel() int {
	if t.lower == nil {
		return 0
	}
	return t.lower.unsent + t.lower.socket.inKernel() - t.sealed // which Unsent counts too
}

func (t *tunnel) keepAlive(idle time.Duration) {
	if t.lower == nil {
		keepAlive(t.wire.Conn, idle)
	} else {
		t.lower.KeepAlive(idle)
	}
}

// A wire is what crypto/tls reads and writes: a real connection at first, and on the loop two
// slices, so that it never waits.
type wire struct {
	net.Conn
	onLoop  bool
	in, out []byte
}

// errNoInput is the one kind of error after which crypto/tls can read on.
var errNoInput = os.ErrDeadlineExceeded

func (w *wire) Read(b []byte) (int, error) {
	switch {
	case !w.onLoop:
		return w.Conn.Read(b)
	case len(w.in) == 0:
		return 0, errNoInput
	}
	n := copy(b, w.in)
	w.in = w.in[n:]
	return n, nil
}

func (w *wire) Write(b []byte) (int, error) {
	if !w.onLoop {
		return w.Conn.Write(b)
	}
	w.out = append(w.out, b...)
	return len(b), nil
}

func (w *wire) SetWriteDeadline(t time.Time) error {
	if w.onLoop {
		return nil
	}
	return w.Conn.SetWriteDeadline(t)
}
