package replication

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/resp"
)

// A link is a replica's tie to its primary.
//
//	down --> connecting --> shakingHands --+--> syncing --+--> connected --> down
//	                                       +- +CONTINUE --+         |
//	                                                                +--> halted
//
// An attempt (attempt.go) does the steps in the middle. Once it is connected, the primary is a client
// like any other, except that it gets no replies and is refused nothing.
//
// A link *halts* if a command of the primary's fails here, or its snapshot holds what we cannot.
// To pass over that would make a copy that is wrong and seems right, and to try again would only fail
// again. It stays so until the next REPLICAOF.
type link struct {
	node    *Node
	primary config.Address
	state   linkState

	cancel  context.CancelFunc // ends the attempt, if there is one
	attempt *attempt
	triedAt int64
	downAt  int64  // when it was last connected, or 0
	problem string // why it is not, if that is known

	client  Client       // while it is connected
	input   bytes.Buffer // from the primary, and not yet in our stream
	applied int          // bytes of that

	upAt    int64
	ackedAt int64
	ackDue  bool
	synced  int64 // the offset on our disk, as last acknowledged
}

type linkState uint8

const (
	down linkState = iota
	connecting
	shakingHands
	syncing
	connected
	halted
)

// Follow makes the Node a replica of a primary, or with the zero address a primary, unless it is so already.
func (n *Node) Follow(primary config.Address) {
	switch {
	case primary.IsZero() && n.link != nil:
		n.promote()
	case !primary.IsZero() && !n.follows(primary):
		n.follow(primary)
	}
}

func (n *Node) follows(primary config.Address) bool {
	return n.link != nil && !n.Halted() && n.link.primary.Port == primary.Port && strings.EqualFold(n.link.primary.Host, primary.Host)
}

// InStep reports whether the Node is getting a primary's stream, and the seconds since it last did.
func (n *Node) InStep() (silentFor int, _ bool) {
	if n.link == nil || n.link.state != connected {
		return 0, false
	}
	return n.link.client.SilentFor(), true
}

// Halted reports whether the Node has stopped following its primary; see link.
func (n *Node) Halted() bool { return n.link != nil && n.link.state == halted }

// follow makes us a replica. We keep our history, since the new primary may share it.
func (n *Node) follow(primary config.Address) {
	n.leaveRole()
	n.link = &link{node: n, primary: primary}
	n.settleRole()
	n.Log.Info("Following a primary", "primary", primary.String())
	n.Host.PrimaryChanged(primary)
	n.link.connect()
}

// promote makes a replica a primary. Its own replicas must come again, to learn the new ID.
func (n *Node) promote() {
	n.leaveRole()
	n.link, n.streamDB, n.aloneAt = nil, 0, n.now()
	n.branch(NewID())
	n.dropReplicas("the stream has a new ID")
	n.Keyspace.Effects.Restart()
	n.settleRole()
	n.Log.Info("Now a primary", "id", n.id, "former_id", n.formerID, "offset", n.offset)
	n.Host.PrimaryChanged(config.Address{})
}

// leaveRole brings the stream up to the data.
func (n *Node) leaveRole() {
	_ = n.Persister.Commit() // it returns its error again at the end of the turn
	if n.link != nil {
		n.link.cut()
	} else if n.Keyspace.Effects.Uncommitted() { // REPLICAOF follows a write in a transaction
		n.Forget()
	}
}

// cut ends the attempt or the connection.
func (l *link) cut() {
	if l.cancel != nil {
		l.cancel()
	}
	c := l.client
	if l.state == connected {
		l.node.extend(l.takeApplied())
		l.downAt = l.node.now()
	}
	l.state, l.cancel, l.attempt, l.client, l.input = down, nil, nil, nil, bytes.Buffer{}
	if c != nil {
		c.Close(false)
	}
}

// lost is for a connection that has closed. The next tick tries again.
func (l *link) lost() {
	l.node.Log.Warn("The link to the primary is lost", "primary", l.primary.String())
	l.client = nil
	l.cut()
}

// failed is for an attempt that has come to nothing. One that fails as the last did is not logged.
func (l *link) failed(err error) {
	l.cut()
	if err.Error() != l.problem {
		l.node.Log.Warn("Cannot sync with the primary, and will keep trying", "primary", l.primary.String(), "error", err)
	}
	l.problem, l.triedAt = err.Error(), l.node.now()
}

func (l *link) halt(problem string) {
	l.cut()
	l.state, l.problem = halted, problem
	l.node.Log.Error("No longer following the primary, until the next REPLICAOF: "+problem, "primary", l.primary.String())
}

func (l *link) tick() {
	n := l.node
	switch {
	case l.state == down && n.secondsSince(l.triedAt) >= 1:
		l.connect()
	case l.state != connected:
	case l.client.SilentFor() > n.config.Replication.Timeout:
		l.failed(fmt.Errorf("it has been silent for repl-timeout, %d seconds", n.config.Replication.Timeout))
	case n.secondsSince(l.ackedAt) >= 1, n.secondsSince(l.upAt) < 1: // at first every tick, as Redis misses an ACK while its child runs
		l.ackDue = true
	}
}

// beginSync follows +FULLRESYNC. If we had asked the other to take over, it has, whatever becomes of the sync.
func (l *link) beginSync() {
	l.state = syncing
	l.node.endFailover()
}

// established is the end of an attempt that has succeeded.
func (l *link) established(c Client) {
	l.cancel()
	l.state, l.client, l.cancel, l.attempt, l.problem, l.ackDue = connected, c, nil, nil, "", true
	l.upAt, l.triedAt = l.node.now(), 0 // only a failure calls for a rest before the next attempt
	l.node.Log.Info("In step with the primary", "primary", l.primary.String(), "id", l.node.id, "offset", l.node.offset)
	l.node.endFailover()
}

// Received keeps a copy of the primary's input. Once Applied, those very bytes join our own stream.
func (n *Node) Received(input []byte) {
	n.Stats.InputBytes += int64(len(input))
	n.link.input.Write(input)
}

// Applied says that a command of the primary's has run, or a whole transaction. So many bytes of
// input are left, and are for that database.
func (n *Node) Applied(left, db int) { n.link.applied, n.streamDB = n.link.input.Len()-left, db }

// Failed says that a command of the primary's has failed here. The data may hold part of it, and so has no place in any stream.
func (n *Node) Failed(name []byte, err error) {
	n.Stats.Failures++
	n.link.halt(fmt.Sprintf("its command %.100q fails here with %q", bytes.ToUpper(name), err))
	n.Forget()
}

// takeApplied returns the input whose commands have run since the last call.
func (l *link) takeApplied() (stream []byte) {
	const maxKept = 4 << 20 // bytes
	stream, l.applied = l.input.Next(l.applied), 0
	if l.input.Len() == 0 && l.input.Cap() > maxKept {
		l.input = bytes.Buffer{}
	}
	return stream
}

// acknowledgeIfDue sends REPLCONF ACK offset, and with the AOF on, FACK and how much of that is on disk.
func (l *link) acknowledgeIfDue() {
	n := l.node
	synced := n.Persister.SyncedOffset()
	// Under appendfsync always that moves in every turn, and whoever cares will ask.
	if l.state != connected || !l.ackDue && (synced <= l.synced || n.config.AppendFsync == "always") {
		return
	}
	words := []string{"REPLCONF", "ACK", strconv.FormatInt(n.offset, 10)}
	if synced >= 0 {
		words = append(words, "FACK", strconv.FormatInt(synced, 10))
	}
	l.ackDue, l.ackedAt, l.synced = false, n.now(), synced
	l.client.Send(resp.AppendRequest(l.client.Buffer(), words...))
}
