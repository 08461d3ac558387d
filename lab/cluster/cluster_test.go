package cluster

import (
	"bufio"
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

func TestTheClusterServesUntilItIsInterrupted(t *testing.T) {
	e := experiment{dir: t.TempDir(), timeout: 4 * time.Second}
	var err error
	e.program, err = peer.Build(t.Context(), e.dir)
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, out := io.Pipe()
	go func() { out.CloseWithError(e.serve(ctx, out)) }()

	lines, addr := bufio.NewScanner(printed), ""
	for lines.Scan() {
		if _, port, found := strings.Cut(lines.Text(), "redis-cli -c -p "); found {
			addr = "127.0.0.1:" + port
			client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}})
			for _, key := range []string{"a", "b", "c"} { // one in each shard
				assert.NoError(t, client.Set(ctx, key, 1, 0).Err())
			}
			client.Close()
			interrupt()
		}
	}
	require.NoError(t, lines.Err())
	_, err = net.Dial("tcp", addr)
	assert.ErrorContains(t, err, "refused")
}

func TestBadFlags(t *testing.T) {
	assert.ErrorContains(t, Run([]string{"-node-timeout", "1ms"}, io.Discard), "-node-timeout must be")
}
