package access

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestRewriteKeepsSettingsAndUsers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and permissions")
	}
	dir := t.TempDir()
	file, link := writeFile(t, dir, "real.conf", "# Ours\nmaxmemory 1gb\nuser ann on >secret +@all\n"), filepath.Join(dir, "redis.conf")
	require.NoError(t, os.Chmod(file, 0o664))
	require.NoError(t, os.Symlink(file, link))
	setup := servertest.Setup{File: link, Settings: []string{"--dir", dir, "--appendonly", "no"}}

	s := servertest.Epoll.StartWith(t, setup)
	c := s.Dial(t)
	const password = "\"it's\" \\\n\xff"
	c.Check("+OK", "CONFIG", "SET", "requirepass", password, "save", "5 6 7 8", "client-output-buffer-limit", "normal 1gb 1gb 3")
	c.Check("+OK", "ACL", "SETUSER", "o'neil", `~"`, "%R~*", "%W~*", "~b", `("~a)" "&'" +get)`)
	ok(c, "CONFIG REWRITE")
	settings, users := c.Do("CONFIG", "GET", "*"), c.Do("ACL", "LIST")
	stop(t, s, c)

	assert.Regexp(t, "^# Ours\nmaxmemory 1gb\nuser ann on sanitize-payload #", readFile(t, file))
	assert.NotContains(t, readFile(t, file), "user default", "it would override a later change to requirepass")
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o664), info.Mode().Perm())

	c = servertest.Epoll.StartWith(t, setup).Dial(t)
	c.Check("+OK", "AUTH", password)
	assert.Equal(t, settings, c.Do("CONFIG", "GET", "*"))
	assert.Equal(t, users, c.Do("ACL", "LIST"))

	redis := servertest.Dial(t, "tcp", peer.Redis74.Serve(t, link))
	redis.Check("+OK", "AUTH", password)
	redis.Check(`*["ann" "default" "o'neil"]`, "ACL", "USERS")
}

func refuses(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	if err == nil {
		conn.Close()
	}
	return err != nil
}

func TestChangingThePort(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	_, takenPort, _ := net.SplitHostPort(taken.Addr().String())

	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s, port := tr.Start(t, "--bind", "127.0.0.1", "--enable-protected-configs", "yes"), peer.NeedPort(t)
		c := s.Dial(t)
		c.Check("-ERR CONFIG SET failed (possibly related to argument 'port') - Unable to listen on this port. Check server logs.",
			"CONFIG", "SET", "hz", "20", "port", takenPort)
		assert.Contains(t, c.Do("CONFIG", "SET", "port", port, "dir", "missing").Text, "argument 'dir'")
		assert.True(t, refuses(local(port)))
		s.Dial(t).Check(`*["hz" "10"]`, "CONFIG", "GET", "hz")

		ok(c, "CONFIG SET port "+port)
		assert.Equal(t, port, servertest.Dial(t, "tcp", local(port)).Info()["tcp_port"])
		c.Check("+OK", "CONFIG", "SET", "bind", "")
		assert.True(t, refuses(local(port)))
		ok(c, "CONFIG SET bind 127.0.0.1")
		servertest.Dial(t, "tcp", local(port)).Check("+PONG", "PING")
	})
}

func TestChangingTheDirectory(t *testing.T) {
	from, to, busy := t.TempDir(), t.TempDir(), t.TempDir()
	writeFile(t, to, "appendonly.aof", "somebody's")
	servertest.Epoll.Start(t, "--dir", busy)
	s := servertest.Epoll.Start(t, "--dir", from, "--enable-protected-configs", "local")
	c := s.Dial(t)
	ok(c, "SET a 1")
	assert.Contains(t, c.Do("CONFIG", "SET", "dir", busy).Text, "in use by another server")
	ok(c, "SET b 2")
	assert.Contains(t, readFile(t, filepath.Join(from, "appendonly.aof")), "\r\nb\r\n", "the AOF goes on after a failure")
	c.Write("MULTI\r\n" + servertest.Encode("CONFIG", "SET", "dir", to))
	c.Expect("+OK", "+QUEUED")
	assert.Contains(t, c.Do("EXEC").Texts()[0], "inside a transaction")

	c.Write("BGSAVE\r\n" + servertest.Encode("CONFIG", "SET", "dir", to, "dbfilename", "new.rdb") + "SAVE\r\nSET c 3\r\n")
	c.Expect("+Background saving started", "+OK", "+OK", "+OK")
	assert.FileExists(t, filepath.Join(from, "dump.rdb"))
	assert.FileExists(t, filepath.Join(to, "new.rdb"))
	assert.Equal(t, "somebody's", readFile(t, filepath.Join(to, "appendonly.aof.unused-1")))

	for _, dir := range []string{from, to} { // the old one is free while the server still runs
		want := ":2"
		if dir == to {
			stop(t, s, c)
			want = ":3"
		}
		next := servertest.Epoll.Start(t, "--dir", dir, "--dbfilename", "new.rdb").Dial(t)
		servertest.Await(t, "it has loaded "+want, func() bool { return next.Do("DBSIZE").String() == want })
	}
}

func TestTheDirectoryStaysWhileDataIsLoaded(t *testing.T) {
	settings := []string{"--dir", t.TempDir(), "--appendonly", "no", "--enable-protected-configs", "yes", "--enable-debug-command", "yes"}
	c := servertest.Epoll.Start(t, settings...).Dial(t)
	ok(c, "DEBUG POPULATE 100000")
	ok(c, "SAVE")
	c = servertest.Epoll.Start(t, append(settings, "--key-load-delay", "1000")...).Dial(t)
	assert.Regexp(t, "^LOADING", c.Do("CONFIG", "SET", "dir", t.TempDir()).Text)
	ok(c, "CONFIG SET hz 20")
}

// A remoteListener makes clients on loopback seem to come from another machine.
type remoteListener struct{ net.Listener }

type remoteConn struct{ net.Conn }

func (l remoteListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return remoteConn{conn}, err
}

func (remoteConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 1} }

func startRemote(t *testing.T, settings ...string) *servertest.Server {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return servertest.Epoll.StartWith(t, servertest.Setup{Listener: remoteListener{l}, Settings: settings})
}

func TestWhatMustBeEnabled(t *testing.T) {
	for setting, request := range map[string][]string{
		"--enable-debug-command":     {"DEBUG", "SLEEP", "0"},
		"--enable-module-command":    {"MODULE", "UNLOAD", "none"},
		"--enable-protected-configs": {"CONFIG", "SET", "dbfilename", "other.rdb"},
	} {
		const refusal = "command not allowed|protected config"
		assert.Regexp(t, refusal, servertest.Epoll.Start(t).Dial(t).Do(request...).Text)
		assert.NotRegexp(t, refusal, servertest.Epoll.Start(t, setting, "local").Dial(t).Do(request...).Text)
		assert.Regexp(t, refusal, startRemote(t, setting, "local", "--protected-mode", "no").Dial(t).Do(request...).Text)
		assert.NotRegexp(t, refusal, startRemote(t, setting, "yes", "--protected-mode", "no").Dial(t).Do(request...).Text)
	}
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		c.Check("*[]", "MODULE", "LIST")
		ok(c, "MULTI")
		assert.Regexp(t, `^ERR DEBUG command not allowed. If the enable-debug-command option is set to "local"`, c.Do("DEBUG", "SLEEP", "0").Text)
		assert.Regexp(t, "^EXECABORT", c.Do("EXEC").Text)
	})
}

func TestProtectedModeGoesByTheDefaultUser(t *testing.T) {
	assert.Regexp(t, "^DENIED", startRemote(t, "--user", "ann", "on", ">secret").Dial(t).Read().Text)
	assert.Regexp(t, "^NOAUTH", startRemote(t, "--user", "default", "on", ">secret").Dial(t).Do("PING").Text)
	assert.Regexp(t, "^NOAUTH", startRemote(t, "--user", "default", "off").Dial(t).Do("PING").Text)
}

func TestNothingRunsAfterALineOfHTTP(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		for _, head := range []string{"post / HTTP/1.1\r\n", "GET / HTTP/1.1\r\nAccept: */*\r\nHOST: localhost\r\n", "MULTI\r\nSET after 1\r\nHost: a\r\nEXEC\r\n"} {
			c := s.Dial(t)
			c.Write("INCR before\r\n" + head + "\r\nSET after 1\r\n" + servertest.Encode("SET", "after", "2"))
			for _, err := c.TryRead(); err == nil; {
				_, err = c.TryRead()
			}
			c.ExpectClosed()
		}
		s.Dial(t).Check(`*["3" $-1]`, "MGET", "before", "after")
	})
}
