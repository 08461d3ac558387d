package persist

import "github.com/redglass/redglass/command"

// Commands are those that work on snapshots and the AOF.
func (p *Persister) Commands() command.Family {
	const admin = command.Admin | command.NoScript | command.NoAsyncLoading
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "save", Arity: 1, Flags: admin | command.NoMulti, Run: p.save,
			Summary: "Write the RDB file, while all clients wait."},
		{Name: "bgsave", Arity: -1, Flags: admin, Run: p.bgsave,
			Syntax: "[SCHEDULE]", Summary: "Write the RDB file from a forked child."},
		{Name: "lastsave", Arity: 1, Flags: command.Loading | command.Stale | command.Fast,
			Categories: command.CatAdmin | command.CatDangerous, Run: p.lastsave,
			Summary: "Get the Unix time of the last save that succeeded."},
		{Name: "bgrewriteaof", Arity: 1, Flags: admin, Run: p.bgrewriteaof,
			Summary: "Replace the AOF with a shorter one, from a forked child."},
		{Name: "dump", Arity: 2, Flags: command.ReadOnly, Keys: command.ReadsKey(), Run: p.dump,
			Group: "generic", Categories: command.CatKeyspace,
			Syntax: "key", Summary: "Get a value in the RDB format."},
		p.restoreSpec(),
		p.restoreAskingSpec(),
		p.migrateSpec(),
	}}
}

func (p *Persister) restoreSpec() *command.Spec {
	return &command.Spec{Name: "restore", Arity: -4, Flags: command.Grows, Keys: command.OverwritesKey(), Run: p.restore,
		Group: "generic", Categories: command.CatKeyspace | command.CatDangerous,
		Syntax:  "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
		Summary: "Make a key from what DUMP gave."}
}

func (p *Persister) restoreAskingSpec() *command.Spec {
	spec := p.restoreSpec()
	spec.Name, spec.Flags, spec.Group = "restore-asking", spec.Flags|command.Asking, "server"
	spec.Summary = "ASKING and RESTORE in one, as MIGRATE sends them in a cluster."
	return spec
}

const errSaving command.Error = "ERR Background save already in progress"

func (p *Persister) writingRDB() bool { return p.running(toSave) || p.running(toSync) }

func (p *Persister) save(c *command.Call) error {
	if p.writingRDB() {
		return errSaving
	}
	if err := p.saveNow(); err != nil {
		return command.Errorf("Cannot save: %s", cause(err))
	}
	c.Reply.OK()
	return nil
}

// saveNow saves in the foreground.
func (p *Persister) saveNow() error {
	p.interruptJob()
	return p.runJob(toSave)
}

// Flushed follows FLUSHALL. As in Redis, if there are save rules the RDB file is emptied
// too, so that the data does not come back at the next start. The FLUSHALL is not in the AOF
// yet; until it is, it has not been acknowledged, and the data may.
func (p *Persister) Flushed() {
	if len(p.config.SaveRules) > 0 {
		p.flushing = true
		_ = p.saveNow() // it has been logged, and will be tried again
		p.flushing = false
	} else if p.running(toSave) {
		p.abandonJob()
	}
}

func (p *Persister) bgsave(c *command.Call) error {
	opts := command.Options(c.Args[1:])
	schedule := opts.Take("schedule", 0)
	switch {
	case opts.More():
		return command.ErrSyntax
	case p.writingRDB():
		return errSaving
	case p.job != nil && !schedule:
		return command.Error("ERR Another child process is active (AOF?): can't BGSAVE right now. " +
			"Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.")
	}
	return p.startOrSchedule(c, toSave, "Background saving")
}

func (p *Persister) bgrewriteaof(c *command.Call) error {
	if p.running(toRewrite) {
		return command.Error("ERR Background append only file rewriting already in progress")
	}
	return p.startOrSchedule(c, toRewrite, "Background append only file rewriting")
}

func (p *Persister) startOrSchedule(c *command.Call, g goal, what string) error {
	if p.job != nil || p.Keyspace.Effects.InGroup() {
		p.recordOf(g).scheduled = true
		c.Reply.Status(what + " scheduled")
		return nil
	}
	p.startJob(g, inBackground)
	if p.job == nil {
		return command.Errorf("%s failed: %s", what, cause(p.recordOf(g).err))
	}
	c.Reply.Status(what + " started")
	return nil
}

func (p *Persister) lastsave(c *command.Call) error {
	c.Reply.Int64(p.lastSaveUnix)
	return nil
}
