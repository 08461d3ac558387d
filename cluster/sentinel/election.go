package sentinel

import "github.com/redglass/redglass/resp"

// One request both asks for an opinion and, if it names a candidate in place of "*", for a vote:
//
//	SENTINEL is-master-down-by-addr 10.0.0.1 6379 <epoch> <candidate>
//	1) 1 if the primary is SDOWN here   2) whom we last voted for, or "*"   3) in which epoch
const nobody = "*"

type vote struct {
	leader string // "" after a restart: only the epoch is stored, which is enough not to vote again
	epoch  Epoch
}

// askPeers asks, while the primary is SDOWN, whether the others find it so.
func (g *group) askPeers() {
	s := g.s
	if !g.primary.down {
		return
	}
	epoch, candidate := s.epoch, nobody
	if f := g.failover; f != nil {
		epoch, candidate = f.epoch, s.id // even once we have won: a peer that votes late does not stand itself
	}
	for _, p := range g.peers {
		if !p.commands.isUp() || s.since(p.askedAt) < s.timing.ask || len(p.commands.pending) >= maxPending {
			continue
		}
		p.askedAt = s.now
		about := g.primary // it may have been replaced by the time of the answer
		p.commands.send(func(r resp.Reply) {
			if g.primary == about {
				p.hearAnswer(r)
			}
		}, "SENTINEL", "is-master-down-by-addr", s.host(about.addr), decimal(about.addr.Port), decimal(epoch), candidate)
	}
}

func (in *instance) hearAnswer(r resp.Reply) {
	if len(r.Elems) != 3 {
		return
	}
	g := in.g
	in.answeredAt, in.saysDown = g.s.now, r.Elems[0].Text == "1"
	if epoch, ok := parseEpoch(r.Elems[2].Text); ok && r.Elems[1].Text != nobody {
		in.vote = vote{r.Elems[1].Text, epoch}
	}
	if !g.s.tilted() {
		g.countOpinions()
		g.advance()
	}
}

// countOpinions decides whether the primary is ODOWN. This is no agreement, only a count of recent
// answers. It may be wrong without harm: all that it starts is an election.
func (g *group) countOpinions() {
	s, agreed := g.s, 1
	for _, p := range g.peers {
		if s.since(p.answeredAt) > 5*s.timing.ask {
			p.saysDown = false // too long ago to count
		}
		if p.saysDown {
			agreed++
		}
	}
	switch odown := g.primary.down && agreed >= g.quorum; {
	case odown && g.odownSince == 0:
		g.odownSince = s.now
		g.primary.announce(warning, "+odown", "#quorum", decimal(agreed)+"/"+decimal(g.quorum))
	case !odown && g.odownSince != 0:
		g.odownSince = 0
		g.primary.announce(warning, "-odown")
	}
}

// standIfDue stands for election if the primary is ODOWN, and no recent candidate needs more time.
func (g *group) standIfDue() {
	if g.odownSince != 0 && g.failover == nil && g.s.now >= g.quietUntil && g.s.unstoredAt == 0 {
		_ = g.stand(false) // if the disk fails, we stand when it works again
	}
}

// stand opens a new epoch, with our own vote in it. A forced failover needs no other.
func (g *group) stand(forced bool) error {
	s := g.s
	if !(s.epoch + 1).valid() {
		return problem("there is no epoch left")
	}
	if err := g.storeVote(vote{s.id, s.epoch + 1}); err != nil {
		return err
	}
	g.failover = &failover{epoch: s.epoch, forced: forced, beganAt: s.now, stageAt: s.now}
	g.announce(warning, "+new-epoch", decimal(s.epoch))
	g.primary.announce(warning, "+try-failover")
	g.announceVote()
	for _, p := range g.peers {
		p.askedAt = 0
	}
	for _, r := range g.replicas {
		r.askInfo() // the offsets arrive while the votes do
	}
	return nil
}

// considerVoting gives our vote to the first who asks in an epoch, unless a later one has begun.
func (g *group) considerVoting(asked vote) {
	s := g.s
	isNew := asked.epoch > s.epoch
	if asked.epoch < s.epoch || asked.epoch <= g.vote.epoch || g.storeVote(asked) != nil {
		return
	}
	if isNew {
		g.announce(warning, "+new-epoch", decimal(s.epoch))
	}
	g.announceVote()
	if f := g.failover; f != nil && f.stage == electing && !f.forced {
		g.abort("-failover-abort-not-elected")
	}
}

// storeVote casts a vote only if it reaches the disk. Then we leave the candidate time to finish, or,
// if that is us, we leave the others time to try.
func (g *group) storeVote(v vote) error {
	s := g.s
	oldVote, oldEpoch := g.vote, s.epoch
	g.vote, s.epoch = v, v.epoch
	if err := s.store(); err != nil {
		g.vote, s.epoch = oldVote, oldEpoch
		return err
	}
	g.quietUntil = s.now + 2*g.failoverTimeout + s.jitter(1000)
	return nil
}

func (g *group) announceVote() {
	g.announce(warning, "+vote-for-leader", g.vote.leader+" "+decimal(g.vote.epoch))
}

// majority is of all the sentinels that we know of, whether they answer or not.
func (g *group) majority() int { return (len(g.peers)+1)/2 + 1 }

// elected needs a majority, so that no other can win this epoch, and also the quorum, if that is more.
func (g *group) elected() bool {
	ours, votes := vote{g.s.id, g.failover.epoch}, 1
	for _, p := range g.peers {
		if p.vote == ours {
			votes++
		}
	}
	return votes >= max(g.majority(), g.quorum)
}
