package server

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/scalar"
)

// The subcommands of CLIENT that are about other connections.

// A clientFilter picks clients.
type clientFilter func(*client) bool

// pick returns the clients that pass all the filters, oldest first.
func (s *Server) pick(filters ...clientFilter) (picked []*client) {
	for _, c := range s.clients {
		if !slices.ContainsFunc(filters, func(passes clientFilter) bool { return !passes(c) }) {
			picked = append(picked, c)
		}
	}
	slices.SortFunc(picked, func(a, b *client) int { return a.id - b.id })
	return picked
}

func ofType(name []byte) (clientFilter, error) {
	switch {
	case command.Is(name, "normal"):
		return func(c *client) bool { return !c.subscribed() && c.role == ordinary }, nil
	case command.Is(name, "pubsub"):
		return (*client).subscribed, nil
	case command.Is(name, "master"):
		return func(c *client) bool { return c.role == ourPrimary }, nil
	case command.Is(name, "replica"), command.Is(name, "slave"):
		return func(c *client) bool { return c.role == ourReplica }, nil
	}
	return nil, command.Errorf("Unknown client type '%s'", command.Quote(name))
}

func (s *Server) listClients(call *command.Call) error {
	var clients []*client
	switch opts := command.Options(call.Args[2:]); {
	case !opts.More():
		clients = s.pick()
	case len(opts) == 2 && opts.Take("type", 1):
		filter, err := ofType(opts.Next())
		if err != nil {
			return err
		}
		clients = s.pick(filter)
	case opts.Take("id", 1):
		for _, arg := range opts {
			id, isInt := scalar.ParseInt(arg)
			if !isInt {
				return command.Error("ERR Invalid client ID")
			}
			if c := s.clients[int(id)]; c != nil {
				clients = append(clients, c)
			}
		}
	default:
		return command.ErrSyntax
	}
	for _, c := range clients {
		c.describe(&s.report)
	}
	call.Reply.VerbatimBytes(s.report.Take())
	return nil
}

func (c *client) kill(call *command.Call) error {
	oldForm := len(call.Args) == 3
	opts := command.Options(call.Args[2:])
	if oldForm {
		opts = command.Options{[]byte("addr"), opts[0], []byte("skipme"), []byte("no")}
	}
	filters, err := c.parseKill(opts)
	if err != nil {
		return err
	}
	doomed := c.server.pick(filters...)
	for _, other := range doomed {
		other.disconnect()
	}
	switch {
	case !oldForm:
		call.Reply.Int(len(doomed))
	case len(doomed) == 0:
		return command.Error("ERR No such client")
	default:
		call.Reply.OK()
	}
	return nil
}

func (c *client) parseKill(opts command.Options) ([]clientFilter, error) {
	filters := map[string]clientFilter{"skipme": func(other *client) bool { return other != c }} // the last of each kind counts
	for opts.More() {
		if len(opts) < 2 {
			return nil, command.ErrSyntax
		}
		kind := strings.ToLower(string(opts.Next()))
		filter, err := c.killFilter(kind, opts.Next())
		if err != nil {
			return nil, err
		}
		filters[kind] = filter
	}
	return slices.Collect(maps.Values(filters)), nil
}

func (c *client) killFilter(kind string, arg []byte) (clientFilter, error) {
	s, text := c.server, string(arg)
	n, isInt := scalar.ParseInt(arg)
	switch {
	case kind == "id" && n < 1:
		return nil, command.Error("ERR client-id should be greater than 0")
	case kind == "id":
		return func(other *client) bool { return other.id == int(n) }, nil
	case kind == "maxage" && !isInt:
		return nil, command.Error("ERR maxage is not an integer or out of range")
	case kind == "maxage" && n < 1:
		return nil, command.Error("ERR maxage should be greater than 0")
	case kind == "maxage":
		return func(other *client) bool { return other.ageSeconds() >= n }, nil
	case kind == "type":
		return ofType(arg)
	case kind == "addr":
		return func(other *client) bool { return other.address(other.conn.RemoteAddr) == text }, nil
	case kind == "laddr":
		return func(other *client) bool { return other.address(other.conn.LocalAddr) == text }, nil
	case kind == "user" && !s.hasUser(text):
		return nil, command.Errorf("No such user '%s'", command.Quote(arg))
	case kind == "user":
		return func(other *client) bool { return other.userName() == text }, nil
	case kind == "skipme" && (command.Is(arg, "yes") || command.Is(arg, "no")):
		return func(other *client) bool { return other != c || command.Is(arg, "no") }, nil
	}
	return nil, command.ErrSyntax
}

func (s *Server) unblockClient(call *command.Call) error {
	var reason error
	switch opts := command.Options(call.Args[3:]); {
	case len(opts) > 1:
		return call.SubcommandSyntaxError()
	case opts.Take("error", 0):
		reason = command.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	case opts.More() && !opts.Take("timeout", 0):
		return command.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := command.ParseInt(call.Args[2])
	if err != nil {
		return err
	}
	c := s.clients[id]
	wasBlocked := c != nil && c.state == blocked
	if wasBlocked {
		s.blocking.giveUp(c, reason)
	}
	call.Reply.Bool(wasBlocked)
	return nil
}

// A choice is a word of a list, if it applies.
type choice struct {
	word    string
	applies bool
}

func chosen(choices []choice) (words []string) {
	for _, c := range choices {
		if c.applies {
			words = append(words, c.word)
		}
	}
	return words
}

func (c *client) ageSeconds() int64 { return c.server.now()/1000 - c.created/1000 }

// flags are a letter for each way in which the client is not ordinary.
func (c *client) flags() string {
	t := &c.transaction
	return cmp.Or(strings.Join(chosen([]choice{
		{"S", c.role == ourReplica}, {"M", c.role == ourPrimary},
		{"O", c.monitoring}, {"P", c.subscribed()}, {"x", t.open}, {"b", c.state == blocked || c.state == postponed},
		{"t", c.caching.on}, {"R", c.caching.brokenRedirect}, {"B", c.caching.broadcast}, {"d", t.dirty}, {"c", c.state == closing},
		{"U", c.conn.LocalAddr.Network() == "unix"}, {"r", c.readOnly}, {"e", c.noEvict}, {"T", c.noTouch},
	}), ""), "N")
}

// describe writes the client's line in CLIENT LIST. Arguments take no memory of their
// own here, and a client has no fixed reply buffer, so those fields are 0.
func (c *client) describe(r *info.Report) {
	t, names := &c.transaction, &c.subscriptions.names
	events, last, queued := "r", "NULL", -1
	if c.conn.Unsent() > 0 {
		events = "rw"
	}
	if c.lastCommand != nil {
		last = c.lastCommand.Name
	}
	if t.open {
		queued = len(t.queue)
	}
	idle, buffered, held := c.idleSeconds(), c.reader.Buffered(), c.reader.Capacity()
	if c.inTurn {
		idle = 0
	}
	if d := &c.server.dispatcher; d.next > 0 && d.batch[d.next-1].client == c {
		buffered = d.batch[d.next-1].unreadBefore // its requests stay in its input until they have run
	}
	var remote, local [64]byte
	r.Line().Int("id", c.id).
		Bytes("addr", c.appendAddress(remote[:0], c.conn.RemoteAddr)).Bytes("laddr", c.appendAddress(local[:0], c.conn.LocalAddr)).
		Int("fd", c.conn.Descriptor).Text("name", c.name).Int("age", int(c.ageSeconds())).Int("idle", idle).
		Text("flags", c.flags()).Int("db", c.db.ID()).
		Int("sub", len(names[toChannel].m)).Int("psub", len(names[toPattern].m)).Int("ssub", len(names[toShardChannel].m)).
		Int("multi", queued).Int("watch", len(t.watched)).
		Int("qbuf", buffered).Int("qbuf-free", max(held-buffered, 0)).Int("argv-mem", 0).Int("multi-mem", t.bytes).
		Int("rbs", 0).Int("rbp", 0).Int("obl", c.reply.Len()).Int("oll", c.conn.Queued()).
		Int("omem", c.conn.Unsent()+c.server.replication.Owed(peer{c})).Int("tot-mem", c.memory()).
		Text("events", events).Text("cmd", last).Text("user", c.userName()).Int("redir", c.caching.redirection()).
		Int("resp", c.protocol()).Text("lib-name", c.libName).Text("lib-ver", c.libVer).End()
}

func (c *client) address(end net.Addr) string { return string(c.appendAddress(nil, end)) }

// appendAddress prints one end of the connection. On a Unix socket both are its path.
func (c *client) appendAddress(b []byte, end net.Addr) []byte {
	if tcp, isTCP := end.(*net.TCPAddr); isTCP && tcp.IP != nil {
		a := tcp.AddrPort()
		return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()).AppendTo(b)
	}
	if c.conn.LocalAddr.Network() == "unix" {
		return append(b, c.conn.LocalAddr.String()+":0"...)
	}
	return append(b, end.String()...)
}
