package persist

import (
	"time"

	"github.com/redglass/redglass/internal/info"
)

func status(err error) string {
	if err != nil {
		return "err"
	}
	return "ok"
}

// secondsIf is -1 for a time that there is not.
func secondsIf(exists bool, d time.Duration) int64 {
	if !exists {
		return -1
	}
	return int64(d / time.Second)
}

// ReportPersistence writes INFO's section of that name.
func (p *Persister) ReportPersistence(r *info.Report) {
	var current job
	if p.job != nil {
		current.started, current.keys, current.progress = p.job.started, p.job.keys, p.job.progress
		if p.job.child != nil {
			current.progress = p.job.child.Progress()
		}
	}
	r.Flag("loading", p.Loading())
	r.Flag("async_loading", p.loadsBeside > 0)
	r.Number("current_cow_peak", current.progress.COW) // it only grows
	r.Number("current_cow_size", current.progress.COW)
	r.Number("current_cow_size_age", 0)
	r.Decimal("current_fork_perc", info.Percent(current.progress.Keys, int64(current.keys)), 2)
	r.Number("current_save_keys_processed", current.progress.Keys)
	r.Number("current_save_keys_total", int64(current.keys))

	r.Number("rdb_changes_since_last_save", p.unsavedChanges())
	r.Flag("rdb_bgsave_in_progress", p.writingRDB())
	r.Number("rdb_last_save_time", p.lastSaveUnix)
	r.Text("rdb_last_bgsave_status", status(p.saves.err))
	r.Number("rdb_last_bgsave_time_sec", secondsIf(!p.saves.ended.IsZero(), p.saves.took))
	r.Number("rdb_current_bgsave_time_sec", secondsIf(p.writingRDB(), p.Now().Sub(current.started)))
	r.Number("rdb_saves", p.saves.started)
	r.Number("rdb_last_cow_size", p.saves.cow)
	r.Number("rdb_last_load_keys_expired", p.Keyspace.Stats.ExpiredInFile)
	r.Number("rdb_last_load_keys_loaded", int64(p.loadedKeys))

	r.Flag("aof_enabled", p.config.AppendOnly)
	r.Flag("aof_rewrite_in_progress", p.running(toRewrite))
	r.Flag("aof_rewrite_scheduled", p.rewrites.scheduled || p.config.AppendOnly && p.log == nil && !p.running(toRewrite))
	r.Number("aof_last_rewrite_time_sec", secondsIf(!p.rewrites.ended.IsZero(), p.rewrites.took))
	r.Number("aof_current_rewrite_time_sec", secondsIf(p.running(toRewrite), p.Now().Sub(current.started)))
	r.Text("aof_last_bgrewrite_status", status(p.rewrites.err))
	r.Number("aof_rewrites", p.rewrites.started)
	r.Number("aof_rewrites_consecutive_failures", p.rewrites.failures)
	r.Text("aof_last_write_status", status(p.logErr))
	r.Number("aof_last_cow_size", p.rewrites.cow)
	if p.config.AppendOnly {
		p.reportLog(r)
	}
	if p.Loading() {
		p.loading.report(r)
	}
}

func (p *Persister) reportLog(r *info.Report) {
	var size, pending int64
	if p.log != nil {
		size, pending = p.log.Size(), int64(p.log.Pending())
	}
	rewriteBuffered := int64(0)
	if p.job != nil && p.job.buffer != nil {
		rewriteBuffered = p.job.buffer.size()
	}
	r.Number("aof_current_size", size)
	r.Number("aof_base_size", p.baseSize)
	r.Flag("aof_pending_rewrite", p.rewrites.scheduled)
	r.Number("aof_buffer_length", pending)
	r.Number("aof_rewrite_buffer_length", rewriteBuffered)
	r.Flag("aof_pending_bio_fsync", p.syncing != nil)
	r.Number("aof_delayed_fsync", p.delayedSyncs)
}

func (l *loading) report(r *info.Report) {
	eta := int64(1) // Redis's guess, before there is anything to go by
	if l.done > 0 {
		eta = int64(l.Now().Sub(l.started).Seconds() * float64(l.total-l.done) / float64(l.done))
	}
	r.Number("loading_start_time", l.Wall().Add(l.started.Sub(l.Now())).Unix())
	r.Number("loading_total_bytes", l.total)
	r.Number("loading_loaded_bytes", l.done)
	r.Decimal("loading_loaded_perc", info.Percent(l.done, l.total), 2)
	r.Number("loading_eta_seconds", eta)
}

// ReportStats writes the Persister's lines of INFO's section Stats.
func (p *Persister) ReportStats(r *info.Report) {
	r.Number("latest_fork_usec", p.latestFork.Microseconds())
	r.Number("total_forks", p.forks)
}

// ResetStats is its part of CONFIG RESETSTAT.
func (p *Persister) ResetStats() {
	p.forks, p.latestFork, p.saves.started, p.rewrites.started, p.delayedSyncs = 0, 0, 0, 0, 0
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
