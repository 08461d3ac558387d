package persist

import (
	"errors"
	"fmt"
	"time"

	"github.com/redglass/redglass/command/script"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
)

// What DEBUG and LATENCY ask of a Persister.

// Forks returns how many there have been, and how long the latest took.
func (p *Persister) Forks() (count int64, latest time.Duration) { return p.forks, p.latestFork }

// Serialized is a value in the RDB format: a payload of DUMP without its type, version and checksum.
// It is valid until the next.
func (p *Persister) Serialized(o value.Object) []byte {
	payload := p.payload(o)
	return payload[1 : len(payload)-2-8]
}

// ReloadRDB replaces the data with that of the RDB file, which it may save first. After an error
// the data is as it was.
func (p *Persister) ReloadRDB(save bool, carry keyspace.Carry) error {
	if save { // in place of any save that is under way
		if err := p.saveNow(); err != nil {
			return fmt.Errorf("cannot save: %s", cause(err))
		}
	}
	if err := p.reload(p.config.DBFilename, false, carry); err != nil || save || !p.config.AppendOnly {
		return err
	}
	// The data is no longer what the AOF leads to, so nothing more may be appended to that.
	p.interruptJob()
	p.syncLog()
	p.switchLog(nil)
	if err := p.runJob(toRewrite); err != nil {
		return fmt.Errorf("the data is loaded, but writes are refused until the AOF can be rewritten: %s", cause(err))
	}
	return nil
}

// ReloadAOF is ReloadRDB for the AOF, as it stands.
func (p *Persister) ReloadAOF() error {
	switch err := p.Commit(); {
	case err != nil, p.config.AppendOnly && p.log == nil:
		return errors.New("the AOF does not hold all the data yet")
	case p.aofIsAnothers:
		return errors.New("the AOF is another server's")
	}
	return p.reload(p.config.AppendFilename, true, keyspace.CarryNone)
}

// reload serves nobody meanwhile, since it runs within a command.
func (p *Persister) reload(name string, isAOF bool, carry keyspace.Carry) error {
	from, err := p.find(name, isAOF)
	switch {
	case err != nil:
		return errors.New(cause(err))
	case from == nil:
		return fmt.Errorf("there is no file %s", name)
	}
	l := &loading{Persister: p, serve: func() error { return nil }, started: p.Now(), logged: p.Now(), total: from.size}
	libraries := p.libraryCodes()
	if carry == keyspace.CarryNone {
		p.Libraries.FlushLibraries()
	}
	err = p.Keyspace.Reload(carry, func() error {
		_, _, err := l.loadFile(name, isAOF, 0)
		return err
	})
	if err != nil {
		return errors.Join(err, p.Libraries.RestoreLibraries(libraries, script.Flush, filePatience))
	}
	p.loadedKeys = p.Keyspace.Len()
	p.Log.Info("Loaded again", "file", p.path(name), "keys", p.loadedKeys)
	return nil
}
