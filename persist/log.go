package persist

import (
	"errors"
	"syscall"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
)

// appending is the state of the AOF. While appendonly is on, it is one of these:
//
//	           log   logErr   writes are   until
//	starting   nil   nil      accepted     the first rewrite ends, after CONFIG SET
//	healthy    set   nil      accepted
//	full       set   set      refused      the write that failed succeeds
//	broken     nil   set      refused      a rewrite succeeds
//
// A failed fsync breaks the AOF for good, since there is no telling what it has lost.
type appending struct {
	log    *aof.Log
	logErr error
	unsure bool // an fsync has failed, so the disk may hold less than the file seems to

	baseSize int64 // of the file, after the last rewrite

	syncing      *task     // nil unless an fsync is under way
	syncStarted  time.Time // of the latest
	syncedSize   int64     // what that one covers
	syncedOffset int64     // in the replication stream, of the latest that has ended
	delayedSyncs int64
	syncIsLate   bool
}

// Commit appends the effects since its last call to the AOF. The server calls it at the end
// of each turn, before any reply leaves, so all the turn's clients share one write and,
// under appendfsync always, one fsync. After an error, no write of the turn may be
// acknowledged.
func (p *Persister) Commit() error {
	recorded := &p.Keyspace.Effects
	taken := recorded.Take()
	p.Replication.Committed(recorded.For(keyspace.ToReplicas, taken))
	if effects := recorded.For(keyspace.ToAOF, taken); len(effects) > 0 {
		if p.job != nil && p.job.buffer != nil {
			p.bufferEffects(p.job, effects)
		}
		p.appendToLog(effects)
	}
	return p.logErr
}

func (p *Persister) appendToLog(effects []byte) {
	if p.log == nil {
		return
	}
	switch err := p.log.Append(effects); {
	case err != nil && p.logErr == nil:
		p.Log.Error("Cannot write to the AOF; writes are refused until it works again", "error", err)
		p.logErr = err
	case err == nil && p.logErr != nil:
		p.Log.Warn("The AOF works again, and writes are accepted")
		p.logErr = nil
	}
	if p.config.AppendFsync == "always" && p.maySync() {
		p.syncNow()
	}
}

// maySync reports whether there is anything to fsync, unless no-appendfsync-on-rewrite forbids it.
func (p *Persister) maySync() bool {
	return p.log.Size() > p.syncedSize && (!p.config.NoAppendFsyncOnRewrite || p.job == nil || p.job.child == nil)
}

// syncEvery is a little under a second, since the cron looks only so often.
const syncEvery = 900 * time.Millisecond

// tendLog retries a write that failed, and starts the fsync of appendfsync everysec.
func (p *Persister) tendLog() {
	if p.log != nil && p.log.Pending() > 0 {
		p.appendToLog(nil)
	}
	if p.log == nil || p.config.AppendFsync == "no" || !p.maySync() {
		return
	}
	switch since := p.Now().Sub(p.syncStarted); {
	case since < syncEvery:
	case p.syncing == nil:
		p.startSync()
	case since > 2*time.Second && !p.syncIsLate:
		p.Log.Warn("The AOF's fsync has taken two seconds, so a power cut would now lose more than one")
		p.delayedSyncs++
		p.syncIsLate = true
	}
}

// startSync has a task fsync the AOF, so that the loop does not wait for the disk.
func (p *Persister) startSync() {
	var t *task
	log, earlier, offset := p.log, p.syncing, p.Replication.Offset()
	whole := log.Pending() == 0 // no failed write is waiting to be tried again
	t = p.startTask(func() error {
		if earlier != nil { // of two that overlap, only one is told of an error
			<-earlier.done
			if earlier.err != nil {
				return earlier.err
			}
		}
		return log.File.Sync()
	}, func(err error) {
		if p.syncing == t {
			p.syncing = nil
		}
		if err != nil && p.log == log {
			p.breakLog(err)
		} else if p.log == log && whole {
			p.syncedOffset = max(p.syncedOffset, offset)
		}
	})
	p.syncing, p.syncStarted, p.syncedSize, p.syncIsLate = t, p.Now(), log.Size(), false
}

// SyncedOffset is how far the replication stream is known to be on the disk, or -1 if there is no AOF.
func (p *Persister) SyncedOffset() int64 {
	switch {
	case p.log == nil:
		return -1
	case p.syncing == nil && p.log.Size() == p.syncedSize && p.log.Pending() == 0:
		p.syncedOffset = p.Replication.Offset()
	}
	return p.syncedOffset
}

// syncLog commits, and waits until the AOF is on the disk.
func (p *Persister) syncLog() {
	_ = p.Commit() // it returns its error again at the end of the turn
	if p.log != nil {
		p.syncNow()
	}
}

func (p *Persister) syncNow() {
	if p.syncing != nil {
		p.syncing.finish()
	}
	if p.log != nil && p.log.Size() > p.syncedSize {
		p.syncedSize = p.log.Size()
		if err := p.log.File.Sync(); err != nil {
			p.breakLog(err)
		}
	}
}

func (p *Persister) breakLog(err error) {
	p.Log.Error("Cannot sync the AOF; writes are refused until it has been rewritten", "error", err)
	p.switchLog(nil)
	p.logErr, p.unsure = err, true
}

// switchLog closes the log, if there is one, and goes on with another, or none. The new one
// must have been synced.
func (p *Persister) switchLog(log *aof.Log) {
	switch {
	case p.log == nil:
	case log == nil:
		p.log.File.Close()
	default: // to close a file that has been replaced is to delete it, which takes a while
		p.startTask(p.log.File.Close, nil)
	}
	p.appending = appending{log: log, delayedSyncs: p.delayedSyncs, syncStarted: p.Now()}
	if log != nil {
		p.baseSize, p.syncedSize = log.Size(), log.Size()
	}
}

func (p *Persister) stopAppending() {
	p.syncLog()
	p.switchLog(nil)
	p.Keyspace.Effects.Want(keyspace.ToAOF, false)
	p.rewrites.scheduled = false
}

// WritesRefused reports whether the disk is failing us, so that a write would not be safe.
func (p *Persister) WritesRefused() bool { return p.logErr != nil || p.savesFail() }

// Refusal is the reply to a write while WritesRefused.
func (p *Persister) Refusal() error {
	if p.logErr != nil {
		return command.Error("MISCONF Errors writing to the AOF file: " + cause(p.logErr))
	}
	return command.Error("MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk: " +
		cause(p.saves.err) + ". Writes are refused until a save succeeds, or stop-writes-on-bgsave-error is set to no.")
}

// Unlogged is the reply to a write that had run by the time Commit failed.
func Unlogged(err error) error {
	return command.Error("MISCONF Errors writing to the AOF file: " + cause(err) +
		". This command has run, but its effect is lost if the server stops before the disk recovers.")
}

// cause leaves out the path, which is no business of a client's.
func cause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return err.Error()
}
