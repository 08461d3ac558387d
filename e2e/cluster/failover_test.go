package cluster

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/lab/cluster/rig"
)

func TestTakeover(t *testing.T) {
	t.Parallel()
	for name, pattern := range map[string]string{"Ours": "oooo", "MixedOursWins": "toto", "MixedTheirsWins": "otot"} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.form(3, pattern)
			old, heir := f.Nodes[0], f.Nodes[3]
			f.setTimeout(time.Second, f.Nodes[1:])
			_, err := rig.TakeOver(f.ctx, old, heir)
			f.must(err)

			f.must(old.Restart())
			f.await("the old primary to follow", func() bool { return old.Follows(f.ctx, heir) })
			f.must(f.AwaitAgreement(f.ctx))
		})
	}
}

func TestAPrimaryThatWasReplacedInItsSleepTakesNoWrite(t *testing.T) {
	f := setUp(t)
	f.Settings = append(f.Settings, "--enable-debug-command", "yes")
	f.form(2, "ooo")
	old, heir := f.Nodes[0], f.Nodes[2]
	f.setTimeout(500*time.Millisecond, f.Nodes[:1])
	c := f.dial(old)
	c.Write(servertest.Encode("DEBUG", "SLEEP", "1") + servertest.Encode("SET", "b", "1"))
	f.must(heir.Client.Do(f.ctx, "CLUSTER", "FAILOVER", "TAKEOVER").Err())
	c.Expect("+OK")
	assert.Regexp(t, "^-(CLUSTERDOWN|MOVED)", c.Read().String())
}

// form takes a letter for each node: o for ours, and t for theirs.
func (f *fixture) form(primaries int, pattern string) {
	f.t.Helper()
	var programs []string
	for _, letter := range pattern {
		programs = append(programs, map[rune]string{'o': ours, 't': f.theirs}[letter])
	}
	f.must(f.Form(f.ctx, primaries, programs...))
}

func (f *fixture) setTimeout(timeout time.Duration, nodes []*rig.Node) {
	for _, n := range nodes {
		f.must(n.Client.Do(f.ctx, "CONFIG", "SET", "cluster-node-timeout", timeout.Milliseconds(), "cluster-replica-validity-factor", 0).Err())
	}
}

func TestMixedManualFailoverLosesNoWrite(t *testing.T) {
	t.Parallel()
	t.Run("Ours", func(t *testing.T) { setUp(t).changePlaces("oto") })
	t.Run("Theirs", func(t *testing.T) { setUp(t).changePlaces("oot") })
}

func (f *fixture) changePlaces(pattern string) {
	t := f.t
	f.form(2, pattern)
	client := f.Client()
	defer client.Close()
	writing, stop := context.WithCancel(f.ctx)
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for want := int64(1); writing.Err() == nil; want++ {
			if got, err := client.Incr(f.ctx, "{06S}counter").Result(); !assert.NoError(t, err) || !assert.Equal(t, want, got) {
				return
			}
		}
	}()
	for _, pair := range [][2]*rig.Node{{f.Nodes[0], f.Nodes[2]}, {f.Nodes[2], f.Nodes[0]}} {
		primary, replica := pair[0], pair[1]
		f.must(replica.Client.ClusterFailover(f.ctx).Err())
		f.await("them to change places", func() bool { return primary.Follows(f.ctx, replica) })
		f.must(f.AwaitAgreement(f.ctx))
		assert.Contains(t, replica.Client.Info(f.ctx, "stats").Val(), "sync_partial_ok:1")
	}
	stop()
	<-done
}

func TestMixedManualFailoverWaitsForAScript(t *testing.T) {
	const writesLate = `
		local function now() local t = redis.call('TIME') return t[1] + t[2] / 1e6 end
		repeat until redis.call('CLUSTER', 'INFO'):find('mfstart_received')
		local asked = now()
		repeat until now() > asked + 0.5
		return redis.call('INCR', KEYS[1])`
	f := setUp(t)
	f.Settings = append(f.Settings, "--busy-reply-threshold", "1")
	f.form(2, "oot")
	primary, replica := f.Nodes[0], f.Nodes[2]
	running, other := f.dial(primary), f.dial(primary)
	running.Write(servertest.Encode("EVAL", writesLate, "1", "b"))
	f.await("the script", func() bool { return strings.Contains(other.Do("PING").String(), "BUSY") })

	f.must(replica.Client.ClusterFailover(f.ctx).Err())
	running.Expect(":1")
	f.await("them to change places", func() bool { return primary.Follows(f.ctx, replica) })
	f.dial(replica).Check(`"1"`, "GET", "b")
}

// Each kind of server is started on the other's nodes.conf, and takes its place.
func TestMixedNodesReadEachOthersFile(t *testing.T) {
	f := setUp(t)
	f.Settings = append(f.Settings, "--cluster-announce-hostname", "node.example", "--cluster-announce-human-nodename", "one")
	f.form(2, "otto")
	f.must(f.Nodes[0].Client.Do(f.ctx, "CLUSTER", "SETSLOT", 5, "MIGRATING", f.Nodes[1].ID).Err())
	f.must(f.Nodes[1].Client.Do(f.ctx, "CLUSTER", "SETSLOT", 5, "IMPORTING", f.Nodes[0].ID).Err())
	var views [][]string
	for _, n := range f.Nodes {
		f.must(n.Client.ClusterSaveConfig(f.ctx).Err())
		views = append(views, n.View(f.ctx))
	}
	for _, n := range f.Nodes {
		n.Stop()
	}
	for i, program := range []string{f.theirs, ours, ours, f.theirs} {
		old := f.Nodes[i]
		heir := f.start(program, "--cluster-config-file", filepath.Join(old.Dir, "nodes.conf"))
		assert.Equal(t, old.ID, heir.ID)
		assert.Equal(t, views[i], heir.View(f.ctx))
		assert.Equal(t, 4, strings.Count(heir.Client.ClusterNodes(f.ctx).Val(), ",node.example "))
		heir.Stop()
	}
}

func TestReplicaRestartsAsOne(t *testing.T) {
	f := setUp(t)
	primary := f.start(ours)
	replica := f.start(ours)
	p, r := f.dial(primary), f.dial(replica)
	p.Check("+OK", "CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	p.Check("+OK", "CLUSTER", "MEET", "127.0.0.1", replica.Port, replica.BusPort)
	f.must(f.AwaitAgreement(f.ctx))
	r.Check("+OK", "CLUSTER", "REPLICATE", primary.ID)
	p.Check("+OK", "SET", "a", "1")
	p.Check(":1", "WAIT", "1", "0")
	r.Check("+OK", "SAVE")

	f.must(replica.Restart())
	f.await("the replica to follow again", func() bool { return replica.Follows(f.ctx, primary) })
	assert.Equal(t, 1, p.InfoInt("sync_partial_ok"))

	r = f.dial(replica)
	r.Check(":1", "DBSIZE")
	r.Check("+OK", "CLUSTER", "RESET")
	r.Check(":0", "DBSIZE")
	assert.Equal(t, "master", r.Info()["role"])
}

// Tools ask CLUSTER INFO of a node that they have just made a replica, and do not expect an error.
func TestASmallSyncShowsNoLoading(t *testing.T) {
	f := setUp(t)
	f.form(2, "ooo")
	f.dial(f.Nodes[0]).Check("+OK", "SET", "b", "1")
	f.dial(f.Nodes[1]).Check("+OK", "SET", "a", "1")
	replica := f.dial(f.Nodes[2])
	for i := range 6 {
		primary := f.Nodes[(i+1)%2]
		replica.Check("+OK", "CLUSTER", "REPLICATE", primary.ID)
		for replica.Info()["master_link_status"] != "up" {
			require.Contains(t, replica.Do("CLUSTER", "INFO").Text, "cluster_state:ok")
			f.must(f.ctx.Err())
		}
	}
}
