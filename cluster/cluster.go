// Package cluster spreads the keys over many servers, and replaces those that fail, with nobody in
// charge. Its counterparts are cluster.c and cluster_legacy.c in Redis 7.4, whose protocol it speaks,
// so that nodes of both kinds form one cluster.
//
// Each key falls in one of 16,384 *slots*. Each slot is *owned* by one *primary*, which with its
// *replicas* is a *shard*. The primaries that own slots are the *voters*. Every node has a *link* to
// every other, over the *bus*, and keeps its own *view* of them all. Nothing makes the views agree at
// any one moment; three rules make them agree in the end.
//
//  1. A primary's *claim* to its slots carries a number, its *config epoch*. Of two claims to a
//     slot, the one with the higher epoch wins.
//  2. A replica gets a new epoch, and with it its primary's slots, from a majority of the voters. Each
//     votes once in an epoch, so an epoch has one winner.
//  3. A node says nothing until its epochs, votes and claim are on disk, so a restart takes none back.
//
// # Reading order
//
//	node.go      The view: nodes, their roles, and who owns what.
//	route.go     Is a request for us? MOVED, ASK and the rest.
//	link.go      Connections, handshakes, and what each packet leads to.
//	gossip.go    Heartbeats, each with rumours of a tenth of the nodes.
//	claim.go     Rule 1, and what a node does that has lost.
//	failure.go   From silence to PFAIL, from a majority to FAIL, and when the cluster is down.
//	election.go  Rule 2.
//	manual.go    CLUSTER FAILOVER, which loses no write.
//	orphan.go    A spare replica moves to a primary that has none.
//	file.go      nodes.conf.
//
// The rest is the CLUSTER command: commands.go, reshard.go and describe.go.
//
// # No I/O
//
// A Cluster has no socket, file, goroutine or clock. Its inputs are Tick, the methods of a Link and
// its commands, and each ends in settle, which is rule 3. All that it does, it does through a World:
// package server has the real one, and internal/simcluster simulates one. One goroutine must make all
// the calls.
package cluster

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/info"
)

// Millis is a span of milliseconds, or a time in them on a clock that does not jump. The time 0 means never.
type Millis int64

// TickEvery is how often Tick is to be called.
const TickEvery Millis = 100

// BusPortOffset is how far above a node's port its bus is, unless it says otherwise.
const BusPortOffset = 10000

// A World is everything outside a Cluster. A method may ask the Cluster things, but give it no input.
type World interface {
	Now() Millis
	// Dial starts to connect to a bus, and later tells the link what comes of it.
	Dial(to bus.Address, link *Link) Conn
	// Store returns once nodes.conf durably holds the text.
	Store(text string) error

	// Follow makes the server a replica, or with the zero address a primary.
	Follow(primary config.Address)
	Replication() Progress
	HoldWrites(on bool)

	HasKey(name []byte) bool
	CountKeys(in slot.Slot) int
	DropKeys(in slot.Slot)

	// Deliver hands a Publish or a PublishShard to the server's subscribers.
	Deliver(p *bus.Packet)
	// Rerouted says that some clients who wait here may now be in the wrong place.
	Rerouted()
	// CallerHasTLS reports how the client that is being answered has connected.
	CallerHasTLS() bool
}

// Progress is how far replication has got.
type Progress struct {
	Offset    int64
	InStep    bool   // with a primary
	SilentFor Millis // that primary, if so
	Unsound   bool   // the data is not whole: it is being loaded, or the primary's commands have failed
	InScript  bool   // which may yet move the offset
}

// Settings are what a Cluster must know of its server.
type Settings struct {
	config.Cluster
	Port, TLSPort, BusPort int // that it listens on
	Replication            config.Replication
}

// A Cluster is one node's view of the cluster, and its part in it.
type Cluster struct {
	// Skew is how far the machine's clock is ahead of the World's. Other nodes and people go by that one.
	Skew Millis

	world    World
	random   *rand.Rand
	log      *slog.Logger
	settings Settings
	timeout  Millis // cluster-node-timeout, from which most other times follow
	now      Millis // of the input that is being handled

	// This is what nodes.conf holds.
	me           *node
	nodes        []*node // with me, in order of ID
	owners       [slot.Count]*node
	migrating    map[slot.Slot]*node // from us, to whom
	importing    map[slot.Slot]*node // to us, from whom
	currentEpoch bus.Epoch           // the highest that we have heard of
	lastVote     bus.Epoch

	// This follows from that.
	byID   map[bus.ID]*node
	voters int
	stable [slot.Count / 64]uint64 // a bit for each slot that is ours, and not on the move: all that most requests need look at

	disowned [slot.Count]bool  // its owner has stopped claiming it, and nobody else has yet begun
	bans     map[bus.ID]Millis // until when a node that was forgotten stays so
	suspects []*node           // those that we find PFAIL

	up        bool   // we serve keys
	downUntil Millis // a primary that has been away waits so long to hear if it was replaced

	following config.Address // as the World was last told
	inStepAt  Millis         // when our data last was this shard's
	election  election
	manual    manualFailover

	predecessor *node // the primary that we have replaced, until it is a replica
	promotedAt  Millis

	ticks    int
	tickedAt Millis
	stats    stats
	text     info.Report // of CLUSTER INFO, kept for its buffer

	// This is left for settle.
	changed   bool     // nodes.conf is out of date
	overheard bool     // the same, but only about others' slots, which can wait for the next Tick
	rerouted  bool     // see World.Rerouted
	haveNews  bool     // of ourselves, that should not wait for a heartbeat
	outbox    []letter // packets that wait for nodes.conf
	storeErr  error
}

// New returns the Cluster that a nodes.conf describes. With an empty one, it is a new node, alone.
func New(world World, random *rand.Rand, log *slog.Logger, settings Settings, file string) (*Cluster, error) {
	c := &Cluster{
		world: world, random: random, log: log, settings: settings, now: world.Now(),
		migrating: map[slot.Slot]*node{}, importing: map[slot.Slot]*node{}, byID: map[bus.ID]*node{}, bans: map[bus.ID]Millis{},
	}
	if err := c.load(file); err != nil {
		return nil, err
	}
	c.Configure(settings)
	c.following = c.PrimaryAddress()
	return c, nil
}

// Configure takes new settings.
func (c *Cluster) Configure(s Settings) {
	const longest = 1 << 40 // so that no multiple overflows
	if s.TLS != c.settings.TLS {
		for _, n := range c.nodes {
			n.address.Port, n.address.OtherPort = n.address.OtherPort, n.address.Port
		}
	}
	was := c.me.description
	c.describeSelf(s)
	c.changed = c.changed || c.me.description != was
	c.settings, c.timeout = s, Millis(min(s.NodeTimeout, longest))
}

// Start follows the loading of the data, and proves that the state can be stored. The server must
// by then be following PrimaryAddress.
func (c *Cluster) Start() error {
	c.now = c.world.Now()
	c.tickedAt, c.changed = c.now, true
	c.accountForKeys()
	if c.me.isVoter() && len(c.nodes) > 1 {
		c.downUntil = c.now + restartDelay
	}
	return c.settle()
}

// Tick does what falls due with time.
func (c *Cluster) Tick() {
	c.now = c.world.Now()
	c.excuseStall()
	c.ticks++
	c.changed = c.changed || c.overheard
	for _, n := range slices.Clone(c.nodes) {
		if n != c.me {
			c.tendLink(n)
		}
	}
	c.sendHeartbeats()
	c.detectFailures()
	c.expireBans()
	c.advanceFailover()
	c.adoptOrphan()
	c.judgeState()
	_ = c.settle() // it has been logged
}

// settle ends every input. Packets have waited in the outbox, and leave only once the state that they
// speak of is on disk. Where Redis exits if it cannot store that, we stay silent and down until we can.
// To the others that is the same, and the data is kept.
func (c *Cluster) settle() error {
	if c.changed {
		c.followChain()
		c.store()
		c.judgeState()
	}
	to := c.PrimaryAddress()
	lostTrack := c.me.isReplica && to.IsZero() // of where our primary is, which must not make the server one
	if to != c.following && !lostTrack {
		c.following = to
		c.world.Follow(to)
	}
	if c.haveNews {
		c.haveNews = false
		c.announce()
	}
	c.flushOutbox()
	if c.rerouted {
		c.rerouted = false
		c.world.Rerouted()
	}
	return c.storeErr
}

func (c *Cluster) store() {
	c.markStableSlots()
	err := c.world.Store(c.file())
	if err != nil && c.storeErr == nil {
		c.log.Error("Cannot store the cluster's state; the node is silent, and serves no key, until it can", "error", err)
	}
	if err == nil && c.storeErr != nil {
		c.breakSilence()
	}
	c.changed, c.overheard, c.storeErr = err != nil, false, err
}

// unix converts a time to Unix milliseconds.
func (c *Cluster) unix(t Millis) Millis {
	if t == 0 {
		return 0
	}
	return t + c.Skew
}

func (c *Cluster) randomID() bus.ID {
	return bus.ID(fmt.Sprintf("%016x%016x%08x", c.random.Uint64(), c.random.Uint64(), c.random.Uint32()))
}

// ID is the node's own.
func (c *Cluster) ID() bus.ID { return c.me.id }

// Up reports whether the node serves keys.
func (c *Cluster) Up() bool { return c.up }

// Knows reports whether a node is in the view.
func (c *Cluster) Knows(id bus.ID) bool { return c.byID[id] != nil }

// HasFailed reports whether a node is marked FAIL.
func (c *Cluster) HasFailed(id bus.ID) bool { return c.Knows(id) && c.byID[id].health == failed }

// PrimaryAddress is where a replica gets its data. It is zero for a primary.
func (c *Cluster) PrimaryAddress() config.Address {
	if p := c.me.primary; p != nil && p.hasAddress() {
		return config.Address{Host: p.address.IP, Port: c.port(p, c.settings.Replication.TLS)}
	}
	return config.Address{}
}
