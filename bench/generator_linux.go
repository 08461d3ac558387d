package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// sampleEvery is how often a timed reply is compared in full. It is a prime,
	// so the sample visits every place in a batch, and both a do and its undo.
	sampleEvery = 61
	// patience is how long a server may stay silent.
	patience = 20 * time.Second
	// untimedDepth is the pipeline depth for loading and checking.
	untimedDepth = 512
	// mostBatch ends a batch of large requests early, in bytes.
	mostBatch = 4 << 20
	// leastRead is the room that a read is given, in bytes.
	leastRead = 64 << 10
	forever   = 24 * time.Hour
)

var errSilent = fmt.Errorf("no reply for %v", patience)

// A generator is the load on one server: many connections on one goroutine.
// Each connection sends a batch, and waits for all its replies before the next.
type generator struct {
	addr      string
	epoll     int
	conns     []conn
	listeners listeners
	events    []unix.EpollEvent
	// All connections share these buffers, which therefore stay in the cache.
	in, out []byte

	checker    checker
	checkEvery int // compare one reply in this many in full
	unchecked  int // replies since the last such one

	missed   []uint32 // the {k} of each miss, until the caller clears it
	allowOOM bool     // count such errors, which otherwise fail the run
	ooms     int

	inFlight  int           // batches
	answered  int           // requests, ever
	busy      time.Duration // spent outside empty polls, ever
	lastHeard time.Time
}

type conn struct {
	*socket
	wire    io.ReadWriter // the socket, or TLS over it
	batch   []request
	next    int    // batch[next:] await their replies
	partial []byte // the start of a reply whose end has not come
}

func (c *conn) waiting() bool { return c.next < len(c.batch) }

func (g *generator) close() {
	g.dismiss()
	for _, c := range g.conns {
		_ = c.Close() // nothing is left to lose
	}
	_ = unix.Close(g.epoll)
}

// finish sends all that src has, untimed, and compares every reply in full.
func (g *generator) finish(ctx context.Context, src source) error {
	g.checkEvery = 1
	return g.run(ctx, src, untimedDepth, time.Now().Add(forever))
}

// runFor keeps every connection busy for a while, then awaits the last replies.
func (g *generator) runFor(ctx context.Context, src source, depth int, d time.Duration) error {
	g.checkEvery = sampleEvery
	return g.run(ctx, src, depth, time.Now().Add(d))
}

// rush sends all that src has as fast as the server takes it.
func (g *generator) rush(ctx context.Context, src source, depth int) error {
	return g.runFor(ctx, src, depth, forever)
}

func (g *generator) run(ctx context.Context, src source, depth int, until time.Time) error {
	g.lastHeard = time.Now()
	for i := range g.conns {
		if err := g.send(ctx, i, src, depth); err != nil {
			return err
		}
	}
	g.busy += time.Since(g.lastHeard)
	refill := func(i int) error {
		if g.lastHeard.After(until) {
			return nil
		}
		return g.send(ctx, i, src, depth)
	}
	for g.inFlight > 0 || g.messagesDue() {
		if err := g.poll(ctx, refill); err != nil {
			return err
		}
	}
	return nil
}

// send writes the next batch of connection i, if src has any request for it.
func (g *generator) send(ctx context.Context, i int, src source, depth int) error {
	c := &g.conns[i]
	batch, out, n := c.batch[:cap(c.batch)], g.out[:0], 0
	for commands := 0; commands < depth && len(out) < mostBatch; n++ {
		if n == len(batch) {
			batch = append(batch, request{})
		}
		if !src(i, &batch[n]) {
			break
		}
		commands += batch[n].replies
		out = batch[n].command.append(out, &batch[n].draw)
	}
	c.batch, c.next, g.out = batch[:n], 0, out
	if n > 0 {
		g.inFlight++
	}
	if _, err := c.wire.Write(out); err != nil {
		return fmt.Errorf("sending: %w", err)
	}
	return ctx.Err()
}

// poll reads the replies that have come, and calls done for each connection
// whose batch they complete. It never sleeps: waking a sleeper on another core
// is work that the kernel would charge to the server's write.
func (g *generator) poll(ctx context.Context, done func(conn int) error) error {
	now := time.Now()
	ready, err := unix.EpollWait(g.epoll, g.events, 0)
	if err != nil && !errors.Is(err, unix.EINTR) {
		return err
	}
	if ready <= 0 {
		return g.stillWaiting(ctx, now)
	}
	g.lastHeard = now
	for _, event := range g.events[:ready] {
		if i := int(event.Fd) - len(g.conns); i >= 0 {
			if err := g.listen(i); err != nil {
				return err
			}
			continue
		}
		c := &g.conns[event.Fd]
		waited := c.waiting() // TLS has messages of its own
		if err := g.receive(c); err != nil {
			return err
		}
		if waited && !c.waiting() {
			g.inFlight--
			if err := done(int(event.Fd)); err != nil {
				return err
			}
		}
	}
	g.busy += time.Since(now)
	return ctx.Err()
}

// await polls until every batch is answered.
func (g *generator) await(ctx context.Context, meanwhile pastime) (err error) {
	for err == nil && g.inFlight > 0 {
		err = errors.Join(meanwhile(ctx), g.poll(ctx, func(int) error { return nil }))
	}
	return err
}

func (g *generator) stillWaiting(ctx context.Context, now time.Time) error {
	if now.Sub(g.lastHeard) > patience {
		return errSilent
	}
	return ctx.Err()
}

// read takes all that has come on a readable connection. The result starts with what was kept.
func (g *generator) read(c *conn) ([]byte, error) {
	buffer := &c.partial
	if len(c.partial) == 0 {
		g.in, buffer = g.in[:0], &g.in
	}
	for c.drained = false; ; {
		in := slices.Grow(*buffer, leastRead)
		n, err := c.wire.Read(in[len(in):cap(in)])
		*buffer = in[:len(in)+n]
		switch {
		case errors.Is(err, unix.EAGAIN):
			return *buffer, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("the server closed a connection")
		case err != nil:
			return nil, fmt.Errorf("receiving: %w", err)
		}
	}
}

// receive checks the replies that have come on a connection.
func (g *generator) receive(c *conn) error {
	in, err := g.read(c)
	if err != nil {
		return err
	}
	for len(in) > 0 {
		if !c.waiting() {
			return fmt.Errorf("more replies than requests: %.400q", in)
		}
		r := &c.batch[c.next]
		length := scanReplies(in, r.replies)
		if length == incomplete {
			break
		}
		switch {
		case length == refused && g.allowOOM && bytes.HasPrefix(in, []byte("-OOM ")):
			length = bytes.IndexByte(in, '\r') + 2
			g.ooms++
		case length == refused:
			return r.wrongReply(in)
		case !g.accepts(r, in[:length]):
			return r.wrongReply(in[:length])
		}
		in = in[length:]
		c.next++
		g.answered++
	}
	c.partial = append(c.partial[:0], in...)
	return nil
}

func (g *generator) accepts(r *request, reply []byte) bool {
	if r.mayMiss && string(reply) == "$-1\r\n" {
		g.missed = append(g.missed, r.draw[varKey])
		return true
	}
	if g.unchecked++; g.unchecked < g.checkEvery {
		return r.startsRight(reply)
	}
	g.unchecked = 0
	return g.checker.matches(r, reply)
}
