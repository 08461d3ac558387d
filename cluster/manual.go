package cluster

import (
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/command"
)

// A manualFailover is CLUSTER FAILOVER: a replica changes places with a primary that is well, and no
// write is lost.
//
//  1. The replica asks its primary to stand aside.
//  2. The primary holds up writes, as soon as no script is running, and marks its heartbeats Paused. Their offset is then final.
//  3. When the replica has got that far, it holds an election at once, with its request marked Forced.
//  4. The primary hears the new claim and becomes a replica. The writes that were held up get MOVED.
//
// FORCE starts at step 3, for a primary that is gone. TAKEOVER skips the election too, for when most
// voters are.
type manualFailover struct {
	until Millis // 0 if there is none

	// On the primary.
	successor *node
	holding   bool // up writes

	// On the replica.
	paused bool
	offset int64 // that the primary stopped at
	ready  bool  // for step 3
}

// asked reports whether the operator has chosen us, so that an election need not wait for any sibling.
func (m *manualFailover) asked() bool { return m.until != 0 }

const manualTimeout = 5000

// awaited reports whether the successor may still be waiting for us. Writes are held up for as long again, so that
// they do not resume just as it wins. We do not say Paused then, or its next attempt would rely on a pause that is about to end.
func (m *manualFailover) awaited(now Millis) bool { return now <= m.until-manualTimeout }

func (c *Cluster) failover(call *command.Call) error {
	opts := command.Options(call.Args[2:])
	takeover := opts.Take("takeover", 0)
	force := takeover || opts.Take("force", 0)
	switch primary := c.me.primary; {
	case len(call.Args) > 3:
		return call.SubcommandSyntaxError()
	case opts.More():
		return command.ErrSyntax
	case !c.me.isReplica:
		return command.Error("ERR You should send CLUSTER FAILOVER to a replica")
	case primary == nil:
		return command.Error("ERR I'm a replica but my master is unknown to me")
	case !force && (primary.health == failed || !primary.out.isUp()):
		return command.Error("ERR Master is down or failed, please use CLUSTER FAILOVER FORCE")
	}
	c.endFailover()
	c.manual = manualFailover{until: c.now + manualTimeout, ready: force}
	switch {
	case takeover:
		c.takeNextEpoch()
		c.takeOver()
	case force:
		c.advanceFailover()
	default:
		c.send(c.me.primary.out, c.packet(bus.ManualFailover))
	}
	return nil
}

func (c *Cluster) standAside(replica *node) {
	if replica.primary == c.me && !c.me.isReplica {
		c.log.Info("Will hold up writes, for a replica to take over", "replica", replica)
		c.manual = manualFailover{until: c.now + 2*manualTimeout, successor: replica}
		c.pause()
	}
}

// pause is step 2, which is tried at each Tick.
func (c *Cluster) pause() {
	if m := &c.manual; m.awaited(c.now) && !c.world.Replication().InScript {
		m.holding = true
		c.world.HoldWrites(true)
		c.ping(m.successor)
	}
}

func (c *Cluster) hearPaused(sender *node, p *bus.Packet) {
	if m := &c.manual; m.until != 0 && sender == c.me.primary && p.Marks&bus.Paused != 0 {
		m.paused, m.offset = true, p.Offset
		c.advanceFailover()
	}
}

func (c *Cluster) advanceManual(offset int64) {
	switch m := &c.manual; {
	case m.until == 0:
	case c.now > m.until:
		c.log.Warn("The manual failover has timed out")
		c.endFailover()
	case m.successor != nil:
		c.pause()
	case m.paused && !m.ready && offset >= m.offset && c.world.Replication().InStep:
		m.ready, c.election = true, election{}
	}
}

func (c *Cluster) endFailover() {
	if c.manual.successor != nil {
		c.world.HoldWrites(false)
	}
	c.manual, c.election = manualFailover{}, election{}
}
