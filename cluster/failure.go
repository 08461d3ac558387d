package cluster

import (
	"maps"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
)

// A node's health is our opinion of it.
//
//	            silent for the timeout                a majority of the voters suspect it
//	reachable  ----------------------->  suspected  ------------------------------------>  failed
//	           <-----------------------    PFAIL      or anyone says that they do           FAIL
//	     ^              a PONG                                                                |
//	     +------------------------------------------------------------------------------------+
//	                a PONG; but for a voter, not until its replicas have had their chance
//
// One node's suspicion proves nothing, since the fault may be its own. Only FAIL starts an election.
type health uint8

const (
	reachable health = iota
	suspected
	failed
)

// silence is how long a node has left a PING unanswered. Any packet is a sign of life, since the
// PONG may be stuck behind much else.
func (c *Cluster) silence(n *node) Millis {
	if n.pingSent == 0 {
		return 0
	}
	return c.now - max(n.pingSent, n.heardAt)
}

// Awake says how long it is since the last Tick, before clients are served. A primary that has been frozen
// for a timeout may have been replaced, and the news may be unread behind their requests. So it waits as
// if it had been cut off.
func (c *Cluster) Awake(after Millis) {
	if after > c.timeout+TickEvery && c.me.isVoter() && len(c.me.replicas) > 0 && c.voters > 1 {
		c.now = c.world.Now()
		c.up, c.downUntil = false, c.rejoinAt()
	}
}

// excuseStall gives everyone a fresh start if we have not been listening.
func (c *Cluster) excuseStall() {
	if c.now-c.tickedAt > TickEvery+max(c.timeout/2, 4*TickEvery) {
		for _, n := range c.nodes {
			if n.pingSent != 0 {
				n.pingSent = c.now
			}
		}
	}
	c.tickedAt = c.now
}

func (c *Cluster) detectFailures() {
	var fresh []*node
	c.suspects = c.suspects[:0]
	for _, n := range c.nodes {
		if n.health == reachable && c.silence(n) > c.timeout && !n.inHandshake() {
			n.health, fresh = suspected, append(fresh, n)
		}
		if n.health == suspected {
			c.suspects = append(c.suspects, n)
		}
	}
	for _, n := range fresh {
		c.log.Debug("A node is silent", "node", n)
		c.seekMajority(n)
		if n.health == suspected && c.me.isVoter() {
			// Redis leaves this to the next heartbeats, which takes up to half a timeout more. Telling
			// only those who would take over costs a few packets, whatever the cluster's size.
			c.tell(func(other *node) bool { return other.primary == n })
		}
	}
}

// report notes that another node suspects one.
func (c *Cluster) report(n, by *node) {
	if !by.isVoter() {
		return
	}
	if n.reports == nil {
		n.reports = map[*node]Millis{}
	}
	n.reports[by] = c.now
	c.seekMajority(n)
}

func (c *Cluster) countReports(n *node) int {
	maps.DeleteFunc(n.reports, func(by *node, at Millis) bool { return c.now-at > 2*c.timeout || !by.isVoter() })
	return len(n.reports)
}

func (c *Cluster) seekMajority(n *node) {
	if n.health != suspected {
		return
	}
	agreed := c.countReports(n)
	if c.me.isVoter() {
		agreed++
	}
	if agreed >= c.majority() {
		c.markFailed(n)
		p := c.packet(bus.Fail)
		p.About = n.id
		c.broadcast(p)
	}
}

func (c *Cluster) markFailed(n *node) {
	if n.health != failed {
		c.log.Warn("A majority finds that a node has failed", "node", n)
		n.health, n.failedAt, c.changed = failed, c.now, true
	}
}

// answered follows a PONG to a PING of ours.
func (c *Cluster) answered(n *node) {
	n.pingSent, n.pongReceived = 0, c.now
	switch {
	case n.health == suspected:
		n.health = reachable
	case n.health == failed && (!n.isVoter() || c.now-n.failedAt > 2*c.timeout):
		c.log.Info("A node that had failed is back", "node", n)
		n.health, c.changed = reachable, true
	}
}

// A primary that has been away may have been replaced, and any write that it took would be lost. So it
// waits to be told.
const (
	restartDelay                   = 2000
	minRejoinDelay, maxRejoinDelay = 500, 5000
)

func (c *Cluster) rejoinAt() Millis {
	return c.now + min(max(c.timeout, minRejoinDelay), maxRejoinDelay)
}

// judgeState decides whether we serve keys. A node that cannot reach a majority stops, since the
// majority may be replacing it. That bounds the writes that a partition loses to about a timeout's worth.
func (c *Cluster) judgeState() {
	inReach, covered := 0, 0
	for _, n := range c.nodes {
		if n.isVoter() && n.health == reachable {
			inReach++
		}
		if n.health != failed {
			covered += n.slots.Len()
		}
	}
	if inReach < c.majority() && c.voters > 0 {
		c.downUntil = c.rejoinAt()
	}
	lacksSlots := covered < slot.Count && c.settings.RequireFullCoverage
	rejoining := !c.up && !c.me.isReplica && c.now < c.downUntil
	up := inReach >= c.majority() && !lacksSlots && !rejoining && c.storeErr == nil
	if up != c.up {
		c.up, c.rerouted = up, true
		c.log.Info("The cluster's state has changed", "state", c.state())
	}
}

func (c *Cluster) state() string {
	if c.up {
		return "ok"
	}
	return "fail"
}
