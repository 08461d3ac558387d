package server

import (
	"fmt"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
)

// A slowlog keeps the latest commands that took long. Its counterpart is slowlog.c.
type slowlog struct {
	threshold time.Duration
	maxLen    int

	entries []slowEntry // oldest first
	added   int         // ever
}

type slowEntry struct {
	id            int
	at            int64 // Unix seconds
	took          time.Duration
	args          []string
	address, name string
}

func (l *slowlog) configure(cfg *config.Config) {
	l.threshold, l.maxLen = never, cfg.SlowlogMaxLen
	if cfg.SlowlogLogSlowerThan >= 0 && l.maxLen > 0 {
		l.threshold = duration(cfg.SlowlogLogSlowerThan, time.Microsecond)
	}
	l.trim()
}

// duration does not overflow.
func duration(n int, unit time.Duration) time.Duration {
	return min(time.Duration(n), never/unit) * unit
}

func newSlowEntry(c *client, spec *command.Spec, args [][]byte, took time.Duration, failed bool) slowEntry {
	const maxArgs, maxArgLen = 32, 128
	e := slowEntry{at: c.server.Clock.wall().Unix(), took: took, address: c.address(c.conn.RemoteAddr), name: c.name}
	for i := range min(len(args), maxArgs) {
		switch arg := shown(spec, args, i, failed); {
		case i == maxArgs-1 && len(args) > maxArgs:
			e.args = append(e.args, fmt.Sprintf("... (%d more arguments)", len(args)-i))
		case len(arg) > maxArgLen:
			e.args = append(e.args, fmt.Sprintf("%s... (%d more bytes)", arg[:maxArgLen], len(arg)-maxArgLen))
		default:
			e.args = append(e.args, string(arg))
		}
	}
	return e
}

func (l *slowlog) add(e slowEntry) {
	e.id = l.added
	l.added, l.entries = l.added+1, append(l.entries, e)
	l.trim()
}

func (l *slowlog) trim() {
	excess := max(len(l.entries)-l.maxLen, 0)
	clear(l.entries[:excess])
	l.entries = l.entries[excess:]
}

func (l *slowlog) command() *command.Spec {
	const flags = always | command.Admin
	return &command.Spec{Name: "slowlog", Arity: -2, Summary: "Look at the commands that took long.", Subcommands: []*command.Spec{
		{Name: "get", Arity: -2, Flags: flags, Run: l.get,
			Syntax: "[count]", Summary: "Get the latest 10 slow commands, or so many, or with -1 all."},
		{Name: "len", Arity: 2, Flags: flags, Run: l.len,
			Summary: "Count the slow commands that are kept."},
		{Name: "reset", Arity: 2, Flags: flags, Run: l.reset,
			Summary: "Forget the slow commands."},
	}}
}

func (l *slowlog) get(call *command.Call) (err error) {
	count := 10
	if len(call.Args) > 3 {
		return call.SubcommandSyntaxError()
	}
	if len(call.Args) == 3 {
		if count, err = command.ParseInt(call.Args[2]); err != nil || count < -1 {
			return command.Error("ERR count should be greater than or equal to -1")
		}
	}
	if count < 0 || count > len(l.entries) {
		count = len(l.entries)
	}
	w := call.Reply
	w.Array(count)
	for i := range count {
		e := &l.entries[len(l.entries)-1-i]
		w.Array(6)
		w.Int(e.id)
		w.Int64(e.at)
		w.Int64(e.took.Microseconds())
		w.Array(len(e.args))
		for _, arg := range e.args {
			w.BulkString(arg)
		}
		w.BulkString(e.address)
		w.BulkString(e.name)
	}
	return nil
}

func (l *slowlog) len(call *command.Call) error {
	call.Reply.Int(len(l.entries))
	return nil
}

func (l *slowlog) reset(call *command.Call) error {
	l.entries = nil
	call.Reply.OK()
	return nil
}
