//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/server"
)

const (
	beMain   = "REDGLASS_TEST_BE_MAIN" // makes the test binary act as redglass
	patience = 30 * time.Second
)

func TestMain(m *testing.M) {
	if os.Getenv(beMain) != "" {
		main()
		return
	}
	m.Run()
}

// redglass prepares a run in an empty folder.
func redglass(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), beMain+"=1", "GORACE=atexit_sleep_ms=0")
	cmd.Dir = shortTempDir(t)
	return cmd
}

// shortTempDir leaves room for a socket's path, which may have about 100 bytes.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "rg") //nolint:usetesting // t.TempDir is too long on macOS
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// start runs cmd as systemd would, and returns once it reports that it is ready.
func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	path := filepath.Join(shortTempDir(t), "notify")
	systemd, err := net.ListenPacket("unixgram", path)
	require.NoError(t, err)
	defer systemd.Close()
	cmd.Args = append(cmd.Args, "--supervised", "systemd")
	cmd.Env = append(cmd.Env, notifySocket+"="+path)
	cmd.Stderr = os.Stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it

	message := make([]byte, 64)
	require.NoError(t, systemd.SetDeadline(time.Now().Add(patience)))
	n, _, err := systemd.ReadFrom(message)
	require.NoError(t, err)
	require.Equal(t, "READY=1\n", string(message[:n]))
}

func stop(t *testing.T, cmd *exec.Cmd, signal os.Signal) {
	t.Helper()
	require.NoError(t, cmd.Process.Signal(signal))
	require.NoError(t, cmd.Wait())
}

// failure runs cmd, which must exit with 1, and returns its standard error.
func failure(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	_, err := cmd.Output()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 1, exit.ExitCode())
	return string(exit.Stderr)
}

// ask sends an inline command and returns the first line of the reply.
func ask(t *testing.T, network, addr, command string) string {
	t.Helper()
	conn, err := net.Dial(network, addr)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(conn, command+"\r\n")
	require.NoError(t, err)
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		require.ErrorIs(t, err, io.EOF) // SHUTDOWN has no reply
	}
	return strings.TrimSpace(reply)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

func TestHelpAndVersion(t *testing.T) {
	version := "Redglass " + server.Version + ", compatible with Redis server v=7.4.0\n"
	for option, want := range map[string]string{"-h": usage, "--help": usage, "-v": version, "--version": version} {
		output, err := redglass(t, option).Output()
		require.NoError(t, err, option)
		assert.Equal(t, want, string(output), option)
	}
}

func TestFailureToStartIsExplained(t *testing.T) {
	for want, args := range map[string][]string{
		`argument 1: unknown setting "maxmemroy"; the nearest is "maxmemory"`: {"--maxmemroy", "1gb"},

		"TLS needs tls-cert-file":    {"--tls-port", "1"},
		"missing.conf: no such file": {"missing.conf"},
		"redglass: dir: ":            {"--dir", "missing"},
		"redglass: logfile: ":        {"--logfile", "missing/log"},
	} {
		assert.Contains(t, failure(t, redglass(t, append(args, "--port", peer.NeedPort(t))...)), want)
	}
}

func TestBusyPort(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	port := strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)

	for _, daemonize := range []string{"no", "yes"} {
		cmd := redglass(t, "--port", port, "--pidfile", "pid", "--daemonize", daemonize)
		require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "pid"), []byte("another server's"), 0o600))
		message := failure(t, cmd)
		assert.Contains(t, message, port)
		assert.Contains(t, message, "in use")
		assert.Equal(t, 1, strings.Count(message, "\n"), message)
		assert.Equal(t, "another server's", readFile(t, cmd.Dir, "pid"))
	}
}

func TestStopsCleanly(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, nil} {
		port := peer.NeedPort(t)
		cmd := redglass(t, "--port", port, "--pidfile", "pid", "--unixsocket", "sock", "--unixsocketperm", "700")
		start(t, cmd)
		socket := filepath.Join(cmd.Dir, "sock")
		assert.Equal(t, "+PONG", ask(t, "tcp", "127.0.0.1:"+port, "PING"))
		assert.Equal(t, "+PONG", ask(t, "unix", socket, "PING"))
		assert.Equal(t, strconv.Itoa(cmd.Process.Pid)+"\n", readFile(t, cmd.Dir, "pid"))
		info, err := os.Stat(socket)
		require.NoError(t, err)
		assert.EqualValues(t, 0o700, info.Mode().Perm())

		if signal != nil {
			stop(t, cmd, signal)
		} else {
			ask(t, "unix", socket, "SHUTDOWN")
			require.NoError(t, cmd.Wait())
		}
		left, err := fs.Glob(os.DirFS(cmd.Dir), "*")
		require.NoError(t, err)
		assert.Equal(t, []string{"appendonly.aof", "appendonly.aof.lock", "dump.rdb"}, left, "after %v", signal)
	}
}

func TestOutlivesItsTerminalAndItsLogReader(t *testing.T) {
	port := peer.NeedPort(t)
	cmd := redglass(t, "--port", port)
	log, err := cmd.StdoutPipe()
	require.NoError(t, err)
	start(t, cmd)
	require.NoError(t, log.Close())
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	assert.Equal(t, "+PONG", ask(t, "tcp", "127.0.0.1:"+port, "PING"))
	stop(t, cmd, syscall.SIGTERM)
}

func TestListensOnIPv6Loopback(t *testing.T) {
	probe, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip("skipped: this machine has no IPv6 loopback")
	}
	probe.Close()
	port := peer.NeedPort(t)
	start(t, redglass(t, "--port", port))
	assert.Equal(t, "+PONG", ask(t, "tcp6", "[::1]:"+port, "PING"))
}

func TestPathsStartFromDir(t *testing.T) {
	port := peer.NeedPort(t)
	cmd := redglass(t, "redis.conf", "--port", port)
	data := filepath.Join(cmd.Dir, "data")
	require.NoError(t, os.Mkdir(data, 0o700))
	file := "dir data\nlogfile log\npidfile pid\ntcp-backlog 100\n"
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "redis.conf"), []byte(file), 0o600))
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	start(t, cmd)
	assert.FileExists(t, filepath.Join(data, "pid"))
	stop(t, cmd, syscall.SIGTERM)
	assert.Contains(t, readFile(t, data, "log"), `no effect in Redglass" names=[tcp-backlog]`)
	assert.Empty(t, stdout.String())
}

func TestUnwritablePidFileIsAWarning(t *testing.T) {
	cmd := redglass(t, "--port", peer.NeedPort(t), "--pidfile", "missing/pid")
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	start(t, cmd)
	stop(t, cmd, syscall.SIGTERM)
	assert.Contains(t, stdout.String(), `level=WARN msg="Cannot write the pid file"`)
}

func TestLogFileCanBeRotated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log := &logFile{path: path}
	_, err := io.WriteString(log, "old")
	require.NoError(t, err)
	require.NoError(t, os.Rename(path, path+".1"))
	_, err = io.WriteString(log, "new")
	require.NoError(t, err)
	assert.Equal(t, "new", readFile(t, path))
}

func TestDaemon(t *testing.T) {
	port := peer.NeedPort(t)
	cmd := redglass(t, "-", "--port", port, "--daemonize", "yes", "--pidfile", "pid")
	cmd.Stdin = strings.NewReader("requirepass secret")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))

	pid, err := strconv.Atoi(strings.TrimSpace(readFile(t, cmd.Dir, "pid")))
	require.NoError(t, err)
	defer func() { assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL)) }() // with its folder gone, it could not save
	group, err := syscall.Getpgid(pid)
	require.NoError(t, err)
	assert.Equal(t, pid, group, "the daemon leads its own process group")
	assert.Equal(t, "+OK", ask(t, "tcp", "127.0.0.1:"+port, "AUTH secret"))
}

func TestSupervisedServerStaysInTheForeground(t *testing.T) {
	cmd := redglass(t, "--port", peer.NeedPort(t), "--daemonize", "yes", "--pidfile", "pid")
	start(t, cmd)
	assert.Equal(t, strconv.Itoa(cmd.Process.Pid)+"\n", readFile(t, cmd.Dir, "pid"))
}

// withFile gives cmd a file in its folder.
func withFile(t *testing.T, cmd *exec.Cmd, name, content string) *exec.Cmd {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o600))
	return cmd
}

const incr = "*2\r\n$4\r\nINCR\r\n$1\r\nk\r\n"

func TestFailureToLoadReachesTheStarter(t *testing.T) {
	for _, daemonize := range []string{"no", "yes"} {
		cmd := redglass(t, "--port", peer.NeedPort(t), "--pidfile", "pid", "--daemonize", daemonize)
		assert.Contains(t, failure(t, withFile(t, cmd, "appendonly.aof", incr+"?"+incr)), "appendonly.aof is damaged at offset 21")
		assert.NoFileExists(t, filepath.Join(cmd.Dir, "pid"))
	}
}

func TestCheck(t *testing.T) {
	const damaged = incr + "?" + incr
	assert.Contains(t, failure(t, redglass(t, "--check")), "usage")
	assert.Contains(t, failure(t, redglass(t, "--check", "missing")), "no such file")
	assert.Contains(t, failure(t, withFile(t, redglass(t, "--check", "f"), "f", damaged)), "f is damaged at offset 21")
	for content, args := range map[string][]string{incr: {"--check", "f"}, damaged: {"--check", "f", "--fix"}, incr + "*": {"--check", "--fix", "f"}} {
		cmd := withFile(t, redglass(t, args...), "f", content)
		output, err := cmd.Output()
		require.NoError(t, err, args)
		assert.Contains(t, string(output), "f is OK")
		assert.Equal(t, incr, readFile(t, cmd.Dir, "f"))
	}
}

func TestEachSignalSavesAsItsSettingSays(t *testing.T) {
	for signal, saves := range map[os.Signal]bool{syscall.SIGTERM: false, syscall.SIGINT: true} {
		rules := map[bool]string{true: "", false: "3600 1"}[saves] // which would have it the other way
		cmd := redglass(t, "--port", peer.NeedPort(t), "--save", rules, "--shutdown-on-sigterm", "nosave", "--shutdown-on-sigint", "save")
		start(t, cmd)
		stop(t, cmd, signal)
		_, err := os.Stat(filepath.Join(cmd.Dir, "dump.rdb"))
		assert.Equal(t, saves, err == nil, signal)
	}
}

func TestSignalDuringALoadChangesNoFile(t *testing.T) {
	port, content := peer.NeedPort(t), strings.Repeat(incr, 10_000)
	cmd := withFile(t, redglass(t, "--port", port, "--key-load-delay", "10000"), "appendonly.aof", content)
	log, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "msg=Loading"); {
		require.True(t, lines.Scan())
	}
	assert.Contains(t, ask(t, "tcp", "127.0.0.1:"+port, "GET k"), "-LOADING")
	stop(t, cmd, syscall.SIGTERM)
	assert.Equal(t, content, readFile(t, cmd.Dir, "appendonly.aof"))
	assert.NoFileExists(t, filepath.Join(cmd.Dir, "dump.rdb"))
}
