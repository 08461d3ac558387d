package peer

import (
	"context"
	"os"
	"os/exec"
	"time"
)

// Restart kills the server if it is running, and starts it again on the same port.
func (p *Process) Restart() error {
	p.Stop()
	logFile, err := os.OpenFile(p.logPath, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer logFile.Close()
	cmd := exec.Command(p.cmd.Path, p.cmd.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.cmd.Dir, logFile, logFile
	if err := p.run(cmd); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	conn, err := p.dial(ctx)
	if err != nil {
		return p.explain(err)
	}
	return conn.Close()
}
