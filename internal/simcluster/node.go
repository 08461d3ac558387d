package simcluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/resp"
)

// A Node is one server, and the cluster.World of its Cluster.
type Node struct {
	*cluster.Cluster // nil while it is dead
	Index            int
	IP               string

	Disk     string                  // nodes.conf
	OnStore  func(text string) error // unless nil, it is called in place of writing to the Disk
	Frozen   bool                    // it gets no ticks
	Primary  config.Address          // that it has been told to follow
	Holding  bool                    // up writes
	InScript bool                    // which writes even then
	Offset   int64
	Keys     map[string]bool
	Messages []string // that have been published to it

	net    *Net
	ends   []*end
	inStep bool
}

// Alive reports whether the node is running.
func (n *Node) Alive() bool { return n.Cluster != nil }

// Kill ends the process. All that is left of its Cluster is the Disk.
func (n *Node) Kill() {
	for _, e := range n.ends {
		e.Close()
	}
	n.Cluster, n.ends, n.Holding, n.inStep = nil, nil, false, false
}

// Restart kills the node if it is alive, and starts it again.
func (n *Node) Restart() {
	n.Kill()
	net := n.net
	settings := cluster.Settings{Cluster: net.Settings, Port: Port, BusPort: Port + cluster.BusPortOffset}
	settings.Replication.PingPeriod = 10
	c, err := cluster.New(n, rand.New(rand.NewPCG(net.Random.Uint64(), 0)), net.Log.With("at", n.IP), settings, n.Disk)
	if err != nil {
		panic(fmt.Sprintf("a node cannot read its nodes.conf: %v\n%s", err, n.Disk))
	}
	if n.Cluster, n.Primary = c, c.PrimaryAddress(); c.Start() != nil {
		n.Cluster = nil
		return
	}
	var tick func()
	tick = func() {
		if n.Cluster != c {
			return
		}
		if net.after(cluster.TickEvery, tick); !n.Frozen {
			n.replicate()
			c.Tick()
		}
	}
	net.after(net.upTo(cluster.TickEvery), tick)
}

func (n *Node) replicate() {
	primary := n.net.byIP[n.Primary.Host]
	switch n.inStep = primary != nil && primary.Alive() && !n.net.parted(primary, n); {
	case n.inStep:
		n.Offset = primary.Offset
	case n.Primary.IsZero() && n.Up() && (!n.Holding || n.InScript):
		n.Offset++
	}
}

// Do runs a subcommand of CLUSTER that needs no database, and returns its reply in RESP2.
func (n *Node) Do(format string, args ...any) string {
	var reply resp.Writer
	call := &command.Call{Reply: &reply, Args: [][]byte{[]byte("CLUSTER")}}
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		call.Args = append(call.Args, []byte(word))
	}
	subcommands := n.Command().Subcommands
	call.Spec = subcommands[slices.IndexFunc(subcommands, func(s *command.Spec) bool { return command.Is(call.Args[1], s.Name) })]
	if err := call.Spec.Run(call); err != nil {
		reply.Error(err.Error())
	}
	return strings.TrimSpace(string(reply.Bytes()))
}

// Now is the Net's time.
func (n *Node) Now() Millis { return n.net.Now }

// Store writes to the Disk.
func (n *Node) Store(text string) error {
	if n.OnStore != nil {
		return n.OnStore(text)
	}
	n.Disk = text
	return nil
}

// Follow takes effect at the next tick.
func (n *Node) Follow(primary config.Address) { n.Primary, n.inStep = primary, false }

// Replication is as of the last tick.
func (n *Node) Replication() cluster.Progress {
	return cluster.Progress{Offset: n.Offset, InStep: n.inStep, InScript: n.InScript}
}

// HoldWrites stops the offset.
func (n *Node) HoldWrites(on bool) { n.Holding = on }

// HasKey looks in Keys.
func (n *Node) HasKey(name []byte) bool { return n.Keys[string(name)] }

// CountKeys does too.
func (n *Node) CountKeys(in slot.Slot) (count int) {
	for name := range n.Keys {
		if slot.Of([]byte(name)) == in {
			count++
		}
	}
	return count
}

// DropKeys takes from them.
func (n *Node) DropKeys(in slot.Slot) {
	maps.DeleteFunc(n.Keys, func(name string, _ bool) bool { return slot.Of([]byte(name)) == in })
}

// Deliver adds to Messages.
func (n *Node) Deliver(p *bus.Packet) { n.Messages = append(n.Messages, string(p.Message)) }

// Rerouted has no clients to tell.
func (n *Node) Rerouted() {}

// CallerHasTLS is never so.
func (n *Node) CallerHasTLS() bool { return false }
