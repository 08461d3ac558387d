package server

import (
	"maps"
	"slices"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
)

// pubsub carries messages to the clients that have subscribed. Its counterpart is pubsub.c.
//
// Nothing is stored: a message is encoded once, and copied to each subscriber's replies. Those
// leave at the end of the turn, so all of a pipeline's messages reach a subscriber in one write.
// Channels are apart from keys, and know nothing of databases.
type pubsub struct {
	server      *Server
	subscribers [subscriptionKinds]roster[string]
	message     resp.Writer

	// inSlot has a cluster's shard channels again, so that a slot can leave without a look at the others.
	inSlot shrinkingMap[slot.Slot, *shrinkingMap[string, struct{}]]
}

// A subscriptionKind is what a client subscribes to. Shard channels are a namespace of their own,
// which no pattern matches.
type subscriptionKind int

const (
	toChannel subscriptionKind = iota
	toPattern
	toShardChannel
	subscriptionKinds
)

// subscriptions are a client's, by kind.
type subscriptions struct {
	names [subscriptionKinds]shrinkingMap[string, string] // each to itself, so that leaving needs no copy
	total int
}

func (c *client) subscribed() bool { return c.subscriptions.total > 0 }

func (p *pubsub) commands() command.Family {
	const (
		flags      = always | command.PubSub
		subscribes = flags | command.NoScript | command.WhileSubscribed
		publishes  = flags | command.Fast | command.MayReplicate
	)
	of := func(run func(*command.Call, subscriptionKind) error, kind subscriptionKind) func(*command.Call) error {
		return func(call *command.Call) error { return run(call, kind) }
	}
	return command.Family{Group: "pubsub", Specs: []*command.Spec{
		{Name: "subscribe", Arity: -2, Flags: subscribes, Run: of(p.subscribe, toChannel),
			Syntax: "channel...", Summary: "Get the messages of channels."},
		{Name: "psubscribe", Arity: -2, Flags: subscribes, Run: of(p.subscribe, toPattern),
			Syntax: "pattern...", Summary: "Get the messages of all channels that match."},
		{Name: "ssubscribe", Arity: -2, Flags: subscribes, Keys: command.ShardChannels(-1), Run: of(p.subscribe, toShardChannel),
			Syntax: "shardchannel...", Summary: "Get the messages of shard channels."},
		{Name: "unsubscribe", Arity: -1, Flags: subscribes, Run: of(p.unsubscribe, toChannel),
			Syntax: "[channel...]", Summary: "Leave some channels, or all."},
		{Name: "punsubscribe", Arity: -1, Flags: subscribes, Run: of(p.unsubscribe, toPattern),
			Syntax: "[pattern...]", Summary: "Leave some patterns, or all."},
		{Name: "sunsubscribe", Arity: -1, Flags: subscribes, Keys: command.ShardChannels(-1), Run: of(p.unsubscribe, toShardChannel),
			Syntax: "[shardchannel...]", Summary: "Leave some shard channels, or all."},
		{Name: "publish", Arity: 3, Flags: publishes, Run: p.publishCommand,
			Syntax: "channel message", Summary: "Send a message, and count who gets it."},
		{Name: "spublish", Arity: 3, Flags: publishes, Keys: command.ShardChannels(1), Run: p.spublish,
			Syntax: "shardchannel message", Summary: "Send a message on a shard channel."},
		{Name: "pubsub", Arity: -2, Summary: "Look at subscriptions.", Subcommands: []*command.Spec{
			{Name: "channels", Arity: -2, Flags: flags, Run: of(p.list, toChannel),
				Syntax: "[pattern]", Summary: "Get the channels that have subscribers."},
			{Name: "shardchannels", Arity: -2, Flags: flags, Run: of(p.list, toShardChannel),
				Syntax: "[pattern]", Summary: "Get the shard channels that have subscribers."},
			{Name: "numsub", Arity: -2, Flags: flags, Run: of(p.count, toChannel),
				Syntax: "[channel...]", Summary: "Count the subscribers of channels."},
			{Name: "shardnumsub", Arity: -2, Flags: flags, Run: of(p.count, toShardChannel),
				Syntax: "[shardchannel...]", Summary: "Count the subscribers of shard channels."},
			{Name: "numpat", Arity: 2, Flags: flags, Run: p.numpat,
				Summary: "Count the patterns that have subscribers."},
		}},
	}}
}

func (p *pubsub) subscribe(call *command.Call, kind subscriptionKind) error {
	c := p.server.dispatcher.current
	if kind == toShardChannel && !call.MayWait {
		return command.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
	}
	own := &c.subscriptions
	for _, arg := range call.Args[1:] {
		if _, again := own.names[kind].m[string(arg)]; !again {
			name := string(arg)
			own.names[kind].put(name, name)
			own.total++
			c.interests += len(name) + interestOverhead
			p.subscribers[kind].add(name, c)
			p.fileBySlot(kind, name)
		}
		own.confirm(call.Reply, call.Spec.Name, kind, arg)
	}
	return nil
}

func (p *pubsub) unsubscribe(call *command.Call, kind subscriptionKind) error {
	c, names := p.server.dispatcher.current, call.Args[1:]
	own := &c.subscriptions
	if len(names) == 0 {
		names = nil
		for _, name := range slices.Sorted(maps.Keys(own.names[kind].m)) {
			names = append(names, append([]byte{}, name...))
		}
	}
	for _, arg := range names {
		if name, subscribed := own.names[kind].m[string(arg)]; subscribed {
			p.leave(c, kind, name)
		}
		own.confirm(call.Reply, call.Spec.Name, kind, arg)
	}
	if len(names) == 0 {
		own.confirm(call.Reply, call.Spec.Name, kind, nil)
	}
	return nil
}

// confirm tells a client of one subscription, and how many it now has.
func (own *subscriptions) confirm(w *resp.Writer, verb string, kind subscriptionKind, name []byte) {
	count := len(own.names[toShardChannel].m)
	if kind != toShardChannel {
		count = own.total - count
	}
	w.Push(3)
	w.BulkString(verb)
	if name == nil {
		w.Null()
	} else {
		w.Bulk(name)
	}
	w.Int(count)
}

func (p *pubsub) leave(c *client, kind subscriptionKind, name string) {
	c.subscriptions.names[kind].drop(name)
	c.subscriptions.total--
	c.interests -= len(name) + interestOverhead
	p.subscribers[kind].remove(name, c)
	p.fileBySlot(kind, name)
}

// fileBySlot follows a change to a channel's subscribers.
func (p *pubsub) fileBySlot(kind subscriptionKind, name string) {
	if kind != toShardChannel || p.server.cluster == nil {
		return
	}
	s := slot.Of([]byte(name))
	if p.inSlot.m[s] == nil {
		p.inSlot.put(s, &shrinkingMap[string, struct{}]{})
	}
	names := p.inSlot.m[s]
	if p.subscribers[kind].m[name] != nil {
		names.put(name, struct{}{})
		return
	}
	names.drop(name)
	if len(names.m) == 0 {
		p.inSlot.drop(s)
	}
}

func (p *pubsub) forget(c *client) {
	for kind, names := range c.subscriptions.names {
		for name := range names.m {
			p.leave(c, subscriptionKind(kind), name)
		}
	}
}

func (p *pubsub) publishCommand(call *command.Call) error {
	p.passOn(call, "PUBLISH", bus.Publish)
	call.Reply.Int(p.publish(call.Args[1], call.Args[2]))
	return nil
}

func (p *pubsub) spublish(call *command.Call) error {
	p.passOn(call, "SPUBLISH", bus.PublishShard)
	call.Reply.Int(p.publishToShard(call.Args[1], call.Args[2]))
	return nil
}

func (p *pubsub) publishToShard(channel, message []byte) (receivers int) {
	return p.deliver(p.subscribers[toShardChannel].m[string(channel)], "smessage", channel, message)
}

// passOn takes a message to the subscribers of other servers: over a cluster's bus, or else to our replicas.
func (p *pubsub) passOn(call *command.Call, name string, t bus.Type) {
	if sh := p.server.cluster; sh != nil {
		sh.logic.Publish(t, call.Args[1], call.Args[2])
	} else if effects := &call.Keyspace.Effects; effects.WantedBy(keyspace.ToReplicas) {
		effects.Confine(keyspace.ToReplicas, func() { effects.OnNoKey(name, 2).AddAll(call.Args[1:]) })
		p.server.dispatcher.current.wrote = true
	}
}

func (p *pubsub) publish(channel, message []byte) (receivers int) {
	receivers = p.deliver(p.subscribers[toChannel].m[string(channel)], "message", channel, message)
	if len(p.subscribers[toPattern].m) == 0 {
		return receivers
	}
	for pattern, clients := range p.subscribers[toPattern].m {
		if glob.Match([]byte(pattern), channel) {
			receivers += p.deliver(clients, "pmessage", []byte(pattern), channel, message)
		}
	}
	return receivers
}

// deliver encodes a message once, and copies it to each client's output.
func (p *pubsub) deliver(clients []*client, kind string, parts ...[]byte) (receivers int) {
	const maxKept = 64 << 10 // bytes
	if len(clients) == 0 {
		return 0
	}
	p.message.Truncate(0)
	p.message.Array(1 + len(parts))
	p.message.BulkString(kind)
	for _, part := range parts {
		p.message.Bulk(part)
	}
	encoded := p.message.Bytes()
	for _, c := range clients {
		w := c.pushes()
		encoded[0] = '*'
		if w.RESP3 { // RESP3's push differs from RESP2's array only in its first byte
			encoded[0] = '>'
		}
		w.Raw(encoded)
	}
	if len(encoded) > maxKept {
		p.message.Swap(nil)
	}
	return len(clients)
}

func (p *pubsub) list(call *command.Call, kind subscriptionKind) error {
	if len(call.Args) > 3 {
		return call.SubcommandSyntaxError()
	}
	var names []string
	for name := range p.subscribers[kind].m {
		if len(call.Args) == 2 || glob.Match(call.Args[2], []byte(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	call.Reply.Array(len(names))
	for _, name := range names {
		call.Reply.BulkString(name)
	}
	return nil
}

func (p *pubsub) count(call *command.Call, kind subscriptionKind) error {
	call.Reply.Array(2 * len(call.Args[2:]))
	for _, name := range call.Args[2:] {
		call.Reply.Bulk(name)
		call.Reply.Int(len(p.subscribers[kind].m[string(name)]))
	}
	return nil
}

func (p *pubsub) numpat(call *command.Call) error {
	call.Reply.Int(len(p.subscribers[toPattern].m))
	return nil
}
