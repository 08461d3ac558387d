package server

import "github.com/redglass/redglass/command"

// scripts runs Lua for clients.
type scripts struct{ server *Server }

func (x *scripts) init(s *Server) { x.server = s }

func (x *scripts) commands() command.Family { return command.Family{} }

// busyError is the reply to other clients while a script runs long.
func (x *scripts) busyError() error { return command.Error("BUSY") }

func (x *scripts) close() {}
