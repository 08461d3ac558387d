package server

import "github.com/redglass/redglass/command"

// access is who may do what.
type access struct{ server *Server }

// A login is who a client is.
type login struct{ authenticated bool }

func (a *access) init(s *Server) error {
	a.server = s
	return nil
}

func (a *access) commands() command.Family { return command.Family{} }

// logOut makes the client what a new one is.
func (c *client) logOut() { c.login.authenticated = c.server.config.RequirePass == "" }

func (c *client) mustAuthenticate() bool {
	return !c.login.authenticated && c.server.config.RequirePass != ""
}

// permit returns an error if the client's user may not run a command.
func (c *client) permit(*command.Spec, [][]byte, origin) error { return nil }

func (c *client) mayReadKeys() bool { return true }

func (c *client) userName() string { return defaultUser }

func (s *Server) hasUser(name string) bool { return name == defaultUser }

// hasPassword is false if anybody who connects may give commands.
func (s *Server) hasPassword() bool { return s.config.RequirePass != "" }
