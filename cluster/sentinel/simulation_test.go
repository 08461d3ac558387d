package sentinel

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/invariants"
)

var (
	runs       = flag.Int("runs", usualRuns(), "how many seeds to simulate, from 1")
	replaySeed = flag.Uint64("seed", 0, "simulate only this seed, and print its timeline")
)

func usualRuns() int {
	if invariants.Enabled {
		return 30 // nothing here is concurrent
	}
	return 300
}

// The promises that a run is held to.
const (
	oneLeader  = "two leaders in one epoch"
	noMinority = "a failover from a minority"
	storedVote = "a vote that was not on disk"
	onePrimary = "no single primary after healing"
)

// A trial is one run. It judges by what the sentinels announce, store and send, and by what it knows
// of the network, never by their own counts.
type trial struct {
	*sim
	broken     []string
	leaders    map[Epoch]*machine
	votes      map[string]map[*machine]bool // by "candidate epoch"
	standing   map[*machine]candidacy
	partitions int // how often the network has changed
	promotions int
}

type candidacy struct {
	epoch      Epoch
	partitions int
	won        bool
}

func runTrial(seed uint64, tamper func(*Sentinel)) *trial {
	sentinels := 3 + int(seed%3)
	t := &trial{
		sim:     newSim(seed, 2+int(seed/3%2), sentinels, 1+int(seed/6)%(sentinels/2+1)),
		leaders: map[Epoch]*machine{}, votes: map[string]map[*machine]bool{}, standing: map[*machine]candidacy{},
	}
	t.observe, t.onSend = t.check, t.checkOrder
	t.run(5000) // they find each other
	t.tamper = tamper
	for range 4 + t.random.IntN(8) {
		t.injectFault()
		t.run(t.upTo(6000))
	}
	t.heal()
	for steady, deadline := 0, t.now+180_000; steady < 10; steady++ {
		if t.run(1000); t.agreedPrimary() == nil {
			steady = -1
		}
		if t.now > deadline {
			t.broken = append(t.broken, onePrimary)
			break
		}
	}
	return t
}

func (t *trial) injectFault() {
	pick := func(among []*machine) *machine { return among[t.random.IntN(len(among))] }
	switch m := pick(t.sentinels); t.random.IntN(10) {
	case 0, 1:
		t.partitions++
		sides := 2 + t.random.IntN(2)
		for _, m := range t.machines() {
			m.side = t.random.IntN(sides)
			t.note(m, fmt.Sprint("FAULT: is on side ", m.side))
		}
	case 2:
		t.reconnect()
	case 3, 4:
		t.restart(t.at(m.logic.groups[0].address().IP), 2000+t.upTo(15_000))
	case 5:
		t.restart(pick(t.machines()), t.upTo(8000))
	case 6:
		t.maxDelay = []Millis{2, 50, 400, 1500}[t.random.IntN(4)]
		t.note(m, fmt.Sprint("FAULT: all delays are up to ", t.maxDelay))
	case 7:
		m = pick(t.machines())
		m.pausedUntil = t.now + t.upTo(5000)
		t.note(m, "FAULT: stalls")
	case 8:
		m.diskFails = !m.diskFails
		t.note(m, fmt.Sprint("FAULT: disk fails: ", m.diskFails))
	case 9:
		m.skew += t.upTo(20_000) - 10_000
		t.note(m, "FAULT: its clock is set")
	}
}

func (t *trial) restart(m *machine, after Millis) {
	if !m.up {
		return
	}
	t.note(m, "FAULT: is killed")
	m.kill()
	t.after(after, func() {
		if !m.up {
			t.note(m, "starts")
			m.start()
		}
	})
}

func (t *trial) reconnect() {
	t.partitions++
	for _, m := range t.machines() {
		m.side = 0
	}
	t.note(t.nodes[0], "and all others are on one side")
}

func (t *trial) heal() {
	t.reconnect()
	t.maxDelay = 2
	for _, m := range t.machines() {
		if m.diskFails = false; !m.up {
			m.start()
		}
	}
}

func (t *trial) require(kept bool, promise string) {
	if !kept {
		t.broken = append(t.broken, promise)
		t.timeline = append(t.timeline, "BROKEN: "+promise)
	}
}

func (t *trial) check(m *machine, event, text string) {
	switch event {
	case "+vote-for-leader":
		candidate, number, _ := strings.Cut(text, " ")
		t.require(slices.ContainsFunc(m.disk, func(d []string) bool { return d[0] == "leader-epoch" && d[2] == number }), storedVote)
		if t.votes[text] == nil {
			t.votes[text] = map[*machine]bool{}
		}
		t.votes[text][m] = true
		if epoch, _ := parseEpoch(number); candidate == m.logic.id {
			t.standing[m] = candidacy{epoch: epoch, partitions: t.partitions}
		}
		if t.random.IntN(8) == 0 { // the worst time to lose one's memory
			t.after(t.upTo(3), func() { t.restart(m, t.upTo(20)) })
		}
	case "+elected-leader":
		c := t.standing[m]
		t.require(t.leaders[c.epoch] == nil, oneLeader)
		t.leaders[c.epoch], t.standing[m] = m, candidacy{won: true}
		t.require(2*len(t.votes[m.logic.id+" "+decimal(c.epoch)]) > len(t.sentinels), noMinority)
		beside := slices.DeleteFunc(slices.Clone(t.sentinels), func(other *machine) bool { return other.side != m.side })
		t.require(c.partitions != t.partitions || 2*len(beside) > len(t.sentinels), noMinority)
	}
}

func (t *trial) checkOrder(m *machine, args []string) {
	if args[0] == "SLAVEOF" && args[1] == "NO" {
		t.require(t.standing[m].won, noMinority)
		t.promotions++
	}
}

func TestSimulation(t *testing.T) {
	if *replaySeed != 0 {
		trial := runTrial(*replaySeed, nil)
		t.Log("\n" + strings.Join(trial.timeline, "\n"))
		require.Empty(t, trial.broken)
		return
	}
	var candidacies, promotions int
	for seed := range uint64(*runs) {
		trial := runTrial(seed+1, nil)
		assert.Empty(t, trial.broken, "replay it with: go test ./cluster/sentinel -run 'TestSimulation$' -seed %d", seed+1)
		candidacies, promotions = candidacies+len(trial.votes), promotions+trial.promotions
	}
	t.Logf("%d runs had %d candidacies and %d promotions", *runs, candidacies, promotions)
	assert.Greater(t, promotions, *runs/4, "the faults must be such as to cause failovers")
}

func TestASeedReplaysItsRun(t *testing.T) {
	assert.Equal(t, runTrial(7, nil).timeline, runTrial(7, nil).timeline)
}

// forgetful is a disk that says that it has stored what it has not.
type forgetful struct{ World }

func (forgetful) Store([][]string) error { return nil }

func TestEachCheckCatchesBrokenLogic(t *testing.T) {
	for promise, tamper := range map[string]func(*Sentinel){
		oneLeader: func(s *Sentinel) { s.groups[0].vote = vote{} }, // it votes again and again
		noMinority: func(s *Sentinel) { // it counts only the peers that answer
			g := s.groups[0]
			g.peers = slices.DeleteFunc(g.peers, func(p *instance) bool { return p.down })
		},
		storedVote: func(s *Sentinel) {
			if _, done := s.world.(forgetful); !done {
				s.world = forgetful{s.world}
			}
		},
		onePrimary: func(s *Sentinel) { // it never finds that a returning primary has waited long enough
			for _, r := range s.groups[0].replicas {
				r.claimsSince = s.now
			}
		},
	} {
		t.Run(promise, func(t *testing.T) {
			for seed := range uint64(500) {
				if slices.Contains(runTrial(seed+1, tamper).broken, promise) {
					t.Log("caught by seed ", seed+1)
					return
				}
			}
			t.Fatal("no run caught it")
		})
	}
}
