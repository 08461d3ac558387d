package server

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/scalar"
)

func (s *Server) clientCommands() command.Family {
	const flags = always | command.NoScript
	return command.Family{Group: "connection", Categories: command.CatConnection, Specs: []*command.Spec{
		{Name: "client", Arity: -2, Summary: "Look at connections.", Subcommands: []*command.Spec{
			{Name: "id", Arity: 2, Flags: flags, Run: s.onClient((*client).getID),
				Summary: "Get this connection's number."},
			{Name: "getname", Arity: 2, Flags: flags, Run: s.onClient((*client).getName),
				Summary: "Get this connection's name."},
			{Name: "setname", Arity: 3, Flags: flags, Run: s.onClient((*client).setName),
				Syntax: "name", Summary: "Name this connection."},
			{Name: "setinfo", Arity: 4, Flags: flags, Run: s.onClient((*client).setInfo),
				Syntax: "<LIB-NAME name|LIB-VER version>", Summary: "Say which library this connection is from."},
			{Name: "no-evict", Arity: 3, Flags: flags | command.Admin, Run: s.onClient((*client).setNoEvict),
				Syntax: "<ON|OFF>", Summary: "Exempt this connection from maxmemory-clients."},
			{Name: "info", Arity: 2, Flags: flags, Run: s.onClient((*client).info),
				Summary: "Describe this connection."},
			{Name: "list", Arity: -2, Flags: flags | command.Admin, Run: s.listClients,
				Syntax: "[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>|ID id...]", Summary: "Describe connections."},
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

func (c *client) setNoEvict(call *command.Call) error {
	on := command.Is(call.Args[2], "on")
	if !on && !command.Is(call.Args[2], "off") {
		return command.ErrSyntax
	}
	c.noEvict = on
	call.Reply.OK()
	return nil
}

func (c *client) info(call *command.Call) error {
	call.Reply.Verbatim(c.describe())
	return nil
}

func (s *Server) listClients(call *command.Call) error {
	ids, err := s.chooseClients(call.Args[2:])
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, id := range ids {
		if c := s.clients[id]; c != nil {
			text.WriteString(c.describe())
		}
	}
	call.Reply.Verbatim(text.String())
	return nil
}

func (s *Server) chooseClients(opts command.Options) (ids []int, err error) {
	switch {
	case len(opts) == 2 && opts.Take("type", 1):
		if slices.ContainsFunc([]string{"master", "replica", "slave", "pubsub"}, func(t string) bool { return command.Is(opts[0], t) }) {
			return nil, nil
		}
		if !command.Is(opts[0], "normal") {
			return nil, command.Errorf("Unknown client type '%s'", command.Quote(opts[0]))
		}
	case opts.Take("id", 1):
		for _, arg := range opts {
			id, isInt := scalar.ParseInt(arg)
			if !isInt {
				return nil, command.Error("ERR Invalid client ID")
			}
			ids = append(ids, int(id))
		}
		return ids, nil
	case opts.More():
		return nil, command.ErrSyntax
	}
	return slices.Sorted(maps.Keys(s.clients)), nil
}

// describe is the client's line in CLIENT LIST. Arguments take no memory of their
// own here, and a client has no fixed reply buffer, so those fields are 0.
func (c *client) describe() string {
	flags, events, last := "", "r", "NULL"
	if c.conn.LocalAddr.Network() == "unix" {
		flags = "U"
	}
	if c.noEvict {
		flags += "e"
	}
	if c.conn.Unsent() > 0 {
		events = "rw"
	}
	if c.lastCommand != nil {
		last = c.lastCommand.Name
	}
	idle, buffered, held := c.idleSeconds(), c.reader.Buffered(), c.reader.Capacity()
	if c.inTurn {
		idle = 0
	}
	return fmt.Sprintf("id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=0 psub=0 ssub=0 multi=-1 watch=0 "+
		"qbuf=%d qbuf-free=%d argv-mem=0 multi-mem=0 rbs=0 rbp=0 obl=%d oll=%d "+
		"omem=%d tot-mem=%d events=%s cmd=%s user=%s redir=-1 resp=%d lib-name=%s lib-ver=%s\n",
		c.id, c.address(c.conn.RemoteAddr), c.address(c.conn.LocalAddr), c.name, (c.server.now()-c.created)/1000, idle, cmp.Or(flags, "N"), c.db.ID(),
		buffered, max(held-buffered, 0), c.reply.Len(), c.conn.Queued(),
		c.conn.Unsent(), c.memory(), events, last, defaultUser,
		c.protocol(), c.libName, c.libVer)
}

// address prints one end of the connection. On a Unix socket both are its path.
func (c *client) address(end net.Addr) string {
	if c.conn.LocalAddr.Network() == "unix" {
		return c.conn.LocalAddr.String() + ":0"
	}
	return end.String()
}
