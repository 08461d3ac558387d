package replication

import (
	"slices"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
)

// A failover is the command FAILOVER: a primary changes places with a replica, and loses no write.
//
//  1. It holds up writes, and waits until a replica has them all.
//  2. It becomes that one's replica, and connects with PSYNC id offset FAILOVER.
//  3. That makes the other a primary. The writes that were held up now get READONLY.
type failover struct {
	state    failoverState
	to       config.Address // or zero, for whichever replica is first
	offset   int64          // that it must have
	deadline int64          // or 0
	force    bool           // at the deadline, go on all the same
}

type failoverState uint8

const (
	noFailover failoverState = iota
	waitingForSync
	changingPlaces
)

func (s failoverState) String() string {
	return [...]string{"no-failover", "waiting-for-sync", "failover-in-progress"}[s]
}

func (n *Node) parseFailover(opts command.Options) (f failover, err error) {
	for opts.More() && err == nil {
		switch {
		case f.deadline == 0 && opts.Take("timeout", 1):
			var timeout int
			if timeout, err = command.ParseInt(opts.Next()); err == nil && timeout <= 0 {
				err = command.Error("ERR FAILOVER timeout must be greater than 0")
			}
			f.deadline = n.now() + int64(min(timeout, 1<<50))
		case f.to.IsZero() && opts.Take("to", 2):
			f.to.Host = string(opts.Next())
			f.to.Port, err = command.ParseInt(opts.Next())
		case !f.force && opts.Take("force", 0):
			f.force = true
		default:
			err = command.ErrSyntax
		}
	}
	return f, err
}

func (n *Node) failoverCommand(call *command.Call) error {
	if n.config.Cluster.Enabled {
		return command.Error("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.")
	}
	if len(call.Args) == 2 && command.Is(call.Args[1], "abort") {
		if n.failover.state == noFailover {
			return command.Error("ERR No failover in progress.")
		}
		n.abortFailover("a client has asked for that")
		call.Reply.OK()
		return nil
	}
	f, err := n.parseFailover(call.Args[1:])
	target := slices.IndexFunc(n.replicas, f.mayGoTo)
	switch {
	case err != nil:
		return err
	case n.failover.state != noFailover:
		return command.Error("ERR FAILOVER already in progress.")
	case n.link != nil:
		return command.Error("ERR FAILOVER is not valid when server is a replica.")
	case len(n.replicas) == 0:
		return command.Error("ERR FAILOVER requires connected replicas.")
	case f.force && (f.deadline == 0 || f.to.IsZero()):
		return command.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case target < 0:
		return command.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	case !f.to.IsZero() && n.replicas[target].state != online:
		return command.Error("ERR FAILOVER target replica is not online.")
	}
	f.state, f.offset = waitingForSync, -1
	n.failover = f
	n.holdWrites()
	n.Host.Post(n.advanceFailover) // once any transaction that this is part of has ended
	call.Reply.OK()
	return nil
}

func (f *failover) mayGoTo(r *replica) bool {
	return f.to.IsZero() || f.to == config.Address{Host: r.ip, Port: r.port}
}

func (n *Node) advanceFailover() {
	f := &n.failover
	if f.state != waitingForSync {
		return
	}
	if f.offset < 0 {
		_ = n.Persister.Commit()
		f.offset, n.waiting.wantAck = n.offset, true
		n.askForAcks()
		return // so no replica is chosen that has yet to get that request
	}
	ready := slices.IndexFunc(n.replicas, func(r *replica) bool { return f.mayGoTo(r) && r.acked >= f.offset && r.sent == n.offset })
	switch timeIsUp := f.deadline != 0 && n.now() >= f.deadline; {
	case ready >= 0:
		f.to = config.Address{Host: n.replicas[ready].ip, Port: n.replicas[ready].port}
	case !timeIsUp:
		return
	case !f.force:
		n.abortFailover("no replica has caught up in time")
		return
	}
	f.state = changingPlaces
	n.follow(f.to)
}

func (n *Node) abortFailover(why string) {
	n.Log.Warn("The failover is called off: " + why)
	if n.failover.state == changingPlaces {
		n.promote()
	}
	n.endFailover()
}

func (n *Node) endFailover() {
	n.failover = failover{}
	n.holdWrites()
}

// takeOver is the replica's part.
func (n *Node) takeOver(id string) error {
	switch {
	case n.link == nil:
		return command.Error("ERR PSYNC FAILOVER can't be sent to a master.")
	case n.config.Cluster.Enabled:
		return command.Error("ERR PSYNC FAILOVER not allowed in cluster mode.")
	case id != n.id:
		return command.Error("ERR PSYNC FAILOVER replid must match my replid.")
	}
	n.promote()
	return nil
}
