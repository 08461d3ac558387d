package server

import (
	"bytes"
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
	inTurn []*client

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
	spec   *command.Spec // nil if the table refuses the request
	ticket command.Ticket

	before, after int // the client's unread input, with this request and without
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
	r.client, r.args, r.ticket, r.before, r.after = c, d.args[start:], command.NoTicket, before, c.reader.Buffered()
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

func (d *dispatcher) endTurns() {
	s := d.server
	logErr := s.persister.Commit()
	for s.replication.EndTurn(); len(s.blocking.ready) > 0 && d.busy == nil; s.replication.EndTurn() {
		s.blocking.serve() // for whom the Commit was enough
		logErr = s.persister.Commit()
	}
	for i := 0; i < len(d.inTurn); i++ { //nolint:intrange // one that is closed may have others told
		c := d.inTurn[i]
		if logErr != nil {
			c.withdrawReplies(logErr)
		}
		c.endTurn()
	}
	d.inTurn = d.inTurn[:0]
}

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
		if r.client.state == running {
			d.run(r)
		}
	}
	d.prefetcher.Reset()
	d.batch, d.next, d.args = d.batch[:0], 0, d.args[:0]
}

func (d *dispatcher) run(r *request) {
	s, c := d.server, r.client
	result := d.answer(c, r.spec, r.args, fromClient)
	if c.role == ourPrimary {
		result = c.obeyed(r, result)
	}
	switch result {
	case answered:
		if (c.hadShare() || c.outOfTime()) && c.state == running {
			c.stepBack(yielding, r.after)
		}
		if len(s.blocking.ready) > 0 && d.busy == nil {
			s.blocking.serve()
		}
	case noRoomYet:
		c.stepBack(yielding, r.before)
	case heldByPause:
		c.stepBack(postponed, r.before)
		s.pause.held = append(s.pause.held, c)
	case mustWait:
		c.stepBack(blocked, r.after)
		s.blocking.block(c, d.call)
	}
}

// postponeCurrent holds up the requests that follow the running one.
func (d *dispatcher) postponeCurrent() { d.current.stepBack(postponed, d.batch[d.next-1].after) }

// stepBack ends the client's share of the turn. Its later requests may be in this batch already.
// They will be passed over, so its reader is wound back, to read them again.
func (c *client) stepBack(state clientState, unread int) {
	c.state = state
	c.reader.Unread(unread)
}

// serveOthers takes a turn in the middle of a script that has run long, so that other clients are
// told BUSY, and one can kill it. The rest of the batch is given up, to be read again.
func (d *dispatcher) serveOthers() {
	s, outer, now := d.server, d.execution, d.server.now()
	c := outer.current
	if len(d.batch) > 0 {
		d.abandonBatch()
	}
	d.inTurn = slices.DeleteFunc(d.inTurn, func(other *client) bool { return other == c })
	obeying, keeping := s.keyspace.Replaying, s.keyspace.KeepExpired
	s.keyspace.Replaying = false
	d.busy, d.execution = c, execution{call: &command.Call{Env: outer.call.Env}}
	d.endTurns() // before the loop takes back their input
	if err := s.loop.Turn(); err != nil {
		s.Log.Error("Cannot serve other clients while a script runs", "error", err)
	}
	d.busy, d.execution, d.inTurn = nil, outer, append(d.inTurn, c)
	s.keyspace.SetNow(now) // no key may expire under the script
	s.keyspace.Replaying, s.keyspace.KeepExpired = obeying, keeping
}

func (d *dispatcher) abandonBatch() {
	r := &d.batch[d.next-1]
	for i, arg := range r.args {
		r.args[i] = bytes.Clone(arg)
	}
	if r.client.state == running {
		r.client.stepBack(yielding, r.after)
	}
	r.client.reader.Keep()
	r.client.conn.Pause(true)
	for _, r := range d.batch[d.next:] {
		if r.client.state == running {
			r.client.stepBack(yielding, r.before)
		}
	}
	d.prefetcher.Reset()
	d.batch, d.next, d.args = nil, 0, nil
}
