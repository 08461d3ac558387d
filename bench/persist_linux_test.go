package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

func startRedis(t *testing.T, dir string, settings ...string) *server {
	p, err := peer.Start(dir, append([]string{peer.Redis74.Need(t, "bin/redis-server")}, settings...)...)
	require.NoError(t, err)
	t.Cleanup(p.Stop)
	require.NoError(t, p.AwaitLoaded(t.Context()))
	return &server{dir: dir, process: p, load: connect(t, p.Addr), control: connect(t, p.Addr)}
}

func TestEveryFormHoldsTheMixedKeys(t *testing.T) {
	ctx, m := t.Context(), newMixed(minKeys)
	s := startRedis(t, t.TempDir(), aofSettings("no")...)
	require.NoError(t, s.fillMixed(ctx, m))
	for _, f := range forms {
		dir := filepath.Join(t.TempDir(), "stored")
		require.NoError(t, f.store(s, ctx, dir), f.name)
		assert.NoError(t, startRedis(t, dir, aofSettings(f.fsync)...).checkMixed(ctx, m), f.name)
	}

	require.NoError(t, s.load.runFor(ctx, m.overwrites(), 64, 0))
	require.NoError(t, s.check(ctx, everyKey, m.keys))
	assert.ErrorContains(t, s.checkMixed(ctx, m), "wrong reply to GET", "overwrites change values")
}

func TestAFailedSaveFailsTheRun(t *testing.T) {
	s := startRedis(t, t.TempDir())
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, rdbFile), 0o700))
	_, err := s.runJob(t.Context(), "BGSAVE", idle)
	assert.ErrorContains(t, err, "BGSAVE failed")
}
