package persist

import (
	"fmt"
	"strconv"
	"time"
)

// A Report is a section of INFO that is being written.
type Report func(name, value string)

func (r Report) number(name string, n int64) { r(name, strconv.FormatInt(n, 10)) }

func (r Report) flag(name string, set bool) { r.either(name, set, "1", "0") }

func (r Report) either(name string, first bool, a, b string) {
	if !first {
		a = b
	}
	r(name, a)
}

func (r Report) percent(name string, part, whole int64) {
	r(name, fmt.Sprintf("%.2f", 100*float64(part)/float64(max(whole, 1))))
}

// seconds reports -1 for a time that there is not.
func (r Report) seconds(name string, exists bool, d time.Duration) {
	r.either(name, exists, strconv.Itoa(int(d/time.Second)), "-1")
}

// ReportPersistence writes INFO's section of that name.
func (p *Persister) ReportPersistence(r Report) {
	var current job
	if p.job != nil {
		current.started, current.keys, current.progress = p.job.started, p.job.keys, p.job.progress
		if p.job.child != nil {
			current.progress = p.job.child.Progress()
		}
	}
	r.flag("loading", p.Loading())
	r.flag("async_loading", p.loadsBeside > 0)
	r.number("current_cow_peak", current.progress.COW) // it only grows
	r.number("current_cow_size", current.progress.COW)
	r.number("current_cow_size_age", 0)
	r.percent("current_fork_perc", current.progress.Keys, int64(current.keys))
	r.number("current_save_keys_processed", current.progress.Keys)
	r.number("current_save_keys_total", int64(current.keys))

	r.number("rdb_changes_since_last_save", p.unsavedChanges())
	r.flag("rdb_bgsave_in_progress", p.writingRDB())
	r.number("rdb_last_save_time", p.lastSave.Unix())
	r.either("rdb_last_bgsave_status", p.saves.err == nil, "ok", "err")
	r.seconds("rdb_last_bgsave_time_sec", !p.saves.ended.IsZero(), p.saves.took)
	r.seconds("rdb_current_bgsave_time_sec", p.writingRDB(), p.Now().Sub(current.started))
	r.number("rdb_saves", p.saves.started)
	r.number("rdb_last_cow_size", p.saves.cow)
	r.number("rdb_last_load_keys_expired", p.Keyspace.Stats.ExpiredInFile)
	r.number("rdb_last_load_keys_loaded", int64(p.loadedKeys))

	r.flag("aof_enabled", p.config.AppendOnly)
	r.flag("aof_rewrite_in_progress", p.running(toRewrite))
	r.flag("aof_rewrite_scheduled", p.rewrite.scheduled || p.config.AppendOnly && p.log == nil && !p.running(toRewrite))
	r.seconds("aof_last_rewrite_time_sec", !p.rewrite.ended.IsZero(), p.rewrite.took)
	r.seconds("aof_current_rewrite_time_sec", p.running(toRewrite), p.Now().Sub(current.started))
	r.either("aof_last_bgrewrite_status", p.rewrite.err == nil, "ok", "err")
	r.number("aof_rewrites", p.rewrite.started)
	r.number("aof_rewrites_consecutive_failures", p.rewrite.failures)
	r.either("aof_last_write_status", p.logErr == nil, "ok", "err")
	r.number("aof_last_cow_size", p.rewrite.cow)
	if p.config.AppendOnly {
		p.reportLog(r)
	}
	if p.Loading() {
		p.loading.report(r)
	}
}

func (p *Persister) reportLog(r Report) {
	var size, pending int64
	if p.log != nil {
		size, pending = p.log.Size(), int64(p.log.Pending())
	}
	rewriteBuffered := int64(0)
	if p.job != nil && p.job.buffer != nil {
		rewriteBuffered = p.job.buffer.size()
	}
	r.number("aof_current_size", size)
	r.number("aof_base_size", p.baseSize)
	r.flag("aof_pending_rewrite", p.rewrite.scheduled)
	r.number("aof_buffer_length", pending)
	r.number("aof_rewrite_buffer_length", rewriteBuffered)
	r.flag("aof_pending_bio_fsync", p.syncing != nil)
	r.number("aof_delayed_fsync", p.delayedSyncs)
}

func (l *loading) report(r Report) {
	eta := int64(1) // Redis's guess, before there is anything to go by
	if l.done > 0 {
		eta = int64(l.Now().Sub(l.started).Seconds() * float64(l.total-l.done) / float64(l.done))
	}
	r.number("loading_start_time", l.started.Unix())
	r.number("loading_total_bytes", l.total)
	r.number("loading_loaded_bytes", l.done)
	r.percent("loading_loaded_perc", l.done, l.total)
	r.number("loading_eta_seconds", eta)
}

// ReportStats writes the Persister's lines of INFO's section Stats.
func (p *Persister) ReportStats(r Report) {
	r.number("latest_fork_usec", p.latestFork.Microseconds())
	r.number("total_forks", p.forks)
}

// ResetStats is its part of CONFIG RESETSTAT.
func (p *Persister) ResetStats() {
	p.forks, p.latestFork, p.saves.started, p.rewrite.started, p.delayedSyncs = 0, 0, 0, 0, 0
}

// Buffered is the bytes of effects that wait in memory.
func (p *Persister) Buffered() (bytes int) {
	if p.log != nil {
		bytes = p.log.Pending()
	}
	if p.job != nil && p.job.buffer != nil {
		bytes += len(p.job.buffer.latest)
	}
	return bytes
}
