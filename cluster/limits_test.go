package cluster

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/cluster/bus"
)

// A backlog is a Conn with so many bytes unsent.
type backlog int

func (b backlog) Send(*bus.Packet) {}
func (b backlog) Unsent() int      { return int(b) }
func (b backlog) Close()           {}

// Within and past the limit: Unsent bytes on a link of the bus
func TestHowFarBehindALinkMayBe(t *testing.T) {
	for inbound, most := range map[bool]backlog{false: 1 << 30, true: 16 << 20} {
		for _, unsent := range []backlog{most, most + 1} {
			c := &Cluster{log: slog.New(slog.DiscardHandler)}
			l := &Link{cluster: c, conn: unsent, node: new(node), inbound: inbound, remoteIP: "127.0.0.1"}
			c.outbox = []letter{{l, new(bus.Packet)}}
			c.flushOutbox()
			assert.Equal(t, unsent > most, l.closed, unsent)
		}
	}
}
