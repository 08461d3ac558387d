// Package servertest tests the server from outside, as a client sees it.
//
// A Server runs in the test's own process, on one of the two Transports, and
// may read the time from a Clock that the test moves. A Client is a bare
// connection to it, or to a real Redis. It shares no code with the server and
// hides nothing: it sends any bytes, and each Reply keeps its type on the wire.
package servertest

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/server"
)

// A Setup says how to start a server. Every field is optional.
type Setup struct {
	File     string       // of settings, which those below override
	Settings []string     // as on the command line: "--timeout", "10"
	Clock    *Clock       // instead of the real time
	Random   rand.Source  // instead of real chance
	Listener net.Listener // instead of a free port on 127.0.0.1
	Page     net.Listener // for the inspector's page
	Dir      disk.Dir     // instead of a new temporary directory
}

// A Server is a running Redglass.
type Server struct {
	Addr net.Addr

	stopped chan struct{}
}

// Start runs a server with the given settings until the test ends.
func (tr Transport) Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	return tr.StartWith(t, Setup{Settings: settings})
}

// StartWith runs a server until the test ends. The test fails if the server
// stops with an error, or leaks memory.
func (tr Transport) StartWith(t testing.TB, setup Setup) *Server {
	t.Helper()
	settings := tr.Settings()
	if setup.Dir == nil {
		settings = append(settings, "--dir", t.TempDir())
	}
	if setup.File != "" {
		settings = append([]string{setup.File}, settings...)
	}
	cfg, err := config.Load(slices.Concat(settings, setup.Settings), nil)
	require.NoError(t, err)
	listener := setup.Listener
	if listener == nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
	}
	options := server.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Random: setup.Random, Dir: setup.Dir, PageListener: setup.Page}
	if setup.Clock != nil {
		options.Clock = setup.Clock.Read
	}
	s := &Server{Addr: listener.Addr(), stopped: make(chan struct{})}
	redglass, err := server.New(cfg, []net.Listener{listener}, options)
	require.NoError(t, err)

	// Not t.Context, which ends before the clean-ups that may still need the server.
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	go func() {
		defer close(s.stopped)
		assert.NoError(t, redglass.Run(ctx))
	}()
	t.Cleanup(func() {
		stop()
		s.AwaitStop(t)
		assert.NoError(t, redglass.Close())
	})
	return s
}

// Dial connects a new client.
func (s *Server) Dial(t testing.TB) *Client {
	t.Helper()
	return Dial(t, s.Addr.Network(), s.Addr.String())
}

// AwaitStop returns once the server has stopped.
func (s *Server) AwaitStop(t testing.TB) {
	t.Helper()
	select {
	case <-s.stopped:
	case <-time.After(patience):
		t.Fatal("the server did not stop")
	}
}
