package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
)

// monitors are the clients that have sent MONITOR. Each gets a line for every command, once it has
// run: the time, the database, the client and the arguments.
//
//	+1700000000.123456 [0 127.0.0.1:50312] "SET" "greeting" "hello\n"
type monitors struct {
	clients []*client
	line    []byte
}

func (o *observer) monitorCommand() *command.Spec {
	return &command.Spec{Name: "monitor", Arity: 1, Flags: always | command.Admin | command.NoScript, Run: o.monitor,
		Summary: "Be shown every command that the server runs."}
}

func (o *observer) monitor(call *command.Call) error {
	if !call.MayWait {
		return command.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if c := o.server.dispatcher.current; !c.monitoring { // if it is, Redis gives no reply
		c.monitoring, o.monitors.clients = true, append(o.monitors.clients, c)
		o.setNotable()
		call.Reply.OK()
	}
	return nil
}

func (m *monitors) remove(c *client) {
	c.monitoring, m.clients = false, slices.DeleteFunc(m.clients, func(other *client) bool { return other == c })
}

// show gives the monitors a command. As in Redis they see none of an administrator's, and a blocked
// one only when it first runs.
func (o *observer) show(c *client, call *command.Call, from origin, failed bool) {
	const maxKept = 64 << 10 // bytes
	m := &o.monitors
	if len(m.clients) == 0 || call.Spec.Flags&command.Admin != 0 || from == fromWait {
		return
	}
	who := "lua"
	switch {
	case from == fromScript:
	case c.conn.LocalAddr.Network() == "unix":
		who = "unix:" + c.conn.LocalAddr.String()
	default:
		who = c.conn.RemoteAddr.String()
	}
	now := o.server.Clock.wall()
	line := fmt.Appendf(m.line[:0], "+%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, call.DB.ID(), who)
	for i := range call.Args {
		line = appendQuoted(append(line, ' '), shown(call.Spec, call.Args, i, failed))
	}
	line = append(line, "\r\n"...)
	for _, monitor := range m.clients {
		monitor.pushes().Raw(line)
	}
	if cap(line) <= maxKept {
		m.line = line
	}
}

// appendQuoted is Redis's sdscatrepr. strconv's quoting has other escapes, which tools do not expect.
func appendQuoted(to, text []byte) []byte {
	const special, letters, hex = "\\\"\n\r\t\a\b", `\"nrtab`, "0123456789abcdef"
	to = append(to, '"')
	for _, b := range text {
		if ' ' <= b && b <= '~' && b != '\\' && b != '"' {
			to = append(to, b)
		} else if i := strings.IndexByte(special, b); i >= 0 {
			to = append(to, '\\', letters[i])
		} else {
			to = append(to, '\\', 'x', hex[b>>4], hex[b&15])
		}
	}
	return append(to, '"')
}

// lagsAsMonitor reports whether a monitor has too much unsent. It counts as a normal client, and those
// have no limit by default, since their requests can be made to wait. Others' requests cannot, so it
// then has a replica's.
func (c *client) lagsAsMonitor() bool {
	limit := c.server.config.OutputBufferLimits.Replica.Hard
	return c.monitoring && c.outputLimit().Hard == 0 && limit > 0 && int64(c.conn.Unsent()) >= limit
}
