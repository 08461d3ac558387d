package server

import (
	"github.com/redglass/redglass/command"
)

// The way of one request, which in Redis is processCommand and call:
//
//	answer   check ── refused ──────────────────────────────> an error
//	           ├───── in a transaction ──> queued ──> EXEC ─┐
//	           └────────────────────────────────────────────┴─> invoke ──> the handler
//
// A script's commands come to invoke too, after checks of their own.

// An execution is the request that is running.
type execution struct {
	current *client // nil between requests
	call    *command.Call
	flags   command.Flags // that it was checked by

	// noRoom is why the request could not add data, if it is a script that may yet try.
	noRoom error
}

// An origin is how a command comes to run.
type origin uint8

const (
	fromClient origin = iota
	fromTransaction
	fromScript
	fromWait    // again, since a key that it waits for has changed
	fromTimeout // again, for its last word
)

// An outcome is what has become of a request. Unless it is answered, it has changed nothing.
type outcome uint8

const (
	answered outcome = iota
	noRoomYet
	heldByPause
	mustWait
)

// answer runs a request and gives its reply.
func (d *dispatcher) answer(c *client, spec *command.Spec, args [][]byte, from origin) outcome {
	s, edits := d.server, d.server.keyspace.Edits()
	if d.current = c; from >= fromWait {
		s.observer.restart()
	}
	err := d.check(c, spec, args)
	c.releasePushes() // for keys that were evicted to make room
	mark := c.reply.Len()
	switch {
	case err != nil:
		err = c.refused(spec, err)
		s.observer.refused(c, spec, args, err)
	case c.transaction.open && spec.Flags&command.NotQueued == 0:
		queued := c.transaction.bytes
		c.transaction.add(spec, args, d.flags)
		if c.reply.Status("QUEUED"); c.transaction.bytes-queued > streakBytes {
			s.observer.restart()
		}
	default:
		call := d.call
		call.Spec, call.Args, call.Reply, call.DB, call.MayWait, call.Again = spec, args, &c.reply, c.db, from != fromTimeout, from == fromWait
		err = d.invoke(call, min(from, fromWait))
		c.db = call.DB
	}
	d.current = nil
	s.keepExpired()

	result := answered
	//nolint:errorlint // none of these is ever wrapped
	switch err {
	case nil:
		if s.keyspace.Effects.Wanted && (d.flags&command.Write != 0 || s.keyspace.Edits() != edits) {
			if c.wrote = true; c.replies == replyOn && !c.transaction.open {
				c.unlogged = append(c.unlogged, unloggedReply{mark, c.reply.Len()})
			}
		}
	case errNotYet:
		result = noRoomYet
	case errPaused:
		result = heldByPause
	case command.ErrWait:
		result = mustWait
	case errUnanswered:
	default:
		c.wrote = c.wrote || s.keyspace.Edits() != edits // as a script may, before it fails
		c.replyError(err)
	}
	if c.reply.Len() >= c.output.checkAt || c.reply.Overflowed() {
		s.observer.restart()
		c.checkOutput(mark)
	}
	if result == answered && (c.replies != replyOn || c.caching.said || c.asking) {
		c.applyModes(spec, mark)
	}
	c.releasePushes()
	return result
}

const (
	errNoAuth  command.Error = "NOAUTH Authentication required."
	errNoMulti command.Error = "ERR Command not allowed inside a transaction"

	// These are never sent.
	errPaused     command.Error = "clients are paused"
	errUnanswered command.Error = "nobody is there for the reply"
)

// check makes the checks that every request must pass, in Redis's order.
func (d *dispatcher) check(c *client, spec *command.Spec, args [][]byte) error {
	s := d.server
	if spec == nil {
		return d.unknown(c, args)
	}
	flags := spec.Flags
	if spec.FlagsOf != nil {
		flags = spec.FlagsOf(args)
	}
	d.flags, c.lastCommand = flags, spec
	switch {
	case c.role != ordinary:
		return d.checkPeer(c, spec, flags)
	case c.mustAuthenticate() && flags&command.NoAuth == 0:
		return errNoAuth
	case c.transaction.open && flags&command.NoMulti != 0:
		return errNoMulti
	case c.conn.Broken() && spec.Flags&command.ReadOnly != 0 && !c.transaction.open:
		return errUnanswered // a client that has gone still gets its writes done, but has no use for reads
	}
	if err := c.permit(spec, args, fromClient); err != nil {
		return err
	}
	if s.cluster != nil {
		if err := s.cluster.route(c, spec, args, flags); err != nil {
			return err
		}
	}
	if s.replication.Restricts() {
		if err := d.checkRole(flags); err != nil {
			return err
		}
	}
	switch {
	case s.persister.Loading() && flags&command.Loading == 0:
		return errLoading
	case d.busy != nil && flags&command.AllowBusy == 0:
		return s.scripts.busyError()
	case d.busy != nil:
		return nil
	case c.subscribed() && !c.reply.RESP3 && flags&command.WhileSubscribed == 0:
		return command.Errorf("Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", spec.Name)
	case c.monitoring && flags&(command.Write|command.ReadOnly|command.MayReplicate) != 0:
		return command.Error("ERR Replica can't interact with the keyspace")
	case s.pause.on && s.pause.holds(flags):
		return errPaused
	}
	used := s.mem.Used()
	d.noRoom = s.limiter.admit(flags&command.DenyOOM != 0 || flags&(command.MayReplicate|command.PubSub) == command.MayReplicate)
	if used-s.mem.Used() > streakBytes {
		s.observer.madeRoom()
	}
	switch {
	case d.noRoom != nil && (flags&command.DenyOOM != 0 || d.noRoom == errNotYet): //nolint:errorlint // it is never wrapped
		return d.noRoom
	case flags&command.Write != 0 && s.persister.WritesRefused():
		return s.persister.Refusal()
	}
	return nil
}

func (d *dispatcher) unknown(c *client, args [][]byte) error {
	// A web page can make a browser send HTTP to our port, and the lines of its
	// body would run as inline commands.
	if command.Is(args[0], "post") || command.Is(args[0], "host:") {
		c.drop("it speaks HTTP")
		return errUnanswered
	}
	refusal, named := d.server.commands.Refusal(args), d.server.commands.Resolve(args)
	if c.lastCommand = named; named != nil {
		return c.refused(named, refusal)
	}
	return refusal
}

// refused returns the reply to a request that has failed a check, which dooms any transaction.
func (c *client) refused(spec *command.Spec, err error) error {
	if err == errNotYet || err == errPaused || err == errUnanswered { //nolint:errorlint // they are never wrapped
		return err
	}
	c.transaction.doomed = c.transaction.open
	if spec == nil {
		return err
	}
	c.server.observer.rejected(spec)
	if _, redirected := err.(redirectedExec); spec.Name == "exec" && !redirected { //nolint:errorlint // likewise
		return c.abortTransaction(err)
	}
	return err
}

// invoke runs a command for the current client.
func (d *dispatcher) invoke(call *command.Call, from origin) error {
	s, c := d.server, d.current
	s.keyspace.NoTouch = c.noTouch && call.Spec.Name != "touch"
	if d.hotKeys.Due() {
		d.sampleKeys(call, from)
	}
	began := s.observer.begin(c, call, from)
	err := call.Run()
	if err != nil || !s.observer.goesOn(c.reply.Len(), s.mem.Used()) {
		s.observer.end(c, call, from, began, err)
	}
	if c.caching.on && call.Spec.Flags&(command.ReadOnly|command.Onlooker) == command.ReadOnly {
		s.tracking.remember(c, call)
	}
	s.notePeak()
	return err
}

// A replyMode is what CLIENT REPLY has asked for.
type replyMode uint8

const (
	replyOn replyMode = iota
	replyOff
	skipNext
	skipThis
	offAfterThis
)

// applyModes follows a request of a client that has used CLIENT REPLY, CLIENT CACHING or ASKING. Its
// reply starts at mark.
func (c *client) applyModes(spec *command.Spec, mark int) {
	const subscribes = command.PubSub | command.WhileSubscribed // the confirmations are pushes
	if c.replies != replyOn && c.replies != offAfterThis && (spec == nil || spec.Flags&subscribes != subscribes) {
		c.reply.Truncate(mark)
	}
	switch c.replies {
	case skipNext:
		c.replies = skipThis
	case skipThis:
		c.replies = replyOn
	case offAfterThis:
		c.replies = replyOff
	}
	if !c.transaction.open && (spec == nil || spec.Name != "client|caching") {
		c.caching.said = false
	}
	if !c.transaction.open && (spec == nil || spec.Name != "asking") {
		c.asking = false
	}
}
