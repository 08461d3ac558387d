package sentinel

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/resp"
)

// settled is a simulation in which everyone has met, and nothing has been announced since.
func settled(replicas, sentinels, quorum int, directives ...string) *sim {
	w := newSim(1, replicas, sentinels, quorum, directives...)
	w.run(6000)
	w.timeline = nil
	return w
}

// said returns a machine's events that start with any of the prefixes.
func (m *machine) said(prefixes ...string) (events []string) {
	for _, line := range m.timeline {
		_, event, ours := strings.Cut(line, " "+m.ip+" ")
		if ours && strings.Fields(line)[1] == m.ip && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(event, p) }) {
			events = append(events, event)
		}
	}
	return events
}

func TestTheEventsOfAFailover(t *testing.T) {
	w := settled(2, 1, 1)
	s := w.sentinels[0]
	w.nodes[0].kill()
	w.run(8000)
	const (
		old    = "master cache 10.0.0.1 6379"
		chosen = "slave 10.0.0.2:6379 10.0.0.2 6379 @ cache 10.0.0.1 6379"
		other  = "slave 10.0.0.3:6379 10.0.0.3 6379 @ cache 10.0.0.1 6379"
		former = "slave 10.0.0.1:6379 10.0.0.1 6379 @ cache 10.0.0.2 6379"
	)
	assert.Equal(t, []string{
		"+sdown " + old,
		"+odown " + old + " #quorum 1/1",
		"+new-epoch 1",
		"+try-failover " + old,
		"+vote-for-leader " + s.logic.id + " 1",
		"+elected-leader " + old,
		"+failover-state-select-slave " + old,
		"+selected-slave " + chosen,
		"+failover-state-send-slaveof-noone " + chosen,
		"+failover-state-wait-promotion " + chosen,
		"-role-change " + chosen + " new reported role is master",
		"+promoted-slave " + chosen,
		"+failover-state-reconf-slaves " + old,
		"+slave-reconf-sent " + other,
		"+slave-reconf-inprog " + other,
		"+slave-reconf-done " + other,
		"+failover-end " + old,
		"+switch-master cache 10.0.0.1 6379 10.0.0.2 6379",
		"+slave slave 10.0.0.3:6379 10.0.0.3 6379 @ cache 10.0.0.2 6379",
		"+slave " + former,
		"+sdown " + former,
	}, s.said(""))

	w.nodes[0].start()
	w.run(12_000)
	assert.Equal(t, []string{"+convert-to-slave " + former}, s.said("+convert"))
	assert.Same(t, w.nodes[1], w.agreedPrimary())
}

func TestTheChoiceOfReplica(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(w *sim)
		want    int // of the nodes; 0 for none
	}{
		"the run id settles a tie":   {func(*sim) {}, 1},
		"more data comes before it":  {func(w *sim) { w.nodes[3].offset++ }, 3},
		"priority comes before data": {func(w *sim) { w.nodes[3].offset++; w.nodes[2].priority = 99 }, 2},
		"priority 0 means never":     {func(w *sim) { w.nodes[1].priority = 0 }, 2},
		"one that is down is out":    {func(w *sim) { w.nodes[1].kill() }, 2},
		"so is one long cut off":     {func(w *sim) { w.nodes[1].linkedAt -= 30_000 }, 2},
		"and one that has halted":    {func(w *sim) { w.nodes[1].priority, w.nodes[1].halted = 1, true }, 2},
		"there may be none":          {func(w *sim) { w.nodes[1].kill(); w.nodes[2].kill(); w.nodes[3].priority = 0 }, 0},
	} {
		w := settled(3, 3, 2)
		w.nodes[0].kill()
		c.arrange(w)
		w.run(4000)
		assert.Equal(t, w.nodes[c.want].ip, w.sentinels[0].logic.groups[0].address().IP, name)
	}
}

func TestAFormerPrimaryIsNotTakenForTheReplicaThatItOnceWas(t *testing.T) {
	w := settled(2, 1, 1)
	for _, primary := range w.nodes[:2] {
		primary.kill()
		w.run(8000)
	}
	former := find(w.sentinels[0].logic.groups[0].replicas, at(Address{IP: "10.0.0.2", Port: 6379}))
	require.NotNil(t, former)
	assert.Contains(t, strings.Join(former.describe(), " "), "master-link-status err master-host ? master-port 0 slave-priority 100 slave-repl-offset 0")
}

func TestParallelSyncs(t *testing.T) {
	for _, limit := range []int{1, 2, 3} {
		w := settled(4, 1, 1, "parallel-syncs cache "+decimal(limit))
		w.nodes[0].kill()
		w.run(8000)
		busy, most := 0, 0
		for _, event := range w.sentinels[0].said("+slave-reconf-sent", "+slave-reconf-done") {
			busy += 2*oneIf(strings.HasPrefix(event, "+slave-reconf-sent")) - 1
			most = max(most, busy)
		}
		assert.Equal(t, []int{limit, 0}, []int{most, busy})
	}
}

func TestAHaltedReplicaDoesNotHoldUpTheRest(t *testing.T) {
	w := settled(3, 1, 1, "failover-timeout cache 180000")
	w.nodes[0].kill()
	w.nodes[2].halted = true
	w.run(8000)
	assert.Same(t, w.nodes[1], w.nodes[3].follows)
	assert.Len(t, w.sentinels[0].said("+switch-master"), 1)
}

func TestAQuorumIsNotEnoughWithoutAMajority(t *testing.T) {
	w := settled(1, 3, 1)
	s := w.sentinels[0]
	s.side, w.nodes[1].side = 1, 1
	w.run(30_000)
	assert.NotEmpty(t, s.said("-failover-abort-not-elected"))
	assert.Same(t, w.nodes[0], w.nodes[1].follows)
}

func TestTiltHoldsBackEveryVerdict(t *testing.T) {
	for _, jump := range []Millis{3000, -3_000} {
		w := settled(1, 1, 1)
		s := w.sentinels[0]
		s.skew = jump
		w.nodes[0].kill()
		w.run(4900)
		assert.Equal(t, []string{"+tilt #tilt mode entered"}, s.said(""))
		w.run(1000)
		assert.Len(t, s.said("-tilt #tilt mode exited", "+switch-master"), 2)
	}
}

func TestAVoteIsCastOnlyIfItIsStored(t *testing.T) {
	m := settled(1, 1, 1).sentinels[0]
	ask := func(candidate string) vote {
		_, given := m.logic.opinion("10.0.0.1", "6379", vote{candidate, 4})
		return given
	}
	m.diskFails = true
	assert.Zero(t, ask("a"))
	m.diskFails = false
	assert.Equal(t, vote{"b", 4}, ask("b"))
	m.kill()
	m.start()
	assert.Equal(t, vote{"", 4}, ask("c"))
}

func TestAVoteOutlivesRemoveAndMonitor(t *testing.T) {
	s := settled(1, 1, 1).sentinels[0].logic
	_, given := s.opinion("10.0.0.1", "6379", vote{"a", 4})
	require.Equal(t, vote{"a", 4}, given)
	require.NoError(t, s.groups[0].remove(new(resp.Writer), nil))
	require.NoError(t, s.monitorCommand(new(resp.Writer), []string{"cache", "10.0.0.1", "6379", "1"}))
	_, given = s.opinion("10.0.0.1", "6379", vote{"b", 4})
	assert.Equal(t, vote{"", 4}, given)
}

func TestHellosKeepTheElectorateRight(t *testing.T) {
	s := settled(2, 1, 1).sentinels[0].logic
	hear := func(ip, letter, rest string) (peers []string) {
		s.hearHello(ip + ",26379," + strings.Repeat(letter, idLen) + "," + rest)
		for _, p := range s.groups[0].peers {
			peers = append(peers, p.runID[:1]+" "+s.hostAndPort(p.addr))
		}
		return peers
	}
	const usual = "0,cache,10.0.0.1,6379,0"
	for _, bad := range []string{"", usual + ",", "-1,cache,10.0.0.1,6379,0", "9223372036854775807,cache,10.0.0.1,6379,0",
		"0,other,10.0.0.1,6379,0", "0,cache,name,6379,1", "0,cache,10.0.0.1,0,1"} {
		assert.Empty(t, hear("10.0.2.1", "a", bad), bad)
	}
	hear("10.0.2.1", "a", usual)
	assert.Equal(t, []string{"a 10.0.2.2 26379"}, hear("10.0.2.2", "a", usual), "a has moved")
	assert.Equal(t, []string{"b 10.0.2.2 26379"}, hear("10.0.2.2", "b", usual), "it has started afresh")
	hear("10.0.2.3", "c", usual)
	assert.Equal(t, []string{"b 10.0.2.3 26379", "c 10.0.2.3 0"}, hear("10.0.2.3", "b", usual), "b has taken c's place")

	hear("10.0.2.3", "b", "5,cache,10.0.0.2,6379,5")
	hear("10.0.2.3", "b", "5,cache,10.0.0.3,6379,4")
	assert.Equal(t, "10.0.0.2", s.groups[0].address().IP, "the higher epoch wins")
}

func TestAStrayReplicaIsBroughtBack(t *testing.T) {
	w := settled(2, 1, 1)
	w.nodes[2].follows = w.nodes[1]
	w.run(4900)
	assert.Same(t, w.nodes[1], w.nodes[2].follows, "not before failover-timeout")
	w.run(8000)
	assert.Len(t, w.sentinels[0].said("+fix-slave-config"), 1)
	assert.Same(t, w.nodes[0], w.agreedPrimary())
}

func TestANameIsFollowedWhenItMoves(t *testing.T) {
	w := newSim(1, 1, 1, 1, "resolve-hostnames yes", "monitor named db 6379 2", "down-after-milliseconds named 2000")
	named := w.sentinels[0].logic.group("named").primary
	w.run(3000)
	assert.True(t, named.down)
	w.names = map[string]string{"db": "10.0.0.1"}
	w.run(1000)
	assert.False(t, named.down)
	w.names["db"] = "10.0.0.2"
	w.nodes[0].kill()
	w.run(1000)
	assert.Equal(t, "10.0.0.2-1", named.runID)
}

func TestARestartedPrimaryMayLoadOnlySoLong(t *testing.T) {
	for _, name := range []string{"master-reboot-down-after-period", "primary-reboot-down-after-period"} {
		for loading, want := range map[bool]int{false: 0, true: 1} {
			w := settled(1, 1, 1, name+" cache 1500", "down-after-milliseconds cache 60000")
			w.nodes[0].kill()
			w.nodes[0].start()
			w.nodes[0].loading = loading
			w.run(5000)
			assert.Len(t, w.sentinels[0].said("+switch-master"), want, "%s, loading: %v", name, loading)
		}
	}
}

// Within and past the limit: A sentinel's scripts
func TestScriptsAreRetriedKilledAndLimited(t *testing.T) {
	w := newSim(1, 0, 1, 1, "notification-script cache /bin/tell")
	m := w.sentinels[0]
	w.run(200)
	require.Equal(t, [][]string{{"/bin/tell", "+monitor", "master cache 10.0.0.1 6379 quorum 1"}}, m.started)
	m.logic.ScriptEnded(1, 1, 0)
	w.run(29_000)
	assert.Len(t, m.started, 1)
	w.run(62_000)
	assert.Equal(t, []int{2}, m.killed)
	m.logic.ScriptEnded(2, 0, 9)
	w.run(59_000)
	assert.Len(t, m.started, 2, "the second wait is twice as long")
	w.run(2000)
	m.logic.ScriptEnded(3, 2, 0)
	assert.Equal(t, []string{"-script-timeout /bin/tell 2", "-script-error /bin/tell 0 2"}, m.said("-script"))

	for range 1000 {
		m.logic.groups[0].announceMonitor()
	}
	w.run(200)
	assert.Equal(t, []int{maxQueuedScripts, maxRunningScripts}, []int{len(m.logic.scripts), m.logic.runningScripts()})
}

func TestWhatPassesForASignOfLife(t *testing.T) {
	for reply, alive := range map[string]bool{"PONG": true, "LOADING data": true, "MASTERDOWN link": true, "NOAUTH": false, "BUSY script": false} {
		w := settled(0, 1, 2)
		p := w.sentinels[0].logic.groups[0].primary
		var kills int
		w.onSend = func(_ *machine, args []string) { kills += oneIf(args[0] == "SCRIPT") }
		p.waitingSince = dawn
		for range 3 {
			p.hearPong(resp.Reply{Text: reply})
			p.judge()
		}
		assert.Equal(t, !alive, p.down, reply)
		assert.Equal(t, oneIf(reply == "BUSY script"), kills, reply)
	}
}

// Within and past the limit: A sentinel's requests that await a reply
func TestProbesDoNotPileUp(t *testing.T) {
	w := newSim(1, 0, 1, 1, "down-after-milliseconds cache 1000000")
	w.run(1000)
	w.nodes[0].pausedUntil = w.now + 1_000_000
	w.run(100_000)
	assert.InDelta(t, 101, len(w.sentinels[0].logic.groups[0].primary.commands.pending), 1, "the last probe may be of three")
}
