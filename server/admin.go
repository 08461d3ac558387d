package server

import (
	"github.com/redglass/redglass/cluster/replication"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
)

func (s *Server) adminCommands() command.Family {
	const admin = always | command.Admin | command.NoScript
	const module = command.Admin | command.NoScript | command.NoAsyncLoading
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "info", Arity: -1, Flags: always, Categories: command.CatDangerous, Run: s.info,
			Syntax: "[section...]", Summary: "Get figures about the server."},
		{Name: "time", Arity: 1, Flags: always | command.Fast, Run: s.time,
			Summary: "Get the server's time, as Unix seconds and microseconds."},
		{Name: "shutdown", Arity: -1, Flags: admin | command.NoMulti | command.AllowBusy, Run: s.shutdown,
			Syntax: "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", Summary: "Save the data, and stop the server."},
		{Name: "debug", Arity: -2, Flags: debugFlags, FlagsOf: s.flagsOfDebug, Run: s.debug,
			Syntax: "subcommand [argument...]", Summary: "Look inside the server, or test it. DEBUG HELP says how."},
		{Name: "lolwut", Arity: -1, Flags: command.ReadOnly | command.Fast, Run: lolwut,
			Syntax: "[VERSION version]", Summary: "Get a picture, and the server's version."},
		{Name: "module", Arity: -2, Summary: "Look at modules, of which there are none.", Subcommands: []*command.Spec{
			{Name: "list", Arity: 2, Flags: module &^ command.NoAsyncLoading, Run: listModules,
				Summary: "Get an empty list."},
			{Name: "load", Arity: -3, Flags: module, Run: refuseModule,
				Syntax: "path [argument...]", Summary: "Get an error: modules cannot run here."},
			{Name: "loadex", Arity: -3, Flags: module, Run: refuseModule,
				Syntax: "path [CONFIG name value]... [ARGS argument...]", Summary: "Get an error: modules cannot run here."},
			{Name: "unload", Arity: 3, Flags: module, Run: refuseModule,
				Syntax: "name", Summary: "Get an error: modules cannot run here."},
		}},
	}}
}

func (s *Server) resetStats(call *command.Call) error {
	s.stats = stats{}
	s.observer.resetStats()
	clear(s.access.log.Denied[:])
	s.scripts.ResetStats()
	s.limiter.resetStats()
	s.defragger.resetStats()
	s.persister.ResetStats()
	s.replication.Stats = replication.Stats{}
	if s.cluster != nil {
		s.cluster.logic.ResetStats()
	}
	s.keyspace.Stats = keyspace.Stats{Changes: s.keyspace.Stats.Changes, ExpiredInFile: s.keyspace.Stats.ExpiredInFile}
	call.Reply.OK()
	return nil
}

func listModules(call *command.Call) error {
	call.Reply.Array(0)
	return nil
}

func refuseModule(*command.Call) error {
	return command.Error("ERR Redglass is written in Go, and cannot run Redis's C modules")
}

func (s *Server) time(call *command.Call) error {
	now := s.Clock.wall()
	call.Reply.Array(2)
	call.Reply.Value(scalar.Int(now.Unix()))
	call.Reply.Value(scalar.Int(int64(now.Nanosecond() / 1000)))
	return nil
}

func (s *Server) shutdown(call *command.Call) error {
	var save, noSave, now, force, abort bool
	for opts := command.Options(call.Args[1:]); opts.More(); {
		switch {
		case opts.Take("save", 0):
			save = true
		case opts.Take("nosave", 0):
			noSave = true
		case opts.Take("now", 0):
			now = true
		case opts.Take("force", 0):
			force = true
		case opts.Take("abort", 0):
			abort = true
		default:
			return command.ErrSyntax
		}
	}
	switch {
	case save && noSave || abort && (save || noSave || now || force):
		return command.ErrSyntax
	case abort && s.pendingStop == nil:
		return command.Error("ERR No shutdown in progress.")
	case abort:
		s.Log.Info("The stop is called off")
		s.callOffStop()
		call.Reply.OK()
		return nil
	case s.dispatcher.busy != nil && !noSave:
		return s.scripts.busyError()
	}
	return s.stopFor(s.dispatcher.current, config.ShutdownFlags{Save: save, NoSave: noSave, Now: now, Force: force})
}
