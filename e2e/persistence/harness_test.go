package persistence

import (
	"context"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist/fork"
	"github.com/redglass/redglass/server"
)

// No test here is parallel. For a moment, one test's child would share another's locks.

const (
	rdbFile  = "dump.rdb"
	aofFile  = "appendonly.aof"
	aofDir   = "appendonlydir"
	manifest = aofDir + "/appendonly.aof.manifest"
	firstInc = aofDir + "/appendonly.aof.1.incr.aof"
)

// A folder is a data directory, in which servers come and go.
type folder struct {
	t     *testing.T
	dir   string
	clock *servertest.Clock // nil for the real time
}

func newFolder(t *testing.T) *folder { return &folder{t: t, dir: t.TempDir()} }

func (f *folder) withClock() *folder {
	f.clock = new(servertest.Clock)
	return f
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return string(content)
}

func (f *folder) write(name, content string) *folder {
	f.t.Helper()
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(content), 0o600))
	return f
}

func (f *folder) remove(name string) { require.NoError(f.t, os.Remove(f.path(name))) }

// files returns the content of each file that may hold data.
func (f *folder) files() map[string]string {
	files := map[string]string{}
	require.NoError(f.t, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, ".lock") && !strings.HasSuffix(name, ".log") {
			files[name] = f.read(name)
		}
		return err
	}))
	return files
}

// copy is cp -r.
func (f *folder) copy() *folder {
	twin := &folder{f.t, f.t.TempDir(), f.clock}
	require.NoError(f.t, os.CopyFS(twin.dir, os.DirFS(f.dir)))
	return twin
}

// date sets the time of a file to some way from now.
func (f *folder) date(name string, fromNow time.Duration) {
	require.NoError(f.t, os.Chtimes(f.path(name), time.Time{}, time.Now().Add(fromNow)))
}

// A node is a running server, ours or theirs, and a client of it.
type node struct {
	*servertest.Client
	t      *testing.T
	log    func() string
	exited func() bool
	err    error // with which ours has ended
}

// launch starts Redglass, and does not wait for it to load. Its client is not yet connected.
func (f *folder) launch(settings ...string) (n *node, addr string, ready <-chan struct{}) {
	t := f.t
	cfg, err := config.Load(append([]string{"--dir", f.dir}, settings...), nil)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	log, err := os.CreateTemp(f.dir, "*.log")
	require.NoError(t, err)
	t.Cleanup(func() { log.Close() })

	loaded, done := make(chan struct{}), make(chan struct{})
	n = &node{t: t, log: func() string { return f.read(filepath.Base(log.Name())) }, exited: func() bool { return isClosed(done) }}
	options := server.Options{Log: slog.New(slog.NewTextHandler(log, nil)), Ready: func() { close(loaded) }}
	if f.clock != nil {
		options.Clock = f.clock.Read
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	addr = listener.Addr().String()
	go func() {
		defer close(done)
		var s *server.Server
		if s, n.err = server.New(cfg, []net.Listener{listener}, options); n.err == nil {
			n.err = s.Run(ctx)
			assert.NoError(t, s.Close())
		}
	}()
	t.Cleanup(func() {
		stop()
		if <-done; t.Failed() {
			t.Log(n.log())
		}
	})
	return n, addr, loaded
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (f *folder) try(settings ...string) (*node, error) {
	n, addr, ready := f.launch(settings...)
	servertest.Await(f.t, "it has loaded, or failed to", func() bool { return isClosed(ready) || n.exited() })
	if n.exited() {
		return nil, n.err
	}
	n.Client = servertest.Dial(f.t, "tcp", addr)
	return n, nil
}

// start returns Redglass once it has loaded.
func (f *folder) start(settings ...string) *node {
	f.t.Helper()
	n, err := f.try(settings...)
	require.NoError(f.t, err)
	return n
}

// refusal returns why Redglass does not start. It must have changed no file.
func (f *folder) refusal(settings ...string) string {
	f.t.Helper()
	before := f.files()
	_, err := f.try(settings...)
	require.Error(f.t, err)
	require.Equal(f.t, before, f.files())
	return err.Error()
}

// startPeer returns a real server once it has loaded. It saves only as the settings say.
// Under everysec it might reply to a write that is not yet in its AOF.
func (f *folder) startPeer(r peer.Release, settings ...string) *node {
	t := f.t
	t.Helper()
	p, err := peer.Start(f.dir, append([]string{r.Need(t, "bin/redis-server"), "--hz", "200", "--appendfsync", "no"}, settings...)...)
	require.NoError(t, err)
	t.Cleanup(p.Stop)
	require.NoError(t, p.AwaitLoaded(t.Context()))
	return &node{Client: servertest.Dial(t, "tcp", p.Addr), t: t, log: p.Log, exited: func() bool {
		_, err := p.AwaitExit(t.Context())
		return err == nil
	}}
}

// play runs commands, one on each line or between semicolons. None may fail.
func (n *node) play(script string) *node {
	n.t.Helper()
	for line := range strings.Lines(strings.ReplaceAll(script, ";", "\n")) {
		if args := strings.Fields(line); len(args) > 0 {
			n.must(args...)
		}
	}
	return n
}

func (n *node) must(args ...string) servertest.Reply {
	n.t.Helper()
	reply := n.Do(args...)
	require.NotEqual(n.t, servertest.Error, reply.Kind, "%.60q: %s", args, reply)
	return reply
}

func (n *node) stop(options ...string) {
	n.t.Helper()
	n.Write(servertest.Encode(append([]string{"SHUTDOWN"}, options...)...))
	n.ExpectClosed()
	servertest.Await(n.t, "it has stopped", n.exited)
	require.NoError(n.t, n.err)
}

// crash leaves the files as a kill would.
func (n *node) crash() { n.stop("NOSAVE") }

func (n *node) awaitInfo(field, want string) {
	n.t.Helper()
	servertest.Await(n.t, field+" is "+want, func() bool { return n.Info("persistence")[field] == want })
}

// settle waits until no save or rewrite is running or scheduled.
func (n *node) settle() *node {
	n.t.Helper()
	servertest.Await(n.t, "it is idle", func() bool {
		info := n.Info("persistence")
		return info["aof_rewrite_scheduled"]+info["aof_rewrite_in_progress"]+info["rdb_bgsave_in_progress"] == "000"
	})
	return n
}

func (n *node) rewrite() *node { return n.play("BGREWRITEAOF").settle() }

func needFork(t *testing.T) {
	if !fork.Possible() {
		t.Skip("skipped: there is no fork in this build")
	}
}
