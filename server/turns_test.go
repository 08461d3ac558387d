package server

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/server/eventloop"
)

// Within and past the limit: One client's share of a turn
func TestSlowPipelineYieldsAndKeepsItsPlace(t *testing.T) {
	const requests = 10 * maxBatch
	now := time.UnixMilli(1)
	cfg, err := config.Load([]string{"--slowlog-log-slower-than", "-1"}, nil) // an entry would need the client's address
	require.NoError(t, err)
	s, err := New(cfg, nil, Options{Dir: disk.OS(t.TempDir()), Clock: func() (wall, steady time.Time) {
		now = now.Add(time.Millisecond) // as if each batch took that long
		return now, now
	}})
	require.NoError(t, err)
	defer s.loop.Close()
	defer s.persister.Close()
	require.NoError(t, s.load())
	c := &client{server: s, conn: new(eventloop.Conn)}
	c.reset()

	const request = "INCR n\r\n"
	c.Received([]byte(strings.Repeat(request, requests)))
	ran := int(s.stats.commands)
	require.Equal(t, yielding, c.state)
	require.Equal(t, maxTimePerTurn*maxBatch+1, ran)
	require.Equal(t, (requests-ran)*len(request), c.reader.Buffered())
	require.NoError(t, s.Close())
}
