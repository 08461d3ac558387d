package server

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
)

func (s *Server) configCommands() command.Family {
	const admin = always | command.Admin | command.NoScript
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "config", Arity: -2, Summary: "Read and change settings.", Subcommands: []*command.Spec{
			{Name: "get", Arity: -3, Flags: admin, Run: s.configGet,
				Syntax: "pattern...", Summary: "Get the settings whose names match."},
			{Name: "set", Arity: -4, Flags: admin, Run: s.configSet,
				Syntax: "<name value>...", Summary: "Change settings: all of them, or none."},
			{Name: "resetstat", Arity: 2, Flags: admin, Run: s.resetStats,
				Summary: "Set INFO's counters to zero."},
		}},
	}}
}

func (s *Server) configGet(call *command.Call) error {
	var patterns []string
	for _, arg := range call.Args[2:] {
		patterns = append(patterns, string(arg))
	}
	pairs := s.config.Get(patterns...)
	call.Reply.Map(len(pairs))
	for _, p := range pairs {
		call.Reply.BulkString(p.Name)
		call.Reply.BulkString(p.Value)
	}
	return nil
}

func (s *Server) configSet(call *command.Call) error {
	if len(call.Args)%2 != 0 {
		return command.ErrSyntax
	}
	var pairs []config.Pair
	for i := 2; i < len(call.Args); i += 2 {
		pairs = append(pairs, config.Pair{Name: string(call.Args[i]), Value: string(call.Args[i+1])})
	}
	changed, err := s.config.With(pairs...)
	if err != nil {
		return command.Errorf("%v", err)
	}
	if changed.MaxClients != s.config.MaxClients && changed.MaxClients > s.clientsThatFit() {
		return command.Errorf("CONFIG SET failed (possibly related to argument 'maxclients') - The operating system is "+
			"not able to handle the specified number of clients, try with %d", s.clientsThatFit())
	}
	if changed.AppendOnly != s.config.AppendOnly && s.persister.Loading() {
		return errLoading
	}
	if err := s.persister.Configure(changed); err != nil {
		return command.Errorf("CONFIG SET failed (possibly related to argument 'appendonly') - %v", err)
	}
	s.configure(changed)
	call.Reply.OK()
	return nil
}
