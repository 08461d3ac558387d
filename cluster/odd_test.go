package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/simcluster"
)

// Packets that are well formed but untrue, among commands at odd moments. No view need be right after that, but no
// node may panic or hang, and each must be able to start from what it has stored.
func TestNonsenseBreaksNoNode(t *testing.T) {
	for seed := range uint64(max(*runs, 5)) {
		w := form(t, seed, 3, 3)
		w.OnSend = func(_, to *node, p *bus.Packet) *bus.Packet {
			if w.Random.IntN(4) > 0 {
				return p
			}
			return w.garble(*p, to)
		}
		for range 100 {
			n := w.Nodes[w.Random.IntN(len(w.Nodes))]
			id, s := w.idKnownTo(n), w.Random.IntN(3)
			orders := []string{
				"failover", "failover force", "failover takeover", "reset", "reset hard", "bumpepoch", "flushslots",
				"replicate " + id, "forget " + id, fmt.Sprint("addslots ", s), fmt.Sprint("delslots ", s),
				fmt.Sprintf("setslot %d %s %s", s, []string{"node", "migrating", "importing"}[w.Random.IntN(3)], id),
				fmt.Sprint("meet ", simcluster.IP(w.Random.IntN(8)), " ", simcluster.Port),
			}
			if order := orders[w.Random.IntN(len(orders))]; !strings.HasPrefix(order, "reset") || !strings.Contains(n.Do("nodes"), "myself,slave") {
				n.Do("%s", order) // a replica's reset needs a database to flush
			}
			w.Run(100)
			for _, query := range []string{"shards", "slots", "links", "info"} {
				n.Do("%s", query)
			}
			if w.Random.IntN(10) == 0 {
				n.Do("saveconfig")
				before := n.Disk
				n.Restart()
				require.Equal(t, strings.Count(before, "\n"), strings.Count(n.Disk, "\n"), "seed %d: it names a node that has no line:\n%s", seed, before)
			}
		}
	}
}

// idKnownTo may be the node's own, or one that it has made up for a handshake.
func (w world) idKnownTo(n *node) string {
	lines := view(n)
	return strings.Fields(lines[w.Random.IntN(len(lines))])[0]
}

func (w world) garble(p bus.Packet, to *node) *bus.Packet {
	id := bus.ID(w.idKnownTo(to))
	claim := bus.Claim{Epoch: p.CurrentEpoch + bus.Epoch(w.Random.IntN(2)), Slots: bus.Slots{{Last: slot.Slot(w.Random.IntN(slot.Count))}}}
	switch w.Random.IntN(7) {
	case 0:
		p.Sender = id
	case 1:
		p.Primary = id
	case 2:
		p.Primary, p.Claim = "", claim
	case 3:
		p.Primary, p.Claim = id, claim
	case 4:
		p.Bans = []bus.Ban{{ID: id, Seconds: 1}}
	case 5:
		p.Gossip = append(slices.Clone(p.Gossip), bus.Rumour{ID: id, Flags: bus.Flags(w.Random.Uint32())})
	default:
		p.Type, p.Marks, p.About, p.Updated = bus.Type(w.Random.IntN(int(bus.Types))), bus.Marks(w.Random.IntN(4)), id, claim
	}
	return &p
}
