package server

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
)

// listen returns the addresses that Listen opens, and keeps them until the test ends.
func listen(t *testing.T, cfg config.Config) (addresses []string, err error) {
	listeners, err := Listen(&cfg)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { closeAll(listeners) })
	for _, l := range listeners {
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

func holdPort(t *testing.T) (net.Listener, int) {
	l, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return l, l.Addr().(*net.TCPAddr).Port
}

func socketPath(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix sockets")
	}
	return filepath.Join(t.TempDir(), "s")
}

func TestListenOnTCP(t *testing.T) {
	holder, port := holdPort(t)
	for _, bind := range []string{"127.0.0.1", "-127.0.0.1"} {
		_, err := listen(t, config.Config{Bind: []string{bind}, Port: port})
		assert.ErrorContains(t, err, "already in use", bind)
	}
	_, err := listen(t, config.Config{Bind: []string{"127.0.0.1"}})
	assert.ErrorContains(t, err, "nothing to listen on")

	holder.Close()
	_, err = listen(t, config.Config{Bind: []string{"127.0.0.1", "127.0.0.1"}, Port: port, UnixSocket: t.TempDir()})
	require.ErrorContains(t, err, "is not a socket")

	// That failure has let go of its first address.
	addresses, err := listen(t, config.Config{Bind: config.Default().Bind, Port: port})
	require.NoError(t, err)
	assert.Equal(t, holder.Addr().String(), addresses[0])
	for _, address := range addresses {
		assert.Regexp(t, `^(127\.0\.0\.1|\[::1\]):`, address, "the default is loopback only")
	}
}

func TestListenOnUnix(t *testing.T) {
	cfg := config.Config{Bind: []string{"127.0.0.1"}, UnixSocket: socketPath(t), UnixSocketPerm: 0o640}
	require.NoError(t, os.WriteFile(cfg.UnixSocket, []byte("precious"), 0o600))
	_, err := listen(t, cfg)
	require.Error(t, err)
	require.NoError(t, os.Remove(cfg.UnixSocket), "a file is left alone")

	other, err := net.ListenUnix("unix", &net.UnixAddr{Name: cfg.UnixSocket})
	require.NoError(t, err)
	_, err = listen(t, cfg)
	require.ErrorContains(t, err, "in use by another server")

	other.SetUnlinkOnClose(false) // as if it were killed
	other.Close()
	addresses, err := listen(t, cfg)
	require.NoError(t, err)
	assert.Equal(t, []string{cfg.UnixSocket}, addresses, "port 0 means no TCP")
	info, err := os.Stat(cfg.UnixSocket)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode().Perm())
}

func TestBadRenameStopsTheStartAndFreesThePort(t *testing.T) {
	l, _ := holdPort(t)
	cfg := config.Default()
	cfg.RenamedCommands = []config.Rename{{From: "nosuch", To: "x"}}
	_, err := New(cfg, []net.Listener{l}, Options{Dir: disk.OS(t.TempDir())})
	assert.ErrorContains(t, err, `rename-command: there is no command "nosuch"`)
	assert.ErrorIs(t, l.Close(), net.ErrClosed)
}
