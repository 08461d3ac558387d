package gossip

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFiguresAreWhatTheProtocolImplies(t *testing.T) {
	r, err := measure(20, 15000, 1)
	require.NoError(t, err)
	const heartbeat = 2256 + 3*104 + 48 // bytes: the header, three rumours, and the shard's ID
	assert.InEpsilon(t, 2*r.pings*heartbeat/1000, r.kilobytes, 0.02, "a PONG for each PING")
	assert.InDelta(t, 2, r.pings, 1, "one a second, and at most one for each node in half a timeout")
	assert.InDelta(t, 19, r.toFailure, 4, "the timeout, and at most half as much again")
}

func TestRun(t *testing.T) {
	var out strings.Builder
	path := filepath.Join(t.TempDir(), "gossip.svg")
	require.NoError(t, Run([]string{"-nodes", "12,6", "-o", path}, &out))
	assert.Regexp(t, `\n +6 .*\n +12 `, out.String())
	svg, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(svg), "<svg")
	assert.ErrorContains(t, Run([]string{"-nodes", "2"}, &out), "-nodes must be")
}
