package cluster

import (
	"cmp"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
)

// The nodes never move a slot by themselves. A tool such as redis-cli --cluster does, in this order:
//
//	target   CLUSTER SETSLOT 93 IMPORTING source    it serves those who say ASKING
//	source   CLUSTER SETSLOT 93 MIGRATING target    it answers ASK for keys that it lacks
//	source   CLUSTER GETKEYSINSLOT, and MIGRATE     until there are none
//	target   CLUSTER SETSLOT 93 NODE target         it bumps its epoch, and tells everyone
//	source   CLUSTER SETSLOT 93 NODE target

func parseSlot(arg []byte) (slot.Slot, error) {
	n, err := command.ParseInt(arg)
	if err != nil || n < 0 || n >= slot.Count {
		return 0, command.Error("ERR Invalid or out of range slot")
	}
	return slot.Slot(n), nil
}

func (c *Cluster) setSlot(call *command.Call) error {
	if c.me.isReplica {
		return command.Error("ERR Please use SETSLOT only with masters.")
	}
	s, err := parseSlot(call.Args[2])
	if err != nil {
		return err
	}
	is := func(action string, args int) bool { return command.Is(call.Args[3], action) && len(call.Args) == args }
	was := [...]*node{c.owners[s], c.migrating[s], c.importing[s]}
	switch {
	case is("stable", 4):
		delete(c.migrating, s)
		delete(c.importing, s)
	case is("migrating", 5) && c.owners[s] != c.me:
		return command.Errorf("I'm not the owner of hash slot %d", s)
	case is("migrating", 5):
		err = c.startMove(c.migrating, s, call.Args[4])
	case is("importing", 5) && c.owners[s] == c.me:
		return command.Errorf("I'm already the owner of hash slot %d", s)
	case is("importing", 5):
		err = c.startMove(c.importing, s, call.Args[4])
	case is("node", 5):
		err = c.finishMove(s, call.Args[4])
	default:
		return command.Error("ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP")
	}
	// redis-cli tells every primary of each slot that it has moved. Most have heard already, and need not sync again.
	if was != [...]*node{c.owners[s], c.migrating[s], c.importing[s]} {
		c.changed, c.rerouted = true, true
	}
	return err
}

const errNotPrimary command.Error = "ERR Target node is not a master"

func (c *Cluster) startMove(moves map[slot.Slot]*node, s slot.Slot, id []byte) error {
	other := c.member(bus.ID(id))
	switch {
	case other == nil:
		return command.Errorf("I don't know about node %s", command.Quote(id))
	case other.isReplica:
		return errNotPrimary
	case other == c.me:
		return command.Error("ERR Target node is myself")
	}
	moves[s] = other
	return nil
}

func (c *Cluster) finishMove(s slot.Slot, id []byte) error {
	to := c.member(bus.ID(id))
	givesAway := c.owners[s] == c.me && to != c.me
	switch {
	case to == nil:
		return errUnknownNode(id)
	case to.isReplica:
		return errNotPrimary
	case c.world.CountKeys(s) == 0:
		delete(c.migrating, s)
	case givesAway:
		return command.Errorf("Can't assign hashslot %d to a different node while I still hold keys for this hash slot.", s)
	}
	if c.owners[s] != to {
		c.assign(only(s), to)
	}
	switch {
	case givesAway && !c.me.isVoter() && c.settings.ReplicaMigration:
		c.follow(to)
	case to == c.me && c.importing[s] != nil:
		delete(c.importing, s)
		c.bumpEpoch()
		c.haveNews = true
	}
	return nil
}

// changeSlots makes the handler of ADDSLOTS or DELSLOTS, or with two arguments to a run, of their RANGE forms.
func (c *Cluster) changeSlots(width int, add bool) handler {
	return func(call *command.Call) error {
		runs, err := parseRuns(call, width)
		if err != nil {
			return err
		}
		var named [slot.Count]bool
		for s := range runs.All() {
			switch {
			case add && c.owners[s] != nil:
				return command.Errorf("Slot %d is already busy", s)
			case !add && c.owners[s] == nil:
				return command.Errorf("Slot %d is already unassigned", s)
			case named[s]:
				return command.Errorf("Slot %d specified multiple times", s)
			}
			named[s] = true
		}
		if add && c.me.isReplica { // it would take writes that its primary knows nothing of
			return command.Error("ERR Please use ADDSLOTS only with masters.")
		}
		for s := range runs.All() {
			delete(c.importing, s)
		}
		if add { // unannounced; see keepStranded
			c.assign(runs, c.me)
		} else {
			c.assign(runs, nil)
		}
		return nil
	}
}

// parseRuns leaves the runs as they were given, so they are good only for All.
func parseRuns(call *command.Call, width int) (runs bus.Slots, _ error) {
	if len(call.Args)%width != 0 {
		return nil, call.Spec.ArityError()
	}
	for args := range slices.Chunk(call.Args[2:], width) {
		first, firstErr := parseSlot(args[0])
		last, lastErr := parseSlot(args[width-1])
		if err := cmp.Or(firstErr, lastErr); err != nil {
			return nil, err
		}
		if first > last {
			return nil, command.Errorf("start slot number %d is greater than end slot number %d", first, last)
		}
		runs = append(runs, bus.Run{First: first, Last: last})
	}
	return runs, nil
}

func (c *Cluster) flushSlots(*command.Call) error {
	if c.hasKeys() {
		return command.Error("ERR DB must be empty to perform CLUSTER FLUSHSLOTS.")
	}
	c.assign(c.me.slots, nil)
	return nil
}

func keySlot(call *command.Call) error {
	call.Reply.Int(int(slot.Of(call.Args[2])))
	return nil
}

func countKeysInSlot(call *command.Call) error {
	s, err := command.ParseInt(call.Args[2])
	switch {
	case err != nil:
		return err
	case s < 0 || s >= slot.Count:
		return command.Error("ERR Invalid slot")
	}
	call.Reply.Int(call.DB.LenIn(slot.Slot(s)))
	return nil
}

// getKeysInSlot lists keys that have expired too. They count as being there until they are looked up,
// as MIGRATE does.
func getKeysInSlot(call *command.Call) error {
	s, slotErr := command.ParseInt(call.Args[2])
	wanted, countErr := command.ParseInt(call.Args[3])
	switch err := cmp.Or(slotErr, countErr); {
	case err != nil:
		return err
	case s < 0 || s >= slot.Count || wanted < 0:
		return command.Error("ERR Invalid slot or number of keys")
	}
	if err := call.Need(min(wanted, call.DB.LenIn(slot.Slot(s))) * arena.SizeOf[keyspace.Key]()); err != nil {
		return err
	}
	keys := call.DB.SomeIn(slot.Slot(s), wanted)
	call.Reply.Array(len(keys))
	for _, k := range keys {
		call.Reply.Bulk(k.Name())
	}
	return nil
}
