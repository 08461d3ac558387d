package server

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
)

func (s *Server) adminCommands() command.Family {
	const admin = always | command.Admin | command.NoScript
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "info", Arity: -1, Flags: always, Categories: command.CatDangerous, Run: s.info,
			Syntax: "[section...]", Summary: "Get figures about the server."},
		{Name: "time", Arity: 1, Flags: always | command.Fast, Run: s.time,
			Summary: "Get the server's time, as Unix seconds and microseconds."},
		{Name: "shutdown", Arity: -1, Flags: admin | command.NoMulti | command.AllowBusy, Run: s.shutdown,
			Syntax: "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", Summary: "Save the data, and stop the server."},
	}}
}

func (s *Server) resetStats(call *command.Call) error {
	s.stats = stats{}
	s.limiter.resetStats()
	s.defragger.resetStats()
	s.persister.ResetStats()
	s.keyspace.Stats = keyspace.Stats{Changes: s.keyspace.Stats.Changes}
	call.Reply.OK()
	return nil
}

func (s *Server) time(call *command.Call) error {
	now := s.Now()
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
	case abort:
		return command.Error("ERR No shutdown in progress.")
	}
	s.Log.Info("Stopping at a client's request", "id", s.dispatcher.current.id)
	if s.stop(config.ShutdownFlags{Save: save, NoSave: noSave, Force: force}) != nil {
		return command.Error("ERR Errors trying to SHUTDOWN. Check logs.")
	}
	return nil // as in Redis there is no reply: the connection closes
}
