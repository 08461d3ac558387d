// Package web serves the inspector's page, and gives that connections to the server.
//
// # An ordinary client
//
// The package knows no commands. The page speaks RESP itself, through a WebSocket whose bytes go
// unread to a connection like any other:
//
//	page ── WebSocket ──> Server ── net.Pipe ──> the event loop ──> a client
//
// So AUTH, the ACLs, maxclients, the limits on buffers and CLIENT KILL apply with no code here, and
// a command may block or subscribe. The client goes when the tab does.
//
// # Other sites
//
// A browser lets any site open a WebSocket to any address, but says in Origin which site that is.
// And a site can have its own name resolve to 127.0.0.1, but then Host has that name. So both must
// name this server, by a name that only loopback has.
//
// The page is in the folder page, as it is served: one module for each view, with no build step.
package web

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/net/netutil"
)

//go:embed page
var files embed.FS

const (
	maxSessions    = 32 // a tab has two
	maxConnections = 2 * maxSessions
	maxHeaderBytes = 64 << 10 // cookies are shared among all the ports of localhost
	patience       = 30 * time.Second

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

// A Server serves the page.
type Server struct {
	http     http.Server
	connect  func(net.Conn)
	sessions chan struct{}

	ctx     context.Context
	cancel  context.CancelFunc
	serving sync.WaitGroup
}

// Serve takes over a listener. connect is given the server's end of each connection that a page
// makes, on some other goroutine.
func Serve(listener net.Listener, connect func(net.Conn), log *slog.Logger) *Server {
	s := &Server{connect: connect, sessions: make(chan struct{}, maxSessions)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /connect", s.session)
	routes.HandleFunc("GET /", serveFile)
	s.http = http.Server{
		Handler: guard(routes), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadTimeout: patience, WriteTimeout: patience, MaxHeaderBytes: maxHeaderBytes,
	}
	s.serving.Go(func() { _ = s.http.Serve(netutil.LimitListener(listener, maxConnections)) }) // it ends only with Close
	return s
}

// Close closes the listener and ends all sessions. It may be called on nil.
func (s *Server) Close() {
	if s != nil {
		s.cancel()
		s.http.Close()
		s.serving.Wait()
	}
}

func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Cache-Control", "no-cache")
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host):
			http.Error(w, "Open the inspector as localhost or 127.0.0.1.", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || r.URL.Path == "/connect"):
			http.Error(w, "Only the inspector's own page may ask for this.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopback allows any port, so that the page works through a tunnel.
func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1", "[::1]"}, strings.ToLower(host))
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	if path.Ext(r.URL.Path) == ".js" { // on Windows the registry may say otherwise, and a module would not load
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	page, _ := fs.Sub(files, "page") // fails only for a malformed name
	http.FileServerFS(page).ServeHTTP(w, r)
}

func (s *Server) session(w http.ResponseWriter, r *http.Request) {
	select {
	case s.sessions <- struct{}{}:
		defer func() { <-s.sessions }()
	default:
		http.Error(w, "Too many of the inspector's pages are open.", http.StatusServiceUnavailable)
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // it has replied
	}
	browser := websocket.NetConn(s.ctx, socket, websocket.MessageBinary)
	defer browser.Close()
	ours, theirs := net.Pipe()
	defer ours.Close()
	defer context.AfterFunc(s.ctx, func() { ours.Close() })() // a loop that has stopped never takes the other end
	s.connect(addressed{theirs, browser})
	go func() {
		_, _ = io.Copy(ours, browser)
		ours.Close()
	}()
	_, _ = io.Copy(impatient{browser}, ours) // however it ends, the session is over
}

// addressed is the end of a pipe, with the addresses of the browser's connection.
type addressed struct {
	net.Conn
	browser net.Conn
}

func (a addressed) LocalAddr() net.Addr  { return a.browser.LocalAddr() }
func (a addressed) RemoteAddr() net.Addr { return a.browser.RemoteAddr() }

// impatient gives up on a browser that has stopped reading.
type impatient struct{ conn net.Conn }

func (i impatient) Write(b []byte) (int, error) {
	if err := i.conn.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return i.conn.Write(b)
}
