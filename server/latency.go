package server

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/resp"
)

// latency keeps the *spikes* of each kind of *event*: the times when it held the loop up for
// latency-monitor-threshold or more. Its counterpart is latency.c.
type latency struct {
	server    *Server
	threshold time.Duration
	events    map[string]*spikes
	forks     int64 // that it has heard of
}

// The events, by Redis's names.
const (
	commandEvent     = "command"
	fastCommandEvent = "fast-command"
	forkEvent        = "fork"
	expiryEvent      = "expire-cycle"
	evictionEvent    = "eviction-cycle"
	defragEvent      = "active-defrag-cycle"
)

func remedy(event string) string {
	switch event {
	case commandEvent:
		return "SLOWLOG GET names the commands. Use SCAN and its kin for KEYS, SMEMBERS and HGETALL, and UNLINK for DEL."
	case fastCommandEvent:
		return "These commands do little. Unless their values are huge, the process was kept waiting: look for swapping, or too few cores."
	case forkEvent:
		return "A fork copies the page tables. It is far quicker with transparent huge pages set to madvise or always."
	case expiryEvent:
		return "Large values are expiring. With lazyfree-lazy-expire yes, they are freed in steps."
	case evictionEvent:
		return "With lazyfree-lazy-eviction yes, large values are freed in steps. A lower maxmemory-eviction-tenacity makes the steps shorter."
	case defragEvent:
		return "Large values are being moved. activedefrag no stops that, at the cost of memory."
	}
	return "The disk is slow. See appendfsync, and what else is using it."
}

// spikes are those of one event, in milliseconds.
type spikes struct {
	latest  []spike // oldest first; the worst of each second
	highest int64   // ever
}

type spike struct{ at, millis int64 } // at is in Unix seconds

func (l *latency) configure(cfg *config.Config) {
	if l.threshold = duration(cfg.LatencyMonitorThreshold, time.Millisecond); l.threshold == 0 {
		l.threshold = never
	}
}

func (l *latency) note(event string, took time.Duration) {
	const maxKept = 160
	if took < l.threshold {
		return
	}
	if l.events == nil {
		l.events = map[string]*spikes{}
	}
	if l.events[event] == nil {
		l.events[event] = new(spikes)
	}
	s, next := l.events[event], spike{l.server.Clock.wall().Unix(), took.Milliseconds()}
	if n := len(s.latest); n > 0 && s.latest[n-1].at == next.at {
		next.millis, s.latest = max(next.millis, s.latest[n-1].millis), s.latest[:n-1]
	}
	s.latest, s.highest = append(s.latest[max(len(s.latest)+1-maxKept, 0):], next), max(s.highest, next.millis)
}

// noteFork asks after the latest fork, which a command or the cron may have made.
func (l *latency) noteFork() {
	forks, took := l.server.persister.Forks()
	if forks > l.forks {
		l.note(forkEvent, took)
	}
	l.forks = forks
}

func (o *observer) latencyCommand() *command.Spec {
	const flags = always | command.Admin | command.NoScript
	l := &o.latency
	return &command.Spec{Name: "latency", Arity: -2, Summary: "Look at what has held the server up.", Subcommands: []*command.Spec{
		{Name: "latest", Arity: 2, Flags: flags, Run: l.latest,
			Summary: "Get each event's latest spike, and its highest."},
		{Name: "history", Arity: 3, Flags: flags, Run: l.history,
			Syntax: "event", Summary: "Get the times and heights of an event's spikes."},
		{Name: "graph", Arity: 3, Flags: flags, Run: l.graph,
			Syntax: "event", Summary: "Draw an event's spikes."},
		{Name: "doctor", Arity: 2, Flags: flags, Run: l.doctor,
			Summary: "Get advice on the spikes."},
		{Name: "reset", Arity: -2, Flags: flags, Run: l.reset,
			Syntax: "[event...]", Summary: "Forget the spikes of some events, or all."},
		{Name: "histogram", Arity: -2, Flags: flags, Run: o.histograms,
			Syntax: "[command...]", Summary: "Count the calls of commands that took up to 1, 2, 4 and so on microseconds."},
	}}
}

func (l *latency) latest(call *command.Call) error {
	w := call.Reply
	w.Array(len(l.events))
	for _, event := range slices.Sorted(maps.Keys(l.events)) {
		s := l.events[event]
		w.Array(4)
		w.BulkString(event)
		w.Int64(s.latest[len(s.latest)-1].at)
		w.Int64(s.latest[len(s.latest)-1].millis)
		w.Int64(s.highest)
	}
	return nil
}

func (l *latency) history(call *command.Call) error {
	var latest []spike
	if s := l.events[string(call.Args[2])]; s != nil {
		latest = s.latest
	}
	call.Reply.Array(len(latest))
	for _, s := range latest {
		call.Reply.Array(2)
		call.Reply.Int64(s.at)
		call.Reply.Int64(s.millis)
	}
	return nil
}

func (l *latency) reset(call *command.Call) error {
	before := len(l.events)
	maps.DeleteFunc(l.events, func(event string, _ *spikes) bool {
		return len(call.Args) == 2 || slices.ContainsFunc(call.Args[2:], func(arg []byte) bool { return command.Is(arg, event) })
	})
	call.Reply.Int(before - len(l.events))
	return nil
}

func (s *spikes) summary() (low, high, sum int64) {
	low = s.highest
	for _, one := range s.latest {
		low, high, sum = min(low, one.millis), max(high, one.millis), sum+one.millis
	}
	return low, high, sum
}

// graph draws a bar for each spike.
func (l *latency) graph(call *command.Call) error {
	const width = 50
	s := l.events[string(call.Args[2])]
	if s == nil {
		return command.Errorf("No samples available for event '%s'", command.Quote(call.Args[2]))
	}
	var text strings.Builder
	low, high, _ := s.summary()
	fmt.Fprintf(&text, "%s - high %d ms, low %d ms (all time high %d ms)\n", call.Args[2], high, low, s.highest)
	for _, one := range s.latest {
		ago := time.Duration(l.server.Clock.wall().Unix()-one.at) * time.Second
		fmt.Fprintf(&text, "%10v ago %6d ms %s\n", ago, one.millis, strings.Repeat("#", int(max(width*one.millis/high, 1))))
	}
	call.Reply.Verbatim(text.String())
	return nil
}

func (l *latency) doctor(call *command.Call) error {
	var text strings.Builder
	for _, event := range slices.Sorted(maps.Keys(l.events)) {
		s := l.events[event]
		_, _, sum := s.summary()
		fmt.Fprintf(&text, "%s: %d latency spikes, of %d ms on average and %d ms at worst.\n%s\n",
			event, len(s.latest), sum/int64(len(s.latest)), s.highest, remedy(event))
	}
	switch {
	case l.threshold == never:
		text.WriteString("Spikes are not being recorded. CONFIG SET latency-monitor-threshold 10 records those of 10 ms and more.\n")
	case len(l.events) == 0:
		fmt.Fprintf(&text, "Nothing has held the server up for %d ms or more.\n", l.threshold.Milliseconds())
	}
	call.Reply.Verbatim(text.String())
	return nil
}

func (o *observer) histograms(call *command.Call) error {
	table := o.server.commands
	specs := table.All()
	if len(call.Args) > 2 {
		specs = nil
		for _, name := range call.Args[2:] {
			if spec := table.Named(name); spec != nil && !slices.Contains(specs, spec) {
				specs = append(append(specs, spec), spec.Subcommands...)
			}
		}
	}
	call.Reply.Counted((*resp.Writer).Map, func() (n int) {
		for _, spec := range specs {
			if h := o.tallies[spec.ID].histogram; h != nil {
				call.Reply.BulkString(spec.Name)
				writeHistogram(call.Reply, h)
				n++
			}
		}
		return n
	})
	return nil
}

// writeHistogram gives a count for each doubling from 1,024 ns on. Redis labels one with a time that
// is a 128th more, and dashboards know them by those labels: 1, 2, 4, 8, 16, 33, 66.
func writeHistogram(w *resp.Writer, h *histogram) {
	counts := map[int64]int64{}
	for longest, count := range h.upTo() {
		limit := int64(1) << max(bits.Len64(uint64(longest)), 10)
		counts[(limit+limit/128-1)/1000] = count
	}
	w.Map(2)
	w.BulkString("calls")
	w.Int64(h.total())
	w.BulkString("histogram_usec")
	w.Map(len(counts))
	for _, micros := range slices.Sorted(maps.Keys(counts)) {
		w.Int64(micros)
		w.Int64(counts[micros])
	}
}
