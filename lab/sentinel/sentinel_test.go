package sentinel

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

// brokenPipes raises SIGPIPE with each write, as a write to the killed primary may.
type brokenPipes struct{ io.Writer }

func (b brokenPipes) Write(text []byte) (int, error) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return 0, err
	}
	if err := self.Signal(syscall.SIGPIPE); err != nil {
		return 0, err
	}
	return b.Writer.Write(text)
}

func TestOnlyWritesWithoutWaitAreLost(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var out strings.Builder
	require.NoError(t, Run([]string{"-down-after", "1s"}, brokenPipes{&out}))
	assert.Regexp(t, `(?s)kills node 1.*\+odown node 1.*\+switch-master cache node 1 node [23]`, out.String())
	assert.Regexp(t, `\nwithout WAIT +\d+ +[1-9]\d* +0\n`, out.String())
	assert.Regexp(t, `\nwith WAIT 1 +[1-9]\d* +0 +\d+\n`, out.String())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAnInterruptedBuildLeavesNothingOutsideItsFolder(t *testing.T) {
	dir, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	entries := func(dir string) []os.DirEntry {
		all, _ := os.ReadDir(dir)
		return all
	}
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		_ = peer.Await(ctx, "the build to begin", func() bool { return len(entries(dir))+len(entries(temporary)) > 0 })
	}()
	_, _ = peer.Build(ctx, dir) // on a busy machine it may finish first
	assert.Empty(t, entries(temporary))
}

func TestBadFlags(t *testing.T) {
	assert.ErrorContains(t, Run([]string{"-stall", "1h"}, io.Discard), "-stall from 0 to 5s")
}
