package cluster

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
)

// A node is what we know of one, ourselves included.
type node struct {
	id bus.ID
	description
	shard bus.ID // a replica's is its primary's, whatever this says

	isReplica bool
	primary   *node     // nil for a primary, and for a replica of one that we do not know
	replicas  []*node   // those whose primary this is
	epoch     bus.Epoch // of its latest claim
	epochAt   Millis    // when we first heard of that
	slots     bus.Slots // those that Cluster.owners gives it
	disowns   bool      // it has stopped claiming some of those: see weighClaim
	offset    int64     // in its shard's replication stream

	handshakeSince Millis // not 0 while we know only its address, and id is made up
	invited        bool   // by CLUSTER MEET, and it may not know us yet

	out, in      *Link
	pingSent     Millis // of the oldest that is unanswered, or 0
	pongReceived Millis // by us or, as rumour has it, by anyone
	heardAt      Millis // any packet, by us

	health   health
	failedAt Millis
	reports  map[*node]Millis // the voters that suspect it, and when they last said so

	votedAt       Millis // when we last voted for one of its replicas
	wantsReplicas bool   // it has had one, or should have, so it can be an orphan
	orphanedAt    Millis
}

// A description is what a node says of itself, and nobody can dispute.
type description struct {
	address        bus.Address
	hostname, name string
	noFailover     bool
}

func (n *node) isVoter() bool     { return len(n.slots) > 0 }
func (n *node) inHandshake() bool { return n.handshakeSince != 0 }
func (n *node) hasAddress() bool  { return n.address.IP != "" }

// shardPrimary is the primary of the node's shard, as far as we know.
func (n *node) shardPrimary() *node { return cmp.Or(n.primary, n) }

// LogValue names a node in the log.
func (n *node) LogValue() slog.Value {
	if n.name != "" {
		return slog.StringValue(string(n.id) + " (" + n.name + ")")
	}
	return slog.StringValue(string(n.id))
}

func (c *Cluster) describeSelf(s Settings) {
	ip := c.me.address.IP // as others have reached us
	if s.AnnounceIP != "" || c.settings.AnnounceIP != "" {
		ip = s.AnnounceIP
	}
	address := addressOf(ip, uint16(cmp.Or(s.AnnouncePort, s.Port)), uint16(cmp.Or(s.AnnounceTLSPort, s.TLSPort)), s.TLS)
	address.BusPort = uint16(cmp.Or(s.AnnounceBusPort, s.BusPort))
	c.me.description = description{address, s.AnnounceHostname, s.AnnounceName, s.NoFailover}
}

func addressOf(ip string, port, tlsPort uint16, busHasTLS bool) bus.Address {
	if busHasTLS {
		port, tlsPort = tlsPort, port
	}
	return bus.Address{IP: ip, Port: port, OtherPort: tlsPort}
}

// port is where a node takes clients with TLS, or without.
func (c *Cluster) port(n *node, withTLS bool) int {
	if withTLS == c.settings.TLS {
		return int(n.address.Port)
	}
	return int(n.address.OtherPort)
}

func (c *Cluster) flags(n *node) bus.Flags {
	when := func(set bool, flag bus.Flags) bus.Flags {
		if set {
			return flag
		}
		return 0
	}
	if n.inHandshake() {
		return bus.Handshake
	}
	return when(n == c.me, bus.Myself) | when(!n.isReplica, bus.Primary) | when(n.isReplica, bus.Replica) |
		when(n.health == suspected, bus.Suspected) | when(n.health == failed, bus.Failed) |
		when(n != c.me && !n.hasAddress(), bus.NoAddress) | when(n.noFailover, bus.NoFailover)
}

// member returns nil for an ID that we do not know, and for one that we have made up for a handshake. That
// one will not last, so its node must be given no part.
func (c *Cluster) member(id bus.ID) *node {
	if n := c.byID[id]; n != nil && !n.inHandshake() {
		return n
	}
	return nil
}

// add brings a node into the view, as a primary with no slots.
func (c *Cluster) add(id bus.ID) *node {
	n := &node{id: id, shard: id}
	c.index(n)
	return n
}

func (c *Cluster) index(n *node) {
	at, _ := slices.BinarySearchFunc(c.nodes, n.id, func(m *node, id bus.ID) int { return cmp.Compare(m.id, id) })
	c.nodes, c.byID[n.id] = slices.Insert(c.nodes, at, n), n
}

func (c *Cluster) unindex(n *node) {
	c.nodes = without(c.nodes, n)
	delete(c.byID, n.id)
}

func without(nodes []*node, n *node) []*node {
	return slices.DeleteFunc(nodes, func(m *node) bool { return m == n })
}

func (c *Cluster) rename(n *node, id bus.ID) {
	c.unindex(n)
	n.id, c.changed = id, true
	c.index(n)
}

// remove takes a node out of the view, with every mention of it.
func (c *Cluster) remove(n *node) {
	n.out.close()
	n.in.close()
	c.assign(n.slots, nil)
	c.unindex(n)
	if n.inHandshake() {
		return
	}
	n.setPrimary(nil)
	for _, other := range c.nodes {
		delete(other.reports, n)
		if other.primary == n {
			other.setPrimary(nil)
		}
	}
	isIt := func(_ slot.Slot, m *node) bool { return m == n }
	maps.DeleteFunc(c.migrating, isIt)
	maps.DeleteFunc(c.importing, isIt)
	c.suspects, c.changed = without(c.suspects, n), true
}

func (n *node) setPrimary(primary *node) {
	if old := n.primary; old != nil {
		n.shard, old.replicas = old.shard, without(old.replicas, n)
		old.wantsReplicas = len(old.replicas) > 0 // they have left, not failed
	}
	n.primary = primary
	if primary != nil {
		primary.replicas, primary.wantsReplicas = append(primary.replicas, n), true
	}
}

func (c *Cluster) makePrimary(n *node) {
	if n.isReplica {
		n.setPrimary(nil)
		n.isReplica, n.wantsReplicas, c.changed = false, true, true
	}
}

// makeReplica takes away any slots that the node still has. Its primary may be nil.
func (c *Cluster) makeReplica(n, primary *node) {
	if !n.isReplica || n.primary != primary {
		c.assign(n.slots, nil)
		n.setPrimary(primary)
		n.isReplica, c.changed = true, true
	}
}

// follow makes us a replica.
func (c *Cluster) follow(primary *node) {
	c.log.Info("Now a replica in the cluster", "of", primary)
	if c.me.shardPrimary().shard != primary.shard {
		c.inStepAt = 0 // what we hold is another shard's
	}
	c.makeReplica(c.me, primary)
	clear(c.migrating)
	clear(c.importing)
	c.endFailover()
	c.haveNews, c.rerouted = true, true
}

// followChain is for a replica whose primary has itself become one.
func (c *Cluster) followChain() {
	if p := c.me.primary; p != nil && p.primary != nil && !p.primary.isReplica {
		c.follow(p.primary)
	}
}

// assign gives slots to a node, or with nil to nobody. It is the only way in which owners change.
func (c *Cluster) assign(slots bus.Slots, to *node) {
	if len(slots) == 0 {
		return
	}
	if to != nil && !to.isVoter() && slices.ContainsFunc(c.nodes, func(n *node) bool { return n.primary != nil }) {
		to.wantsReplicas = true // as the other shards have
	}
	for s := range slots.All() {
		c.owners[s], c.disowned[s] = to, false
	}
	c.tally()
	c.changed, c.rerouted = true, true
}

// tally works out each node's slots from the owners.
func (c *Cluster) tally() {
	for _, n := range c.nodes {
		n.slots = nil // packets may hold the old ones
	}
	c.voters = 0
	for first, next := 0, 1; first < slot.Count; first, next = next, next+1 {
		n := c.owners[first]
		for next < slot.Count && c.owners[next] == n {
			next++
		}
		if n == nil {
			continue
		}
		if !n.isVoter() {
			c.voters++
		}
		n.slots = append(n.slots, bus.Run{First: slot.Slot(first), Last: slot.Slot(next - 1)})
	}
}

func (c *Cluster) majority() int { return c.voters/2 + 1 }

func only(s slot.Slot) bus.Slots { return bus.Slots{{First: s, Last: s}} }
func everySlot() bus.Slots       { return bus.Slots{{First: 0, Last: slot.Count - 1}} }
