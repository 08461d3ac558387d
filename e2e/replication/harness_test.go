package replication

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A node is a server, and a client of it.
type node struct {
	*servertest.Client
	t       *testing.T
	server  *servertest.Server // nil for a real one
	address string
	clock   *servertest.Clock
}

// start runs a server with DEBUG, and with nothing on disk unless the settings ask for that.
func start(t *testing.T, settings string) *node {
	t.Helper()
	return startOn(t, servertest.Epoll, settings)
}

func startOn(t *testing.T, tr servertest.Transport, settings string) *node {
	t.Helper()
	clock := new(servertest.Clock)
	all := append([]string{"--enable-debug-command", "yes", "--appendonly", "no", "--save", ""}, strings.Fields(settings)...)
	s := tr.StartWith(t, servertest.Setup{Settings: all, Clock: clock})
	return &node{Client: s.Dial(t), t: t, server: s, address: s.Addr.String(), clock: clock}
}

func startReal(t *testing.T, r peer.Release, settings string) *node {
	t.Helper()
	address := r.Serve(t, strings.Fields("--enable-debug-command yes --repl-diskless-sync-delay 0 "+settings)...)
	return &node{Client: servertest.Dial(t, "tcp", address), t: t, address: address}
}

// pair returns a primary with some keys, and a replica that is in step with it.
func pair(t *testing.T, settings string) (primary, replica *node) {
	t.Helper()
	primary = start(t, settings).play("DEBUG POPULATE 100")
	return primary, start(t, settings).follow(primary.address).inStepWith(primary)
}

func (n *node) another() *node {
	other := *n
	other.Client = servertest.Dial(n.t, "tcp", n.address)
	return &other
}

// play sends commands that are separated by semicolons. None may fail.
func (n *node) play(script string, args ...any) *node {
	n.t.Helper()
	for command := range strings.SplitSeq(fmt.Sprintf(script, args...), ";") {
		reply := n.Do(strings.Fields(command)...).String()
		require.NotEqual(n.t, "-", reply[:1], "%s: %s", command, reply)
	}
	return n
}

func (n *node) ask(command string) string { return n.Do(strings.Fields(command)...).String() }

// timeOut sends a command that must block, and makes a second pass.
func (n *node) timeOut(command string) string {
	n.t.Helper()
	n.Write(command + "\r\n")
	n.another().await("blocked_clients", "1").clock.Advance(time.Second)
	return n.Read().String()
}

func (n *node) follow(address string) *node {
	n.t.Helper()
	return n.play("REPLICAOF %s", strings.Replace(address, ":", " ", 1))
}

func (n *node) field(name string) string { return n.Info()[name] }

func (n *node) await(field, want string) *node {
	n.t.Helper()
	servertest.Await(n.t, field+" is "+want, func() bool { return n.field(field) == want })
	return n
}

// hurry is await for what takes seconds, which it makes pass.
func (n *node) hurry(field, want string) *node {
	n.t.Helper()
	servertest.Await(n.t, field+" is "+want, func() bool {
		done := n.field(field) == want
		if !done {
			n.clock.Advance(20 * time.Millisecond)
		}
		return done
	})
	return n
}

// inStepWith waits until n has all of another's stream, and demands the same data.
func (n *node) inStepWith(primary *node) *node {
	n.t.Helper()
	servertest.Await(n.t, "it is in step", func() bool {
		ours, theirs := n.Info("replication"), primary.Info("replication")
		if ours["master_link_status"] != "up" && ours["master_sync_in_progress"] == "0" && n.clock != nil {
			n.clock.Advance(20 * time.Millisecond) // towards its next try
		}
		if strings.Contains(fmt.Sprint(theirs), "state=wait_bgsave") && primary.clock != nil {
			primary.clock.Advance(20 * time.Millisecond) // it rests between two forks for a replica that has not acknowledged
		}
		return ours["master_link_status"] == "up" && ours["master_replid"] == theirs["master_replid"] &&
			ours["master_repl_offset"] == theirs["master_repl_offset"]
	})
	require.Equal(n.t, primary.ask("DEBUG DIGEST"), n.ask("DEBUG DIGEST"))
	return n
}

// syncs are the full ones and the partial ones that n has served.
func (n *node) syncs() [2]int { return [2]int{n.InfoInt("sync_full"), n.InfoInt("sync_partial_ok")} }

func listen(t *testing.T, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

type tap struct {
	address string
	gate    sync.RWMutex // is locked while the link is stalled
	stalled bool
}

func newTap(t *testing.T, to *node) *tap {
	p := new(tap)
	p.address = listen(t, func(near net.Conn) {
		if far, err := net.Dial("tcp", to.address); err == nil {
			go p.pass(far, near)
			p.pass(near, far)
		}
	})
	t.Cleanup(func() { p.stall(false) })
	return p
}

func (p *tap) pass(to, from net.Conn) {
	defer to.Close()
	buf := make([]byte, 64<<10)
	for {
		n, err := from.Read(buf)
		p.gate.RLock()
		p.gate.RUnlock() //nolint:staticcheck // it only waits
		if _, writeErr := to.Write(buf[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func (p *tap) stall(on bool) {
	switch {
	case on && !p.stalled:
		p.gate.Lock()
	case !on && p.stalled:
		p.gate.Unlock()
	}
	p.stalled = on
}

const (
	mockID   = "0123456789012345678901234567890123456789"
	mockMark = "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
	resync   = "\n+FULLRESYNC " + mockID + " 100\r\n\n\n"
)

// mock returns the address of a primary that shakes hands, and hands the test each connection once that has sent PSYNC.
func mock(t *testing.T) (address string, links <-chan net.Conn) {
	accepted := make(chan net.Conn)
	return listen(t, func(conn net.Conn) {
		in := bufio.NewScanner(conn)
		for in.Scan() && in.Text() != "PSYNC" {
			if in.Text() == "PING" || in.Text() == "REPLCONF" {
				_, _ = io.WriteString(conn, "+OK\r\n")
			}
		}
		select {
		case accepted <- conn:
			_, _ = io.Copy(io.Discard, conn)
		case <-t.Context().Done():
		}
	}), accepted
}

func write(t *testing.T, conn net.Conn, parts ...string) {
	t.Helper()
	_, err := io.WriteString(conn, strings.Join(parts, ""))
	require.NoError(t, err)
}

// snapshot is the RDB file of a node's data.
func (n *node) snapshot() string {
	conn, err := net.Dial("tcp", n.address)
	require.NoError(n.t, err)
	defer conn.Close()
	write(n.t, conn, "REPLCONF rdb-only 1\r\nSYNC\r\n")
	all, err := io.ReadAll(conn)
	require.NoError(n.t, err)
	return string(all[strings.Index(string(all), "REDIS"):])
}

func sized(snapshot string) string { return fmt.Sprintf("$%d\r\n%s", len(snapshot), snapshot) }

func marked(snapshot string) string { return "$EOF:" + mockMark + "\r\n" + snapshot + mockMark }

func encode(script string) (wire string) {
	for command := range strings.SplitSeq(script, ";") {
		wire += servertest.Encode(strings.Fields(command)...)
	}
	return wire
}
