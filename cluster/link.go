package cluster

import (
	"slices"

	"github.com/redglass/redglass/cluster/bus"
)

// A Link is one connection of the bus. Two nodes have two: each dials the other, sends its PINGs
// and nearly all else on that one, and gets its PONGs back on it.
type Link struct {
	cluster *Cluster
	conn    Conn
	node    *node // nil until an inbound link has brought a packet from a node that we know
	inbound bool
	closed  bool

	createdAt         Millis
	localIP, remoteIP string // once it is connected
}

// A Conn is the World's side of a Link.
type Conn interface {
	// Send is done with the packet's Channel and Message when it returns.
	Send(*bus.Packet)
	Unsent() int
	Close()
}

type letter struct {
	link   *Link
	packet *bus.Packet
}

type stats struct {
	sent, received [bus.Types]int64
	overflows      int64
}

// Accept returns the Link of a connection that another has made.
func (c *Cluster) Accept(conn Conn, localIP, remoteIP string) *Link {
	return &Link{cluster: c, conn: conn, inbound: true, createdAt: c.world.Now(), localIP: localIP, remoteIP: remoteIP}
}

// Connected says that a Dial has succeeded.
func (l *Link) Connected(localIP, remoteIP string) {
	if c := l.cluster; !l.closed {
		c.now, l.localIP, l.remoteIP = c.world.Now(), localIP, remoteIP
		c.ping(l.node)
		_ = c.settle()
	}
}

// Lost says that a Dial has failed, or that the connection has ended. The next Tick dials again.
func (l *Link) Lost() { l.close() }

func (l *Link) isUp() bool { return l != nil && !l.closed && l.remoteIP != "" }

func (l *Link) close() {
	if l == nil || l.closed {
		return
	}
	l.closed = true
	l.conn.Close()
	switch {
	case !l.inbound:
		l.node.out = nil
	case l.node != nil:
		l.node.in = nil
	}
}

func (c *Cluster) tendLink(n *node) {
	const minHandshake = 1000
	switch {
	case n.inHandshake() && c.now-n.handshakeSince > max(c.timeout, minHandshake):
		c.remove(n)
	case n.out == nil && n.hasAddress():
		c.expectPong(n) // so that one that cannot be dialled is as silent as one that does not answer
		n.out = &Link{cluster: c, node: n, createdAt: c.now}
		n.out.conn = c.world.Dial(n.address, n.out)
	case n.out != nil && c.now-n.out.createdAt > c.timeout && c.silence(n) > c.timeout/2:
		n.out.close() // the fault may be the connection's: there is time to try another
	}
}

// shakeHands starts to find out who is at an address. The node has a made-up ID until its first PONG.
func (c *Cluster) shakeHands(at bus.Address, invited bool) {
	if !slices.ContainsFunc(c.nodes, func(n *node) bool { return n.inHandshake() && n.address == at }) {
		n := c.add(c.randomID())
		n.address, n.handshakeSince, n.invited = at, c.now, invited
	}
}

// identify returns the sender of a packet, or nil if that is a stranger.
func (c *Cluster) identify(l *Link, p *bus.Packet) *node {
	switch sender := c.member(p.Sender); {
	case sender != nil && sender == l.node:
		return sender
	case l.node == nil: // an inbound link belongs to the first node we know that speaks on it
		if sender != nil && sender != c.me {
			sender.in.close()
			sender.in, l.node = l, sender
		}
		return l.node
	case l.node.inHandshake():
		return c.endHandshake(l, p)
	case l.inbound: // its node has been reset, and has a new ID
		l.close()
	default:
		c.log.Info("Another node has taken the address of one that we know", "node", l.node)
		c.relocate(l.node, bus.Address{})
		c.expectPong(l.node)
	}
	return nil
}

// endHandshake returns the node under its true ID, or nil if it is one that we knew already.
func (c *Cluster) endHandshake(l *Link, p *bus.Packet) *node {
	n := l.node
	if !c.Knows(p.Sender) {
		c.rename(n, p.Sender)
		n.handshakeSince = 0
		return n
	}
	c.remove(n)
	if known := c.member(p.Sender); known != nil && known != c.me {
		c.relocate(known, l.addressOf(p))
	}
	return nil
}

// addressOf is where the sender of a packet can be reached.
func (l *Link) addressOf(p *bus.Packet) bus.Address {
	at := p.Address
	if at.IP == "" {
		at.IP = l.remoteIP
	}
	return at
}

func (c *Cluster) relocate(n *node, to bus.Address) {
	if n.address != to {
		n.out.close()
		n.address, c.changed = to, true
	}
}

// Received takes in a packet. Anyone gets a PONG for a PING; beyond that, a stranger is heard only if
// it says MEET. That keeps two clusters from merging by accident.
func (l *Link) Received(p *bus.Packet) {
	c := l.cluster
	if l.closed || p.Type >= bus.Types {
		return
	}
	c.now = c.world.Now()
	c.stats.received[p.Type]++
	sender := c.identify(l, p)
	if sender != nil {
		c.hear(sender, l, p)
	} else if p.Type == bus.Meet && !c.Knows(p.Sender) {
		c.shakeHands(l.addressOf(p), false)
	}
	if p.Type == bus.Ping || p.Type == bus.Meet {
		c.learnOwnIP(l, p)
		c.send(l, c.heartbeat(bus.Pong, sender))
	}
	if err := c.settle(); err == nil && sender != nil {
		sender.invited = false // not while we are silent: it dials back, and gives up if it gets no answer
	}
}

func (c *Cluster) hear(sender *node, l *Link, p *bus.Packet) {
	sender.heardAt, sender.offset = c.now, p.Offset
	if p.CurrentEpoch > c.currentEpoch {
		c.currentEpoch, c.changed = p.CurrentEpoch, true
	}
	switch about := c.member(p.About); p.Type {
	case bus.Ping, bus.Pong, bus.Meet:
		c.hearHeartbeat(sender, l, p)
	case bus.Fail:
		if about != nil && about != c.me {
			c.markFailed(about)
		}
	case bus.Update:
		if about != nil && about != c.me && p.Updated.Epoch > about.epoch {
			c.weighClaim(about, p.Updated)
		}
	case bus.VoteRequest:
		c.considerVote(sender, p)
	case bus.Vote:
		c.countVote(sender, p)
	case bus.ManualFailover:
		c.standAside(sender)
	case bus.Publish, bus.PublishShard:
		c.world.Deliver(p)
	}
}

// learnOwnIP goes by the address at which another node has reached us, since a machine may have many.
func (c *Cluster) learnOwnIP(l *Link, p *bus.Packet) {
	if me := &c.me.address; c.settings.AnnounceIP == "" && (me.IP == "" || p.Type == bus.Meet) && me.IP != l.localIP {
		me.IP, c.changed = l.localIP, true
	}
}

// packet returns one with the header filled in. A replica shows its primary's claim.
func (c *Cluster) packet(t bus.Type) *bus.Packet {
	me, head := c.me, c.me.shardPrimary()
	p := &bus.Packet{
		Type: t, Sender: me.id, Address: me.address, Flags: c.flags(me), Down: !c.up,
		CurrentEpoch: c.currentEpoch, Offset: c.offset(me), Claim: bus.Claim{Epoch: head.epoch, Slots: head.slots},
	}
	p.Address.IP = c.settings.AnnounceIP
	if me.primary != nil {
		p.Primary = me.primary.id
	}
	if c.manual.holding && c.manual.awaited(c.now) {
		p.Marks = bus.Paused
	}
	return p
}

func (c *Cluster) send(l *Link, p *bus.Packet) { c.outbox = append(c.outbox, letter{l, p}) }

func (c *Cluster) broadcast(p *bus.Packet) {
	for _, n := range c.nodes {
		if !n.inHandshake() && (p.Type != bus.PublishShard || n.shardPrimary().shard == c.me.shardPrimary().shard) {
			c.send(n.out, p)
		}
	}
}

// flushOutbox loses the packets of links that are down or too far behind, and all while we cannot store.
// Heartbeats are then sent again. A lost vote may cost an election, which is held again.
func (c *Cluster) flushOutbox() {
	const usualLimit, inboundLimit = 1 << 30, 16 << 20 // bytes; an inbound link takes nothing but PONGs
	for _, letter := range c.outbox {
		l, limit := letter.link, int(c.settings.SendBufferLimit)
		if !l.isUp() {
			continue
		}
		if c.storeErr != nil {
			if l.node == nil {
				l.close() // so that a stranger, whom breakSilence will not find, asks again
			}
			continue
		}
		if limit == 0 {
			limit = usualLimit
		}
		if unsent := l.conn.Unsent(); unsent > limit || l.inbound && unsent > inboundLimit {
			c.log.Warn("Closing a link of the bus that is too far behind", "ip", l.remoteIP, "unsent", unsent)
			c.stats.overflows++
			l.close()
			continue
		}
		c.stats.sent[letter.packet.Type]++
		l.conn.Send(letter.packet)
	}
	clear(c.outbox)
	c.outbox = c.outbox[:0]
}

// Publish passes a client's message on. A Publish goes to every node, and a PublishShard only to
// those of our shard.
func (c *Cluster) Publish(t bus.Type, channel, message []byte) {
	p := c.packet(t)
	p.Channel, p.Message = channel, message
	c.broadcast(p)
	c.flushOutbox()
}

// CloseLinks is for DEBUG.
func (c *Cluster) CloseLinks(id []byte, outbound, inbound bool) error {
	n, err := c.named(id)
	if err == nil && outbound {
		n.out.close()
	}
	if err == nil && inbound {
		n.in.close()
	}
	return err
}

// Links returns how many connections the bus has, and their unsent bytes.
func (c *Cluster) Links() (count, unsent int) {
	for _, l := range c.links() {
		count, unsent = count+1, unsent+l.conn.Unsent()
	}
	return count, unsent
}

func (c *Cluster) links() (links []*Link) {
	for _, n := range c.nodes {
		links = append(links, n.out, n.in)
	}
	return slices.DeleteFunc(links, func(l *Link) bool { return !l.isUp() })
}
