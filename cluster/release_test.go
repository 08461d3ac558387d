package cluster_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/simcluster"
)

// Each folder of testdata is a release's. What is in one never changes.
func TestTheFilesOfEveryReleaseLoadWhole(t *testing.T) {
	lasting := func(file string) (lines [][]string) {
		for line := range strings.Lines(file) {
			words := strings.Fields(line)
			if words[0] != "vars" { // leave out the times and the link
				words = slices.Concat(words[:4], words[6:7], words[8:])
			}
			lines = append(lines, words)
		}
		return lines
	}
	paths, _ := filepath.Glob("testdata/*/nodes.conf")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		n := simcluster.New(1).Add(string(file))
		require.NotEqual(t, string(file), n.Disk, "it has been written again")
		assert.Equal(t, lasting(string(file)), lasting(n.Disk), path)
	}
}
