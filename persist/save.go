package persist

import (
	"slices"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
)

func (p *Persister) unsavedChanges() int64 { return p.Keyspace.Stats.Changes - p.savedChanges }

// savesFail reports whether writes are refused for want of a snapshot.
func (p *Persister) savesFail() bool {
	return p.saves.err != nil && p.config.StopWritesOnBgsaveError && len(p.config.SaveRules) > 0
}

// needsSave applies the rules such as "save 300 100". While writes are refused none may
// ever be met, so then it does not wait for one.
func (p *Persister) needsSave() bool {
	seconds := p.Now().Unix() - p.lastSave.Unix()
	return p.savesFail() || slices.ContainsFunc(p.config.SaveRules, func(rule config.SaveRule) bool {
		return p.unsavedChanges() >= rule.Changes && seconds > rule.Seconds
	})
}

func (p *Persister) prepareSave(j *job) (_ snapshotFunc, err error) {
	j.draft, err = disk.NewDraft(p.Dir, p.config.DBFilename)
	if p.log == nil {
		p.noticeNeighbour()
	}
	return p.rdbSnapshot(append(p.markOfAOF(), p.positionFacts()...)...), err
}

// finishSave sends the AOF to the disk first, and fails if that fails. If a power cut left
// it behind the snapshot, the next start would still take it for the newer, and lose what
// had been saved.
func (p *Persister) finishSave(j *job) {
	if j.hadLog && p.unsure {
		p.endJob(p.logErr)
		return
	}
	if err := p.setAsideIfUnused(p.config.DBFilename, j.draft); err != nil {
		p.endJob(err)
		return
	}
	if p.log != nil && p.log.Size() > p.syncedSize {
		p.startSync()
	}
	logSync := p.syncing
	j.task = p.startTask(func() error {
		if logSync != nil {
			<-logSync.done
			if logSync.err != nil {
				return logSync.err
			}
		}
		if err := j.draft.Replace(); err != nil {
			return err
		}
		return p.Dir.Sync()
	}, func(err error) {
		if err == nil {
			p.savedChanges, p.lastSave, p.lastSaveUnix = j.changes, p.Now(), p.Wall().Unix()
		}
		p.endJob(err)
	})
}
