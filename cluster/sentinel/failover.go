package sentinel

import (
	"cmp"
	"slices"
	"strings"
)

// A failover is one attempt of ours to replace the primary.
type failover struct {
	epoch            Epoch
	forced           bool // by SENTINEL FAILOVER
	stage            stage
	beganAt, stageAt Millis
	chosen           *instance
	moves            map[*instance]move // of the other replicas
}

type stage int

const (
	electing  stage = iota // waiting for votes
	choosing               // for the replicas' latest offsets
	promoting              // for the chosen one to say that it is a primary
	moving                 // for the others to follow it; there is no way back from here
)

func (s stage) String() string {
	return [...]string{"wait_start", "select_slave", "wait_promotion", "reconf_slaves"}[s]
}

// A move is how far a replica is on its way to the new primary.
type move struct {
	step   moveStep
	sentAt Millis
}

type moveStep int

const (
	unmoved moveStep = iota
	told
	syncing
	moved
)

// address is the primary's, as clients and peers are to know it.
func (g *group) address() Address {
	if f := g.failover; f != nil && f.stage == moving {
		return f.chosen.addr
	}
	return g.primary.addr
}

// advance takes a failover as far as it can go. It runs after each reply that might let it go on,
// where Redis takes one step for each tick.
func (g *group) advance() {
	for f := g.failover; f != nil; f = g.failover {
		before := f.stage
		switch f.stage {
		case electing:
			g.awaitVotes(f)
		case choosing:
			g.promoteBest(f)
		case promoting:
			g.awaitPromotion(f)
		case moving:
			g.moveReplicas(f)
		}
		if f.stage == before {
			return
		}
		f.stageAt = g.s.now
	}
}

func (g *group) abort(event string) {
	g.primary.announce(warning, event)
	g.failover = nil
}

func (g *group) awaitVotes(f *failover) {
	switch s := g.s; {
	case f.forced || g.elected():
		g.primary.announce(warning, "+elected-leader")
		s.crashIf(afterElection)
		f.stage = choosing
		g.primary.announce(warning, "+failover-state-select-slave")
	case s.since(f.stageAt) > min(s.timing.election, g.failoverTimeout):
		g.abort("-failover-abort-not-elected")
	}
}

// promoteBest waits a moment for every live replica's latest offset, and then sends one REPLICAOF NO ONE.
func (g *group) promoteBest(f *failover) {
	owesInfo := func(r *instance) bool { return r.commands.isUp() && !r.down && r.infoAt < f.beganAt }
	if slices.ContainsFunc(g.replicas, owesInfo) && g.s.since(f.beganAt) < g.s.timing.ping {
		return
	}
	if f.chosen = g.bestReplica(); f.chosen == nil {
		g.abort("-failover-abort-no-good-slave")
		return
	}
	f.chosen.announce(warning, "+selected-slave")
	f.chosen.announce(notice, "+failover-state-send-slaveof-noone")
	f.chosen.replicaOf("NO", "ONE")
	f.chosen.infoAt = 0 // only what it says from now on counts
	f.stage = promoting
	f.chosen.announce(notice, "+failover-state-wait-promotion")
}

// bestReplica is the fit one with the lowest priority number, then with the most data. The run id
// settles a tie in the same way for every sentinel.
func (g *group) bestReplica() *instance {
	fit := slices.DeleteFunc(slices.Clone(g.replicas), func(r *instance) bool { return !r.fitToLead() })
	if len(fit) == 0 {
		return nil
	}
	return slices.MinFunc(fit, func(a, b *instance) int {
		return cmp.Or(
			cmp.Compare(a.priority, b.priority),
			cmp.Compare(b.offset, a.offset),
			cmp.Compare(strings.ToLower(a.runID), strings.ToLower(b.runID)),
		)
	})
}

// fitToLead asks that a replica be alive, and that it did not lose the primary long before we did.
// One that has halted may hold data that the primary never had.
func (in *instance) fitToLead() bool {
	g, s := in.g, in.g.s
	maxInfoAge, maxLinkDown := 3*s.timing.info, 10*g.downAfter
	if g.primary.down {
		maxInfoAge, maxLinkDown = 5*s.timing.ping, maxLinkDown+s.since(g.primary.downAt)
	}
	alive := !in.down && in.commands.isUp() && s.since(in.aliveAt) <= 5*s.timing.ping
	upToDate := s.since(in.infoAt) <= maxInfoAge && in.linkDownFor <= maxLinkDown
	return alive && upToDate && in.priority != 0 && !in.halted
}

// awaitPromotion goes on once the chosen replica's INFO says that it is a primary. From then the new
// address has our epoch, and the hello messages spread it.
func (g *group) awaitPromotion(f *failover) {
	s := g.s
	if f.chosen.claims != primary || f.chosen.infoAt == 0 {
		if s.since(f.stageAt) > g.failoverTimeout {
			g.abort("-failover-abort-slave-timeout")
		}
		return
	}
	g.configEpoch, f.stage, f.moves = f.epoch, moving, map[*instance]move{f.chosen: {step: moved}}
	s.storeOrRetry() // the epoch is on disk since our vote
	f.chosen.announce(warning, "+promoted-slave")
	s.crashIf(afterPromotion)
	g.primary.announce(warning, "+failover-state-reconf-slaves")
	g.reconfigureClients("leader", g.primary.addr, f.chosen.addr)
	for in := range g.instances() {
		in.sendHello()
	}
}

// moveReplicas points the others at the new primary, parallel-syncs at a time: a replica that is
// loading a snapshot serves no reads. Any that are left over are found later by correct.
func (g *group) moveReplicas(f *failover) {
	busy := 0
	for _, r := range g.replicas {
		if step := f.track(r); (step == told || step == syncing) && !r.down {
			busy++
		}
	}
	late := g.s.since(f.stageAt) > g.failoverTimeout
	event := "+slave-reconf-sent"
	if late {
		g.primary.announce(warning, "+failover-end-for-timeout")
		event = "+slave-reconf-sent-be" // best effort: all at once
	}
	for _, r := range g.replicas {
		if f.moves[r].step == unmoved && r.commands.isUp() && (late || !r.down && busy < g.parallelSyncs) {
			r.follow(f.chosen)
			f.moves[r] = move{told, g.s.now}
			busy++
			r.announce(notice, event)
		}
	}
	if late || !slices.ContainsFunc(g.replicas, func(r *instance) bool { return f.moves[r].step != moved && !r.down }) {
		g.primary.announce(warning, "+failover-end")
		g.switchTo(f.chosen.addr)
	}
}

// track brings a replica's move up to date with its last INFO.
func (f *failover) track(r *instance) moveStep {
	m, s := f.moves[r], r.g.s
	if m.step == told && r.claims == replica && r.follows.same(f.chosen.addr) {
		m.step = syncing
		r.announce(notice, "+slave-reconf-inprog")
	}
	switch {
	case m.step == syncing && r.linkUp:
		m.step = moved
		r.announce(notice, "+slave-reconf-done")
	case m.step == syncing && r.halted: // it will get no further, and must not hold up the rest
		m.step = moved
	case m.step == told && s.since(m.sentAt) > s.timing.reconfigure:
		m.step = moved
		r.announce(notice, "-slave-reconf-sent-timeout")
	}
	f.moves[r] = m
	return m.step
}

// switchTo makes another instance the primary, and the old one a replica. Links stay open, but every
// verdict and every wait starts afresh.
func (g *group) switchTo(addr Address) {
	s, old := g.s, g.primary
	nodes := append(slices.Clone(g.replicas), old)
	if g.primary = find(nodes, at(addr)); g.primary == nil {
		g.primary = g.newInstance(primary, addr)
	}
	g.replicas = slices.DeleteFunc(nodes, func(in *instance) bool { return in == g.primary })
	old.role = replica
	g.primary.role, g.primary.claims, g.primary.infoAt = primary, primary, 0
	g.primary.follows, g.primary.linkUp, g.primary.offset = Address{}, false, 0 // or they would outlast its time as primary
	g.failover, g.odownSince, g.quietUntil = nil, 0, 0
	for in := range g.instances() {
		in.saysDown = false
		if in.role == peer {
			continue
		}
		in.down, in.rebootedAt, in.infoAskedAt = false, 0, 0
		in.claimsSince, in.followsSince = s.now, s.now
		if in.waitingSince != 0 {
			in.waitingSince = s.now
		}
	}
	s.storeOrRetry()
	g.announce(warning, "+switch-master", g.name+" "+s.hostAndPort(old.addr)+" "+s.hostAndPort(addr))
	for _, r := range g.replicas {
		r.announce(notice, "+slave")
	}
}

// crashPoints are where SENTINEL SIMULATE-FAILURE has asked for a crash.
type crashPoints int

const (
	afterElection crashPoints = 1 << iota
	afterPromotion
)

func (s *Sentinel) crashIf(point crashPoints) {
	if s.crashes&point != 0 {
		s.world.Crash()
	}
}
