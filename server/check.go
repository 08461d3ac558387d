package server

import "github.com/redglass/redglass/command"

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
	case c.role != ordinary: // our primary, or a replica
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
	case d.busy != nil: // nothing may be evicted in the middle of a script
		return nil
	case c.subscribed() && !c.reply.RESP3 && flags&command.WhileSubscribed == 0:
		return command.Errorf("Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", spec.Name)
	case c.monitoring && flags&(command.Write|command.ReadOnly|command.MayReplicate) != 0:
		return command.Error("ERR Replica can't interact with the keyspace")
	case s.pause.on && s.pause.holds(flags):
		return errPaused
	}
	used := s.mem.Used()
	// A script may add data without being flagged DenyOOM. PUBLISH replicates too, but adds none.
	mayAddData := flags&command.DenyOOM != 0 || flags&(command.MayReplicate|command.PubSub) == command.MayReplicate
	d.noRoom = s.limiter.admit(mayAddData, c.memoryNeeded()) // evicts, if need be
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

// unknown is the error for a request with no such command, or with the wrong number of arguments.
func (d *dispatcher) unknown(c *client, args [][]byte) error {
	// A web page can make a browser send HTTP to our port, and the lines of its
	// body would run as inline commands.
	if command.Is(args[0], "post") || command.Is(args[0], "host:") {
		c.drop("it speaks HTTP")
		return errUnanswered
	}
	refusal, named := d.server.commands.Refusal(args), d.server.commands.Resolve(args)
	c.lastCommand = named
	if named != nil {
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
