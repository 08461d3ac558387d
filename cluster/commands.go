package cluster

import (
	"fmt"
	"math"
	"net/netip"
	"slices"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/scalar"
)

// ErrDisabled is the reply to a cluster's commands on any other server.
const ErrDisabled command.Error = "ERR This instance has cluster support disabled"

// Command is CLUSTER. The Cluster may be nil, for a server that is in none.
func (c *Cluster) Command() *command.Spec {
	const (
		looks   = command.Stale
		changes = command.Stale | command.Admin | command.NoAsyncLoading
	)
	return &command.Spec{Name: "cluster", Arity: -2, Summary: "Look at the cluster, and change it.", Subcommands: []*command.Spec{
		{Name: "info", Arity: 2, Flags: looks, Run: c.query(c.info),
			Summary: "Get the cluster's state, and figures about the bus."},
		{Name: "nodes", Arity: 2, Flags: looks, Run: c.query(c.listNodes),
			Summary: "Get a line for each node."},
		{Name: "replicas", Arity: 3, Flags: looks | command.Admin, Run: c.query(c.listReplicas),
			Syntax: "node-id", Summary: "Get a line for each replica of a primary."},
		{Name: "slaves", Arity: 3, Flags: looks | command.Admin, Run: c.query(c.listReplicas),
			Syntax: "node-id", Summary: "The old name of CLUSTER REPLICAS."},
		{Name: "shards", Arity: 2, Flags: looks | command.Loading, Run: c.query(c.listShards),
			Summary: "Get each shard's slots and nodes."},
		{Name: "slots", Arity: 2, Flags: looks | command.Loading, Run: c.query(c.listSlots),
			Summary: "Get each run of slots, and the nodes that serve it."},
		{Name: "links", Arity: 2, Flags: looks, Run: c.query(c.listLinks),
			Summary: "Get the connections of the bus."},
		{Name: "myid", Arity: 2, Flags: looks, Run: c.query(c.myID),
			Summary: "Get this node's ID."},
		{Name: "myshardid", Arity: 2, Flags: looks, Run: c.query(c.myShardID),
			Summary: "Get its shard's."},
		{Name: "count-failure-reports", Arity: 3, Flags: looks | command.Admin, Run: c.query(c.countFailureReports),
			Syntax: "node-id", Summary: "Count the other primaries that suspect a node."},
		{Name: "keyslot", Arity: 3, Flags: looks, Run: c.query(keySlot),
			Syntax: "key", Summary: "Get a key's slot."},
		{Name: "countkeysinslot", Arity: 3, Flags: looks, Run: c.query(countKeysInSlot),
			Syntax: "slot", Summary: "Count this node's keys in a slot."},
		{Name: "getkeysinslot", Arity: 4, Flags: looks, Run: c.query(getKeysInSlot),
			Syntax: "slot count", Summary: "Get some of them."},

		{Name: "meet", Arity: -4, Flags: changes, Run: c.order(c.meet),
			Syntax: "ip port [cluster-bus-port]", Summary: "Join this node's cluster and another's."},
		{Name: "forget", Arity: 3, Flags: changes, Run: c.order(c.forgetCommand),
			Syntax: "node-id", Summary: "Take a node out of the cluster."},
		{Name: "replicate", Arity: 3, Flags: changes, Run: c.order(c.replicate),
			Syntax: "node-id", Summary: "Become a replica of a primary."},
		{Name: "failover", Arity: -2, Flags: changes, Run: c.order(c.failover),
			Syntax: "[FORCE|TAKEOVER]", Summary: "Take the place of this replica's primary."},
		{Name: "reset", Arity: -2, Flags: command.Stale | command.Admin | command.NoScript, Run: c.order(c.reset),
			Syntax: "[HARD|SOFT]", Summary: "Forget all nodes and slots; with HARD, the ID and the epochs too."},
		{Name: "addslots", Arity: -3, Flags: changes, Run: c.order(c.changeSlots(1, true)),
			Syntax: "slot...", Summary: "Take slots that are nobody's."},
		{Name: "addslotsrange", Arity: -4, Flags: changes, Run: c.order(c.changeSlots(2, true)),
			Syntax: "<start-slot end-slot>...", Summary: "Take runs of them."},
		{Name: "delslots", Arity: -3, Flags: changes, Run: c.order(c.changeSlots(1, false)),
			Syntax: "slot...", Summary: "Forget who owns slots."},
		{Name: "delslotsrange", Arity: -4, Flags: changes, Run: c.order(c.changeSlots(2, false)),
			Syntax: "<start-slot end-slot>...", Summary: "Forget who owns runs of them."},
		{Name: "flushslots", Arity: 2, Flags: changes, Run: c.order(c.flushSlots),
			Summary: "Give up all of this node's slots."},
		{Name: "setslot", Arity: -4, Flags: changes, Run: c.order(c.setSlot),
			Syntax: "slot <IMPORTING node-id|MIGRATING node-id|NODE node-id|STABLE>", Summary: "Start, finish or call off the move of a slot."},
		{Name: "set-config-epoch", Arity: 3, Flags: changes, Run: c.order(c.setConfigEpoch),
			Syntax: "config-epoch", Summary: "Give a new node its first epoch."},
		{Name: "bumpepoch", Arity: 2, Flags: changes, Run: c.query(c.bumpEpochCommand),
			Summary: "Take the highest epoch, with no election."},
		{Name: "saveconfig", Arity: 2, Flags: changes, Run: c.order(c.saveConfig),
			Summary: "Write nodes.conf now."},
	}}
}

type handler = func(*command.Call) error

func (c *Cluster) query(run handler) handler {
	return func(call *command.Call) error {
		if c == nil {
			return ErrDisabled
		}
		c.now = c.world.Now()
		return run(call)
	}
}

// order is for a handler that writes no reply. It gets OK once its change is on disk.
func (c *Cluster) order(run handler) handler {
	return c.query(func(call *command.Call) error {
		err := run(call)
		if err == nil {
			err = c.commit()
		}
		if err == nil {
			call.Reply.OK()
		}
		return err
	})
}

func (c *Cluster) commit() error {
	if err := c.settle(); err != nil {
		return command.Errorf("error saving the cluster node config: %v", err)
	}
	return nil
}

func (c *Cluster) named(id []byte) (*node, error) {
	if n := c.byID[bus.ID(id)]; n != nil {
		return n, nil
	}
	return nil, errUnknownNode(id)
}

func errUnknownNode(id []byte) error { return command.Errorf("Unknown node %s", command.Quote(id)) }

func (c *Cluster) meet(call *command.Call) error {
	args := call.Args
	if len(args) > 5 {
		return call.SubcommandSyntaxError()
	}
	port, isInt := scalar.ParseInt(args[3])
	if !isInt {
		return command.Errorf("Invalid base port specified: %s", command.Quote(args[3]))
	}
	busPort := port + BusPortOffset
	if len(args) == 5 {
		if busPort, isInt = scalar.ParseInt(args[4]); !isInt {
			return command.Errorf("Invalid bus port specified: %s", command.Quote(args[4]))
		}
	}
	ip, err := netip.ParseAddr(string(args[2]))
	if err != nil || ip.Zone() != "" || min(port, busPort) <= 0 || max(port, busPort) > math.MaxUint16 {
		return command.Errorf("Invalid node address specified: %s:%s", command.Quote(args[2]), args[3])
	}
	c.shakeHands(bus.Address{IP: ip.String(), Port: uint16(port), BusPort: uint16(busPort)}, true)
	return nil
}

func (c *Cluster) forgetCommand(call *command.Call) error {
	switch n, err := c.named(call.Args[2]); {
	case err != nil && c.bans[bus.ID(call.Args[2])] != 0: // another node has told us
	case err != nil:
		return err
	case n == c.me:
		return command.Error("ERR I tried hard but I can't forget myself...")
	case n == c.me.primary:
		return command.Error("ERR Can't forget my master!")
	default:
		c.forget(n, banSeconds*1000)
	}
	return nil
}

func (c *Cluster) replicate(call *command.Call) error {
	n := c.member(bus.ID(call.Args[2]))
	switch {
	case n == nil:
		return errUnknownNode(call.Args[2])
	case n == c.me:
		return command.Error("ERR Can't replicate myself")
	case n.isReplica:
		return command.Error("ERR I can only replicate a master, not a replica.")
	case !c.me.isReplica && (c.me.isVoter() || c.hasKeys()):
		return command.Error("ERR To set a master the node must be empty and without assigned slots.")
	case n == c.me.primary && !c.following.IsZero():
		c.world.Follow(c.following) // which starts a link again if it has halted
	}
	c.follow(n)
	return nil
}

func (c *Cluster) hasKeys() bool {
	return len(everySlot().Where(func(s slot.Slot) bool { return c.world.CountKeys(s) > 0 })) > 0
}

func (c *Cluster) reset(call *command.Call) error {
	opts := command.Options(call.Args[2:])
	hard := !opts.Take("soft", 0) && opts.Take("hard", 0)
	switch {
	case len(call.Args) > 3:
		return call.SubcommandSyntaxError()
	case opts.More():
		return command.ErrSyntax
	case !c.me.isReplica && c.hasKeys():
		return command.Error("ERR CLUSTER RESET can't be called with master nodes containing keys")
	}
	wasReplica := c.me.isReplica
	c.makePrimary(c.me)
	c.endFailover()
	c.assign(everySlot(), nil)
	for _, n := range without(slices.Clone(c.nodes), c.me) {
		c.remove(n)
	}
	clear(c.bans)
	c.inStepAt = 0
	if hard || wasReplica {
		c.me.shard = c.randomID()
	}
	if hard {
		c.rename(c.me, c.randomID())
		c.currentEpoch, c.lastVote, c.me.epoch = 0, 0, 0
	}
	err := c.commit()
	if wasReplica { // and is now a primary, so that the flush is recorded as any other
		call.FlushAll()
	}
	return err
}

func (c *Cluster) setConfigEpoch(call *command.Call) error {
	epoch, err := command.ParseInt(call.Args[2])
	switch {
	case err != nil:
		return err
	case epoch < 0:
		return command.Errorf("Invalid config epoch specified: %d", epoch)
	case len(c.nodes) > 1:
		return command.Error("ERR The user can assign a config epoch only when the node does not know any other node.")
	case c.me.epoch != 0:
		return command.Error("ERR Node config epoch is already non-zero")
	}
	c.me.epoch, c.currentEpoch, c.changed = bus.Epoch(epoch), max(c.currentEpoch, bus.Epoch(epoch)), true
	return nil
}

func (c *Cluster) bumpEpochCommand(call *command.Call) error {
	outcome := "STILL"
	if c.bumpEpoch() {
		outcome = "BUMPED" // unannounced; see keepStranded
	}
	if err := c.commit(); err != nil {
		return err
	}
	call.Reply.Status(fmt.Sprint(outcome, " ", c.me.epoch))
	return nil
}

func (c *Cluster) saveConfig(*command.Call) error {
	c.changed = true
	return nil
}
