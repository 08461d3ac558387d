package replication

import (
	"net"
	"slices"
	"strconv"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/persist"
)

// A replica is one that we serve.
//
//	PSYNC --+--> queued --> forked --> receiving --> loading --> online
//	        |    for a       until its     the         until its    ^
//	        |    snapshot    first byte    snapshot    first ACK    |
//	        +------------------- partial resync --------------------+
type replica struct {
	greeting
	client   Client
	state    replicaState
	since    int64     // when it asked
	transfer *transfer // while it is forked or receiving
	saidSYNC bool      // and not PSYNC, so it never acknowledges

	// Offsets in the stream.
	sent   int64
	acked  int64 // that it has applied; -1 until it says
	synced int64 // that is on its disk; likewise

	ackedAt       int64
	nudgedAt      int64 // when it was last sent a newline
	overSoftSince int64 // or 0
}

type replicaState uint8

const (
	queued replicaState = iota
	forked
	receiving
	loading
	online
)

// A greeting is what a replica says of itself with REPLCONF, before it asks for the data.
type greeting struct {
	ip   string
	port int

	takesMark    bool // to end a snapshot of unknown length; see transfer
	takesNewID   bool // with +CONTINUE
	onlySnapshot bool // and no stream, as redis-cli --rdb asks
	isValkey9    bool
	isRedglass   bool
	leaveOut     persist.Omissions
}

func (r *replica) address() string { return net.JoinHostPort(r.ip, strconv.Itoa(r.port)) }

func (n *Node) replicaOf(c Client) *replica {
	if i := slices.IndexFunc(n.replicas, func(r *replica) bool { return r.client == c }); i >= 0 {
		return n.replicas[i]
	}
	return nil
}

// sync is SYNC and PSYNC: Redis's syncCommand. It answers a partial resync itself. For a full sync it
// leaves the replica queued, and startTransfer takes it from there.
func (n *Node) sync(call *command.Call) error {
	saidSYNC := len(call.Args) == 1
	if len(call.Args) > 3 && command.Is(call.Args[3], "failover") {
		if err := n.takeOver(string(call.Args[1])); err != nil {
			return err
		}
	}
	switch {
	case n.failover.state != noFailover:
		return command.Error("NOMASTERLINK Can't SYNC while failing over")
	case n.link != nil && n.link.state != connected:
		return command.Error("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	if saidSYNC {
		n.enlist(saidSYNC)
		n.Stats.FullSyncs++
		return nil
	}
	next, err := command.ParseInt(call.Args[2])
	if err != nil {
		return err
	}
	_ = n.Persister.Commit() // it returns its error again at the end of the turn
	id, itsOffset := string(call.Args[1]), int64(next)-1
	resumes := n.backlog != nil && n.backlog.reaches(itsOffset) && n.passedThrough(id, itsOffset)
	r := n.enlist(saidSYNC)
	if !resumes || r.onlySnapshot {
		n.Stats.FullSyncs++
		if id != "?" { // which is how a replica asks for a full sync
			n.Stats.RefusedPartialSyncs++
		}
		n.Log.Info("A replica needs a full sync", "replica", r.address(), "its_id", id, "its_offset", itsOffset, "id", n.id, "offset", n.offset)
		return nil
	}
	n.Stats.PartialSyncs++
	n.Log.Info("A replica goes on from the backlog", "replica", r.address(), "bytes", n.offset-itsOffset)
	r.state, r.sent = online, itsOffset
	if r.takesNewID {
		call.Reply.Status("CONTINUE " + n.id)
	} else {
		call.Reply.Status("CONTINUE")
	}
	return nil
}

// enlist makes a replica of the caller.
func (n *Node) enlist(saidSYNC bool) *replica {
	c := n.Host.Caller()
	r := &replica{greeting: *n.greetingOf(c), client: c, saidSYNC: saidSYNC, acked: -1, synced: -1, since: n.now(), ackedAt: n.now(), nudgedAt: n.now()}
	delete(n.greetings, c)
	c.BecomeReplica()
	if len(n.replicas) == 0 {
		n.pingedAt = n.now()
	}
	n.replicas = append(n.replicas, r)
	if n.backlog == nil && !r.onlySnapshot { // nobody can have the stream so far
		_ = n.Persister.Commit()
		n.startAt(persist.Position{ID: NewID(), Offset: n.offset})
		n.settleRole()
	}
	return r
}

func (n *Node) greetingOf(c Client) *greeting {
	if n.greetings[c] == nil {
		n.greetings[c] = &greeting{ip: c.IP()}
	}
	return n.greetings[c]
}

// window is the most bytes that wait in a replica's connection. The rest wait in the backlog, which all share.
const window = 1 << 20

// feed sends an online replica what it lacks, as far as its connection has room.
func (n *Node) feed(r *replica) {
	if room := window - r.client.Unsent(); r.state == online && r.sent < n.offset && room > 0 {
		part := n.backlog.read(r.client.Buffer(), r.sent, room)
		r.sent += int64(len(part))
		n.send(r.client, part)
	}
}

func (n *Node) send(c Client, b []byte) {
	n.Stats.OutputBytes += int64(len(b))
	c.Send(b)
}

func (n *Node) sendText(c Client, text string) { n.send(c, append(c.Buffer(), text...)) }

// Drained says that a replica's connection has sent all that it had.
func (n *Node) Drained(c Client) {
	switch r := n.replicaOf(c); {
	case r == nil:
	case r.transfer != nil:
		r.transfer.pump()
	default:
		n.feed(r)
	}
}

// needsBacklog reports whether the backlog must keep the stream from r.sent on.
func (r *replica) needsBacklog() bool { return r.state != queued && !r.onlySnapshot }

func (n *Node) trimBacklog() {
	if n.backlog == nil {
		return
	}
	keepFrom := n.offset - max(n.config.Replication.BacklogSize, blockSize)
	for _, r := range n.replicas {
		if r.needsBacklog() {
			keepFrom = min(keepFrom, r.sent)
		}
	}
	n.backlog.trim(keepFrom)
}

// Owed is the bytes of the stream that wait for a replica, other than in its connection.
func (n *Node) Owed(c Client) int {
	if r := n.replicaOf(c); r != nil && r.needsBacklog() {
		return int(n.offset - r.sent)
	}
	return 0
}

// enforceLimits applies client-output-buffer-limit. A hard limit below the backlog's size would
// save no memory, and could undo a partial resync.
func (n *Node) enforceLimits() {
	limit := n.config.OutputBufferLimits.Replica
	n.Stats.OverLimit += n.dropIf("what waits for it has passed client-output-buffer-limit", func(r *replica) bool {
		if !r.needsBacklog() {
			return false
		}
		owed := n.offset - r.sent
		if r.state == online {
			owed += int64(r.client.Unsent())
		}
		switch {
		case limit.Soft == 0 || owed < limit.Soft:
			r.overSoftSince = 0
		case r.overSoftSince == 0:
			r.overSoftSince = n.now()
		}
		return limit.Hard > 0 && owed >= max(limit.Hard, n.config.Replication.BacklogSize+2*blockSize) ||
			r.overSoftSince != 0 && n.secondsSince(r.overSoftSince) > limit.SoftSeconds
	})
}

func (n *Node) tendReplicas() {
	settings := &n.config.Replication
	if len(n.replicas) == 0 {
		if n.link == nil && n.backlog != nil && settings.BacklogTTL > 0 && n.secondsSince(n.aloneAt) > settings.BacklogTTL {
			n.Log.Info("Freeing the backlog, after repl-backlog-ttl with no replica")
			n.Forget()
		}
		return
	}
	// A replica takes silence for a dead link. A PING is part of the stream; a newline, before the
	// snapshot, is not.
	if n.secondsSince(n.pingedAt) >= settings.PingPeriod && n.mayExtend() && n.failover.state == noFailover && !n.NoPings {
		n.pingedAt = n.now()
		n.extend([]byte("*1\r\n$4\r\nping\r\n"))
	}
	for _, r := range n.replicas {
		if r.state <= forked && n.secondsSince(r.nudgedAt) >= 1 {
			r.nudgedAt = n.now()
			n.sendText(r.client, "\n")
		}
	}
	n.dropIf("it has been silent for repl-timeout", func(r *replica) bool {
		silent := r.client.SilentFor() > settings.Timeout
		return silent && (r.client.Unsent() > 0 || r.state >= loading && !r.saidSYNC) && n.secondsSince(r.ackedAt) > settings.Timeout
	})
}

// mayExtend reports whether we have a stream, and are its author.
func (n *Node) mayExtend() bool { return n.link == nil && n.backlog != nil }

func (n *Node) dropIf(why string, doomed func(*replica) bool) (dropped int64) {
	for i := 0; i < len(n.replicas); i++ {
		if r := n.replicas[i]; doomed(r) {
			n.Log.Warn("Closing a replica: "+why, "replica", r.address())
			n.replicaLeft(r)
			r.client.Close(false)
			i--
			dropped++
		}
	}
	return dropped
}

func (n *Node) dropReplicas(why string) { n.dropIf(why, func(*replica) bool { return true }) }

func (n *Node) replicaLeft(r *replica) {
	n.Log.Info("A replica has gone", "replica", r.address())
	n.replicas = slices.DeleteFunc(n.replicas, func(other *replica) bool { return other == r })
	n.aloneAt = n.now()
	if r.transfer != nil {
		r.transfer.leave(r)
	}
}

func (n *Node) goodReplicas() (good int) {
	for _, r := range n.replicas {
		if r.state == online && n.secondsSince(r.ackedAt) <= n.config.Replication.MaxLag {
			good++
		}
	}
	return good
}
