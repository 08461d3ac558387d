// Package replication keeps a copy of the data on other servers, in Redis's own protocol. Its
// counterpart is replication.c.
//
// # The stream
//
// A *primary* sends each of its *replicas* the effects of its commands: the same bytes that go to
// the AOF. All that it has ever sent is its *stream*, which has a random *ID*. An *offset* is a
// count of the stream's bytes. So an ID and an offset name one state of the data, and two servers
// that agree on both hold the same.
//
// The primary does not wait for its replicas. They *acknowledge* their offsets once a second, and
// when they are asked; WAIT is built on that.
//
// # Joining
//
// A replica connects and says where it stands: PSYNC id offset+1. The primary keeps the end of its
// stream in a *backlog*. If that reaches back far enough, it sends what is missing: a *partial
// resync*. Otherwise it takes a *full sync*: a snapshot, and then the stream from that moment.
//
//	stream    0 ..................... 700 ========= 1000      = is the backlog
//	replica at 850                           ^ +CONTINUE, and 150 bytes
//	replica at 400           ^ +FULLRESYNC id 1000, and a snapshot
//
// # Promotion
//
// A replica passes on the very bytes that it gets, so its own replicas share its primary's ID and
// offsets, and it keeps a backlog too. When it is promoted it takes a new ID, and remembers the
// former one and where that ended (history.go). So the other replicas go on from it with no full
// sync, unless they had got further than it had.
//
//	primary.go    serving replicas        transfer.go   sending a snapshot
//	link.go       following a primary     attempt.go    connecting, and receiving a snapshot
//	wait.go       WAIT and WAITAOF        failover.go   changing places with a replica
//
// A Node belongs to the event loop, and has no socket or clock but its Host's.
package replication

import (
	"context"
	"log/slog"
	"net"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist"
)

// A Host is the server that a Node is part of.
type Host interface {
	// Post has the loop call f soon, and not in the middle of a script. Any goroutine may call it.
	Post(f func())
	// Dialer returns a function, for any goroutine, that connects with the settings of now.
	Dialer() (func(ctx context.Context, address string) (net.Conn, error), error)
	// Port is the one that clients connect to, with TLS or without, as replication does.
	Port() int

	// Caller is the client whose command is running.
	Caller() Client
	// Adopt makes a Client of a connection to the primary. Once adopted has returned true, it runs
	// the commands of input and all that follow, starting in database db.
	Adopt(conn net.Conn, db int, input []byte, adopted func(Client) bool) error

	// HoldWrites starts or ends a pause in all that would add to the stream.
	HoldWrites(on bool)
	// PrimaryChanged gives the new value of the setting replicaof.
	PrimaryChanged(primary config.Address)
	// DataReplaced follows a full sync.
	DataReplaced()
	// Progressed says that a command that waits for acknowledgements may now have them.
	Progressed()
}

// A Client is a connection, be it a replica's, the primary's or an ordinary one.
type Client interface {
	IP() string
	// Buffer returns an empty one, for Send to take over.
	Buffer() []byte
	Send([]byte)
	Unsent() int
	// SilentFor is the seconds since it last sent anything, or read some of what is unsent.
	SilentFor() int
	// Written is the offset after its latest write.
	Written() int64
	// BecomeReplica ends its replies, after that of the running command.
	BecomeReplica()
	// Close may wait until all is sent. Node.Closed follows.
	Close(whenSent bool)
}

// An Env is what a Node works with.
type Env struct {
	Host      Host
	Keyspace  *keyspace.Keyspace // which also tells the time
	Persister *persist.Persister
	Log       *slog.Logger
}

// A Node is one server's part in replication. It may be a primary and a replica at once.
type Node struct {
	Env
	config *config.Config
	Stats  Stats

	// NoPings keeps the offset still, while in a cluster's manual failover a replica waits to reach it.
	NoPings bool

	history
	backlog *backlog // nil until there is a replica or a primary

	replicas  []*replica
	greetings map[Client]*greeting // of clients that have sent REPLCONF, but not yet PSYNC
	aloneAt   int64                // Unix milliseconds, as are all times here: when the last replica left
	pingedAt  int64

	lastServed   string // the address of the replica that the latest snapshot was for, until it acknowledges
	lastServedAt int64

	link     *link // to our primary; nil if we are one
	streamDB int   // the database that the primary has selected
	visits   visits

	waiting  waiting
	failover failover
}

// Stats are counters in INFO.
type Stats struct {
	FullSyncs, PartialSyncs, RefusedPartialSyncs int64
	Failures                                     int64 // of the primary's commands
	OverLimit                                    int64 // replicas that were closed for client-output-buffer-limit
	InputBytes, OutputBytes                      int64
}

// New returns a primary with no replicas. The Env's Persister may be set later, but before Start.
func New(env Env, cfg *config.Config) *Node {
	n := &Node{Env: env, config: cfg, greetings: map[Client]*greeting{}}
	n.visits.init(env.Host)
	n.history = newHistory(0)
	return n
}

// Start follows the loading of the data. If that came with a place in a stream, the Node goes on
// from there: as a replica, or as if it had just been promoted.
func (n *Node) Start() {
	if at, known := n.Persister.LoadedPosition(); known {
		n.startAt(at)
		if n.config.Replication.Primary.IsZero() {
			n.branch(NewID())
		}
	}
	if primary := n.config.Replication.Primary; !primary.IsZero() {
		n.follow(primary)
	}
	n.settleRole()
}

// Configure takes new settings.
func (n *Node) Configure(cfg *config.Config) { n.config = cfg }

// Close ends the Node's goroutines.
func (n *Node) Close() {
	n.dropReplicas("the server is stopping")
	if n.link != nil {
		n.link.cut()
	}
	n.visits.finish()
}

func (n *Node) now() int64 { return n.Keyspace.Steady() }

func (n *Node) secondsSince(then int64) int { return int((n.now() - then) / 1000) }

// Offset is the length of the stream, as far as it has been committed.
func (n *Node) Offset() int64 { return n.offset }

// Following reports whether the Node is a replica.
func (n *Node) Following() bool { return n.link != nil }

// Replicas is the number of replicas that the Node serves.
func (n *Node) Replicas() int { return len(n.replicas) }

// Position is where the data stands in the stream, for a snapshot to record.
func (n *Node) Position() (_ persist.Position, known bool) {
	n.Keyspace.Effects.Restart() // whoever starts here must be told the database
	return persist.Position{ID: n.id, Offset: n.offset, DB: n.streamDB}, n.backlog != nil
}

// startAt gives up our own history for another.
func (n *Node) startAt(at persist.Position) {
	n.history, n.streamDB = history{id: at.ID, offset: at.Offset}, at.DB
	n.backlog, n.aloneAt = newBacklog(at.Offset), n.now()
}

// Forget is for when the data is no longer what the stream leads to. No partial resync can follow,
// from here or to here.
func (n *Node) Forget() {
	n.dropReplicas("the data has left its stream")
	if l := n.link; l != nil && l.state != syncing && l.state != halted { // it may have asked to go on from there
		l.cut()
	}
	n.history, n.backlog = newHistory(n.offset), nil
	n.settleRole()
}

// ChangeID closes no link, but the next sync is a full one.
func (n *Node) ChangeID() { n.history = newHistory(n.offset) }

// settleRole tells the keyspace what is asked of it.
func (n *Node) settleRole() {
	n.Keyspace.Following = n.link != nil
	n.Keyspace.Effects.Want(keyspace.ToReplicas, n.link == nil && n.backlog != nil)
}

// Committed hears of effects as they go to the AOF. They are a primary's stream. A replica's is
// the part of its primary's that made them.
func (n *Node) Committed(effects []byte) {
	if n.link != nil {
		effects = n.link.takeApplied()
	}
	n.extend(effects)
}

func (n *Node) extend(stream []byte) {
	n.offset += int64(len(stream))
	if n.backlog != nil {
		n.backlog.add(stream)
	}
}

// EndTurn follows the commit at the end of each of the loop's turns, and comes before the replies.
func (n *Node) EndTurn() {
	if n.backlog == nil && len(n.replicas) == 0 && !n.waiting.any {
		return
	}
	n.askForAcks()
	n.startTransfer()
	for _, r := range n.replicas {
		n.feed(r)
	}
	n.enforceLimits()
	n.trimBacklog()
	if n.link != nil {
		n.link.acknowledgeIfDue()
	}
	n.noticeSyncs()
}

// Tick does what falls due with time. The cron calls it.
func (n *Node) Tick() {
	if n.link != nil {
		n.link.tick()
	}
	n.tendReplicas()
	n.advanceFailover()
	n.checkCatchUp()
}

// Closed hears of every Client's end.
func (n *Node) Closed(c Client) {
	delete(n.greetings, c)
	if r := n.replicaOf(c); r != nil {
		n.replicaLeft(r)
	}
	if n.link != nil && n.link.client == c {
		n.link.lost()
	}
}

// Restricts reports whether Refusal need be asked.
func (n *Node) Restricts() bool { return n.link != nil || n.config.Replication.MinReplicas > 0 }

const (
	// ErrReadOnly is a replica's answer to a write.
	ErrReadOnly command.Error = "READONLY You can't write against a read only replica."
	// ErrStale is its answer to a read, if it has lost its primary and may not serve what it has.
	ErrStale command.Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."

	errNoReplicas command.Error = "NOREPLICAS Not enough good replicas to write."
)

// Refusal is why an ordinary client may not run a command with these flags, or nil.
func (n *Node) Refusal(flags command.Flags) error {
	switch settings, writes := &n.config.Replication, flags&command.Write != 0; {
	case n.link == nil:
		if writes && settings.MaxLag > 0 && n.goodReplicas() < settings.MinReplicas {
			return errNoReplicas
		}
	case writes && settings.ReadOnly:
		return ErrReadOnly
	case n.link.state != connected && !settings.ServeStaleData && flags&command.Stale == 0:
		return ErrStale
	}
	return nil
}
