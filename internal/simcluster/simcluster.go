// Package simcluster runs the real cluster.Cluster on a simulated network, clock and disk. One seed
// gives one history, and a minute of it takes milliseconds.
//
// A connection keeps its packets in order, as TCP does. While a partition parts its ends it holds them,
// and delivers them late if it is still open when that heals. The data is only an offset, which a primary
// raises and its replicas copy.
package simcluster

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/agenda"
)

// Millis is the cluster's measure of time.
type Millis = cluster.Millis

// A Net is the nodes, and all that is between them.
type Net struct {
	Now      Millis
	Random   *rand.Rand
	Nodes    []*Node
	Settings config.Cluster // for nodes that start from now on
	Log      *slog.Logger

	Latency   Millis  // a packet takes from 1 ms to this
	DialDelay Millis  // a dial takes up to this much more
	Loss      float64 // the share of packets that vanish
	// Parted, unless nil, reports whether nothing gets from one node to another.
	Parted func(from, to *Node) bool
	// OnSend, unless nil, sees every packet, and returns the one to deliver or nil.
	OnSend func(from, to *Node, p *bus.Packet) *bus.Packet

	byIP   map[string]*Node
	agenda agenda.Agenda[Millis]
}

// New returns a Net with no nodes.
func New(seed uint64) *Net {
	const start = 1_700_000_000_000
	return &Net{
		Now: start, Random: rand.New(rand.NewPCG(seed, 0)), Settings: config.Default().Cluster, Log: slog.New(slog.DiscardHandler),
		Latency: 2, byIP: map[string]*Node{},
	}
}

// IP is the address of the node that is added as number i, from 0.
func IP(i int) string { return fmt.Sprintf("10.0.%d.%d", i/250, i%250+1) }

// Port is that of every node.
const Port = 7000

// Add starts a node from a nodes.conf, which may be empty.
func (net *Net) Add(file string) *Node {
	n := &Node{net: net, Index: len(net.Nodes), IP: IP(len(net.Nodes)), Disk: file}
	net.Nodes, net.byIP[n.IP] = append(net.Nodes, n), n
	n.Restart()
	return n
}

// Run lets time pass.
func (net *Net) Run(span Millis) { net.agenda.Run(&net.Now, span) }

// RunUntil lets time pass until something is so, and reports whether it was within the limit.
func (net *Net) RunUntil(limit Millis, done func() bool) bool {
	for end := net.Now + limit; !done(); net.Run(cluster.TickEvery) {
		if net.Now >= end {
			return false
		}
	}
	return true
}

func (net *Net) after(delay Millis, happen func()) { net.agenda.Add(net.Now+delay, happen) }

func (net *Net) upTo(most Millis) Millis { return 1 + Millis(net.Random.Int64N(int64(max(most, 1)))) }

func (net *Net) parted(from, to *Node) bool { return net.Parted != nil && net.Parted(from, to) }

// An end is one end of a connection.
type end struct {
	node   *Node
	link   *cluster.Link
	peer   *end
	closed bool
	queue  []*bus.Packet // on their way to the peer; nil is the close
}

// Dial connects after a round trip, or fails if the other is dead or out of reach.
func (n *Node) Dial(to bus.Address, link *cluster.Link) cluster.Conn {
	net, near := n.net, n.open(link)
	net.after(net.upTo(2*net.Latency+net.DialDelay), func() {
		switch other := net.byIP[to.IP]; {
		case near.closed:
		case other == nil || !other.Alive() || net.parted(n, other) || net.parted(other, n):
			link.Lost()
		default:
			far := other.open(nil)
			near.peer, far.peer, far.link = far, near, other.Accept(far, other.IP, n.IP)
			link.Connected(n.IP, other.IP)
		}
	})
	return near
}

func (n *Node) open(link *cluster.Link) *end {
	e := &end{node: n, link: link}
	if len(n.ends) == cap(n.ends) {
		n.ends = slices.DeleteFunc(n.ends, func(e *end) bool { return e.closed })
	}
	n.ends = append(n.ends, e)
	return e
}

func (e *end) Unsent() int { return len(e.queue) }

func (e *end) Send(p *bus.Packet) {
	net := e.node.net
	if net.OnSend != nil {
		p = net.OnSend(e.node, e.peer.node, p)
	}
	if p != nil && net.Random.Float64() >= net.Loss {
		e.enqueue(p)
	}
}

func (e *end) Close() {
	if !e.closed && e.peer != nil {
		e.enqueue(nil)
	}
	e.closed = true
}

func (e *end) enqueue(p *bus.Packet) {
	if e.queue = append(e.queue, p); len(e.queue) == 1 {
		e.node.net.after(e.node.net.upTo(e.node.net.Latency), e.deliver)
	}
}

func (e *end) deliver() {
	const retransmit = 400
	net := e.node.net
	if !e.peer.closed && net.parted(e.node, e.peer.node) {
		net.after(net.upTo(retransmit), e.deliver)
		return
	}
	arrived := e.queue
	e.queue = nil
	for _, p := range arrived {
		switch {
		case e.peer.closed:
		case p == nil:
			e.peer.link.Lost()
		default:
			e.peer.link.Received(p)
		}
	}
}
