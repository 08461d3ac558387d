package server

import (
	"fmt"
	"time"

	"github.com/redglass/redglass/cluster/replication"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/stopwatch"
	"github.com/redglass/redglass/server/acl"
)

// stats are the server's counters, which CONFIG RESETSTAT clears.
type stats struct {
	connections, rejectedConnections int64
	commands, errorReplies           int64
	inputBytes, outputBytes          int64
	reads, writes                    int64
	turns                            turnWatch
	meter                            meter

	inputLimitDisconnections, outputLimitDisconnections int64

	expiring       time.Duration // in the cron
	expiryCutShort int64         // slices of that which ran out of time

	evictedClients int64
	overLimit      time.Duration // in the spells above maxmemory that have ended
	defrag         defragStats
}

// A turnWatch counts the turns of the loop, and times them from their first input until their
// replies are queued.
type turnWatch struct {
	count        int64
	began, total time.Duration
}

func (t *turnWatch) begin(w *stopwatch.Stopwatch) {
	if t.began == 0 {
		t.began = w.Read()
	}
}

func (t *turnWatch) end(w *stopwatch.Stopwatch) {
	t.count++
	if t.began != 0 {
		t.total, t.began = t.total+max(w.Read()-t.began, 0), 0
	}
}

// A meter gives the rates of the last 16 ticks of the cron, or of the last 1.5 seconds if that is longer.
type meter []reading

type reading struct {
	at       time.Duration
	commands int64
	traffic  [4]int64 // bytes in and out; and those of replication
	turns    turnWatch
}

func (m *meter) sample(now time.Duration, s *stats, r replication.Stats) {
	const kept, minInterval = 16, 95 * time.Millisecond
	if all := *m; len(all) == 0 || now-all[len(all)-1].at >= minInterval {
		*m = all[max(len(all)+1-kept, 0):]
		*m = append(*m, reading{now, s.commands, s.traffic(r), s.turns})
	}
}

// rates are for a second.
func (m meter) rates() (commands float64, traffic [4]float64) {
	if len(m) < 2 {
		return 0, traffic
	}
	first, last := m[0], m[len(m)-1]
	seconds := (last.at - first.at).Seconds()
	for i := range traffic {
		traffic[i] = float64(last.traffic[i]-first.traffic[i]) / seconds
	}
	return float64(last.commands-first.commands) / seconds, traffic
}

func (s *stats) traffic(r replication.Stats) [4]int64 {
	return [...]int64{s.inputBytes + r.InputBytes, s.outputBytes + r.OutputBytes, r.InputBytes, r.OutputBytes}
}

// turnRates are the turns in a second, and the mean time of one.
func (m meter) turnRates() (turns int64, each time.Duration) {
	if len(m) < 2 {
		return 0, 0
	}
	first, last := m[0], m[len(m)-1]
	turns = last.turns.count - first.turns.count
	return int64(float64(turns) / (last.at - first.at).Seconds()), (last.turns.total - first.turns.total) / time.Duration(max(turns, 1))
}

func (s *Server) reportStats(r *report) {
	commands, rates := s.stats.meter.rates()
	r.number("total_connections_received", s.stats.connections)
	r.number("total_commands_processed", s.stats.commands)
	r.number("instantaneous_ops_per_sec", int64(commands))
	for i, name := range [...]string{"input", "output", "repl_input", "repl_output"} {
		r.number("total_net_"+name+"_bytes", s.stats.traffic(s.replication.Stats)[i])
	}
	for i, name := range [...]string{"input", "output", "input_repl", "output_repl"} {
		r.text("instantaneous_"+name+"_kbps", fmt.Sprintf("%.2f", rates[i]/1024))
	}
	r.number("rejected_connections", s.stats.rejectedConnections)
	r.number("sync_full", s.replication.Stats.FullSyncs)
	r.number("sync_partial_ok", s.replication.Stats.PartialSyncs)
	r.number("sync_partial_err", s.replication.Stats.RefusedPartialSyncs)
	r.number("expired_subkeys", s.keyspace.Stats.ExpiredFields)
	r.number("expired_keys", s.keyspace.Stats.Expired)
	r.text("expired_stale_perc", fmt.Sprintf("%.2f", 100*s.staleShare()))
	r.number("expired_time_cap_reached_count", s.stats.expiryCutShort)
	r.number("expire_cycle_cpu_milliseconds", s.stats.expiring.Milliseconds())
	r.number("evicted_keys", s.keyspace.Stats.Evicted)
	r.number("evicted_clients", s.stats.evictedClients)
	r.number("evicted_scripts", s.scripts.Stats().EvictedScripts)
	s.limiter.reportStats(r)
	r.number("keyspace_hits", s.keyspace.Stats.Hits)
	r.number("keyspace_misses", s.keyspace.Stats.Misses)
	r.count("pubsub_channels", len(s.pubsub.subscribers[toChannel].m))
	r.count("pubsub_patterns", len(s.pubsub.subscribers[toPattern].m))
	r.count("pubsubshard_channels", len(s.pubsub.subscribers[toShardChannel].m))
	s.persister.ReportStats(r.text)
	r.count("migrate_cached_sockets", s.persister.Targets())
	r.count("slave_expires_tracked_keys", len(s.localDeadlines))
	s.defragger.reportStats(r)
	r.count("tracking_total_keys", len(s.tracking.readers.m))
	r.count("tracking_total_items", s.tracking.items)
	r.count("tracking_total_prefixes", len(s.tracking.prefixes.m))
	r.number("unexpected_error_replies", s.replication.Stats.Failures)
	r.number("total_error_replies", s.stats.errorReplies)
	r.number("dump_payload_sanitizations", s.observer.sum(func(spec *command.Spec) bool { return spec.Name == "restore" }).calls)
	s.reportLoop(r)
	denied := &s.access.log.Denied
	r.number("acl_access_denied_auth", denied[acl.BadPassword])
	r.number("acl_access_denied_cmd", denied[acl.BadCommand])
	r.number("acl_access_denied_key", denied[acl.BadKey])
	r.number("acl_access_denied_channel", denied[acl.BadChannel])
}

func (s *Server) reportLoop(r *report) {
	var threaded int64
	if s.config.IOThreads > 1 {
		threaded = 1
	}
	r.number("total_reads_processed", s.stats.reads)
	r.number("total_writes_processed", s.stats.writes)
	r.number("io_threaded_reads_processed", threaded*s.stats.reads)
	r.number("io_threaded_writes_processed", threaded*s.stats.writes)
	r.number("client_query_buffer_limit_disconnections", s.stats.inputLimitDisconnections)
	r.number("client_output_buffer_limit_disconnections", s.stats.outputLimitDisconnections+s.replication.Stats.OverLimit)
	r.zeros("reply_buffer_shrinks", "reply_buffer_expands") // a client has no buffer of its own
	turns, each := s.stats.meter.turnRates()
	r.number("eventloop_cycles", s.stats.turns.count)
	r.number("eventloop_duration_sum", s.stats.turns.total.Microseconds())
	r.number("eventloop_duration_cmd_sum", s.observer.sum(func(spec *command.Spec) bool { return spec.Name != "exec" }).total.Microseconds())
	r.number("instantaneous_eventloop_cycles_per_sec", turns)
	r.number("instantaneous_eventloop_duration_usec", each.Microseconds())
}

// staleShare is 0 when there is nothing to sample.
func (s *Server) staleShare() float64 {
	for _, db := range s.keyspace.DBs() {
		if volatile, _ := db.Volatile(); volatile > 0 {
			return s.keyspace.Stats.StaleShare
		}
	}
	return 0
}
