package peer

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func launch(t *testing.T, dir string, settings ...string) (*Process, *redis.Client) {
	p, err := Launch(dir, append([]string{Redis74.Need(t, "bin/redis-server")}, settings...)...)
	require.NoError(t, err)
	client := redis.NewClient(&redis.Options{Addr: p.Addr, MaxRetries: -1})
	t.Cleanup(func() {
		_ = client.Close()
		p.Stop()
	})
	return p, client
}

func TestPersistenceIsOffUnlessAskedFor(t *testing.T) {
	file := filepath.Join(t.TempDir(), "redis.conf")
	require.NoError(t, os.WriteFile(file, []byte("save 9 9\nappendonly yes\n"), 0o600))
	for _, c := range []struct {
		settings         []string
		save, appendonly string
	}{
		{nil, "", "no"},
		{[]string{"--save", "60 1"}, "60 1", "no"},
		{[]string{file, "--appendonly", "yes"}, "", "yes"},
	} {
		p, client := launch(t, t.TempDir(), c.settings...)
		require.NoError(t, p.AwaitLoaded(t.Context()))
		got := client.ConfigGet(t.Context(), "*").Val()
		assert.Equal(t, []string{c.save, c.appendonly}, []string{got["save"], got["appendonly"]}, c.settings)
	}
}

func TestRestartWithData(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	p, client := launch(t, dir, "--save", "60 1", "--enable-debug-command", "yes")
	require.NoError(t, p.AwaitLoaded(ctx))
	require.NoError(t, client.Do(ctx, "DEBUG", "POPULATE", 500).Err())
	require.NoError(t, p.Signal(syscall.SIGTERM))
	code, err := p.AwaitExit(ctx)
	require.NoError(t, err)
	assert.Zero(t, code)

	p, client = launch(t, dir, "--key-load-delay", "100", "--loading-process-events-interval-bytes", "1024")
	require.NoError(t, p.AwaitLoaded(ctx))
	assert.EqualValues(t, 500, client.DBSize(ctx).Val())

	ended, cancel := context.WithCancel(ctx)
	cancel()
	_, err = p.AwaitExit(ended)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAServerThatRefusesToStart(t *testing.T) {
	p, _ := launch(t, t.TempDir(), "--no-such-setting", "1")
	assert.ErrorContains(t, p.AwaitLoaded(t.Context()), "no-such-setting")
	code, err := p.AwaitExit(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, code)
	assert.Contains(t, p.Log(), "Bad directive")
}
