package persist

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
)

// Within and past the limit: A rewrite's buffer, which is on disk but for 256 KiB
func TestTheSizeOfARewritesBuffer(t *testing.T) {
	for used, most := range map[int]int64{1: 1 << 30, 3 << 30: 6 << 30} {
		assert.False(t, (&rewriteBuffer{spilled: most}).outgrows(used))
		assert.True(t, (&rewriteBuffer{spilled: most, latest: []byte{0}}).outgrows(used))
	}

	b := rewriteBuffer{dir: disk.OS(t.TempDir()), target: "appendonly.aof"}
	require.NoError(t, b.add(make([]byte, 256<<10)))
	require.Nil(t, b.spill)
	require.NoError(t, b.add([]byte{0}))
	defer b.spill.Discard()
	assert.Empty(t, b.latest)
}

// Within and past the limit: An AOF's manifest
func TestTheLargestManifest(t *testing.T) {
	const line = "file base seq 1 type b\n"
	dir := t.TempDir()
	p := Persister{Env: Env{Dir: disk.OS(dir)}, config: config.Default()}
	read := func(size int) error {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "manifest"), []byte(line+strings.Repeat("#", size-len(line)-1)+"\n"), 0o600))
		_, err := p.readManifest("manifest", int64(size))
		return err
	}
	require.NoError(t, read(1<<20))
	assert.ErrorContains(t, read(1<<20+1), "more than 1 MiB")
}
