package server

import (
	"errors"
	"slices"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/invariants"
)

// A dispatcher gathers requests into a *batch*, from one client's pipeline or
// from many clients, prefetches the data of them all, and then runs them in the
// order in which they came. It is the event loop's Handler.
type dispatcher struct {
	server *Server
	inTurn []*client

	batch      []request
	args       [][]byte // of all the batch's requests, end to end
	prefetcher *command.Prefetcher

	current *client // whose command is running
	call    command.Call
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

func (d *dispatcher) init(s *Server) {
	d.server = s
	d.call = command.Call{Keyspace: s.keyspace, Values: s.values}
	d.dropBuffers()
}

// dropBuffers lets go of the last requests and clients, which may have been huge.
func (d *dispatcher) dropBuffers() {
	d.batch, d.args, d.current, d.call.Args, d.call.Reply = nil, nil, nil, nil, nil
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
	r.spec = d.server.commands.Lookup(r.args)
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
	logErr := d.server.persister.Commit()
	for _, c := range d.inTurn {
		if logErr != nil {
			c.withdrawReplies(logErr)
		}
		c.endTurn()
	}
	d.inTurn = d.inTurn[:0]
	d.server.clientMemory.checkSoon()
}

func (d *dispatcher) runBatch() {
	if len(d.batch) == 0 {
		return
	}
	d.prefetcher.Run(len(d.batch))
	// One reading serves the batch: all its requests have arrived, and none has
	// been answered, so each may be said to happen now.
	d.server.readClock()
	for i := range d.batch {
		r := &d.batch[i]
		d.prefetcher.Next(r.ticket)
		if r.client.state == running {
			d.run(r)
		}
	}
	d.prefetcher.Reset()
	d.batch, d.args = d.batch[:0], d.args[:0]
}

func (d *dispatcher) run(r *request) {
	c := r.client
	mark := c.reply.Len()
	switch err := d.execute(r); {
	case err != nil && errors.Is(err, errNotYet):
		c.yield(r.before)
		return
	case err != nil:
		c.replyError(err)
	case d.server.keyspace.Effects.Wanted && r.spec != nil && r.spec.Flags&command.Write != 0:
		c.unlogged = append(c.unlogged, unloggedReply{mark, c.reply.Len()})
	}
	hadShare := c.reply.Len() >= c.output.checkAt || c.reply.Overflowed()
	if hadShare {
		c.checkOutput(mark)
	}
	if (hadShare || c.outOfTime()) && c.state == running {
		c.yield(r.after)
	}
}

// yield ends the client's share of the turn. Its later requests may be in this batch already.
// They will be passed over, so its reader is wound back, to read them again.
func (c *client) yield(unread int) {
	c.state = yielding
	c.reader.Unread(unread)
}

const errNoAuth command.Error = "NOAUTH Authentication required."

// execute is Redis's processCommand: the checks that every command must pass, and
// then the command.
func (d *dispatcher) execute(r *request) error {
	s, c := d.server, r.client
	switch {
	case r.spec == nil:
		return d.refuse(r)
	case c.mustAuthenticate() && r.spec.Flags&command.NoAuth == 0:
		return errNoAuth
	case c.conn.Broken() && r.spec.Flags&command.ReadOnly != 0:
		return nil // a client that has gone still gets its writes done, but has no use for reads
	case s.persister.Loading() && r.spec.Flags&command.Loading == 0:
		return errLoading
	}
	if err := s.limiter.admit(r.spec.Flags&command.DenyOOM != 0); err != nil {
		return err
	}
	if r.spec.Flags&command.Write != 0 && s.persister.WritesRefused() {
		return s.persister.Refusal()
	}
	d.current, c.lastCommand = c, r.spec
	d.call.Spec, d.call.Args, d.call.Reply, d.call.DB = r.spec, r.args, &c.reply, c.db
	err := d.call.Run()
	c.db = d.call.DB
	s.stats.commands++
	s.notePeak()
	return err
}

func (d *dispatcher) refuse(r *request) error {
	// A web page can make a browser send HTTP to our port, and the lines of its
	// body would run as inline commands.
	if command.Is(r.args[0], "post") || command.Is(r.args[0], "host:") {
		r.client.drop("it speaks HTTP")
		return nil
	}
	return d.server.commands.Refusal(r.args)
}
