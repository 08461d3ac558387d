package cluster

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
)

// A node never forwards a request. It serves it, or tells the client where to go:
//
//	MOVED  The slot is another's. Go there, now and in future.
//	ASK    The slot is on its way to another, and the key is not here. Go there this once, and say
//	       ASKING first, or that one will send you back.
//
// So while a slot moves, each key is served by just one of the two nodes: by the source if it still has
// the key, and otherwise by the target. A request that needs keys from both must wait.

// The refusals that name no node.
const (
	ErrCrossSlot command.Error = "CROSSSLOT Keys in request don't hash to the same slot"
	ErrTryAgain  command.Error = "TRYAGAIN Multiple keys request during rehashing of slot"
	ErrDown      command.Error = "CLUSTERDOWN The cluster is down"
	ErrOnlyReads command.Error = "CLUSTERDOWN The cluster is down and only accepts read commands"
	ErrUnserved  command.Error = "CLUSTERDOWN Hash slot not served"
)

// A Query is a request, or all those of a transaction, as far as routing cares.
type Query struct {
	Writes   bool
	Asking   bool // the client has just said ASKING
	ReadOnly bool // it has said READONLY, and so takes a replica's answer

	Keys int
	Slot slot.Slot // of the first

	crossSlot bool
	channels  bool // the keys are shard channels
	migrates  bool // it is MIGRATE, which works on either side of a move

	// These are kept only for a slot on the move.
	first   []byte
	several bool // different keys
	missing int  // keys that are not here
}

// Serves reports whether all requests for a slot are served here, whatever they are.
func (c *Cluster) Serves(s slot.Slot) bool { return c.up && c.stable[s/64]&(1<<(s%64)) != 0 }

// Add takes in a command's keys.
func (c *Cluster) Add(q *Query, spec *command.Spec, args [][]byte) {
	for key := range spec.RoutedBy(args) {
		s := slot.Of(key)
		if q.Keys++; q.Keys == 1 {
			q.Slot = s
		} else if s != q.Slot {
			q.crossSlot = true
			return
		}
		if spec.Flags&command.PubSub != 0 {
			q.channels = true // which stay with the slot's owner, and so are never missing
		} else if !c.Serves(s) {
			c.locate(q, spec, key)
		}
	}
}

func (c *Cluster) locate(q *Query, spec *command.Spec, key []byte) {
	if c.migrating[q.Slot] == nil && c.importing[q.Slot] == nil {
		return
	}
	if q.Keys == 1 {
		q.first, q.migrates = key, spec.Name == "migrate"
	}
	q.several = q.several || !bytes.Equal(key, q.first)
	if !c.world.HasKey(key) {
		q.missing++
	}
}

// Route returns nil if the query is to be served here, and otherwise the reply.
func (c *Cluster) Route(q *Query) error {
	if q.Keys == 0 || c.Serves(q.Slot) && !q.crossSlot {
		return nil
	}
	owner, target, importing := c.owners[q.Slot], c.migrating[q.Slot], c.importing[q.Slot] != nil
	switch { // can anyone serve it?
	case owner == nil:
		return ErrUnserved
	case q.crossSlot:
		return ErrCrossSlot
	case c.up, q.channels && c.settings.ShardChannelsWhenDown: // yes
	case q.channels || !c.settings.ReadsWhenDown:
		return ErrDown
	case q.Writes:
		return ErrOnlyReads
	}
	switch { // can we?
	case owner == c.me && (target == nil || q.missing == 0 || q.migrates):
		return nil
	case owner == c.me && q.missing < q.Keys: // some of its keys have left
		return ErrTryAgain
	case owner == c.me: // all have
		return c.redirect("ASK", q.Slot, target)
	case importing && q.Asking && q.several && q.missing > 0 && !q.migrates: // some have yet to come
		return ErrTryAgain
	case importing && (q.Asking || q.migrates):
		return nil
	case owner == c.me.primary && (q.ReadOnly || q.channels) && !q.Writes:
		return nil
	}
	return c.redirect("MOVED", q.Slot, owner)
}

// RouteWaiting is Route for a client that is already blocked. It stays for as long as the slot does.
func (c *Cluster) RouteWaiting(q *Query) error {
	if !c.up && q.Keys > 0 {
		return ErrDown
	}
	q.Asking, q.missing = true, 0
	return c.Route(q)
}

// InShard reports whether a slot is ours or our primary's.
func (c *Cluster) InShard(s slot.Slot) bool { return c.owners[s] == c.me.shardPrimary() }

func (c *Cluster) redirect(code string, s slot.Slot, to *node) error {
	return command.Error(fmt.Sprintf("%s %d %s:%d", code, s, c.endpoint(to), c.port(to, c.world.CallerHasTLS())))
}

// endpoint is the host that clients are to use for a node. "" means the one that they have used for us.
func (c *Cluster) endpoint(n *node) string {
	switch c.settings.Endpoint {
	case "ip":
		return n.address.IP
	case "hostname":
		return cmp.Or(n.hostname, "?")
	}
	return ""
}

func (c *Cluster) markStableSlots() {
	clear(c.stable[:])
	for s := range c.me.slots.All() {
		c.stable[s/64] |= 1 << (s % 64)
	}
	for s := range c.migrating {
		c.stable[s/64] &^= 1 << (s % 64)
	}
}
