package server

import (
	"bytes"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/server/acl"
)

// onClient makes a handler of a method of the client whose command is running.
func (s *Server) onClient(run func(*client, *command.Call) error) func(*command.Call) error {
	return func(call *command.Call) error { return run(s.dispatcher.current, call) }
}

// always is the flags of a command that needs no data.
const always = command.Loading | command.Stale

func (s *Server) connectionCommands() command.Family {
	const handshake = always | command.NoScript | command.Fast | command.NoAuth | command.AllowBusy
	const leaves = command.NotQueued | command.WhileSubscribed
	return command.Family{Group: "connection", Categories: command.CatConnection, Specs: []*command.Spec{
		{Name: "ping", Arity: -1, Flags: command.Fast | command.WhileSubscribed, Run: s.onClient((*client).ping),
			Syntax: "[message]", Summary: "See whether the server answers."},
		{Name: "echo", Arity: 2, Flags: always | command.Fast, Run: echo,
			Syntax: "message", Summary: "Get a string back."},
		{Name: "auth", Arity: -2, Flags: handshake, Run: s.onClient((*client).auth),
			Syntax: "[username] password", Summary: "Log in, as the default user or another."},
		{Name: "hello", Arity: -1, Flags: handshake, Run: s.onClient((*client).hello),
			Syntax: "[protover [AUTH username password] [SETNAME name]]", Summary: "Choose RESP2 or RESP3, and learn about the server."},
		{Name: "reset", Arity: 1, Flags: handshake | leaves, Run: s.onClient((*client).resetCommand),
			Summary: "Put the connection as it was at first."},
		{Name: "quit", Arity: -1, Flags: handshake | leaves, Run: s.onClient((*client).quit),
			Summary: "Close the connection."},
	}}
}

func (c *client) ping(call *command.Call) error {
	switch {
	case len(call.Args) > 2:
		return call.Spec.ArityError()
	case c.subscribed() && !call.Reply.RESP3: // it expects nothing but messages
		call.Reply.Array(2)
		call.Reply.BulkString("pong")
		call.Reply.Bulk(bytes.Join(call.Args[1:], nil))
	case len(call.Args) == 2:
		return echo(call)
	default:
		call.Reply.Status("PONG")
	}
	return nil
}

func echo(call *command.Call) error {
	call.Reply.Bulk(call.Args[1])
	return nil
}

func (c *client) auth(call *command.Call) error {
	user, password := []byte(acl.DefaultName), call.Args[len(call.Args)-1]
	switch {
	case len(call.Args) > 3:
		return command.ErrSyntax
	case len(call.Args) == 3:
		user = call.Args[1]
	case !c.server.hasPassword():
		return command.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	err := c.authenticate(call, user, password)
	if err == nil {
		call.Reply.OK()
	}
	return err
}

// A greeting is the arguments of HELLO. Those that were not given are zero.
type greeting struct {
	protocol             int64
	user, password, name []byte
}

func parseGreeting(opts command.Options) (g greeting, err error) {
	if opts.More() {
		var isInt bool
		g.protocol, isInt = scalar.ParseInt(opts.Next())
		if !isInt {
			return g, command.Error("ERR Protocol version is not an integer or out of range")
		}
		if g.protocol != 2 && g.protocol != 3 {
			return g, command.Error("NOPROTO unsupported protocol version")
		}
	}
	for opts.More() && err == nil {
		switch {
		case opts.Take("auth", 2):
			g.user, g.password = opts.Next(), opts.Next()
		case opts.Take("setname", 1):
			g.name = opts.Next()
			err = checkLabel("Client names", g.name)
		default:
			err = command.Errorf("Syntax error in HELLO option '%s'", command.Quote(opts.Next()))
		}
	}
	return g, err
}

func (c *client) hello(call *command.Call) error {
	g, err := parseGreeting(call.Args[1:])
	if err == nil && g.user != nil {
		err = c.authenticate(call, g.user, g.password)
	}
	if err != nil {
		return err
	}
	if c.mustAuthenticate() {
		return command.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
			"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP " +
			"protocol version at the same time")
	}
	if g.name != nil {
		c.name = string(g.name)
	}
	if g.protocol != 0 {
		c.reply.RESP3 = g.protocol == 3
	}

	w := call.Reply
	words := func(words ...string) {
		for _, word := range words {
			w.BulkString(word)
		}
	}
	rest := []string{"mode", c.server.mode(), "role", "master", "modules"}
	switch {
	case c.server.sentinel != nil:
		rest = []string{"mode", "sentinel", "modules"}
	case c.server.replication.Following():
		rest[3] = "replica"
	}
	w.Map(5 + len(rest)/2)
	words("server", "redis", "version", RedisVersion, "proto")
	w.Int(c.protocol())
	words("id")
	w.Int(c.id)
	words(rest...)
	w.Array(0)
	return nil
}

func (c *client) protocol() int {
	if c.reply.RESP3 {
		return 3
	}
	return 2
}

func (c *client) resetCommand(call *command.Call) error {
	c.endTransaction()
	c.reset()
	call.DB = c.db
	call.Reply.Status("RESET")
	return nil
}

func (c *client) quit(call *command.Call) error {
	call.Reply.OK()
	c.state = closing
	return nil
}
