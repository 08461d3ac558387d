package server

import (
	"slices"

	"github.com/redglass/redglass/command"
)

func (s *Server) clientCommands() command.Family {
	const flags = always | command.NoScript
	return command.Family{Group: "connection", Categories: command.CatConnection, Specs: []*command.Spec{
		{Name: "client", Arity: -2, Summary: "Look at connections, and control them.", Subcommands: []*command.Spec{
			{Name: "id", Arity: 2, Flags: flags, Run: s.onClient((*client).getID),
				Summary: "Get this connection's number."},
			{Name: "getname", Arity: 2, Flags: flags, Run: s.onClient((*client).getName),
				Summary: "Get this connection's name."},
			{Name: "setname", Arity: 3, Flags: flags, Run: s.onClient((*client).setName),
				Syntax: "name", Summary: "Name this connection."},
			{Name: "setinfo", Arity: 4, Flags: flags, Run: s.onClient((*client).setInfo),
				Syntax: "<LIB-NAME name|LIB-VER version>", Summary: "Say which library this connection is from."},
			{Name: "no-evict", Arity: 3, Flags: flags | command.Admin, Run: s.onClient(setFlag(func(c *client) *bool { return &c.noEvict })),
				Syntax: "<ON|OFF>", Summary: "Exempt this connection from maxmemory-clients."},
			{Name: "no-touch", Arity: 3, Flags: flags, Run: s.onClient(setFlag(func(c *client) *bool { return &c.noTouch })),
				Syntax: "<ON|OFF>", Summary: "Have this connection's commands not count as uses of keys."},
			{Name: "reply", Arity: 3, Flags: flags, Run: s.onClient((*client).setReplyMode),
				Syntax: "<ON|OFF|SKIP>", Summary: "Do without replies, or without the next."},
			{Name: "info", Arity: 2, Flags: flags, Run: s.onClient((*client).info),
				Summary: "Describe this connection."},
			{Name: "list", Arity: -2, Flags: flags | command.Admin, Run: s.listClients,
				Syntax: "[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>|ID id...]", Summary: "Describe connections."},
			{Name: "kill", Arity: -3, Flags: flags | command.Admin, Run: s.onClient((*client).kill),
				Syntax:  "<ip:port|<ID id|TYPE type|USER username|ADDR ip:port|LADDR ip:port|SKIPME <YES|NO>|MAXAGE seconds>...>",
				Summary: "Close the connections that pass all the filters."},
			{Name: "unblock", Arity: -3, Flags: flags | command.Admin, Run: s.unblockClient,
				Syntax: "id [TIMEOUT|ERROR]", Summary: "End a connection's wait for a key."},
			{Name: "pause", Arity: -3, Flags: flags | command.Admin, Run: s.pause.start,
				Syntax: "milliseconds [WRITE|ALL]", Summary: "Hold up all commands for a while, or only writes."},
			{Name: "unpause", Arity: 2, Flags: flags | command.Admin, Run: s.pause.stop,
				Summary: "End a pause."},

			{Name: "tracking", Arity: -3, Flags: flags, Run: s.onClient((*client).setTracking),
				Syntax:  "<ON|OFF> [REDIRECT id] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
				Summary: "Be told when keys change that this connection has read."},
			{Name: "caching", Arity: 3, Flags: flags, Run: s.onClient((*client).setCaching),
				Syntax: "<YES|NO>", Summary: "Say whether to track the keys of the next command."},
			{Name: "getredir", Arity: 2, Flags: flags, Run: s.onClient((*client).getRedirect),
				Summary: "Get the number of the connection that is told instead."},
			{Name: "trackinginfo", Arity: 2, Flags: flags, Run: s.onClient((*client).trackingInfo),
				Summary: "Get this connection's settings for tracking."},
		}},
	}}
}

func (c *client) getID(call *command.Call) error {
	call.Reply.Int(c.id)
	return nil
}

func (c *client) getName(call *command.Call) error {
	if c.name == "" {
		call.Reply.Null()
	} else {
		call.Reply.BulkString(c.name)
	}
	return nil
}

// checkLabel refuses text that could pass for other fields in CLIENT LIST.
func checkLabel(what string, text []byte) error {
	if slices.ContainsFunc(text, func(b byte) bool { return b < '!' || b > '~' }) {
		return command.Errorf("%s cannot contain spaces, newlines or special characters.", what)
	}
	return nil
}

func setLabel(call *command.Call, label *string, what string, text []byte) error {
	err := checkLabel(what, text)
	if err == nil {
		*label = string(text)
		call.Reply.OK()
	}
	return err
}

func (c *client) setName(call *command.Call) error {
	return setLabel(call, &c.name, "Client names", call.Args[2])
}

func (c *client) setInfo(call *command.Call) error {
	switch attribute := call.Args[2]; {
	case command.Is(attribute, "lib-name"):
		return setLabel(call, &c.libName, string(attribute), call.Args[3])
	case command.Is(attribute, "lib-ver"):
		return setLabel(call, &c.libVer, string(attribute), call.Args[3])
	default:
		return command.Errorf("Unrecognized option '%s'", command.Quote(attribute))
	}
}

func parseOnOff(arg []byte) (on bool, err error) {
	if on = command.Is(arg, "on"); !on && !command.Is(arg, "off") {
		err = command.ErrSyntax
	}
	return on, err
}

func setFlag(flag func(*client) *bool) func(*client, *command.Call) error {
	return func(c *client, call *command.Call) error {
		on, err := parseOnOff(call.Args[2])
		if err == nil {
			*flag(c) = on
			call.Reply.OK()
		}
		return err
	}
}

func (c *client) setReplyMode(call *command.Call) error {
	switch mode := call.Args[2]; {
	case command.Is(mode, "on"):
		c.replies = replyOn
	case command.Is(mode, "off"):
		c.replies = replyOff
	case !command.Is(mode, "skip"):
		return command.ErrSyntax
	case c.replies != replyOff:
		c.replies = skipNext
	}
	call.Reply.OK() // which only ON lets through
	return nil
}

func (c *client) info(call *command.Call) error {
	c.describe(&c.server.report)
	call.Reply.VerbatimBytes(c.server.report.Take())
	return nil
}
