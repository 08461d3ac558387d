package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/redglass/redglass/cluster/bus"
)

// A *heartbeat* is a PING, or the PONG that answers it. It says all about its sender, which is believed,
// and has *rumours* of some other nodes, which are weighed. Rumours do three things: they introduce
// nodes to each other, they carry suspicions, and they spare PINGs, since a node that someone else has
// just heard from need not be asked.
//
// Why a tenth of the nodes? A suspicion counts for two timeouts. In that time a node gets about eight
// heartbeats from each other one, so a given node is in 0.8 of them: enough for a majority, whatever
// the cluster's size. Suspects are now put in every heartbeat besides, which is faster still.

func (c *Cluster) sendHeartbeats() {
	const ticksPerSecond, candidates = int(1000 / TickEvery), 5
	canPing := func(n *node) bool { return n.out.isUp() && n.pingSent == 0 }

	// Once a second, the longest unheard of a few. In a small cluster this is most of the traffic.
	if c.ticks%ticksPerSecond == 0 {
		var stalest *node
		for range candidates {
			if n := c.nodes[c.random.IntN(len(c.nodes))]; canPing(n) && (stalest == nil || n.pongReceived < stalest.pongReceived) {
				stalest = n
			}
		}
		if stalest != nil {
			c.ping(stalest)
		}
	}
	// And any of which there has been no news for half the timeout. In a large one, this is.
	interval := cmp.Or(Millis(c.settings.PingInterval), c.timeout/2)
	for _, n := range c.nodes {
		if canPing(n) && c.now-n.pongReceived > interval {
			c.ping(n)
		}
	}
}

func (c *Cluster) ping(n *node) {
	t := bus.Ping
	if n.invited {
		t = bus.Meet
	}
	c.expectPong(n)
	c.send(n.out, c.heartbeat(t, n))
}

func (c *Cluster) expectPong(n *node) { n.pingSent = cmp.Or(n.pingSent, c.now) }

// breakSilence makes up for any PING or PONG that was dropped. While a link is open, neither end would repeat one.
func (c *Cluster) breakSilence() {
	for _, l := range c.links() {
		if l.inbound {
			c.send(l, c.heartbeat(bus.Pong, l.node))
		} else {
			c.ping(l.node)
		}
	}
}

// tell sends some nodes a PONG that they have not asked for.
func (c *Cluster) tell(whom func(*node) bool) {
	for _, n := range c.nodes {
		if n.out.isUp() && !n.inHandshake() && whom(n) {
			c.send(n.out, c.heartbeat(bus.Pong, n))
		}
	}
}

// announce tells every node of a change in our role or our claim, by both links. An older heartbeat may be
// unread on either, and so the news comes right behind it. Redis needs that: if the last that it has read is
// that the winner of a failover is still a replica, it has two nodes following each other, and CLUSTER SHARDS
// then hangs it for good.
//
// A primary that steps down leaves its replicas to hear of that from the winner. One of Redis's that hears it
// from the loser first goes on following the loser, and can never be elected.
func (c *Cluster) announce() {
	for _, n := range c.nodes {
		if n == c.me || n.inHandshake() || c.me.isReplica && n.primary == c.me {
			continue
		}
		c.send(n.in, c.heartbeat(bus.Pong, n))
		c.send(n.out, c.heartbeat(bus.Pong, n))
	}
}

func (c *Cluster) heartbeat(t bus.Type, to *node) *bus.Packet {
	const leastRumours = 3
	p := c.packet(t)
	p.Shard, p.Hostname, p.Name = c.me.shardPrimary().shard, c.me.hostname, c.me.name
	for _, id := range slices.Sorted(maps.Keys(c.bans)) {
		p.Bans = append(p.Bans, bus.Ban{ID: id, Seconds: uint64(max(c.bans[id]-c.now, 0) / 1000)})
	}

	// The nodes are in order of their random IDs, so a stretch of them is a fair sample.
	wanted, start := max(len(c.nodes)/10, leastRumours), c.random.IntN(len(c.nodes))
	p.Gossip = make([]bus.Rumour, 0, wanted+len(c.suspects))
	for i := 0; i < len(c.nodes) && len(p.Gossip) < wanted; i++ {
		n := c.nodes[(start+i)%len(c.nodes)]
		matters := n.hasAddress() && !n.inHandshake() && (n.isVoter() || n.out.isUp())
		if matters && n != to && n != c.me && n.health != suspected { // the suspects all follow
			p.Gossip = append(p.Gossip, c.rumourOf(n))
		}
	}
	for _, n := range c.suspects {
		if n.health == suspected {
			p.Gossip = append(p.Gossip, c.rumourOf(n))
		}
	}
	return p
}

func (c *Cluster) rumourOf(n *node) bus.Rumour {
	return bus.Rumour{ID: n.id, Address: n.address, Flags: c.flags(n), PingSent: uint32(c.unix(n.pingSent) / 1000), PongReceived: uint32(c.unix(n.pongReceived) / 1000)}
}

func (c *Cluster) hearHeartbeat(sender *node, l *Link, p *bus.Packet) {
	if l.inbound && p.Type == bus.Ping {
		c.relocate(sender, l.addressOf(p))
	}
	if !l.inbound && p.Type == bus.Pong {
		c.answered(sender)
	}
	if said := (description{sender.address, p.Hostname, p.Name, p.Flags&bus.NoFailover != 0}); said != sender.description {
		sender.description, c.changed = said, true
	}
	c.hearRole(sender, p)
	for i := range p.Gossip {
		c.hearRumour(sender, &p.Gossip[i])
	}
	for _, ban := range p.Bans {
		if n := c.byID[ban.ID]; n != nil && n != c.me && n != c.me.primary && n != sender {
			c.forget(n, Millis(min(ban.Seconds, banSeconds))*1000)
		}
	}
	c.hearPaused(sender, p)
}

func (c *Cluster) hearRumour(sender *node, r *bus.Rumour) {
	const clockSkew = 500 // that is put up with
	n, located := c.byID[r.ID], r.Flags&bus.NoAddress == 0 && r.Address.IP != ""
	switch {
	case n == nil && located && c.bans[r.ID] == 0: // an introduction
		n = c.add(r.ID)
		n.address, n.isReplica, c.changed = r.Address, r.Flags&bus.Replica != 0, true
	case n == nil || n == c.me || n.inHandshake():
	case r.Flags&(bus.Suspected|bus.Failed) != 0:
		c.report(n, sender)
	default: // it is well, and if nobody doubts that, the sender's PONG will do for ours
		delete(n.reports, sender)
		if at := Millis(r.PongReceived)*1000 - c.Skew; r.PongReceived != 0 && at > n.pongReceived && at <= c.now+clockSkew && n.pingSent == 0 && c.countReports(n) == 0 {
			n.pongReceived = at
		}
		if located && (n.health != reachable || !n.hasAddress()) { // the sender reaches it and we do not: it may have moved
			c.relocate(n, r.Address)
		}
	}
}

// banSeconds is long enough for every node to hear that one is forgotten. Until they all have, their
// rumours would bring it back.
const banSeconds = 60

func (c *Cluster) forget(n *node, ban Millis) {
	c.log.Info("Forgetting a node", "node", n)
	c.bans[n.id] = c.now + ban
	c.remove(n)
}

func (c *Cluster) expireBans() {
	maps.DeleteFunc(c.bans, func(_ bus.ID, until Millis) bool { return until < c.now })
}
