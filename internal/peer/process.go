package peer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A Process is a running server, theirs or ours.
type Process struct {
	Addr string // on loopback
	PID  int

	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start is Launch, but returns once the port answers. The server may still be
// loading then.
func Start(dir string, argv ...string) (*Process, error) {
	p, err := Launch(dir, argv...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	conn, err := p.dial(ctx)
	if err != nil {
		p.Stop()
		return nil, p.explain(err)
	}
	_ = conn.Close() // nothing was sent
	return p, nil
}

// Launch runs a command line that ends in a server's program and its settings,
// in dir, on a free loopback port. Each kind of persistence is off unless the
// command line has its option, --save or --appendonly.
func Launch(dir string, argv ...string) (*Process, error) {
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
	cmd.Args = append(cmd.Args, "--bind", "127.0.0.1", "--port", port)
	for _, off := range [][]string{{"--save", ""}, {"--appendonly", "no"}} {
		if !slices.Contains(argv, off[0]) {
			cmd.Args = append(cmd.Args, off...)
		}
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, logFile, logFile
	p := &Process{Addr: "127.0.0.1:" + port, logPath: logFile.Name()}
	if err := p.run(cmd); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) run(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.PID, p.cmd, p.exited = cmd.Process.Pid, cmd, exited
	go func() {
		_ = cmd.Wait() // AwaitExit tells how it ended
		close(exited)
	}()
	return nil
}

// AwaitLoaded returns within about a millisecond of when the server, which must
// need no password, first answers a data command.
func (p *Process) AwaitLoaded(ctx context.Context) error {
	conn, err := p.dial(ctx)
	if err != nil {
		return p.explain(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	replies := bufio.NewReader(conn)
	for {
		_, sendErr := conn.Write([]byte("DBSIZE\r\n"))
		reply, err := replies.ReadString('\n')
		switch {
		case strings.HasPrefix(reply, ":"):
			return nil
		case !strings.HasPrefix(reply, "-LOADING"):
			return p.explain(errors.Join(fmt.Errorf("DBSIZE got %q", reply), ctx.Err(), sendErr, err))
		}
		time.Sleep(time.Millisecond)
	}
}

// AwaitExit waits for the server to end, and returns its exit code: -1 if a
// signal killed it.
func (p *Process) AwaitExit(ctx context.Context) (int, error) {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, p.explain(ctx.Err())
	}
}

// Signal sends a signal to the server, but not to a child that it has forked.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Stop kills the server and waits until it has gone.
func (p *Process) Stop() {
	_ = p.Signal(os.Kill) // fails only if it has already exited
	<-p.exited
}

// Log returns what the server has printed so far, or why that cannot be read.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// dial connects as soon as the server listens.
func (p *Process) dial(ctx context.Context) (net.Conn, error) {
	for {
		conn, err := net.Dial("tcp", p.Addr)
		if err == nil {
			return conn, nil
		}
		select {
		case <-p.exited:
			return nil, errors.New("exited before it listened")
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), err)
		case <-time.After(time.Millisecond):
		}
	}
}

func (p *Process) explain(err error) error {
	return fmt.Errorf("%v: %w\n%s", p.cmd.Args, err, p.Log())
}
