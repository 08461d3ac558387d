package peer

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// Build compiles Redglass into dir, and returns the program's path.
func Build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "redglass")
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", program, "github.com/redglass/redglass")
	build.Env = append(os.Environ(), "GOTMPDIR="+dir) // an interrupted build does not remove its files
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return program, nil
}

// Experiment gives run a Redglass that has just been built, a folder that is removed afterwards, and a
// context that ends at Ctrl-C.
func Experiment(run func(ctx context.Context, dir, program string) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Closed output must not end the program before it has cleaned up. Nor is SIGPIPE a reason to stop:
	// a write to a server that has been killed raises it too.
	unheeded := make(chan os.Signal, 1)
	signal.Notify(unheeded, syscall.SIGPIPE)
	defer signal.Stop(unheeded)

	dir, err := os.MkdirTemp("", "redglass-lab")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program, err := Build(ctx, dir)
	if err != nil {
		return err
	}
	return run(ctx, dir, program)
}

// Await polls until done says so.
func Await(ctx context.Context, what string, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
