package server

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/server/eventloop"
)

// These limits are too large to reach through a socket, so the tests ask the code that keeps them.

// idleClient has no socket, and its server's loop does not run.
func idleClient(t *testing.T, settings ...string) *client {
	cfg, err := config.Load(append([]string{"--appendonly", "no", "--save", "", "--slowlog-log-slower-than", "-1"}, settings...), nil)
	require.NoError(t, err)
	s, err := New(cfg, nil, Options{Dir: disk.OS(t.TempDir()), Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() {
		s.persister.Close()
		s.loop.Close()
	})
	require.NoError(t, s.load())
	c := &client{server: s, conn: new(eventloop.Conn)}
	c.reset()
	return c
}

func stoppedAt(second int64) Clock {
	return func() (wall, steady time.Time) { return time.Unix(second, 0), time.Unix(second, 0) }
}

// Within and past the limit: Clients
func TestClientsLeaveSomeDescriptors(t *testing.T) {
	s := idleClient(t).server
	s.maxDescriptors = 100
	set := func(clients string) error {
		cfg, err := s.settings.Set(s.config, config.Pair{Name: "maxclients", Value: clients})
		require.NoError(t, err)
		return s.reconfigure(cfg, nil)
	}
	require.NoError(t, set("68"))
	assert.ErrorContains(t, set("69"), "try with 68")
}

// Within and past the limit: Input that has not run, with any queued transaction
func TestTheInputOfAStranger(t *testing.T) {
	c := idleClient(t, "--requirepass", "secret")
	c.reader.Feed(make([]byte, 1<<20))
	assert.False(t, c.overInputLimit())
	c.reader.Keep()
	c.reader.Feed([]byte{0})
	assert.True(t, c.overInputLimit())
}

// Within and past the limit: Unsent replies
func TestTheOutputOfAStranger(t *testing.T) {
	c := idleClient(t, "--requirepass", "secret")
	assert.True(t, c.admitReply(64<<10-1))
	assert.False(t, c.admitReply(64<<10))
}

// Within and past the limit: One reply, if that sets no hard limit
func TestTheLongestReply(t *testing.T) {
	c := idleClient(t)
	c.server.dispatcher.current = c
	assert.True(t, c.admitReply(2<<30))
	assert.False(t, c.admitReply(2<<30+1))
}

// Within and past the limit: The reply to a write or a script
func TestTheLongestReplyToAWrite(t *testing.T) {
	c := idleClient(t)
	s := c.server
	s.dispatcher.current, s.dispatcher.flags, s.peakMemory = c, command.Write, 3<<29
	assert.True(t, c.admitReply(6<<30))
	assert.False(t, c.admitReply(6<<30+1))
}

// Within and past the limit: One client's share of a turn
func TestAClientYieldsAfterItsShareOfOutput(t *testing.T) {
	for size, want := range map[int]clientState{255 << 10: running, 256 << 10: yielding} {
		c := idleClient(t)
		c.server.Clock = stoppedAt(1)
		c.Received([]byte("SETRANGE k " + strconv.Itoa(size) + " x\r\nGET k\r\nPING\r\n"))
		c.server.dispatcher.runBatch()
		assert.Equal(t, want, c.state, size)
	}
}

// Within and past the limit: All clients' buffers
func TestTheLeastLimitOnClientsBuffers(t *testing.T) {
	for setting, want := range map[string]int{"1": 128 << 10, "131073": 128<<10 + 1} {
		assert.Equal(t, want, idleClient(t, "--maxmemory-clients", setting).server.clientMemory.limit())
	}
}

// Within and past the limit: Links that others have made
func TestInboundLinksOfTheBus(t *testing.T) {
	for clients, most := range map[int]int{10: 10_000, 10_001: 10_001} {
		s := idleClient(t).server
		s.config.MaxClients = clients
		for inbound, fits := range map[int]bool{most - 1: true, most: false} {
			b := clusterBus{shell: &clusterShell{server: s}, inbound: inbound}
			assert.Equal(t, fits, b.hasRoom(), inbound)
		}
	}
}

// Within and past the limit: Samples of a LATENCY event
func TestTheOldestSpikeGoes(t *testing.T) {
	s := idleClient(t, "--latency-monitor-threshold", "1").server
	for second := int64(1); second <= 161; second++ {
		s.Clock = stoppedAt(second)
		s.observer.latency.note("event", time.Second)
		require.Equal(t, max(second-159, 1), s.observer.latency.events["event"].latest[0].at)
	}
}

// Within and past the limit: A file of users, certificates or keys
func TestTheLargestSmallFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.acl")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	for size, fits := range map[int64]bool{64 << 20: true, 64<<20 + 1: false} {
		require.NoError(t, os.Truncate(path, size))
		_, err := readSmallFile(path)
		assert.Equal(t, fits, err == nil, err)
	}
}
