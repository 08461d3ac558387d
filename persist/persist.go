// Package persist keeps the data on disk, in Redis's two ways.
//
// The *RDB* file is a snapshot of all the data at one moment. It is small and quick to
// load, but holds nothing that came after. The *AOF* holds every change, each written
// before its reply is sent. It only grows, so now and then it is *rewritten*: replaced by
// a snapshot and the changes since.
//
// A *job* writes one snapshot. It writes to a *draft*, a temporary file that takes the real one's
// name only when it is whole. The *effects* that the AOF holds come from package keyspace.
//
// The formats are in the packages rdb and aof. This one decides when to write what, as the rest
// of Redis's rdb.c and aof.c does:
//
//	log.go       appending to the AOF, fsync, and a disk that fails
//	job.go       writing a snapshot from a forked child
//	save.go      ... to become the RDB file
//	rewrite.go   ... to become the AOF; buffer.go holds the changes meanwhile
//	choose.go    which file is the newer, at start-up; it goes by marks.go
//	load.go      loading it; replay.go runs the AOF's commands
//	history.go   taking the keys' LRU and LFU figures from the RDB file, after the AOF
//	snapshot.go  a snapshot for replicas; receive.go loads one from a primary
//	libraries.go the libraries of Lua functions, which are stored with the data
//	dump.go      one value at a time: DUMP and RESTORE; migrate.go sends them to a target.go
//	check.go     redglass --check
//
// A Persister belongs to the event loop's goroutine. Whatever waits for the disk or for a
// child is a *task*, which runs on another goroutine and touches no data (task.go).
package persist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
)

// An Env is what a Persister works with.
type Env struct {
	Libraries   Libraries
	Replication Replication

	Keyspace *keyspace.Keyspace
	Dir      disk.Dir
	Log      *slog.Logger
	Now      func() time.Time // by a clock that does not jump
	Wall     func() time.Time // by the machine's
	// Post has the loop call a function soon. Any goroutine may use it.
	Post func(func())
	// TimeLeft returns a function that is true for one slice of background work.
	TimeLeft func() func() bool
	// Dial connects to a target of MIGRATE.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Version is that of Redis, for the files to state.
	Version string
}

// A Persister keeps one keyspace on disk.
type Persister struct {
	Env
	config *config.Config

	loading *loading // nil once the data is in
	job     *job     // nil unless a snapshot is being written

	saves, rewrites, syncs jobRecord // of each goal

	ordered  *Snapshot // for the job that is starting
	flushing bool      // it is saving in the middle of FLUSHALL
	loadedAt *Position

	// How many of a primary's snapshots are being loaded while the old data is served. One that has
	// been given up may overlap the next.
	loadsBeside int

	savedChanges int64     // the keyspace's count of changes, as of the RDB file
	lastSave     time.Time // or the time of start-up
	lastSaveUnix int64     // the same by the machine's clock, in seconds
	forkFailed   bool      // the last time that it was tried

	appending
	claim         disk.File // a lock file, held while we may write the AOF, so that no other server does
	aofIsAnothers bool      // it holds the data of another server in this directory

	// unused are the files that were not loaded, and may hold data that we lack. They are
	// set aside, and not overwritten.
	unused map[string]bool

	forks      int64
	latestFork time.Duration
	loadedKeys int

	targets targets

	writer   *rdb.Writer // each is made when it is first needed
	rewriter *aof.Rewriter

	dumped   bytes.Buffer // the latest payload of DUMP
	restorer rdb.Restorer
}

// New returns a Persister, which has yet to Load. If the AOF is on, it claims it.
func New(env Env, cfg *config.Config) (*Persister, error) {
	p := &Persister{Env: env, config: cfg, lastSave: env.Now(), lastSaveUnix: env.Wall().Unix(), unused: map[string]bool{}, targets: targets{}}
	p.loading = &loading{Persister: p, started: env.Now(), logged: env.Now()}
	if cfg.AppendOnly {
		return p, p.claimAOF()
	}
	return p, nil
}

func (p *Persister) claimAOF() (err error) {
	if p.claim != nil {
		return nil
	}
	p.claim, err = disk.Claim(p.Dir, p.config.AppendFilename)
	switch {
	case errors.Is(err, disk.ErrLocked):
		return p.inUseError(p.config.AppendFilename)
	case err != nil:
		return fmt.Errorf("cannot keep an AOF: %w; this user must be able to write to dir and to the files in it; or set appendonly no", err)
	}
	return nil
}

// releaseAOF lets another server have the AOF, if we have no more use for it.
func (p *Persister) releaseAOF() {
	if p.claim != nil && !p.config.AppendOnly && !p.running(toRewrite) {
		p.claim.Close()
		p.claim = nil
	}
}

// Configure puts new settings into effect, or returns an error and changes nothing.
func (p *Persister) Configure(cfg *config.Config) error {
	was := p.config.AppendOnly
	if cfg.AppendOnly && !was {
		if err := p.claimAOF(); err != nil {
			return err
		}
	}
	if cfg.AppendOnly != was && p.running(toRewrite) {
		p.abandonJob()
	}
	if !cfg.AppendOnly && was {
		p.stopAppending()
	}
	p.config = cfg
	p.releaseAOF()
	if cfg.AppendOnly && !was {
		p.rewrites.scheduled = true
		p.startDueJob()
	}
	return nil
}

// Tick does what falls due with time. The cron calls it.
func (p *Persister) Tick() {
	if p.loading != nil {
		return
	}
	p.tendLog()
	p.targets.dropIdle(p.Now())
	p.watchChild()
	p.startDueJob()
}

// PrepareToStop puts all the data on disk. After an error it is not safe to stop, and the
// Persister carries on as before.
func (p *Persister) PrepareToStop(flags config.ShutdownFlags) error {
	if p.loading != nil {
		return nil // the files hold more than we do
	}
	p.interruptJob()
	p.syncLog()
	var aofErr, rdbErr error
	if p.config.AppendOnly && p.log == nil && !p.Keyspace.Effects.InGroup() { // or it would hold half a script
		aofErr = p.runJob(toRewrite)
	}
	if flags.Save || !flags.NoSave && len(p.config.SaveRules) > 0 {
		p.Log.Info("Saving before the stop")
		rdbErr = p.runJob(toSave)
	}
	return errors.Join(aofErr, rdbErr)
}

// Close ends any child, and closes the files.
func (p *Persister) Close() {
	p.abandonJob()
	p.stopAppending()
	for address := range p.targets {
		p.targets.drop(address)
	}
	if p.claim != nil {
		p.claim.Close()
	}
}
