package server

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/info"
)

// A tally is what INFO says of one command.
type tally struct {
	calls     int64
	total     time.Duration
	latest    time.Duration // of one call
	histogram *histogram    // nil until a call has been timed under latency-tracking

	bounded, quick bool // if both, its requests may form a streak

	rejected int64 // before they ran; these are not calls
	failed   int64
}

// count records calls that took some time between them, and returns that of the last.
func (o *observer) count(spec *command.Spec, calls int, took time.Duration) (last time.Duration) {
	s, t := o.server, &o.tallies[spec.ID]
	s.stats.commands += int64(calls)
	t.calls, t.total, last = t.calls+int64(calls), t.total+took, took
	switch {
	case calls == 1:
	case took <= time.Duration(calls)*quickTime:
		t.latest = time.Duration(uint32(took) / uint32(calls))
		last = t.latest
	default:
		last -= time.Duration(calls-1) * t.latest
	}
	if s.config.LatencyTracking {
		if t.histogram == nil {
			t.histogram = new(histogram)
		}
		t.histogram.add(last, 1)
		if calls > 1 {
			t.histogram.add(t.latest, calls-1)
		}
	}
	t.latest, t.quick = last, t.bounded && last <= quickTime
	return last
}

// rejected follows a command that has failed a check. If it had been blocked, that was no call either.
func (o *observer) rejected(spec *command.Spec) {
	t := &o.tallies[spec.ID]
	t.rejected++
	t.total -= min(o.server.dispatcher.current.wait.took, t.total)
}

// tallyOf is zero for a command that this server does not have.
func (o *observer) tallyOf(name string) tally {
	if id := slices.IndexFunc(o.server.commands.All(), func(spec *command.Spec) bool { return spec.Name == name }); id >= 0 {
		return o.tallies[id]
	}
	return tally{}
}

// timeInCommands leaves out EXEC, whose time is that of its commands again.
func (o *observer) timeInCommands() (total time.Duration) {
	for i := range o.tallies {
		total += o.tallies[i].total
	}
	return total - o.tallyOf("exec").total
}

func (o *observer) resetStats() {
	for i, t := range o.tallies {
		o.tallies[i] = tally{bounded: t.bounded}
	}
	o.errors, o.latency.forks = errorKinds{}, 0
}

func (o *observer) reportCommands(r *info.Report) {
	for _, spec := range o.server.commands.All() {
		if t := &o.tallies[spec.ID]; t.calls > 0 || t.rejected > 0 {
			r.Field("cmdstat_", spec.Name).Int64("calls", t.calls).Int64("usec", t.total.Microseconds()).
				Decimal("usec_per_call", float64(t.total)/float64(max(t.calls, 1))/1000, 2).
				Int64("rejected_calls", t.rejected).Int64("failed_calls", t.failed).End()
		}
	}
}

func (o *observer) reportPercentiles(r *info.Report) {
	cfg := o.server.config
	var names []string
	for _, p := range cfg.LatencyPercentiles {
		names = append(names, "p"+strconv.FormatFloat(p, 'f', -1, 64))
	}
	for _, spec := range o.server.commands.All() {
		h := o.tallies[spec.ID].histogram
		if h == nil || !cfg.LatencyTracking {
			continue
		}
		parts := r.Field("latency_percentiles_usec_", spec.Name)
		for i, p := range cfg.LatencyPercentiles {
			parts = parts.Decimal(names[i], float64(h.percentile(p))/1000, 3)
		}
		parts.End()
	}
}

// errorKinds counts error replies by their first word. A script can make up any number of those, so
// as in Redis the counting stops at the first kind too many.
type errorKinds struct {
	counts  map[string]int64
	stopped bool
}

// errorReplied follows every error reply.
func (o *observer) errorReplied(text string) {
	const maxKinds, maxKindLen = 128, 30
	e := &o.errors
	o.server.stats.errorReplies++
	if e.stopped {
		return
	}
	kind, _, found := strings.Cut(text, " ")
	if !found || len(kind) > maxKindLen {
		kind = "ERR"
	}
	if e.counts == nil {
		e.counts = map[string]int64{}
	}
	e.counts[strings.Clone(kind)]++
	if len(e.counts) > maxKinds {
		o.server.Log.Warn("Errorstats stopped adding new errors, as there are too many kinds; CONFIG RESETSTAT starts it again",
			"kinds", slices.Sorted(maps.Keys(e.counts)))
		*e = errorKinds{counts: map[string]int64{"ERRORSTATS_DISABLED": 1}, stopped: true}
	}
}

func (o *observer) reportErrors(r *info.Report) {
	for _, kind := range slices.Sorted(maps.Keys(o.errors.counts)) {
		name := kind
		for _, sign := range [...]string{"#", ":", "\r", "\n"} {
			name = strings.ReplaceAll(name, sign, "_")
		}
		r.Field("errorstat_", name).Int64("count", o.errors.counts[kind]).End()
	}
}
