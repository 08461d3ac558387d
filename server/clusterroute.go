package server

import (
	"cmp"
	"maps"
	"net"
	"slices"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/command/script"
)

// Package cluster says where a request belongs. This file asks it: for a request, for a whole
// transaction, for each command of a script, and again for clients who wait when the slots change hands.

func (s *Server) clusterCommands() command.Family {
	var logic *cluster.Cluster
	if s.cluster != nil {
		logic = s.cluster.logic
	}
	mode := func(set func(*client)) func(*command.Call) error {
		return func(call *command.Call) error {
			if logic == nil {
				return cluster.ErrDisabled
			}
			set(s.dispatcher.current)
			call.Reply.OK()
			return nil
		}
	}
	return command.Family{Group: "cluster", Specs: []*command.Spec{
		logic.Command(),
		{Name: "asking", Arity: 1, Flags: command.Fast, Categories: command.CatConnection, Run: mode(func(c *client) { c.asking = true }),
			Summary: "Have the next command served from a slot that is being imported."},
		{Name: "readonly", Arity: 1, Flags: always | command.Fast, Categories: command.CatConnection, Run: mode(func(c *client) { c.readOnly = true }),
			Summary: "Have a replica serve this connection's reads."},
		{Name: "readwrite", Arity: 1, Flags: always | command.Fast, Categories: command.CatConnection, Run: mode(func(c *client) { c.readOnly = false }),
			Summary: "Have it redirect them again."},
	}}
}

func (c *client) query(flags command.Flags) cluster.Query {
	return cluster.Query{Writes: flags&command.Write != 0, Asking: c.asking || flags&command.Asking != 0, ReadOnly: c.readOnly}
}

// A redirectedExec is the one refusal of EXEC that is not made an EXECABORT, so that the client can act on it.
type redirectedExec struct{ error }

// route returns nil if a client's request is to be served here.
func (sh *clusterShell) route(c *client, spec *command.Spec, args [][]byte, flags command.Flags) error {
	sh.checkAwake(sh.server.observer.mark)
	if key, only := spec.OnlyKey(args); only && sh.logic.Serves(sh.server.keyspace.SlotOf(key)) {
		return nil
	}
	q := c.query(flags)
	if !c.transaction.open || spec.Name != "exec" {
		sh.logic.Add(&q, spec, args)
		return sh.logic.Route(&q)
	}
	for _, queued := range c.transaction.queue {
		sh.logic.Add(&q, queued.spec, queued.args)
	}
	if err := sh.logic.Route(&q); err != nil {
		c.endTransaction()
		return redirectedExec{err}
	}
	return nil
}

// route is for a command of a script, which may name keys that the script has not declared. It is too
// late to send the client elsewhere.
func (r *scriptRun) route(spec *command.Spec, args [][]byte) error {
	logic, c := r.server.cluster.logic, r.server.dispatcher.current
	if c.role == ourPrimary {
		return nil
	}
	q := c.query(spec.Flags)
	logic.Add(&q, spec, args)
	//nolint:errorlint // none of these is ever wrapped
	switch logic.Route(&q) {
	case nil:
	case cluster.ErrOnlyReads:
		return command.Errorf("Script attempted to execute a write command while the cluster is down and readonly")
	case cluster.ErrDown:
		return command.Errorf("Script attempted to execute a command while the cluster is down")
	case cluster.ErrCrossSlot:
		return command.Errorf("Command '%s' in script attempted to access keys that don't hash to the same slot", spec.Name)
	case cluster.ErrTryAgain:
		return command.Errorf("Unable to execute command '%s' in script because undeclared keys were accessed during rehashing of the slot", spec.Name)
	case cluster.ErrUnserved:
		return command.Errorf("Script attempted to access a slot not served")
	default:
		return command.Errorf("Script attempted to access a non local key in a cluster node")
	}
	switch {
	case q.Keys == 0 || r.script.Flags&(script.Undeclared|script.AllowCrossSlot) != 0:
	case !r.hasSlot:
		r.slot, r.hasSlot = q.Slot, true
	case r.slot != q.Slot:
		return command.Errorf("Script attempted to access keys that do not hash to the same slot")
	}
	return nil
}

// Rerouted sends away the clients that would otherwise wait here for ever.
func (sh *clusterShell) Rerouted() {
	s := sh.server
	if s.blocking.clients > 0 || len(s.pubsub.subscribers[toShardChannel].m) > 0 {
		replicationHost{s}.Post(func() { // after any transaction that this is part of
			sh.redirectBlocked()
			sh.endSubscriptions()
		})
	}
}

func (sh *clusterShell) redirectBlocked() {
	s := sh.server
	for _, c := range s.clients {
		if c.state != blocked || c.waiter == nil {
			continue
		}
		q := c.query(c.waiter.spec.Flags)
		sh.logic.Add(&q, c.waiter.spec, c.waiter.Args)
		sh.addressee = c
		if err := sh.logic.RouteWaiting(&q); err != nil {
			s.blocking.giveUp(c, err)
		}
	}
	sh.addressee = nil
}

func (sh *clusterShell) endSubscriptions() {
	p := &sh.server.pubsub
	var gone []string
	for s, names := range p.inSlot.m {
		if !sh.logic.InShard(s) {
			gone = slices.AppendSeq(gone, maps.Keys(names.m))
		}
	}
	for _, name := range gone {
		for _, c := range slices.Clone(p.subscribers[toShardChannel].m[name]) {
			p.leave(c, toShardChannel, name)
			c.subscriptions.confirm(c.pushes(), "sunsubscribe", toShardChannel, []byte(name))
		}
	}
}

func (sh *clusterShell) CallerHasTLS() bool {
	s := sh.server
	c := cmp.Or(sh.addressee, s.dispatcher.current)
	tcp, isTCP := c.conn.LocalAddr.(*net.TCPAddr)
	return isTCP && tcp.Port == s.listening.secure.number()
}

func (sh *clusterShell) Deliver(p *bus.Packet) {
	if pubsub := &sh.server.pubsub; p.Type == bus.Publish {
		pubsub.publish(p.Channel, p.Message)
	} else {
		pubsub.publishToShard(p.Channel, p.Message)
	}
}
