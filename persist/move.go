package persist

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
)

// Move is Configure for settings with another dir or dbfilename. The old files stay where they are.
//
// Clients wait for two things. A save that is under way is finished, under the name that it began
// with. And if the AOF is on, it is written anew in the new directory, so that no write is ever
// acknowledged that the AOF of the moment lacks.
func (p *Persister) Move(cfg *config.Config) error {
	from, _ := os.Stat(p.config.Dir) // it may have been removed
	to, err := os.Stat(cfg.Dir)
	switch {
	case err != nil:
		return err
	case !to.IsDir():
		return &fs.PathError{Op: "open", Path: cfg.Dir, Err: syscall.ENOTDIR}
	}
	leaves := !os.SameFile(from, to)
	if p.Keyspace.Effects.InGroup() && (p.running(toSave) || leaves && cfg.AppendOnly) {
		return errors.New("the data would have to be saved, which cannot be done inside a transaction")
	}
	if p.running(toSave) {
		p.abandonJob()
		_ = p.runJob(toSave) // a failure is logged and shown in INFO, as it would have been
	}
	if leaves {
		return p.changeDir(cfg)
	}
	return p.Configure(cfg)
}

func (p *Persister) changeDir(cfg *config.Config) error {
	p.interruptJob()
	p.syncLog()
	if p.config.AppendOnly && !cfg.AppendOnly {
		p.stopAppending()
	}
	old, wanted := *p, p.Keyspace.Effects.WantedBy(keyspace.ToAOF)
	p.Dir, p.config, p.claim, p.aofIsAnothers = disk.OS(cfg.Dir), cfg, nil, false
	p.unused = map[string]bool{cfg.AppendFilename: true} // an AOF that is there is not of our data
	if cfg.AppendOnly {
		if err := p.runJob(toRewrite); err != nil {
			if p.claim != nil {
				p.claim.Close()
			}
			p.Dir, p.config, p.claim, p.aofIsAnothers, p.unused = old.Dir, old.config, old.claim, old.aofIsAnothers, old.unused
			p.Keyspace.Effects.Want(keyspace.ToAOF, wanted)
			p.rewrites = old.rewrites
			if old.log == nil {
				p.logErr = old.logErr
			}
			return err
		}
	}
	if old.claim != nil {
		old.claim.Close()
	}
	return nil
}
