package cluster

import (
	"slices"

	"github.com/redglass/redglass/cluster/bus"
)

// An election is a replica's attempt to replace its primary.
//
//  1. It waits: half a second for the FAIL to reach the voters, a random time so that two seldom stand at
//     once, and a second for each sibling that has more of the data.
//  2. It opens the next epoch, and asks every voter for its vote in that.
//  3. With a majority it takes that epoch for its claim, which so beats its primary's.
//
// Without one, it tries again much later, in another epoch.
//
// Two majorities share a voter, so an epoch has one winner. But the voters themselves change: for a moment
// after a failover, both the old primary and the new believe that they have the shard's vote. In Redis both
// may use it. Here the new one *abstains* until its predecessor is heard to have stepped down, or for a timeout
// if it is not heard at all; and a vote stops counting when its voter is known to have been replaced.
type election struct {
	startsAt Millis    // 0 if there is none
	rank     int       // the siblings that were ahead
	epoch    bus.Epoch // 0 until votes are asked for
	votes    []*node
}

func (e *election) count() int {
	e.votes = slices.DeleteFunc(e.votes, func(n *node) bool { return !n.isVoter() })
	return len(e.votes)
}

const (
	// In milliseconds.
	electionDelay = 500
	rankDelay     = 1000 // for each sibling that is ahead
	minElection   = 2000 // the least time that votes are awaited
)

// offset is how much of its shard's stream a node has. For ours it also brings inStepAt up to date, as each
// Tick relies on.
func (c *Cluster) offset(n *node) int64 {
	if n != c.me {
		return n.offset
	}
	progress := c.world.Replication()
	if progress.InStep && c.me.isReplica && c.following == c.PrimaryAddress() {
		c.inStepAt = c.now - progress.SilentFor
	}
	if c.me.isReplica && (c.inStepAt == 0 || progress.Unsound) {
		return 0
	}
	return progress.Offset
}

// rank is how many *siblings*, the other replicas of our primary, have more of its data.
func (c *Cluster) rank() (ahead int) {
	own := c.offset(c.me)
	for _, sibling := range c.me.primary.replicas {
		if sibling != c.me && !sibling.noFailover && sibling.offset > own {
			ahead++
		}
	}
	return ahead
}

// mayStand reports whether we should be seeking our primary's place.
func (c *Cluster) mayStand() bool {
	primary, s := c.me.primary, &c.settings
	switch {
	case primary == nil || !primary.isVoter():
		return false
	case c.manual.ready:
		return true
	case primary.health != failed || s.NoFailover || c.world.Replication().Unsound:
		return false
	}
	// Better no primary than one whose data is from long ago. One timeout went on finding the failure.
	age := c.now - c.inStepAt - c.timeout - Millis(s.Replication.PingPeriod)*1000
	return s.ValidityFactor == 0 || c.inStepAt != 0 && age/Millis(s.ValidityFactor) <= c.timeout
}

// advanceFailover takes whichever step of an election is due.
func (c *Cluster) advanceFailover() {
	c.advanceManual(c.offset(c.me))
	e, length := &c.election, max(2*c.timeout, minElection)
	if !c.mayStand() {
		*e = election{}
		return
	}
	if e.startsAt == 0 || c.now > e.startsAt+2*length { // step 1, for the first time or again
		*e = election{startsAt: c.now}
		if !c.manual.asked() {
			e.startsAt += electionDelay + Millis(c.random.IntN(electionDelay))
			c.tell(func(n *node) bool { return n.primary == c.me.primary }) // of our offset
		}
	}
	if rank := c.rank(); e.epoch == 0 && rank > e.rank && !c.manual.asked() {
		e.startsAt, e.rank = e.startsAt+Millis(rank-e.rank)*rankDelay, rank
	}
	switch {
	case c.now < e.startsAt || c.now > e.startsAt+length: // not yet, or lost and waiting to try again
	case e.epoch == 0: // step 2
		c.askForVotes()
	case e.count() >= c.majority(): // step 3
		c.log.Info("Won the election", "epoch", e.epoch, "votes", e.count())
		c.me.epoch = e.epoch
		c.takeOver()
	}
}

func (c *Cluster) askForVotes() {
	c.currentEpoch++
	c.election.epoch, c.changed = c.currentEpoch, true
	c.log.Info("Standing for election", "epoch", c.currentEpoch, "rank", c.election.rank, "offset", c.offset(c.me))
	p := c.packet(bus.VoteRequest)
	if c.manual.asked() {
		p.Marks |= bus.Forced
	}
	c.broadcast(p)
}

// considerVote answers only to say yes.
func (c *Cluster) considerVote(candidate *node, p *bus.Packet) {
	var objection string
	switch primary := candidate.primary; {
	case !c.me.isVoter():
		return
	case p.CurrentEpoch < c.currentEpoch:
		objection = "its epoch is over"
	case c.lastVote == c.currentEpoch:
		objection = "we have voted in this epoch"
	case c.abstains(p):
		objection = "the primary that we have just replaced may be voting"
	case primary == nil:
		objection = "it is no replica of a primary that we know"
	case primary.health != failed && p.Marks&bus.Forced == 0:
		objection = "its primary has not failed"
	case c.now-primary.votedAt < 2*c.timeout:
		objection = "we have just voted for a replica of that primary, which may have won"
	case c.outranks(p.Claim) != nil:
		objection = "it wants slots that have since gone to another"
	default:
		c.log.Info("Voting", "for", candidate, "epoch", c.currentEpoch)
		c.lastVote, primary.votedAt, c.changed = c.currentEpoch, c.now, true
		c.send(candidate.out, c.packet(bus.Vote))
		return
	}
	c.log.Info("Refusing a vote: "+objection, "to", candidate, "epoch", p.CurrentEpoch)
}

func (c *Cluster) countVote(voter *node, p *bus.Packet) {
	if e := &c.election; e.epoch != 0 && p.CurrentEpoch == e.epoch && !slices.Contains(e.votes, voter) {
		e.votes = append(e.votes, voter)
		c.advanceFailover()
	}
}

// takeOver makes us the primary of our shard. We must have a new epoch.
func (c *Cluster) takeOver() {
	slots := c.me.primary.slots.Where(c.isClaimed)
	c.predecessor, c.promotedAt = c.me.primary, c.now
	c.makePrimary(c.me)
	c.assign(slots, c.me)
	c.endFailover()
	c.inStepAt, c.downUntil, c.haveNews = 0, 0, true
}

// abstains reports whether our predecessor may still be using the shard's vote. One that is marked FAIL
// is taken not to be, unless the request is forced: ours may be the deciding vote to replace a second
// failed primary.
func (c *Cluster) abstains(request *bus.Packet) bool {
	return c.predecessor != nil && c.now-c.promotedAt < c.timeout && (c.predecessor.health != failed || request.Marks&bus.Forced != 0)
}

// hearSteppedDown takes over our predecessor's vote, from the first epoch in which it cannot have used it.
func (c *Cluster) hearSteppedDown(sender *node, p *bus.Packet) {
	if sender == c.predecessor {
		c.predecessor, c.lastVote, c.changed = nil, max(c.lastVote, p.CurrentEpoch), true
	}
}
