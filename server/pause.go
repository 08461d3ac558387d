package server

import (
	"slices"

	"github.com/redglass/redglass/command"
)

// A pause holds up all commands, or all that may change data, so that a replica can catch up.
// Nothing expires or is evicted meanwhile.
type pause struct {
	server      *Server
	on, all     bool
	until       int64 // on the steady clock, or 0 if no client has asked for one
	forReplicas bool  // FAILOVER or SHUTDOWN is waiting for them
	forCluster  bool  // CLUSTER FAILOVER is
	held        []*client
}

func (p *pause) holds(flags command.Flags) bool {
	return p.all || flags&(command.Write|command.MayReplicate) != 0
}

func (p *pause) start(call *command.Call) error {
	opts, all := command.Options(call.Args[3:]), true
	switch {
	case len(opts) > 1:
		return call.SubcommandSyntaxError()
	case opts.Take("write", 0):
		all = false
	case opts.More() && !opts.Take("all", 0):
		return command.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	until, err := call.DeadlineInMillis(call.Args[2])
	if err != nil {
		return err
	}
	p.on, p.all, p.until = true, p.all || all, max(p.until, p.server.onSteadyClock(until), 1) // a pause is never cut short by another
	p.timeOut()
	call.Reply.OK()
	return nil
}

func (p *pause) timeOut() {
	switch {
	case p.until == 0:
	case p.until < p.server.now():
		p.end()
	default:
		p.server.cron.wakeAfter(p.until)
	}
}

func (p *pause) forget(c *client) {
	p.held = slices.DeleteFunc(p.held, func(other *client) bool { return other == c })
}

func (p *pause) stop(call *command.Call) error {
	p.end()
	call.Reply.OK()
	return nil
}

// holdWrites is a pause that no client can end. The reason is one of the pause's fields.
func (p *pause) holdWrites(reason *bool, on bool) {
	*reason, p.on = on, p.on || on
	if !on && p.until == 0 {
		p.end()
	}
	p.server.updateKeepExpired()
}

// end lets those who were held try again.
func (p *pause) end() {
	for _, c := range p.held {
		if c.state == postponed {
			c.state = yielding
			c.resumeSoon()
		}
	}
	*p = pause{server: p.server, on: p.forReplicas || p.forCluster, forReplicas: p.forReplicas, forCluster: p.forCluster}
	p.server.updateKeepExpired()
}
