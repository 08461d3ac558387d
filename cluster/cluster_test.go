package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/simcluster"
	"github.com/redglass/redglass/internal/textfile/savedas"
)

func (w world) mustCome(t *testing.T, within simcluster.Millis, done func() bool) {
	t.Helper()
	require.True(t, w.RunUntil(within, done), "not within %d ms", within)
}

func TestAReplicaTakesOverWithinASecondOfTheTimeout(t *testing.T) {
	for seed := range uint64(10) {
		w := form(t, seed, 3, 3)
		old, heir := w.Nodes[0], w.Nodes[3]
		old.Kill()
		w.Run(timeout)
		require.False(t, isPrimary(heir))
		w.mustCome(t, 1400, func() bool { return isPrimary(heir) && heir.Up() })

		old.Restart()
		assert.False(t, old.Up(), "it must hear what has happened before it takes a write")
		w.mustAgree(t)
		assert.Equal(t, heir.IP, old.Primary.Host)
	}
}

func TestTheReplicaWithTheMostDataWins(t *testing.T) {
	for seed := range uint64(10) {
		w := form(t, seed, 3, 6)
		primary, behind, ahead := w.Nodes[0], w.Nodes[3], w.Nodes[6]
		w.Parted = func(from, to *node) bool { return from == primary && to == behind }
		w.Run(timeout / 2)
		primary.Kill()
		w.mustCome(t, 5*timeout, func() bool { return isPrimary(ahead) && behind.Primary.Host == ahead.IP })
	}
}

func TestWhoMayNotTakeOver(t *testing.T) {
	for name, prepare := range map[string]func(w world, primary, replica *node){
		"one that has been told not to": func(w world, _, replica *node) {
			w.Settings.NoFailover = true
			replica.Restart()
			w.Run(timeout)
		},
		"one whose data is old": func(w world, _, replica *node) {
			w.cutOff(replica)
			w.Run(25 * timeout)
		},
		"one that has just come from another shard": func(w world, primary, replica *node) {
			replica.Do("replicate %s", w.Nodes[1].ID())
			w.Run(timeout)
			replica.Do("replicate %s", primary.ID())
		},
		"one with no majority": func(w world, _, _ *node) { w.Nodes[1].Kill() },
	} {
		w := form(t, 1, 3, 3)
		primary, replica := w.Nodes[0], w.Nodes[3]
		prepare(w, primary, replica)
		primary.Kill()
		w.Parted = nil
		w.Run(10 * timeout)
		assert.False(t, isPrimary(replica) || w.Nodes[2].Up(), name)

		require.Equal(t, "+OK", replica.Do("failover takeover"))
		w.mustCome(t, 10*timeout, w.Nodes[2].Up)
	}
}

func TestManualFailover(t *testing.T) {
	w := form(t, 1, 3, 3)
	primary, replica := w.Nodes[0], w.Nodes[3]
	primary.Offset += 1000
	replica.Frozen = true // so that it does not catch up
	require.Equal(t, "+OK", replica.Do("failover"))
	w.Run(timeout / 2)
	require.True(t, primary.Holding)
	require.False(t, isPrimary(replica))

	final := primary.Offset
	replica.Frozen = false
	w.mustCome(t, timeout, func() bool { return isPrimary(replica) && !isPrimary(primary) })
	assert.GreaterOrEqual(t, replica.Offset, final)
	assert.False(t, primary.Holding)

	w.Run(3 * timeout)
	primary.Do("failover")
	w.Run(10)
	primary.Kill()
	require.True(t, replica.Holding)
	w.mustCome(t, 11_000, func() bool { return !replica.Holding })
}

func TestAPrimaryStandsAsideWhenItsScriptEnds(t *testing.T) {
	for script, inTime := range map[simcluster.Millis]bool{2000: true, 6000: false} {
		w := form(t, 1, 3, 3)
		primary, replica := w.Nodes[0], w.Nodes[3]
		primary.InScript = true
		require.Equal(t, "+OK", replica.Do("failover"))
		w.Run(script)
		require.False(t, isPrimary(replica))
		primary.InScript = false
		w.Run(500)
		assert.Equal(t, inTime, isPrimary(replica))
		assert.False(t, primary.Holding)
	}
}

func TestASecondManualFailoverDoesNotRelyOnTheEndOfTheFirstPause(t *testing.T) {
	w := form(t, 1, 3, 3)
	primary, replica := w.Nodes[0], w.Nodes[3]
	w.OnSend = func(from, _ *node, p *bus.Packet) *bus.Packet {
		if from == primary {
			p.Marks = 0 // so that the first times out
		}
		return p
	}
	require.Equal(t, "+OK", replica.Do("failover"))
	w.Run(8000)
	require.True(t, primary.Holding)

	w.OnSend = func(_, _ *node, p *bus.Packet) *bus.Packet {
		if p.Type == bus.ManualFailover {
			return nil
		}
		return p
	}
	require.Equal(t, "+OK", replica.Do("failover"))
	w.Run(2200)
	assert.False(t, isPrimary(replica))
	assert.False(t, primary.Holding)
}

func TestASpareReplicaMovesToAnOrphan(t *testing.T) {
	w := form(t, 1, 3, 4)
	w.Nodes[4].Kill()
	w.Run(10 * timeout)
	assert.ElementsMatch(t, []string{w.Nodes[0].IP, w.Nodes[1].IP}, []string{w.Nodes[3].Primary.Host, w.Nodes[6].Primary.Host})

	w.Nodes[5].Kill()
	w.Run(20 * timeout)
	assert.NotContains(t, []string{w.Nodes[3].Primary.Host, w.Nodes[6].Primary.Host}, w.Nodes[2].IP, "none is spare now")
}

func TestOneForgetIsEnoughForAMinute(t *testing.T) {
	w := form(t, 1, 3, 3)
	gone := w.Nodes[5].ID()
	require.Equal(t, "+OK", w.Nodes[0].Do("forget %s", gone))
	w.Run(2 * minute)
	for _, n := range w.Nodes[:5] {
		assert.False(t, n.Knows(gone))
		assert.NotContains(t, n.Disk, gone)
	}
	w.Nodes[1].Do("meet %s %d", w.Nodes[5].IP, simcluster.Port)
	w.mustAgree(t)
}

func TestAStrangerAtAKnownAddressIsNotTrusted(t *testing.T) {
	w := form(t, 1, 3, 3)
	n, was := w.Nodes[0], w.Nodes[0].ID()
	n.Disk = ""
	n.Restart()
	w.mustCome(t, 5*timeout, func() bool { return isPrimary(w.Nodes[3]) })
	assert.Regexp(t, string(was)+` :0@0 master,fail,noaddr`, w.Nodes[1].Do("nodes"))
	assert.Len(t, view(n), 1)
	assert.False(t, w.Nodes[1].Knows(n.ID()))
}

func TestAHandshakeWithNobodyEnds(t *testing.T) {
	w := world{simcluster.New(1)}
	n := w.Add("")
	for _, ip := range []string{simcluster.IP(9), simcluster.IP(9), n.IP} {
		require.Equal(t, "+OK", n.Do("meet %s %d", ip, simcluster.Port))
	}
	require.Len(t, view(n), 3)
	w.Run(16_000)
	assert.Len(t, view(n), 1)
}

func TestAnUpdateReachesWhomTheWinnerCannot(t *testing.T) {
	w := form(t, 1, 3, 3)
	old, heir := w.Nodes[0], w.Nodes[3]
	w.cutOff(old)
	w.mustCome(t, 5*timeout, func() bool { return isPrimary(heir) })
	assert.False(t, old.Up())
	w.Parted = func(from, to *node) bool { return from == heir && to == old }
	w.mustCome(t, 3*timeout, func() bool { return old.Primary.Host == heir.IP })
}

func TestASlotThatIsGivenAwayIsNotKeptByAHigherEpoch(t *testing.T) {
	w := form(t, 1, 3, 0)
	source, target := w.Nodes[0], w.Nodes[1]
	target.Do("setslot 0 importing %s", source.ID())
	w.cutOff(target)
	target.Do("setslot 0 node %s", target.ID())
	source.Do("setslot 0 node %s", target.ID())
	for range 3 {
		w.Nodes[2].Do("bumpepoch")
		w.Run(10)
		source.Do("bumpepoch")
		w.Run(10)
	}
	w.Parted = nil
	w.mustAgree(t)
	assert.Regexp(t, string(target.ID())+`.* connected 0 5461-`, w.Nodes[2].Do("nodes"))
}

func TestABystanderStoresAReshardingOnceATick(t *testing.T) {
	w := form(t, 1, 3, 0)
	source, target, bystander := w.Nodes[0], w.Nodes[1], w.Nodes[2]
	stores := map[*node]int{}
	for _, n := range w.Nodes {
		n.OnStore = func(text string) error { n.Disk = text; stores[n]++; return nil }
	}
	for s := range 100 {
		target.Do("setslot %d importing %s", s, source.ID())
		source.Do("setslot %d migrating %s", s, target.ID())
		target.Do("setslot %d node %s", s, target.ID())
		w.Run(5)
		assert.Contains(t, source.Disk, fmt.Sprintf(" %d-5460\n", s+1))
		source.Do("setslot %d node %s", s, target.ID())
	}
	w.Run(100)
	assert.Contains(t, bystander.Disk, " 0-99 5461-")
	assert.Less(t, stores[bystander], 10)
	assert.InDelta(t, 200, stores[source], 5)
}

func diskFull(string) error { return errors.New("disk full") }

func TestANodeThatCannotStoreIsSilentUntilItCan(t *testing.T) {
	w := form(t, 1, 3, 3)
	n := w.Nodes[0]
	n.OnStore = diskFull
	assert.Equal(t, "-ERR error saving the cluster node config: disk full", n.Do("saveconfig"))
	assert.False(t, n.Up())
	w.mustCome(t, 5*timeout, func() bool { return isPrimary(w.Nodes[3]) })
	n.OnStore = nil
	w.mustAgree(t)
}

// failToStore keeps a node silent for a while.
func (w world) failToStore(n *node, span simcluster.Millis) {
	n.OnStore = diskFull
	n.Do("saveconfig")
	w.Run(span)
	n.OnStore = nil
}

func TestAMeetingGoesOnOnceEitherNodeCanStore(t *testing.T) {
	for silent := range 2 {
		w := world{simcluster.New(1)}
		host, guest := w.Add(""), w.Add("")
		require.Equal(t, "+OK", host.Do("meet %s %d", guest.IP, simcluster.Port))
		w.failToStore(w.Nodes[silent], 500)
		w.mustCome(t, 500, func() bool { return host.Knows(guest.ID()) && guest.Knows(host.ID()) })
	}
}

func TestNoPingStaysUnansweredOnceANodeCanStore(t *testing.T) {
	for span := simcluster.Millis(500); span < 40_000; span += 1500 {
		w := world{simcluster.New(uint64(span))}
		a, b := w.Add(""), w.Add("")
		require.Equal(t, "+OK", a.Do("meet %s %d", b.IP, simcluster.Port))
		w.Run(1000)
		w.failToStore(a, span)
		for _, n := range w.Nodes {
			answered := regexp.MustCompile(` master - 0 \d+ \d+ connected`)
			assert.True(t, w.RunUntil(500, func() bool { return answered.MatchString(n.Do("nodes")) }), "after %d ms:\n%s", span, n.Do("nodes"))
		}
	}
}

func TestAHostThatWasSilentForAWholeHandshakeInvitesAgain(t *testing.T) {
	w := world{simcluster.New(1)}
	host, guest := w.Add(""), w.Add("")
	host.OnStore = diskFull
	require.Equal(t, "+OK", host.Do("meet %s %d", guest.IP, simcluster.Port))
	w.Run(20_000)
	require.Len(t, view(guest), 1, "it has given up")
	host.OnStore = nil
	w.mustCome(t, 500, func() bool { return guest.Knows(host.ID()) })

	w.Run(500)
	require.Equal(t, "+OK", guest.Do("forget %s", host.ID()))
	w.failToStore(host, 500)
	w.Run(2 * minute)
	assert.Len(t, view(guest), 1, "an invitation that has been taken up is not repeated")
}

func TestAGuestThatIsResetAtOnceIsNotInvitedAgain(t *testing.T) {
	for seed := range uint64(10) {
		w := form(t, seed, 3, 0)
		guest := w.Add("")
		require.Equal(t, "+OK", w.Nodes[0].Do("meet %s %d", guest.IP, simcluster.Port))
		w.mustCome(t, 500, func() bool { return len(view(guest)) > 1 })
		w.Run(20)
		require.Equal(t, "+OK", guest.Do("reset hard"))
		w.Run(minute)
		assert.Len(t, view(guest), 1)
	}
}

func TestANodeThatRejoinsFromANewAddressIsFoundThere(t *testing.T) {
	w := form(t, 1, 2, 0)
	other, before := w.Nodes[0], w.Nodes[1]
	require.Equal(t, "+OK", before.Do("reset soft"))
	before.Kill()
	after := w.Add(before.Disk)
	require.Equal(t, "+OK", after.Do("meet %s %d", other.IP, simcluster.Port))
	w.Run(2 * timeout)
	assert.Contains(t, strings.Join(view(other), "\n"), string(after.ID())+" "+after.IP+":")
}

func TestAMomentWithoutADiskCostsNoElection(t *testing.T) {
	for delay := simcluster.Millis(0); delay < timeout; delay += 50 {
		for _, voterOrCandidate := range []int{1, 3} {
			w := form(t, 1, 3, 1)
			w.cutOff(w.Nodes[0])
			w.mustCome(t, 5*timeout, func() bool { return w.Nodes[3].HasFailed(w.Nodes[0].ID()) })
			w.Run(delay)
			w.failToStore(w.Nodes[voterOrCandidate], 0)
			w.mustCome(t, 2*timeout, func() bool { return isPrimary(w.Nodes[3]) })
		}
	}
}

func TestKeysAreAccountedForAtStart(t *testing.T) {
	w := form(t, 1, 2, 0)
	n := w.Nodes[0]
	n.Do("delslots 3300")
	n.Keys = map[string]bool{"a": true, "b": true, "f": true} // in 15495, 3300 and 3168
	n.Restart()
	assert.Contains(t, n.Disk, fmt.Sprintf(" 0-8191 [15495-<-%s]\n", w.Nodes[1].ID()))
	assert.Len(t, n.Keys, 3)
}

func TestWhoGetsAMessage(t *testing.T) {
	w := form(t, 1, 2, 2)
	w.Nodes[0].Publish(bus.Publish, nil, []byte("all"))
	w.Nodes[0].Publish(bus.PublishShard, nil, []byte("shard"))
	w.Run(10)
	for i, want := range [][]string{nil, {"all"}, {"all", "shard"}, {"all"}} {
		assert.Equal(t, want, w.Nodes[i].Messages)
	}
}

// Past the limit: Unsent bytes on a link of the bus
func TestALinkThatIsTooFarBehindIsClosed(t *testing.T) {
	w := form(t, 1, 2, 0)
	n := w.Nodes[0]
	w.Settings.SendBufferLimit = 5 // the simulation counts packets
	n.Restart()
	w.mustAgree(t)
	for range 10 {
		n.Publish(bus.Publish, nil, nil)
	}
	assert.Contains(t, n.Do("info"), "total_cluster_links_buffer_limit_exceeded:1")
}

func TestRoutingAllocatesNothing(t *testing.T) {
	n, table := form(t, 1, 1, 0).Nodes[0], command.NewTable()
	for _, request := range []string{"GET a", "SET a b EX 1", "MSET {a}1 x {a}2 y", "GEORADIUS a 0 0 1 km STORE {a}b", "DBSIZE"} {
		args := bytes.Fields([]byte(request))
		spec := table.Lookup(args)
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			var q cluster.Query
			if n.Add(&q, spec, args); n.Route(&q) != nil {
				t.Fail()
			}
		}), request)
	}
}

func TestReadingNodesConf(t *testing.T) {
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 40)
	const vars = "vars currentEpoch 3 lastVoteEpoch 2\n"
	me := a + " 10.0.0.1:7000@17000 myself,master - 0 0 5 connected"
	w := simcluster.New(1)

	// With CRLF and blank lines, from an old server and a newer one, and with a replica before its primary.
	n := w.Add(strings.ReplaceAll(b+" ::1:7001,host,tls-port=9,new=x,nodename=bee SLAVE,fail "+a+" 1 1 5 connected\n\n"+me+" 7 1-2 [7->-"+b+"]\n"+vars, "\n", "\r\n"))
	assert.Equal(t, a+" 10.0.0.1:7000@17000,,tls-port=0,shard-id="+a+" myself,master - 0 0 5 connected 1-2 7 [7->-"+b+"]\n"+
		b+" ::1:7001@17001,host,tls-port=9,nodename=bee,shard-id="+a+" slave,fail "+a+" 0 0 5 disconnected\n"+
		"vars currentEpoch 5 lastVoteEpoch 2\n", n.Disk)

	n = w.Add(strings.Replace(me, "master", "master,fail", 1) + " 0-16383\n" + vars)
	assert.True(t, n.Up(), "nothing would ever clear a FAIL of its own")

	for file, want := range map[string]string{
		me + "\n":                      "the line of vars is missing, so the file may have been cut short",
		vars:                           "no node is marked myself",
		me[:60]:                        "line 1: it has too few fields",
		"x" + me:                       `line 1: "x` + a + `" is no node ID`,
		me + " 16384":                  `line 1: "16384" is no slot`,
		me + " 5-1":                    `line 1: "5-1" is no slot`,
		me + " [1->-x]":                `line 1: "[1->-x]" is no slot`,
		me + "\n" + b + me[40:]:        "line 2: a second node is marked myself",
		me + "\nvars currentEpoch -1":  `line 2: "-1" is no epoch`,
		a + " h:70000" + me[60:]:       `line 1: "h:70000" is no address`,
		a + " h=:1" + me[60:]:          `line 1: "h=:1" is no address`,
		a + " h:1 boss - 0 0 0 online": `line 1: "boss" is no flag`,
	} {
		_, err := cluster.New(n, rand.New(rand.NewPCG(1, 1)), slog.New(slog.DiscardHandler), cluster.Settings{}, file)
		assert.EqualError(t, err, want)
	}
}

func TestNodesConfAsPeopleSaveIt(t *testing.T) {
	a := strings.Repeat("a", 40)
	clean := a + " 10.0.0.1:7000@17000,,tls-port=0,shard-id=" + a + " myself,master - 0 0 5 connected 1-2 7\nvars currentEpoch 6 lastVoteEpoch 2\n"
	for how, file := range savedas.Forms(clean) {
		assert.Equal(t, clean, simcluster.New(1).Add(file).Disk, how)
	}
}

func TestANodeWhoseNameHasANoBreakSpaceStartsAgain(t *testing.T) {
	w := simcluster.New(1)
	w.Settings.AnnounceName = "a\u00a0b"
	n := w.Add("")
	n.Restart()
	assert.Contains(t, n.Disk, ",nodename=a\u00a0b,")
}

func TestAShardHasOneVoteWhileItChangesHands(t *testing.T) {
	w := form(t, 1, 3, 3)
	old, heir := w.Nodes[0], w.Nodes[3]
	var voters []int
	w.OnSend = func(from, _ *node, p *bus.Packet) *bus.Packet {
		if p.Type == bus.Vote {
			voters = append(voters, from.Index)
		}
		return p
	}
	w.Parted = func(from, to *node) bool { return to == old && from != w.Nodes[4] } // so it does not hear of its heir
	heir.Do("failover force")
	w.Run(20)
	require.True(t, isPrimary(heir) && isPrimary(old))

	voters = nil
	w.Nodes[4].Do("failover force")
	w.Run(20)
	assert.ElementsMatch(t, []int{0, 1, 2}, voters)
}

// lastSent keeps the latest heartbeat from one node to another that passes a test. Calling the result has it
// arrive again, in place of the next.
func (w world) lastSent(from, to *node, passes func(*bus.Packet) bool) (replay func()) {
	var kept *bus.Packet
	due := false
	w.OnSend = func(sender, receiver *node, p *bus.Packet) *bus.Packet {
		switch {
		case sender != from || receiver != to || !p.Type.IsHeartbeat():
		case due:
			due = false
			return kept
		case passes(p):
			kept = p
		}
		return p
	}
	return func() {
		for due = true; due; {
			w.Run(1)
		}
		w.Run(w.Latency)
	}
}

func TestAHeartbeatFromBeforeAnElectionWasWonChangesNothing(t *testing.T) {
	w := form(t, 1, 3, 3)
	old, heir := w.Nodes[0], w.Nodes[3]
	replay := w.lastSent(heir, old, func(p *bus.Packet) bool { return p.Primary != "" })
	w.Latency = 200 // so that it answers a PING as a candidate, in the epoch that it will win
	heir.Do("failover")
	w.mustCome(t, 5*timeout, func() bool { return !isPrimary(old) })
	w.Latency = 1
	w.Run(200)
	want := view(old)
	replay()
	assert.Equal(t, want, view(old))
}

func TestNewsGoesByBothLinks(t *testing.T) {
	w := form(t, 1, 3, 3)
	told := make([]int, len(w.Nodes))
	w.OnSend = func(_, to *node, p *bus.Packet) *bus.Packet {
		told[to.Index]++
		return p
	}
	w.Nodes[3].Do("failover takeover")
	assert.Equal(t, []int{2, 2, 2, 0, 2, 2}, told)
}

func TestAPrimaryThatStepsDownDoesNotRaceTheWinnerToItsReplicas(t *testing.T) {
	w := form(t, 1, 3, 4)
	old, heir := w.Nodes[0], w.Nodes[3]
	told := make([]bool, len(w.Nodes))
	w.OnSend = func(from, to *node, p *bus.Packet) *bus.Packet {
		told[to.Index] = told[to.Index] || from == old && p.Primary != ""
		return p
	}
	heir.Do("failover takeover")
	for isPrimary(old) {
		w.Run(1)
	}
	assert.Equal(t, []bool{false, true, true, true, true, true, false}, told)
	w.mustAgree(t)
}

// A replica's own epoch is not in nodes.conf, so this one comes back with a lower one than the others remember.
func TestANodeWhoseEpochHasFallenIsStillHeard(t *testing.T) {
	w := form(t, 1, 3, 3)
	n, other := w.Nodes[0], w.Nodes[1]
	for _, primary := range w.Nodes[:3] { // so that none has 0, and collides with it
		primary.Do("bumpepoch")
		w.Run(timeout)
	}
	w.Nodes[3].Do("failover")
	w.Run(timeout)
	n.Disk = regexp.MustCompile(`myself,slave \w+ 0 0 \d+`).ReplaceAllString(n.Disk, "myself,master - 0 0 0") // as after CLUSTER RESET
	n.Restart()
	for _, s := range []int{9000, 9001} {
		for _, m := range w.Nodes {
			m.Do("delslots %d", s)
		}
		require.Equal(t, "+OK", n.Do("addslots %d", s))
		w.Run(2 * timeout)
	}
	assert.Regexp(t, string(n.ID())+`.* connected 9000-9001`, other.Do("nodes"))
}

// A soft reset keeps the shard's ID, so a node that is used again as a primary may share it with another.
func TestShardsShowsEverySlotThoughTwoHaveOneID(t *testing.T) {
	line := func(id, rest string) string {
		return strings.Repeat(id, 40) + " 10.0.0.1:7000@17000,,shard-id=" + strings.Repeat("5", 40) + " " + rest + "\n"
	}
	n := simcluster.New(1).Add(line("a", "myself,master - 0 0 1 connected 0-99") + line("b", "master - 0 0 2 connected 100-16383") +
		line("c", "slave "+strings.Repeat("b", 40)+" 0 0 2 connected") + line("d", "master,fail - 0 0 0 connected") + "vars currentEpoch 2\n")
	assert.Regexp(t, `(?s)^\*2\r.*:0\r\n:99\r.*a{40}.*:100\r\n:16383\r.*b{40}.*c{40}.*d{40}`, n.Do("shards"))
}
