package cluster

// An *orphan* is a voter whose replicas have all failed. One more failure there would take the cluster
// down, while another shard may have replicas to spare. So one of those moves: Redis calls this replica
// migration.
//
// There is no vote. Every replica works out the same choice, which is the lowest ID among the working
// replicas of the best provided primaries, and moves if it finds itself. At worst two do.

// orphanDelay lets a failover end first: a replica that has just won looks like an orphan until its
// siblings follow it.
const orphanDelay = 5000

func (c *Cluster) adoptOrphan() {
	if c.me.primary == nil || !c.settings.ReplicaMigration {
		return
	}
	var orphan, chosen *node
	most := max(c.settings.MigrationBarrier, 1) // which a primary must have more than
	for _, n := range c.nodes {
		if n.isReplica || n.health == failed {
			n.orphanedAt = 0
			continue
		}
		working, lowest := n.workingReplicas()
		switch {
		case working > 0 || !n.isVoter() || !n.wantsReplicas:
			n.orphanedAt = 0
		case n.orphanedAt == 0:
			n.orphanedAt = c.now
		case orphan == nil && c.now-n.orphanedAt > orphanDelay:
			orphan = n
		}
		if working > most || working == most && chosen != nil && lowest.id < chosen.id {
			most, chosen = working, lowest
		}
	}
	if orphan != nil && chosen == c.me && c.up {
		c.follow(orphan)
	}
}

func (n *node) workingReplicas() (count int, lowest *node) {
	for _, r := range n.replicas {
		if r.health == failed {
			continue
		}
		count++
		if lowest == nil || r.id < lowest.id {
			lowest = r
		}
	}
	return count, lowest
}
