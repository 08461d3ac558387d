package server

import "github.com/redglass/redglass/command"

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
	fromTimeout // again, since its time is up and it has a reply of its own for that
)

// An outcome is what has become of a request. Unless it is answered, it has changed nothing.
type outcome uint8

const (
	answered    outcome = iota
	noRoomYet           // eviction has yet to catch up; it is tried again in the next turn
	heldByPause         // by CLIENT PAUSE
	mustWait            // for a key, as BLPOP does
)

// answer checks a request, and then refuses, queues or runs it. Afterwards it sees to the reply.
func (d *dispatcher) answer(c *client, spec *command.Spec, args [][]byte, from origin) outcome {
	s, edits := d.server, d.server.keyspace.Edits()
	d.current = c
	if from >= fromWait {
		s.observer.restart()
	}
	err := d.check(c, spec, args)
	c.releasePushes() // for keys that were evicted to make room
	replyStart := c.reply.Len()
	switch {
	case err != nil:
		err = c.refused(spec, err)
		s.observer.refused(c, spec, args, err)
	case c.transaction.open && spec.Flags&command.NotQueued == 0:
		bytesBefore := c.transaction.bytes
		c.transaction.add(spec, args, d.flags)
		c.reply.Status("QUEUED")
		if c.transaction.bytes-bytesBefore > streakBytes {
			s.observer.restart()
		}
	default:
		call := d.call
		call.Spec, call.Args, call.Reply, call.DB = spec, args, &c.reply, c.db
		call.MayWait, call.Again = from != fromTimeout, from == fromWait
		err = d.invoke(call, min(from, fromWait)) // from here on, fromTimeout counts as fromWait
		c.db = call.DB                            // SELECT changes it
	}
	d.current = nil
	s.updateKeepExpired()

	result := answered
	//nolint:errorlint // none of these is ever wrapped
	switch err {
	case nil:
		if s.keyspace.Effects.Wanted && (d.flags&command.Write != 0 || s.keyspace.Edits() != edits) {
			c.noteWrite(replyStart)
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
	d.replied += c.reply.Len() - replyStart
	if c.reply.Len() >= c.output.checkAt || c.reply.Overflowed() {
		s.observer.restart()
		c.checkOutput(replyStart)
	}
	if result == answered && c.hasModes() {
		c.applyModes(spec, replyStart)
	}
	c.releasePushes()
	return result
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
