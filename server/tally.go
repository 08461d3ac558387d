package server

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/command"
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

// sum adds up the calls and the time of some commands.
func (o *observer) sum(counts func(*command.Spec) bool) (all tally) {
	for _, spec := range o.server.commands.All() {
		if t := &o.tallies[spec.ID]; counts(spec) {
			all.calls, all.total = all.calls+t.calls, all.total+t.total
		}
	}
	return all
}

func (o *observer) resetStats() {
	for i, t := range o.tallies {
		o.tallies[i] = tally{bounded: t.bounded}
	}
	o.errors, o.latency.forks = errorKinds{}, 0
}

func (o *observer) reportCommands(r *report) {
	for _, spec := range o.server.commands.All() {
		if t := &o.tallies[spec.ID]; t.calls > 0 || t.rejected > 0 {
			r.text("cmdstat_"+spec.Name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				t.calls, t.total.Microseconds(), float64(t.total)/float64(max(t.calls, 1))/1000, t.rejected, t.failed))
		}
	}
}

func (o *observer) reportPercentiles(r *report) {
	cfg := o.server.config
	for _, spec := range o.server.commands.All() {
		h := o.tallies[spec.ID].histogram
		if h == nil || !cfg.LatencyTracking {
			continue
		}
		var parts []string
		for _, p := range cfg.LatencyPercentiles {
			parts = append(parts, fmt.Sprintf("p%s=%.3f", strconv.FormatFloat(p, 'f', -1, 64), float64(h.percentile(p))/1000))
		}
		r.text("latency_percentiles_usec_"+spec.Name, strings.Join(parts, ","))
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

func (o *observer) reportErrors(r *report) {
	harmless := strings.NewReplacer("#", "_", ":", "_", "\r", "_", "\n", "_")
	for _, kind := range slices.Sorted(maps.Keys(o.errors.counts)) {
		r.text("errorstat_"+harmless.Replace(kind), fmt.Sprintf("count=%d", o.errors.counts[kind]))
	}
}
