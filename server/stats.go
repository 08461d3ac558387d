package server

import (
	"time"

	"github.com/redglass/redglass/cluster/replication"
	"github.com/redglass/redglass/internal/info"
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

func (s *Server) reportStats(r *info.Report) {
	commands, rates := s.stats.meter.rates()
	r.Number("total_connections_received", s.stats.connections)
	r.Number("total_commands_processed", s.stats.commands)
	r.Number("instantaneous_ops_per_sec", int64(commands))
	for i, name := range [...]string{"total_net_input_bytes", "total_net_output_bytes", "total_net_repl_input_bytes", "total_net_repl_output_bytes"} {
		r.Number(name, s.stats.traffic(s.replication.Stats)[i])
	}
	for i, name := range [...]string{"input", "output", "input_repl", "output_repl"} {
		r.Decimal("instantaneous_"+name+"_kbps", rates[i]/1024, 2)
	}
	r.Number("rejected_connections", s.stats.rejectedConnections)
	r.Number("sync_full", s.replication.Stats.FullSyncs)
	r.Number("sync_partial_ok", s.replication.Stats.PartialSyncs)
	r.Number("sync_partial_err", s.replication.Stats.RefusedPartialSyncs)
	r.Number("expired_subkeys", s.keyspace.Stats.ExpiredFields)
	r.Number("expired_keys", s.keyspace.Stats.Expired)
	r.Decimal("expired_stale_perc", 100*s.staleShare(), 2)
	r.Number("expired_time_cap_reached_count", s.stats.expiryCutShort)
	r.Number("expire_cycle_cpu_milliseconds", s.stats.expiring.Milliseconds())
	r.Number("evicted_keys", s.keyspace.Stats.Evicted)
	r.Number("evicted_clients", s.stats.evictedClients)
	r.Number("evicted_scripts", s.scripts.Stats().EvictedScripts)
	s.limiter.reportStats(r)
	r.Number("keyspace_hits", s.keyspace.Stats.Hits)
	r.Number("keyspace_misses", s.keyspace.Stats.Misses)
	r.Count("pubsub_channels", len(s.pubsub.subscribers[toChannel].m))
	r.Count("pubsub_patterns", len(s.pubsub.subscribers[toPattern].m))
	r.Count("pubsubshard_channels", len(s.pubsub.subscribers[toShardChannel].m))
	s.persister.ReportStats(r)
	r.Count("migrate_cached_sockets", s.persister.Targets())
	r.Count("slave_expires_tracked_keys", len(s.localDeadlines))
	s.defragger.reportStats(r)
	r.Count("tracking_total_keys", len(s.tracking.readers.m))
	r.Count("tracking_total_items", s.tracking.items)
	r.Count("tracking_total_prefixes", len(s.tracking.prefixes.m))
	r.Number("unexpected_error_replies", s.replication.Stats.Failures)
	r.Number("total_error_replies", s.stats.errorReplies)
	r.Number("dump_payload_sanitizations", s.observer.tallyOf("restore").calls)
	s.reportLoop(r)
	denied := &s.access.log.Denied
	r.Number("acl_access_denied_auth", denied[acl.BadPassword])
	r.Number("acl_access_denied_cmd", denied[acl.BadCommand])
	r.Number("acl_access_denied_key", denied[acl.BadKey])
	r.Number("acl_access_denied_channel", denied[acl.BadChannel])
}

func (s *Server) reportLoop(r *info.Report) {
	var threaded int64
	if s.config.IOThreads > 1 {
		threaded = 1
	}
	r.Number("total_reads_processed", s.stats.reads)
	r.Number("total_writes_processed", s.stats.writes)
	r.Number("io_threaded_reads_processed", threaded*s.stats.reads)
	r.Number("io_threaded_writes_processed", threaded*s.stats.writes)
	r.Number("client_query_buffer_limit_disconnections", s.stats.inputLimitDisconnections)
	r.Number("client_output_buffer_limit_disconnections", s.stats.outputLimitDisconnections+s.replication.Stats.OverLimit)
	r.Zeros("reply_buffer_shrinks", "reply_buffer_expands") // a client has no buffer of its own
	turns, each := s.stats.meter.turnRates()
	r.Number("eventloop_cycles", s.stats.turns.count)
	r.Number("eventloop_duration_sum", s.stats.turns.total.Microseconds())
	r.Number("eventloop_duration_cmd_sum", s.observer.timeInCommands().Microseconds())
	r.Number("instantaneous_eventloop_cycles_per_sec", turns)
	r.Number("instantaneous_eventloop_duration_usec", each.Microseconds())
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
