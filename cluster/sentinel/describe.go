package sentinel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redglass/redglass/resp"
)

// The commands that only look.

// fields are names and values in turn.
type fields []string

func (f *fields) add(pairs ...string) { *f = append(*f, pairs...) }

func (f *fields) addIf(present bool, name, value string) {
	if present {
		f.add(name, value)
	}
}

func (f fields) write(w *resp.Writer) {
	w.Map(len(f) / 2)
	writeAll(w, f...)
}

func writeList(w *resp.Writer, texts ...string) {
	w.Array(len(texts))
	writeAll(w, texts...)
}

func writeAll(w *resp.Writer, texts ...string) {
	for _, text := range texts {
		w.BulkString(text)
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// age is 0 for what has never happened.
func (s *Sentinel) age(t Millis) Millis {
	if t == 0 {
		return 0
	}
	return s.since(t)
}

func (s *Sentinel) primaryAddress(w *resp.Writer, args []string) error {
	if g := s.group(args[0]); g != nil {
		writeList(w, s.host(g.address()), decimal(g.address().Port))
	} else {
		w.NullArray()
	}
	return nil
}

func (s *Sentinel) myID(w *resp.Writer, _ []string) error {
	w.BulkString(s.id)
	return nil
}

func (s *Sentinel) roleCommand(w *resp.Writer, _ []string) error {
	w.Array(2)
	w.BulkString("sentinel")
	w.Array(len(s.groups))
	for _, g := range s.groups {
		w.BulkString(g.name)
	}
	return nil
}

func (s *Sentinel) listPrimaries(w *resp.Writer, _ []string) error {
	w.Array(len(s.groups))
	for _, g := range s.groups {
		g.primary.describe().write(w)
	}
	return nil
}

func (g *group) describePrimary(w *resp.Writer, _ []string) error {
	g.primary.describe().write(w)
	return nil
}

func (g *group) listReplicas(w *resp.Writer, _ []string) error {
	return list(w, slices.DeleteFunc(slices.Clone(g.replicas), func(r *instance) bool { return !r.announced }))
}

func (g *group) listPeers(w *resp.Writer, _ []string) error { return list(w, g.peers) }

func list(w *resp.Writer, instances []*instance) error {
	w.Array(len(instances))
	for _, in := range instances {
		in.describe().write(w)
	}
	return nil
}

func (in *instance) flags() string {
	g, isPrimary := in.g, in.role == primary
	f := cmp.Or(g.failover, &failover{})
	step := f.moves[in].step
	var set []string
	for _, flag := range []struct {
		name string
		on   bool
	}{
		{"s_down", in.down},
		{"o_down", isPrimary && g.odownSince != 0},
		{string(in.role), true},
		{"disconnected", !in.linked()},
		{"master_down", in.saysDown},
		{"failover_in_progress", isPrimary && g.failover != nil},
		{"promoted", in == f.chosen},
		{"reconf_sent", step == told},
		{"reconf_inprog", step == syncing},
		{"reconf_done", step == moved && in != f.chosen},
		{"force_failover", isPrimary && f.forced},
		{"script_kill_sent", in.scriptKillSent},
		{"master_reboot", in.rebootedAt != 0},
	} {
		if flag.on {
			set = append(set, flag.name)
		}
	}
	return strings.Join(set, ",")
}

func (in *instance) describe() (f fields) {
	g, s := in.g, in.g.s
	age := func(t Millis) string { return decimal(s.age(t)) }
	pending := 0
	if in.commands != nil {
		pending = len(in.commands.pending)
	}
	f.add("name", in.name(), "ip", s.host(in.addr), "port", decimal(in.addr.Port), "runid", in.runID, "flags", in.flags())
	f.add("link-pending-commands", decimal(pending), "link-refcount", "1")
	if in.role == primary && g.failover != nil {
		f.add("failover-state", g.failover.stage.String())
	}
	f.add("last-ping-sent", age(in.waitingSince), "last-ok-ping-reply", age(in.aliveAt), "last-ping-reply", age(in.repliedAt))
	f.addIf(in.down, "s-down-time", age(in.downAt))
	f.addIf(in.role == primary && g.odownSince != 0, "o-down-time", age(g.odownSince))
	f.add("down-after-milliseconds", decimal(g.downAfter))
	if in.role != peer {
		f.add("info-refresh", age(in.infoAt), "role-reported", string(in.claims), "role-reported-time", age(in.claimsSince))
	}
	switch in.role {
	case primary:
		f.add("config-epoch", decimal(g.configEpoch), "num-slaves", decimal(len(g.replicas)), "num-other-sentinels", decimal(len(g.peers)))
		f.add("quorum", decimal(g.quorum), "failover-timeout", decimal(g.failoverTimeout), "parallel-syncs", decimal(g.parallelSyncs))
		f.addIf(g.notificationScript != "", "notification-script", g.notificationScript)
		f.addIf(g.reconfigScript != "", "client-reconfig-script", g.reconfigScript)
	case replica:
		f.add("master-link-down-time", decimal(in.linkDownFor), "master-link-status", [...]string{"err", "ok"}[oneIf(in.linkUp)])
		f.add("master-host", cmp.Or(in.follows.Host, "?"), "master-port", decimal(in.follows.Port))
		f.add("slave-priority", decimal(in.priority), "slave-repl-offset", decimal(in.offset), "replica-announced", decimal(oneIf(in.announced)))
	case peer:
		f.add("last-hello-message", age(in.helloAt), "voted-leader", cmp.Or(in.vote.leader, "?"), "voted-leader-epoch", decimal(in.vote.epoch))
	}
	return f
}

func (s *Sentinel) infoCache(w *resp.Writer, names []string) error {
	groups := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return !slices.Contains(names, g.name) })
	w.Array(2 * len(groups))
	for _, g := range groups {
		w.BulkString(g.name)
		w.Array(1 + len(g.replicas))
		for _, in := range append([]*instance{g.primary}, g.replicas...) {
			w.Array(2)
			w.Int64(int64(s.age(in.infoAt)))
			if in.info == "" {
				w.Null()
			} else {
				w.BulkString(in.info)
			}
		}
	}
	return nil
}

func (s *Sentinel) pendingScripts(w *resp.Writer, _ []string) error {
	w.Array(len(s.scripts))
	for _, sc := range s.scripts {
		w.Map(5)
		w.BulkString("argv")
		writeList(w, sc.argv...)
		if sc.pid != 0 {
			writeAll(w, "flags", "running", "pid", decimal(sc.pid), "run-time", decimal(s.since(sc.at)))
		} else {
			writeAll(w, "flags", "scheduled", "pid", "0", "run-delay", decimal(max(sc.at-s.now, 0)))
		}
		writeAll(w, "retry-num", decimal(sc.tries))
	}
	return nil
}

// Report gives the fields of INFO's section on Sentinel.
func (s *Sentinel) Report(field func(name, value string)) {
	s.readClock()
	tiltSeconds := Millis(-1)
	if s.tilted() {
		tiltSeconds = s.since(s.tiltSince) / 1000
	}
	field("sentinel_masters", decimal(len(s.groups)))
	field("sentinel_tilt", decimal(oneIf(s.tilted())))
	field("sentinel_tilt_since_seconds", decimal(tiltSeconds))
	field("sentinel_running_scripts", decimal(s.runningScripts()))
	field("sentinel_scripts_queue_length", decimal(len(s.scripts)))
	field("sentinel_simulate_failure_flags", decimal(s.crashes))
	for i, g := range s.groups {
		status := "ok"
		if g.odownSince != 0 {
			status = "odown"
		} else if g.primary.down {
			status = "sdown"
		}
		field("master"+decimal(i), fmt.Sprintf("name=%s,status=%s,address=%s:%d,slaves=%d,sentinels=%d",
			g.name, status, s.host(g.primary.addr), g.primary.addr.Port, len(g.replicas), len(g.peers)+1))
	}
}
