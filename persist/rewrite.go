package persist

import (
	"errors"
	"io"
	"io/fs"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
)

// While a child writes the data as it was at the fork, the changes go on. Each is written
// to the old AOF as usual, and also kept in the *rewrite buffer* (buffer.go):
//
//	old AOF   | all that came before the fork ................. | since the fork |
//	draft     | snapshot, by the child | rewrite buffer |
//
// The two end up holding the same data, and then the draft takes the old one's name. Until
// that moment the old one is whole, so a crash at any point loses nothing.

// bufferEffects gives the rewrite up if the buffer outgrows the data by far: the child or the
// disk has stalled, and the disk would be full before it was over.
func (p *Persister) bufferEffects(j *job, effects []byte) {
	err := j.buffer.add(effects)
	if j.buffer.outgrows(p.Keyspace.Values.Mem.Used()) {
		err = errors.New("the rewrite buffer has grown to more than 1 GiB, and twice the size of the data")
	}
	if err != nil {
		p.stopJob()
		p.endJob(err)
	}
}

// needsRewrite is true once the AOF has grown by auto-aof-rewrite-percentage, and whenever
// it is on and there is none to append to.
func (p *Persister) needsRewrite() bool {
	if p.log == nil {
		return p.config.AppendOnly
	}
	if _, err := p.Dir.Stat(p.config.AppendFilename); errors.Is(err, fs.ErrNotExist) {
		return true // somebody has removed it, and we are writing to a file with no name
	}
	growth := (p.log.Size() - p.baseSize) * 100 / max(p.baseSize, 1)
	percentage := int64(p.config.AutoAOFRewritePercentage)
	return percentage > 0 && growth >= percentage && p.log.Size() > p.config.AutoAOFRewriteMinSize
}

func (p *Persister) prepareRewrite(j *job) (_ snapshotFunc, err error) {
	if err := p.claimAOF(); err != nil { // BGREWRITEAOF works with the AOF off too
		return nil, err
	}
	if p.config.AppendOnly {
		j.buffer = &rewriteBuffer{dir: p.Dir, target: p.config.AppendFilename}
		p.Keyspace.Effects.Want(keyspace.ToAOF, true)
		p.Keyspace.Effects.Restart()
	}
	j.draft, err = disk.NewDraft(p.Dir, p.config.AppendFilename)
	mark := p.markOfRDB()
	if p.config.AOFUseRDBPreamble {
		return p.rdbSnapshot(append(mark, rdb.Fact{Name: "aof-base", Value: "1"})...), err
	}
	if p.rewriter == nil {
		p.rewriter = aof.NewRewriter(p.Keyspace)
	}
	p.rewriter.Libraries = p.libraryCodes()
	return func(to io.Writer, keyDone func()) error { return p.rewriter.Snapshot(to, mark, keyDone) }, err
}

// takeBuffer empties the rewrite buffer, and returns a function that writes what it held.
func (j *job) takeBuffer() (write func() error, size int64) {
	if j.buffer == nil {
		return j.draft.Sync, 0
	}
	size = j.buffer.size()
	writeTo := j.buffer.take()
	return func() error {
		if err := writeTo(j); err != nil {
			return err
		}
		return j.draft.Sync()
	}, size
}

// drain has a task write the rewrite buffer to the draft. More gathers meanwhile, so it goes round
// again until little is left, or until it stops gaining because clients write faster than the disk.
// Only that last part is written with clients waiting. The first round is slow because it also syncs
// the snapshot, so it need not gain.
func (p *Persister) drain(j *job, firstRound bool) {
	const shortEnough = 256 << 10 // bytes
	write, size := j.takeBuffer()
	j.task = p.startTask(write, func(err error) {
		_ = p.Commit() // commands may have run in this turn already
		switch {
		case p.job != j: // they were more than the buffer could take
		case err != nil:
			p.endJob(err)
		case j.buffer != nil && j.buffer.size() > shortEnough && (firstRound || j.buffer.size() < size):
			p.drain(j, false)
		default:
			write, _ := j.takeBuffer()
			p.endJob(p.replaceAOF(j, write))
		}
	})
}

func (p *Persister) replaceAOF(j *job, writeRest func() error) error {
	if err := writeRest(); err != nil {
		return err
	}
	if err := p.setAsideIfUnused(p.config.AppendFilename, j.draft); err != nil {
		return err
	}
	if err := j.draft.Replace(); err != nil {
		return err
	}
	if err := p.Dir.Sync(); err != nil {
		if p.log != nil {
			p.breakLog(err) // there is no telling which of the two a power cut would leave
		}
		return err
	}
	if j.buffer != nil {
		if p.logErr != nil {
			p.Log.Warn("The AOF works again, and writes are accepted")
		}
		p.switchLog(aof.NewLog(j.draft.File, j.size))
		j.draft = nil
	}
	p.aofIsAnothers = false
	p.retireAOFDirectory()
	return nil
}

// retireAOFDirectory renames the AOF that Redis 7 left, now that ours has taken over.
// Otherwise a Redis that was started here again would load it, stale as it is.
func (p *Persister) retireAOFDirectory() {
	if _, err := p.Dir.Stat(p.manifestName()); err != nil || p.redisIsRunning() {
		return
	}
	if aside, err := disk.SetAside(p.Dir, p.config.AppendDirname, "old"); err != nil {
		p.Log.Warn("Cannot rename Redis's AOF directory, which is now out of date", "error", err)
	} else {
		p.Log.Warn("Redis's AOF directory is no longer needed, and is kept under another name", "directory", p.path(aside))
	}
}
