package server

import "github.com/redglass/redglass/command"

// scripts runs Lua for clients.
type scripts struct{ server *Server }

func (x *scripts) init(s *Server) { x.server = s }

func (x *scripts) commands() command.Family {
	return command.Family{Group: "scripting", Categories: command.CatScripting, Specs: []*command.Spec{
		{Name: "script", Arity: -2, Summary: "Manage the cache of scripts.", Subcommands: []*command.Spec{
			{Name: "flush", Arity: -2, Flags: command.NoScript, Run: x.flush,
				Syntax: "[ASYNC|SYNC]", Summary: "Forget all scripts."},
		}},
		{Name: "function", Arity: -2, Summary: "Manage libraries of functions.", Subcommands: []*command.Spec{
			{Name: "flush", Arity: -2, Flags: command.Write | command.NoScript, Run: x.flush,
				Syntax: "[ASYNC|SYNC]", Summary: "Delete all libraries."},
		}},
	}}
}

func (x *scripts) flush(call *command.Call) error {
	call.Reply.OK()
	return nil
}

// busyError is the reply to other clients while a script runs long.
func (x *scripts) busyError() error { return command.Error("BUSY") }

func (x *scripts) close() {}
