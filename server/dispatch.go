package server

import (
	"slices"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/server/inspect/hotkeys"
)

// A dispatcher gathers requests into a *batch*, from one client's pipeline or
// from many clients, prefetches the data of them all, and then runs them in the
// order in which they came. It is the event loop's Handler. What becomes of one
// request is in execute.go.
type dispatcher struct {
	server *Server
	inTurn []*client // those that need an endTurn

	replied int // bytes, to them all

	batch      []request
	next       int      // in the batch, while it runs
	args       [][]byte // of all the batch's requests, end to end
	prefetcher *command.Prefetcher
	hotKeys    hotkeys.Sampler

	execution
	busy *client // whose script is running long, while the others are served
}

type request struct {
	client *client
	args   [][]byte
	spec   *command.Spec  // nil if the table refuses the request
	ticket command.Ticket // for what has been prefetched

	// The bytes of the client's input that were unread, before this request was parsed and after.
	// stepBack winds the reader back to one of them.
	unreadBefore, unreadAfter int
}

const (
	// maxBatch requests are enough to keep the memory system busy, and few enough
	// that what was fetched for the first is still in the cache at its turn.
	maxBatch = 32

	// Less data than this many bytes stays in the CPU's cache without our help.
	minDataToPrefetch = 1 << 20
)

func (d *dispatcher) init(s *Server, cfg *config.Config) {
	d.server = s
	d.call = &command.Call{Env: command.Env{Keyspace: s.keyspace, Values: s.values, OnFlush: s.flushed, InCluster: cfg.Cluster.Enabled}}
	d.call.MayReadKeys = func() bool { return d.current.mayReadKeys() }
	d.dropBuffers()
}

// dropBuffers lets go of the last requests and clients, which may have been huge.
func (d *dispatcher) dropBuffers() {
	d.batch, d.args, d.call.Args, d.call.Reply, d.call.Wait = nil, nil, nil, nil, command.Wait{}
	d.inTurn = slices.Clone(d.inTurn)
	d.prefetcher = command.NewPrefetcher(d.server.keyspace)
}

// readRequest adds a client's next request to the batch, if it has a whole one.
func (d *dispatcher) readRequest(c *client) (more bool, err error) {
	start, before := len(d.args), c.reader.Buffered()
	d.args, err = c.reader.Next(d.args, c.inputLimits())
	if len(d.args) == start {
		return false, err
	}
	d.batch = append(d.batch, request{})
	r := &d.batch[len(d.batch)-1]
	r.client, r.args, r.ticket = c, d.args[start:], command.NoTicket
	r.unreadBefore, r.unreadAfter = before, c.reader.Buffered()
	if r.spec = d.server.commands.Lookup(r.args); r.spec == nil && c.role == ourPrimary {
		r.spec = d.server.commands.Declared(r.args)
	}
	if r.spec != nil && d.worthPrefetching() {
		r.ticket = d.prefetcher.Add(c.db, r.spec, r.args)
	}
	if len(d.batch) == maxBatch {
		d.runBatch()
	}
	return true, nil
}

// worthPrefetching is always true in a build with invariants, so that small tests
// try it too.
func (d *dispatcher) worthPrefetching() bool {
	return d.server.mem.Used() >= minDataToPrefetch || invariants.Enabled
}

// BeforeWrite runs what is left of the turn's requests, writes their effects to the AOF,
// and only then sends the replies.
func (d *dispatcher) BeforeWrite() {
	d.runBatch()
	if d.busy == nil {
		d.server.blocking.serve() // for what the timers have changed
		d.server.tracking.broadcast()
	}
	d.endTurns()
	d.server.clientMemory.checkSoon()
	d.server.stats.turns.end(&d.server.observer.watch)
}

// endTurns commits the effects, and then queues every client's replies.
func (d *dispatcher) endTurns() {
	s := d.server
	logErr := s.persister.Commit()
	s.replication.EndTurn()
	for len(s.blocking.ready) > 0 && d.busy == nil { // the Commit was all that a WAITAOF waited for
		s.blocking.serve()
		logErr = s.persister.Commit()
		s.replication.EndTurn()
	}
	for i := 0; i < len(d.inTurn); i++ { //nolint:intrange // closing one client may add others
		c := d.inTurn[i]
		if logErr != nil {
			c.withdrawReplies(logErr)
		}
		c.endTurn()
	}
	d.inTurn, d.replied = d.inTurn[:0], 0
}

// runBatch prefetches the data of the requests that have gathered, and runs them in order.
func (d *dispatcher) runBatch() {
	if len(d.batch) == 0 {
		return
	}
	d.prefetcher.Run(len(d.batch))
	// One reading serves the batch: all its requests have arrived, and none has
	// been answered, so each may be said to happen now.
	d.server.readClock()
	d.server.observer.restart()
	for d.next < len(d.batch) {
		r := &d.batch[d.next]
		d.next++
		d.prefetcher.Next(r.ticket)
		if r.client.state == running { // or else it has stepped back, or gone
			d.run(r)
		}
	}
	if d.replied >= maxOutputPerTurn {
		d.server.loop.Hurry() // to write the replies while they are still in the CPU's cache
	}
	d.prefetcher.Reset()
	d.batch, d.next, d.args = d.batch[:0], 0, d.args[:0]
}

// run answers a request, and decides whether its client's next may follow.
func (d *dispatcher) run(r *request) {
	s, c := d.server, r.client
	c.requestBytes = r.unreadBefore - r.unreadAfter
	result := d.answer(c, r.spec, r.args, fromClient)
	if c.role == ourPrimary {
		result = c.obeyed(r, result)
	}
	switch result {
	case answered:
		if (c.repliedEnough() || c.outOfTime()) && c.state == running {
			c.stepBack(yielding, r.unreadAfter)
		}
		if len(s.blocking.ready) > 0 && d.busy == nil {
			s.blocking.serve()
		}
	case noRoomYet:
		c.stepBack(yielding, r.unreadBefore)
	case heldByPause:
		c.stepBack(postponed, r.unreadBefore)
		s.pause.held = append(s.pause.held, c)
	case mustWait:
		c.stepBack(blocked, r.unreadAfter)
		s.blocking.block(c, d.call)
	}
}

// postponeCurrent holds up the requests that follow the running one.
func (d *dispatcher) postponeCurrent() { d.current.stepBack(postponed, d.batch[d.next-1].unreadAfter) }

// stepBack ends the client's share of the turn. Its later requests may be in this batch already.
// They will be passed over, so its reader is wound back, to read them again.
func (c *client) stepBack(state clientState, unread int) {
	c.state = state
	c.reader.Unread(unread)
}
