// Package peer finds and runs the real Redis and Valkey servers that tests and
// benchmarks compare Redglass with. The script .ci/install-peers installs them.
package peer

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// A Release is one version of a real server, and the name of its folder.
type Release string

// The reference versions.
const (
	Redis62  Release = "redis-6.2"  // internals follow it
	Redis74  Release = "redis-7.4"  // behaviour follows it
	Redis88  Release = "redis-8.8"  // speed and memory are measured against it
	Valkey91 Release = "valkey-9.1" // and against it
)

// Path locates a file of the release, such as "bin/redis-cli" or
// "etc/redis.conf".
func (r Release) Path(file string) (string, error) {
	root := os.Getenv("REDGLASS_PEERS")
	if root == "" {
		root = filepath.Join(os.Getenv("HOME"), ".cache", "redglass", "peers")
	}
	path := filepath.Join(root, string(r), file)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed (run .ci/install-peers): %w", r, err)
	}
	return path, nil
}

// A Process is a running server, theirs or ours.
type Process struct {
	Addr string // on loopback
	PID  int

	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a command line that ends in a server's program and its settings,
// in dir. It adds a free loopback port, turns persistence off, and returns once
// the port answers.
func Start(dir string, argv ...string) (*Process, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	logFile, err := os.CreateTemp(dir, "server-*.log")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Args = append(cmd.Args, "--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no")
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, logFile, logFile
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Addr: "127.0.0.1:" + port, PID: cmd.Process.Pid, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // being killed is how it normally ends
		close(p.exited)
	}()
	if err := p.awaitPort(); err != nil {
		p.Stop()
		output, _ := os.ReadFile(logFile.Name())
		return nil, fmt.Errorf("%v: %w\n%s", argv, err, output)
	}
	return p, nil
}

func (p *Process) awaitPort() error {
	giveUp := time.After(30 * time.Second)
	for {
		conn, err := net.Dial("tcp", p.Addr)
		if err == nil {
			return conn.Close()
		}
		select {
		case <-p.exited:
			return errors.New("exited before it listened")
		case <-giveUp:
			return err
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Stop kills the server and waits until it has gone.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // fails only if it has already exited
	<-p.exited
}

// FreePort returns a loopback port that nothing listens on. Redis cannot pick
// one itself: its port 0 means no TCP.
func FreePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), nil
}
