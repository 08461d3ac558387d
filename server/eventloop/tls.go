package eventloop

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"
)

// A secureSocket is what a goSocket needs for TLS, where shaking hands and saying goodbye both wait
// for the peer. Neither is done on the loop. A connection is accepted before its handshake, so the
// Handler counts it, and can close it, like any other.
type secureSocket struct {
	conn      *tls.Conn
	g         *goroutines
	shaken    atomic.Bool
	lingering bool // it is counted in g.lingering
}

const (
	handshakePatience = 10 * time.Second
	goodbyePatience   = 100 * time.Millisecond

	// A connection that the Handler turns away can be told why only after its handshake. So many
	// may wait for that, and others are just closed, or they could use up all descriptors.
	maxLingering = 16
)

// shakeHands runs on the connection's goroutine, and reports whether it succeeded.
func (s *secureSocket) shakeHands() bool {
	ctx, cancel := context.WithTimeout(context.Background(), handshakePatience)
	defer cancel()
	err := s.conn.HandshakeContext(ctx)
	s.shaken.Store(err == nil)
	if err != nil {
		level := slog.LevelInfo
		if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) { // as with a probe of the port
			level = slog.LevelDebug
		}
		s.g.loop.log.Log(ctx, level, "A TLS handshake failed", "addr", s.conn.RemoteAddr(), "error", err)
	}
	return err == nil
}

// mayLinger is asked before the last words to a peer are written.
func (s *secureSocket) mayLinger() bool {
	if !s.shaken.Load() && !s.lingering && s.g.lingering < maxLingering {
		s.lingering = true
		s.g.lingering++
	}
	return s.lingering || s.shaken.Load()
}

func (s *secureSocket) close() {
	if s.lingering {
		s.g.lingering--
	}
	s.g.running.Go(func() {
		defer time.AfterFunc(goodbyePatience, func() { s.conn.NetConn().Close() }).Stop()
		s.conn.Close()
	})
}
