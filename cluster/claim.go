package cluster

import (
	"slices"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
)

// Every heartbeat repeats its sender's claim, and every node applies the same rule to it, slot by
// slot: the higher epoch wins. The order in which claims arrive then makes no difference.
//
// Say that A owns slots 0-99 in epoch 1, and is cut off. Its replica B wins epoch 4, and claims 0-99 in
// that. Everyone who hears B gives it the slots, since 4 > 1. When A comes back and claims them, nobody
// listens, and the first to hear it sends it an UPDATE with B's claim. A applies the rule too, finds
// that it has nothing left, and becomes B's replica.

// hearRole takes in what a heartbeat says of its sender's place in the cluster.
func (c *Cluster) hearRole(sender *node, p *bus.Packet) {
	switch {
	case c.isOvertaken(sender, p), p.Primary == sender.id:
		return
	case p.Primary == "":
		c.hearPrimary(sender, p)
	default:
		c.hearReplica(sender, p)
	}
	c.correct(sender, p.Claim)
}

// isOvertaken reports whether a heartbeat is older than what we know of its sender, as it can be, since a
// node's packets come by two links. A lower config epoch shows that only for a while: one that stays lower
// is true, as of a node that has been reset, or that now follows another shard.
func (c *Cluster) isOvertaken(sender *node, p *bus.Packet) bool {
	return p.CurrentEpoch < sender.epoch || p.Claim.Epoch < sender.epoch && sender.isVoter() && c.now-sender.epochAt < c.timeout
}

func (c *Cluster) hearPrimary(sender *node, p *bus.Packet) {
	c.makePrimary(sender)
	if p.Shard != "" && p.Shard != sender.shard {
		sender.shard, c.changed = p.Shard, true
	}
	c.weighClaim(sender, p.Claim)
	c.resolveCollision(sender, p.Claim.Epoch)
}

// hearReplica may be the first that we hear of a failover, since a replica shows its primary's claim.
func (c *Cluster) hearReplica(sender *node, p *bus.Packet) {
	primary := c.member(p.Primary)
	wasReplaced := sender.isVoter() && p.Claim.Epoch > sender.epoch
	if wasReplaced && primary != nil && primary != c.me && p.Claim.Epoch >= primary.epoch {
		c.award(primary, bus.Claim{Epoch: p.Claim.Epoch, Slots: sender.slots.Where(p.Claim.Slots.Has)})
	}
	c.makeReplica(sender, primary)
	c.hearSteppedDown(sender, p)
}

// correct sends an UPDATE to a node that shows a claim which has been beaten.
func (c *Cluster) correct(sender *node, claim bus.Claim) {
	if head := sender.shardPrimary(); slices.Equal(claim.Slots, head.slots) && claim.Epoch >= head.epoch {
		return // as nearly always, and this spares a look at each slot
	}
	if owner := c.outranks(claim); owner != nil && owner != sender {
		update := c.packet(bus.Update)
		update.About, update.Updated = owner.id, bus.Claim{Epoch: owner.epoch, Slots: owner.slots.Where(c.isClaimed)}
		c.send(sender.out, update)
	}
}

func (c *Cluster) isClaimed(s slot.Slot) bool { return c.owners[s] != nil && !c.disowned[s] }

// outranks returns a node that has a newer claim to any of the slots, or nil.
func (c *Cluster) outranks(claim bus.Claim) *node {
	for s := range claim.Slots.All() {
		if c.isClaimed(s) && c.owners[s].epoch > claim.Epoch {
			return c.owners[s]
		}
	}
	return nil
}

// weighClaim takes in the whole of another primary's claim.
//
// A slot that it has left out stays its own, so that clients have somewhere to go, but is *disowned*:
// the next claim to it wins, whatever the epoch. The node may have given the slot away and then got a
// higher epoch than the receiver's.
func (c *Cluster) weighClaim(n *node, claim bus.Claim) {
	if claim.Epoch == n.epoch && !n.disowns && slices.Equal(claim.Slots, n.slots) {
		return
	}
	n.disowns = false
	for s := range n.slots.All() {
		c.disowned[s] = !claim.Slots.Has(s)
		n.disowns = n.disowns || c.disowned[s]
	}
	wasChanged, oldEpoch, oldPrimary, oldSlots := c.changed, n.epoch, c.me.shardPrimary(), c.me.slots
	c.award(n, claim)

	// A resharding brings news of each slot to every node. To forget that in a crash is no worse than not to
	// have heard it yet, so unless it bears on our own claim or on an epoch, one sync at the next Tick will do.
	if c.changed && !wasChanged && n.epoch == oldEpoch && c.me.shardPrimary() == oldPrimary && slices.Equal(c.me.slots, oldSlots) {
		c.changed, c.overheard = false, true
		c.judgeState()
	}
}

// award gives a node those slots of a claim that it wins, and acts on any that our shard has lost.
func (c *Cluster) award(n *node, claim bus.Claim) {
	c.makePrimary(n)
	if claim.Epoch > n.epoch {
		n.epoch, n.epochAt, c.changed = claim.Epoch, c.now, true
	}
	won := claim.Slots.Where(func(s slot.Slot) bool {
		// The operator says when an import ends.
		return c.owners[s] != n && c.importing[s] == nil && (!c.isClaimed(s) || c.owners[s].epoch < claim.Epoch)
	})
	ours := c.me.shardPrimary() // which may be us
	lost := won.Where(func(s slot.Slot) bool { return c.owners[s] == ours })
	stranded := lost.Where(func(s slot.Slot) bool { return c.migrating[s] == n && c.world.CountKeys(s) > 0 })
	c.assign(won, n)
	c.keepStranded(stranded, n)

	// A shard that is left with nothing follows the winner: always after a failover, and after a resharding
	// if the settings allow.
	replaced := lost.Len() == claim.Slots.Len() || n.shard == ours.shard
	switch {
	case len(lost) == 0:
	case !ours.isVoter() && len(stranded) == 0 && (replaced || c.settings.ReplicaMigration):
		c.follow(n)
	case ours == c.me:
		c.log.Info("Slots have gone to a node with a higher epoch", "slots", lost.Len(), "to", n)
		for s := range lost.All() {
			if !stranded.Has(s) {
				delete(c.migrating, s)
				c.world.DropKeys(s) // they would come back to life if the slot did
			}
		}
	}
}

// keepStranded is for slots that their target has claimed while we still had keys to send it. Those are the
// only copies, so they stay for redis-cli --cluster fix to find.
//
// That tool itself makes such a claim, with ADDSLOTS and BUMPEPOCH, and only then warns the source. A source
// that is Redis drops the keys if it hears first, so those two commands leave the news to the heartbeats.
func (c *Cluster) keepStranded(stranded bus.Slots, to *node) {
	for s := range stranded.All() {
		c.log.Warn("A slot has gone before all its keys; redis-cli --cluster fix will move them", "slot", s, "to", to)
		delete(c.migrating, s)
		c.importing[s] = to
	}
}

// resolveCollision sees to it that no two primaries keep the same epoch, as they may get without an
// election: all start at 0, and bumpEpoch asks nobody. The one with the lower ID moves on.
func (c *Cluster) resolveCollision(other *node, itsEpoch bus.Epoch) {
	if !c.me.isReplica && itsEpoch == c.me.epoch && c.me.id < other.id {
		c.takeNextEpoch()
	}
}

// bumpEpoch makes our claim the newest that we know of, with no vote. An election for each slot of a
// resharding would be too slow, and the operator has seen to it that nobody else wants the slot.
func (c *Cluster) bumpEpoch() (bumped bool) {
	if bumped = c.me.epoch == 0 || c.me.epoch < c.currentEpoch; bumped {
		c.takeNextEpoch()
	}
	return bumped
}

func (c *Cluster) takeNextEpoch() {
	c.currentEpoch++
	c.me.epoch, c.changed = c.currentEpoch, true
	c.log.Info("Taking a new config epoch without an election", "epoch", c.me.epoch)
}

// accountForKeys is for a primary that starts with keys in slots that are not its own. None is dropped.
// A slot of nobody's becomes ours, and one of another's is marked as importing, for redis-cli --cluster
// fix to find.
func (c *Cluster) accountForKeys() {
	if c.me.isReplica {
		return
	}
	stray := everySlot().Where(func(s slot.Slot) bool {
		return c.owners[s] != c.me && c.importing[s] == nil && c.world.CountKeys(s) > 0
	})
	if len(stray) == 0 {
		return
	}
	free := stray.Where(func(s slot.Slot) bool { return c.owners[s] == nil })
	c.log.Warn("There are keys in slots that are not this node's", "slots_taken", free.Len(), "slots_marked_importing", stray.Len()-free.Len())
	c.assign(free, c.me)
	for s := range stray.All() {
		if c.owners[s] != c.me {
			c.importing[s] = c.owners[s]
		}
	}
}
