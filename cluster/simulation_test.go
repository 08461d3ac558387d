package cluster_test

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/internal/simcluster"
)

var (
	firstSeed = flag.Uint64("from", 1, "the first seed")
	runs      = flag.Int("runs", 0, "how many histories to simulate; 0 means a few seconds' worth")
	oneSeed   = flag.Uint64("seed", 0, "simulate only this one, and show its log")
)

// The promises that a trial checks.
const (
	oneOwner      = "no slot has two owners in one epoch"
	oneVote       = "a node votes once in an epoch"
	storedFirst   = "an epoch or a vote is on disk before it is sent"
	minorityStops = "a primary that is cut off from the majority stops serving"
	agreement     = "all nodes agree once the network heals"
)

// A trial is one history of partitions, loss, kills, restarts, failing disks and manual failovers.
type trial struct {
	world
	broken map[string]string // promises, and how

	claims     map[bus.Epoch]map[bus.ID]bus.Slots
	votes      map[string]*node // by voter and epoch
	unvoted    bool             // TAKEOVER and resharding, which take an epoch with no vote, are among the events
	touched    []int            // the slots of those reshardings
	won, moved int

	alone      *node // cut off from all others
	aloneSince simcluster.Millis

	// These break what the cluster relies on, to show that the checks can fail.
	tamper   func(from, to *node, p *bus.Packet) *bus.Packet
	eachStep func()
}

func newTrial(t *testing.T, seed uint64) *trial {
	primaries := 3 + int(seed%3)
	tr := &trial{
		world: form(t, seed, primaries, primaries+int(seed/3%4)), unvoted: seed%5 == 0,
		broken: map[string]string{}, claims: map[bus.Epoch]map[bus.ID]bus.Slots{}, votes: map[string]*node{},
	}
	tr.OnSend = tr.watch
	return tr
}

func (tr *trial) breaks(promise, format string, args ...any) {
	if tr.broken[promise] == "" {
		tr.broken[promise] = fmt.Sprintf(format, args...)
	}
}

func (tr *trial) watch(from, to *node, p *bus.Packet) *bus.Packet {
	vars := strings.Fields(from.Disk[strings.LastIndex(from.Disk, "vars"):])
	current, _ := strconv.ParseUint(vars[2], 10, 64)
	lastVote, _ := strconv.ParseUint(vars[4], 10, 64)
	if epoch := uint64(p.CurrentEpoch); current < epoch || p.Type == bus.Vote && lastVote < epoch {
		tr.breaks(storedFirst, "%s sends a %v in epoch %d, and its disk has %s", from.IP, p.Type, epoch, vars)
	}
	if p.Type == bus.Vote {
		ballot := fmt.Sprint(from.IP, " in epoch ", p.CurrentEpoch)
		if tr.votes[ballot] != nil && tr.votes[ballot] != to {
			tr.breaks(oneVote, "%s", ballot)
		}
		tr.votes[ballot] = to
	}
	if p.Flags&bus.Primary != 0 && len(p.Claim.Slots) > 0 {
		tr.noteClaim(p.Sender, p.Claim)
	}
	if tr.tamper != nil {
		return tr.tamper(from, to, p)
	}
	return p
}

func (tr *trial) noteClaim(by bus.ID, claim bus.Claim) {
	rivals := tr.claims[claim.Epoch]
	if rivals == nil {
		rivals = map[bus.ID]bus.Slots{}
		tr.claims[claim.Epoch] = rivals
	}
	if slices.Equal(rivals[by], claim.Slots) {
		return
	}
	rivals[by] = claim.Slots
	for rival, slots := range rivals {
		// A node that asks nobody may well pick another's epoch. Agreement must come all the same.
		if both := slots.Where(claim.Slots.Has); rival != by && len(both) > 0 && !tr.unvoted {
			tr.breaks(oneOwner, "%s and %s claim %v in epoch %d", by, rival, both, claim.Epoch)
		}
	}
}

func (tr *trial) run() {
	const steps = 25
	for range steps {
		tr.disturb()
		if tr.eachStep != nil {
			tr.eachStep()
		}
		tr.Run(simcluster.Millis(tr.Random.IntN(3 * timeout)))
		if n := tr.alone; n != nil && tr.Now-tr.aloneSince > 2*timeout && isPrimary(n) && n.Up() {
			tr.breaks(minorityStops, "%s is up after %d ms alone", n.IP, tr.Now-tr.aloneSince)
		}
	}
	tr.Parted, tr.Loss, tr.Latency = nil, 0, 2
	for _, n := range tr.Nodes {
		if n.OnStore = nil; !n.Alive() {
			n.Restart()
		}
	}
	if len(tr.touched) > 0 {
		tr.fix()
	}
	if !tr.agrees() {
		tr.breaks(agreement, "%s", tr.disagreement())
	}
	tr.won = len(tr.claims)
}

func (tr *trial) disturb() {
	random := tr.Random
	n := tr.Nodes[random.IntN(len(tr.Nodes))]
	switch event := random.IntN(12); event {
	case 0:
		n.Kill()
	case 1, 2:
		for _, m := range tr.Nodes {
			if m.OnStore = nil; m == n || !m.Alive() && event == 2 {
				m.Restart()
				if m == tr.alone {
					tr.aloneSince = tr.Now
				}
			}
		}
	case 3:
		tr.cutOff(n)
		tr.alone, tr.aloneSince = n, tr.Now
	case 4:
		tr.cutOff(slices.DeleteFunc(slices.Clone(tr.Nodes), func(*node) bool { return random.IntN(2) == 0 })...)
		tr.alone = nil
	case 5: // some links, in one direction
		cut := random.Uint64() & random.Uint64()
		tr.Parted, tr.alone = func(from, to *node) bool { return cut>>((from.Index*13+to.Index)%64)&1 == 1 }, nil
	case 6, 7:
		tr.Parted, tr.alone = nil, nil
	case 8:
		tr.Loss, tr.Latency = []float64{0, 0, 0.02, 0.2}[random.IntN(4)], []simcluster.Millis{2, 2, 50, 400}[random.IntN(4)]
	case 9:
		n.OnStore = func(string) error { return errors.New("the disk has failed") }
	default:
		if tr.unvoted && event == 10 {
			tr.moveSlot()
			return
		}
		for _, m := range tr.Nodes { // several at once, so that they compete
			if m.Alive() && random.IntN(4) == 0 {
				m.Do("failover %s", []string{"", "force", map[bool]string{true: "takeover"}[tr.unvoted]}[random.IntN(3)])
			}
		}
	}
}

// moveSlot does as redis-cli does, and likewise gives up at the first error. Time passes between the steps.
func (tr *trial) moveSlot() {
	primaries := slices.DeleteFunc(slices.Clone(tr.Nodes), func(n *node) bool { return !isPrimary(n) })
	if len(primaries) < 2 {
		return
	}
	tr.Random.Shuffle(len(primaries), reflect.Swapper(primaries))
	from, to := primaries[0], primaries[1]
	s := tr.Random.IntN(slot.Count)
	for tries := 0; tries < 20 && !from.Serves(slot.Slot(s)); tries++ {
		s = tr.Random.IntN(slot.Count)
	}
	tr.touched = append(tr.touched, s)
	for _, step := range []struct {
		at     *node
		action string
		names  *node
	}{{to, "importing", from}, {from, "migrating", to}, {to, "node", to}, {from, "node", to}} {
		if step.at.Do("setslot %d %s %s", s, step.action, step.names.ID()) != "+OK" {
			return
		}
		tr.Run(simcluster.Millis(tr.Random.IntN(50)))
	}
	tr.moved++
}

// fix is the operator's part after a resharding that was cut short, as redis-cli --cluster fix does it: moves
// are ended, and a slot that no node says is its own is given to one.
func (tr *trial) fix() {
	for _, s := range tr.touched {
		for _, n := range tr.Nodes {
			n.Do("setslot %d stable", s)
		}
	}
	tr.Run(10 * timeout)
	for _, s := range tr.touched {
		if !slices.ContainsFunc(tr.Nodes, func(n *node) bool { return owns(n, s) }) {
			n := tr.Nodes[slices.IndexFunc(tr.Nodes, isPrimary)]
			n.Do("setslot %d node %s", s, n.ID())
			n.Do("bumpepoch")
		}
	}
}

func owns(n *node, s int) bool {
	for line := range strings.Lines(n.Do("nodes")) {
		if words := strings.Fields(line); strings.Contains(line, "myself") {
			return slices.ContainsFunc(words[8:], func(run string) bool {
				var first, last int
				_, _ = fmt.Sscanf(run+"-"+run, "%d-%d", &first, &last)
				return first <= s && s <= last
			})
		}
	}
	return false
}

func TestSimulation(t *testing.T) {
	first, count, epochs, moves := *firstSeed, *runs, 0, 0
	switch {
	case *oneSeed != 0:
		first, count = *oneSeed, 1
	case count == 0 && invariants.Enabled:
		count = 3
	case count == 0:
		count = 40
	}
	for seed := first; seed < first+uint64(count); seed++ {
		tr := newTrial(t, seed)
		tr.run()
		epochs, moves = epochs+tr.won-(3+int(seed%3)), moves+tr.moved
		assert.Empty(t, tr.broken, "replay it with: go test ./cluster -run 'TestSimulation$' -v -seed %d", seed)
	}
	t.Logf("%d histories, with %d new epochs in which slots were claimed, and %d slots moved", count, epochs, moves)
	if count > 10 {
		assert.Positive(t, moves)
		assert.Greater(t, epochs, count, "too little happens for the checks to mean much")
	}
}

func TestASeedGivesOneHistory(t *testing.T) {
	a, b := newTrial(t, 7), newTrial(t, 7)
	a.run()
	b.run()
	assert.Equal(t, a.Nodes[0].Do("nodes"), b.Nodes[0].Do("nodes"))
}

func TestEachCheckCanFail(t *testing.T) {
	// A disk that says it has stored a vote, and a voter that restarts as soon as it has voted.
	forgetful := func(tr *trial) {
		for _, n := range tr.Nodes[:3] {
			n.OnStore = func(string) error { return nil }
		}
		tr.Latency = 1
		for _, candidate := range []*node{tr.Nodes[3], tr.Nodes[6]} {
			tr.cutOff(tr.Nodes[3+6-candidate.Index], tr.Nodes[0], tr.Nodes[4], tr.Nodes[5])
			tr.Nodes[1].Restart()
			tr.Nodes[2].Restart()
			tr.Run(timeout / 2)
			candidate.Do("failover force")
			tr.Run(timeout / 2)
			candidate.Kill()
		}
	}
	for promise, sabotage := range map[string]func(*trial){
		oneOwner: forgetful, oneVote: forgetful, storedFirst: forgetful,
		minorityStops: func(tr *trial) {
			tr.eachStep = func() {
				for _, n := range tr.Nodes {
					n.Frozen = n == tr.alone
				}
			}
			tr.run()
		},
		agreement: func(tr *trial) {
			tr.tamper = func(_, to *node, p *bus.Packet) *bus.Packet { // one node hears of no claim
				if deaf := *p; to.Index == 0 {
					deaf.Claim, deaf.Updated = bus.Claim{}, bus.Claim{}
					return &deaf
				}
				return p
			}
			tr.run()
		},
	} {
		caught := false
		for seed := uint64(3); seed < 1000 && !caught; seed += 12 { // three primaries and four replicas
			tr := newTrial(t, seed)
			sabotage(tr)
			caught = tr.broken[promise] != ""
		}
		require.True(t, caught, promise)
	}
}
