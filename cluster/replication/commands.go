package replication

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
)

// Commands are those of replication.
func (n *Node) Commands() command.Family {
	const (
		admin   = command.Admin | command.NoScript
		follows = admin | command.Stale | command.NoAsyncLoading
		syncs   = admin | command.NoMulti | command.NoAsyncLoading
		always  = command.Loading | command.Stale
	)
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "replicaof", Arity: 3, Flags: follows, Run: n.replicaOfCommand,
			Syntax: "<host port|NO ONE>", Summary: "Follow a primary, or become one."},
		{Name: "slaveof", Arity: 3, Flags: follows, Run: n.replicaOfCommand,
			Syntax: "<host port|NO ONE>", Summary: "The old name of REPLICAOF."},
		{Name: "role", Arity: 1, Flags: always | command.NoScript | command.Fast, Categories: command.CatAdmin | command.CatDangerous, Run: n.role,
			Summary: "Say whether this is a primary or a replica, and how far replication has got."},
		{Name: "failover", Arity: -1, Flags: admin | command.Stale, Run: n.failoverCommand,
			Syntax: "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]", Summary: "Change places with a replica, and lose no write."},
		{Name: "wait", Arity: 3, Flags: command.Blocking, Group: "generic", Categories: command.CatConnection, Run: n.wait,
			Syntax: "numreplicas timeout", Summary: "Wait until so many replicas have this client's writes."},
		{Name: "waitaof", Arity: 4, Flags: command.Blocking, Group: "generic", Categories: command.CatConnection, Run: n.waitAOF,
			Syntax: "numlocal numreplicas timeout", Summary: "Wait until they are on disk, here or on so many replicas."},
		{Name: "psync", Arity: -3, Flags: syncs, Run: n.sync,
			Syntax: "replicationid offset", Summary: "For a replica: get the stream from an offset on, or else a snapshot first."},
		{Name: "sync", Arity: 1, Flags: syncs, Run: n.sync,
			Summary: "For a replica: get a snapshot, and then the stream."},
		{Name: "replconf", Arity: -1, Flags: admin | always | command.AllowBusy, Run: n.replconf,
			Syntax: "[<option value>...]", Summary: "For a replica: say what it can do, and how far it has got."},
	}}
}

func (n *Node) replicaOfCommand(call *command.Call) error {
	port, isInt := scalar.ParseInt(call.Args[2])
	switch primary := (config.Address{Host: string(call.Args[1]), Port: int(port)}); {
	case n.config.Cluster.Enabled:
		return command.Error("ERR REPLICAOF not allowed in cluster mode.")
	case n.failover.state != noFailover:
		return command.Error("ERR REPLICAOF not allowed while failing over.")
	case command.Is(call.Args[1], "no") && command.Is(call.Args[2], "one"):
		n.Follow(config.Address{})
	case !isInt || port < 0 || port > 65535:
		return command.Error("ERR Invalid master port")
	case !isWord(call.Args[1]):
		return command.Error("ERR Invalid master host")
	case n.follows(primary):
		call.Reply.Status("OK Already connected to specified master")
		return nil
	default:
		n.follow(primary)
	}
	call.Reply.OK()
	return nil
}

// isWord reports whether a host can stand in INFO and in the configuration file.
func isWord(host []byte) bool {
	return len(host) > 0 && !bytes.ContainsFunc(host, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`,="'`, c) })
}

func (n *Node) replconf(call *command.Call) error {
	if len(call.Args)%2 == 0 {
		return command.ErrSyntax
	}
	c := n.Host.Caller()
	for opts := command.Options(call.Args[1:]); opts.More(); {
		switch {
		case opts.Take("ack", 1):
			n.acknowledged(n.replicaOf(c), opts)
			return nil
		case opts.Take("getack", 1):
			if n.link != nil {
				n.link.ackDue = true
			}
			return nil
		}
		if err := n.greetingOf(c).set(opts.Next(), opts.Next()); err != nil {
			return err
		}
	}
	call.Reply.OK()
	return nil
}

func (g *greeting) set(option, value []byte) (err error) {
	const maxHostLen = 255
	switch string(bytes.ToLower(option)) {
	case "listening-port":
		g.port, err = command.ParseInt(value)
	case "ip-address":
		if len(value) > maxHostLen {
			return command.Errorf("REPLCONF ip-address provided by replica instance is too long: %d bytes", len(value))
		}
		if !isWord(value) {
			return command.Error("ERR REPLCONF ip-address provided by replica instance is no address")
		}
		g.ip = string(value)
	case "capa": // one that we do not know is no error
		g.takesMark = g.takesMark || command.Is(value, "eof")
		g.takesNewID = g.takesNewID || command.Is(value, "psync2")
		g.isRedglass = g.isRedglass || command.Is(value, "redglass")
	case "version": // Valkey's
		major, _, _ := bytes.Cut(value, []byte("."))
		number, _ := scalar.ParseInt(major)
		g.isValkey9 = number >= 9
	case "rdb-only":
		g.onlySnapshot, err = parseSwitch(value)
	case "rdb-filter-only":
		return g.filter(value)
	default:
		return command.Errorf("Unrecognized REPLCONF option: %s", command.Quote(option))
	}
	return err
}

func parseSwitch(arg []byte) (on bool, _ error) {
	number, err := command.ParseInt(arg)
	if err == nil && number != 0 && number != 1 {
		err = command.Error("ERR value is out of range, value must between 0 and 1") // sic, in Redis
	}
	return number == 1, err
}

// filter reads the list of what a snapshot is to hold. redis-cli --replica asks for an empty one, and then the stream.
func (g *greeting) filter(list []byte) error {
	kinds, ok := resp.SplitArgs(list)
	if !ok {
		return command.Error("ERR Missing rdb-filter-only values")
	}
	if i := slices.IndexFunc(kinds, func(kind []byte) bool { return !command.Is(kind, "functions") }); i >= 0 {
		return command.Errorf("Unsupported rdb-filter-only option: %s", command.Quote(kinds[i]))
	}
	g.leaveOut = persist.Omissions{Keys: true, Libraries: len(kinds) == 0}
	return nil
}

func (n *Node) role(call *command.Call) error {
	w := call.Reply
	if l := n.link; l != nil {
		w.Array(5)
		w.BulkString("slave")
		w.BulkString(l.primary.Host)
		w.Int(l.primary.Port)
		w.BulkString(cmp.Or(map[linkState]string{connecting: "connecting", shakingHands: "handshake", syncing: "sync", connected: "connected"}[l.state], "connect"))
		if l.state == connected {
			w.Int64(n.offset)
		} else {
			w.Int(-1)
		}
		return nil
	}
	w.Array(3)
	w.BulkString("master")
	w.Int64(n.offset)
	w.Array(n.count(func(*replica) bool { return true }))
	for _, r := range n.replicas {
		if r.state == online {
			w.Array(3)
			w.BulkString(r.ip)
			w.BulkString(strconv.Itoa(r.port))
			w.Value(scalar.Int(max(r.acked, 0)))
		}
	}
	return nil
}
