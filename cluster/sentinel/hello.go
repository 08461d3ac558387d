package sentinel

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// A sentinel publishes a hello on every instance of a group, and listens on the primary and the
// replicas. So no sentinel need be told of the others.
//
//	10.0.0.7,26379,4f0c…e1,12,cache,10.0.0.2,6379,11
//	`-- the sender ------' |  `-- the primary --' `- the epoch that chose that primary
//	                       `- the highest epoch that the sender knows
const helloChannel = "__sentinel__:hello"

const idLen = 40

func (in *instance) sendHello() {
	if !in.commands.isUp() {
		return
	}
	g, s := in.g, in.g.s
	in.helloSentAt = s.now
	addr := g.address()
	in.commands.send(nil, "PUBLISH", helloChannel, strings.Join([]string{
		cmp.Or(s.global.announceIP, in.commands.localIP), decimal(cmp.Or(s.global.announcePort, s.Port)), s.id, decimal(s.epoch),
		g.name, s.host(addr), decimal(addr.Port), decimal(g.configEpoch),
	}, ","))
}

func parseEpoch(text string) (Epoch, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return Epoch(n), err == nil && Epoch(n).valid()
}

// valid leaves room to count on from any epoch that is accepted.
func (e Epoch) valid() bool { return e >= 0 && e < math.MaxInt64 }

func isID(text string) bool { return len(text) == idLen && isWord(text) }

// hearHello ignores a message that is malformed, is our own, or is about a group that we do not watch.
func (s *Sentinel) hearHello(message string) {
	f := strings.SplitN(message, ",", 9)
	if len(f) != 8 {
		return
	}
	id, g := f[2], s.group(f[4])
	if id == s.id || !isID(id) || g == nil {
		return
	}
	from, fromOK := s.learn(f[0], f[1])
	primaryAddr, primaryOK := s.learn(f[5], f[6])
	epoch, epochOK := parseEpoch(f[3])
	configEpoch, configOK := parseEpoch(f[7])
	if !fromOK || !primaryOK || !epochOK || !configOK {
		return
	}
	sender := g.meet(id, from)
	sender.helloAt = s.now
	if epoch = max(epoch, configEpoch); epoch > s.epoch {
		s.epoch = epoch
		s.storeOrRetry()
		g.announce(warning, "+new-epoch", decimal(epoch))
	}
	if configEpoch > g.configEpoch {
		g.adopt(primaryAddr, configEpoch, sender)
	}
}

// meet returns the peer of that id, which may be new or have moved. Peers are the electorate, so
// none may be counted twice, and none is dropped for being silent.
func (g *group) meet(id string, addr Address) *instance {
	known := find(g.peers, withID(id))
	if known != nil && known.addr.same(addr) {
		return known
	}
	if known != nil {
		g.primary.announce(notice, "+sentinel-address-switch", "ip", addr.Host, "port", decimal(addr.Port), "for", id)
		g.s.movePeer(g, id, addr)
	}
	if other := find(g.peers, func(in *instance) bool { return in.addr.same(addr) && in.runID != id }); other != nil {
		other.announce(notice, "+sentinel-invalid-addr")
		if known != nil { // they may have swapped places: it keeps its seat, until it says where it is
			other.hangUp()
			other.addr.Port, other.vote, other.saysDown = 0, vote{}, false
		} else { // it has started afresh, under a new id
			for _, each := range g.s.groups {
				each.removePeer(other.runID)
			}
		}
	}
	if known == nil {
		known = g.addPeer(id, addr)
		defer known.announce(notice, "+sentinel")
	}
	g.s.storeOrRetry()
	return known
}

func (s *Sentinel) movePeer(heardIn *group, id string, addr Address) {
	others := -1 // groups, apart from heardIn
	for _, g := range s.groups {
		if in := find(g.peers, withID(id)); in != nil {
			in.hangUp()
			in.addr = addr
			others++
		}
	}
	if others > 0 {
		find(heardIn.peers, withID(id)).announce(notice, "+sentinel-address-update", decimal(others), "additional matching instances")
	}
}

// adopt takes a configuration that is newer than ours.
func (g *group) adopt(addr Address, epoch Epoch, sender *instance) {
	g.configEpoch = epoch
	from := g.primary.addr
	if addr.same(from) && addr.same(g.address()) {
		if g.failover != nil && g.failover.epoch <= epoch {
			g.failover = nil // its outcome would lose to this one
		}
		g.s.storeOrRetry()
		return
	}
	sender.announce(warning, "+config-update-from")
	g.switchTo(addr)
	g.reconfigureClients("observer", from, addr)
}
