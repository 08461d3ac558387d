package sentinel

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/lab/sentinel/rig"
)

// brisk shortens the waits that a test would sit through, and keeps a busy machine from causing TILT.
var brisk = strings.Fields("SENTINEL DEBUG publish-period 200 info-period 500 tilt-trigger 60000")

func TestFailover(t *testing.T) {
	t.Parallel()
	// In a mixed quorum the first sentinel is the leader. The lab's test has Redglass throughout.
	const ours, theirs = rig.Redglass, rig.Redis
	for name, c := range map[string]struct {
		nodes     rig.Kind
		sentinels []rig.Kind
	}{
		"our sentinels over Redis":    {theirs, []rig.Kind{ours, ours, ours}},
		"Redis's sentinels over ours": {ours, []rig.Kind{theirs, theirs, theirs}},
		"ours elected by Redis":       {ours, []rig.Kind{ours, theirs, theirs}},
		"Redis's elected by ours":     {ours, []rig.Kind{theirs, ours, ours}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			require.NoError(t, f.StartNode(f.ctx, c.nodes, ""))
			old := f.Nodes[0]
			require.NoError(t, f.StartNode(f.ctx, c.nodes, old.Addr))
			require.NoError(t, f.StartNode(f.ctx, c.nodes, old.Addr, "replica-priority 10"))
			other, preferred := f.Nodes[1], f.Nodes[2]
			require.NoError(t, f.StartSentinels(c.sentinels, time.Minute, 4*time.Second))
			for _, s := range f.Sentinels {
				f.dial(s).Check("+OK", brisk...)
			}
			require.NoError(t, f.AwaitSentinels(f.ctx))
			mixed := c.sentinels[0] != c.sentinels[1]
			for _, s := range f.Sentinels[1:] {
				if mixed { // a quorum that cannot be met: they vote, but do not stand
					f.dial(s).Check("+OK", "SENTINEL", "SET", "cache", "quorum", "9")
				}
			}
			client := f.Client()
			defer client.Close()
			require.NoError(t, client.Set(f.ctx, "before", "kept", 0).Err())
			f.await("the write to be copied", func() bool { return preferred.Client.Get(f.ctx, "before").Val() == "kept" })

			old.Stop()
			for _, s := range f.Sentinels {
				f.dial(s).Check("+OK", "SENTINEL", "SET", "cache", "down-after-milliseconds", "2000")
			}
			f.await("go-redis to follow", func() bool { return client.Set(f.ctx, "after", "new", 0).Err() == nil })
			assert.Equal(t, []any{"kept", "new"}, preferred.Client.MGet(f.ctx, "before", "after").Val())
			f.await("every sentinel to switch", func() bool {
				return !slices.ContainsFunc(f.Sentinels, func(s *rig.Server) bool { return !strings.Contains(s.Log(), "+switch-master") })
			})
			if mixed {
				assert.Contains(t, f.Sentinels[0].Log(), "+elected-leader")
			}

			require.NoError(t, old.Restart())
			f.await("both to follow", func() bool { return other.Follows(f.ctx, preferred.Addr) && old.Follows(f.ctx, preferred.Addr) })
			assert.Equal(t, "new", old.Client.Get(f.ctx, "after").Val())

			for _, s := range f.Sentinels {
				s.Stop()
			}
			for _, s := range f.Sentinels { // each alone, so that it has only its file to go by
				require.NoError(t, s.Restart())
				assert.Equal(t, preferred.Addr, s.Primary(f.ctx))
				described := fields(f.dial(s).Do("SENTINEL", "master", "cache"))
				assert.Equal(t, []string{"2", "2"}, []string{described["num-slaves"], described["num-other-sentinels"]})
				s.Stop()
			}
		})
	}
}

func TestAForcedFailoverRunsTheScripts(t *testing.T) {
	f := setUp(t)
	old, next := f.nodes(1), f.Nodes[1]
	script := filepath.Join(f.Dir, "a script")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\necho \"$@\" >> \"$0.log\"\n"), 0o700))
	c := f.dial(f.sentinel(rig.Redglass, "sentinel monitor cache "+old.HostAndPort()+" 2",
		`sentinel notification-script cache "`+script+`"`, `sentinel client-reconfig-script cache "`+script+`"`))
	c.Check("+OK", brisk...)
	events := f.dial(f.Sentinels[0])
	events.Do("SUBSCRIBE", "+switch-master")

	f.await("a fit replica", func() bool { return c.Do("SENTINEL", "failover", "cache").Text == "OK" })
	switched := "cache " + old.HostAndPort() + " " + next.HostAndPort()
	assert.Equal(t, []string{"message", "+switch-master", switched}, events.Read().Texts())
	f.await("the scripts", func() bool {
		calls, _ := os.ReadFile(script + ".log")
		return strings.Contains(string(calls), "+switch-master "+switched+"\n") &&
			strings.Contains(string(calls), "cache leader start "+old.HostAndPort()+" "+next.HostAndPort()+"\n")
	})
	f.await("the old primary to follow", func() bool { return old.Follows(f.ctx, next.Addr) })
}

func TestAHaltedReplicaIsPassedOver(t *testing.T) {
	f := setUp(t)
	old, sound := f.nodes(1), f.Nodes[1]
	require.NoError(t, f.StartNode(f.ctx, rig.Redglass, old.Addr, "replica-priority 1", "databases 1"))
	halted := f.Nodes[2]
	writer := f.dial(old)
	writer.Check("+OK", "SELECT", "1")
	writer.Check("+OK", "SET", "out", "of its range")
	f.await("the halt", func() bool { return strings.Contains(halted.Client.Info(f.ctx).Val(), "master_link_halted:1") })

	s := f.sentinel(rig.Redglass, "sentinel monitor cache "+old.HostAndPort()+" 1", "sentinel known-replica cache "+halted.HostAndPort())
	c := f.dial(s)
	c.Check("+OK", brisk...)
	require.NoError(t, f.AwaitSentinels(f.ctx))
	c.Check("+OK", "SENTINEL", "failover", "cache")
	f.await("the switch", func() bool { return strings.Contains(s.Log(), "+switch-master") })
	assert.Equal(t, sound.Addr, s.Primary(f.ctx))
}

func TestASimulatedCrash(t *testing.T) {
	f := setUp(t)
	s := f.sentinel(rig.Redglass, "sentinel monitor cache "+f.nodes(1).HostAndPort()+" 2")
	c := f.dial(s)
	c.Check("+OK", brisk...)
	c.Check("+OK", "SENTINEL", "simulate-failure", "crash-after-promotion")
	f.await("a fit replica", func() bool {
		err := s.Client.Do(f.ctx, "SENTINEL", "failover", "cache").Err()
		return err == nil || !strings.HasPrefix(err.Error(), "NOGOODSLAVE")
	})
	code, err := s.AwaitExit(f.ctx)
	require.NoError(t, err)
	assert.Equal(t, 99, code)
	require.NoError(t, s.Restart())
	assert.Equal(t, f.Nodes[1].Addr, s.Primary(f.ctx), "the promotion was stored before it was announced")
}
