package persist

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/fork"
	"github.com/redglass/redglass/persist/rdb"
)

// A job writes a snapshot to a draft, and puts that in place of the RDB file or the AOF.
// There is one at a time. In the background it goes so:
//
//	loop     fork ....... serves clients ....... mends huge pages ............. ends the job
//	child         writes the data as it was, exits
//	task          waits for the child .........                   fsync, rename
//
// In the code that is startJob, forkChild, mend, written and endJob. For SAVE, and where there is
// no fork, the loop does the child's part itself.
type job struct {
	goal    goal
	draft   *disk.Draft
	size    int64 // of the draft
	started time.Time
	keys    int   // that it has to write
	changes int64 // the keyspace's count, at the snapshot

	child     *fork.Child // nil unless one is running
	progress  fork.Progress
	advanced  time.Time // when progress last changed
	killedFor error
	resident  int // the arena's bytes, when the child's were last counted

	task   *task          // the one that it is waiting for, if any
	buffer *rewriteBuffer // nil unless the AOF is to go on from this snapshot
	hadLog bool           // whether the AOF was being written when the snapshot was taken

	snapshot     *Snapshot // if it is for replicas
	pipe, pipeIn *os.File  // in place of the draft: our end, and the child's
}

// Write appends to the draft.
func (j *job) Write(b []byte) (int, error) {
	n, err := j.draft.WriteAt(b, j.size)
	j.size += int64(n)
	return n, err
}

// A goal is what a job is for.
type goal int

const (
	toSave goal = iota
	toRewrite
	toSync // see snapshot.go
)

func (g goal) String() string {
	return [...]string{"save", "rewrite of the AOF", "snapshot for replicas"}[g]
}

func (g goal) caching() fork.Caching {
	if g == toSync {
		return fork.KeepPages
	}
	return fork.DropPages
}

// A jobRecord is how the jobs of one goal have gone.
type jobRecord struct {
	scheduled bool // one is to start as soon as it can
	started   int64
	failures  int64 // since the last success

	// Of the latest:
	err   error
	ended time.Time
	took  time.Duration
	cow   int64 // bytes that were copied on write
}

func (p *Persister) recordOf(g goal) *jobRecord {
	return [...]*jobRecord{&p.saves, &p.rewrites, &p.syncs}[g]
}

func (p *Persister) running(g goal) bool { return p.job != nil && p.job.goal == g }

// retryAfter is the rest between a job that fails and the next that starts by itself.
const retryAfter = 5 * time.Second

func (p *Persister) startDueJob() {
	due := func(h *jobRecord, needed bool, rest time.Duration) bool {
		return h.scheduled || needed && (h.err == nil || p.Now().Sub(h.ended) >= rest)
	}
	rewriteRest := retryAfter
	if p.log != nil { // the old AOF works, and each try may fill its disk: double the rest after each failure
		rewriteRest <<= min(max(p.rewrites.failures-1, 0), 9)
	}
	switch {
	case p.job != nil || p.Keyspace.Effects.InGroup(): // a snapshot now would hold half a script
	case due(&p.rewrites, p.needsRewrite(), rewriteRest):
		p.startJob(toRewrite, inBackground)
	case due(&p.saves, p.needsSave(), retryAfter):
		p.startJob(toSave, inBackground)
	}
}

const inBackground, inForeground = true, false

// runJob does a whole job while clients wait.
func (p *Persister) runJob(g goal) error {
	p.startJob(g, inForeground)
	for p.job != nil {
		p.job.task.finish()
	}
	return p.recordOf(g).err
}

// startJob starts a job. If that fails at once, it has ended by the time of the return.
func (p *Persister) startJob(g goal, background bool) {
	_ = p.Commit() // what came before the snapshot must not also come after it
	j := &job{goal: g, hadLog: p.log != nil, started: p.Now(), advanced: p.Now(), keys: p.Keyspace.Len(), changes: p.Keyspace.Stats.Changes}
	p.job, p.recordOf(g).scheduled = j, false
	p.recordOf(g).started++

	write, err := p.prepare(j)
	if err != nil {
		p.endJob(err)
		return
	}
	rest := time.Duration(p.config.RDBKeySaveDelay) * time.Microsecond
	if file := j.output(); background && file != nil && fork.Possible() {
		if err = p.forkChild(j, file, fork.Writing(write, rest, g.caching())); err == nil {
			return
		}
		if j.pipe != nil { // which only the loop would read. The replica asks again
			p.endJob(err)
			return
		}
		// As under strict overcommit, with half the memory in use. To fail would stop all writes, deletions too.
		p.Log.Warn("Cannot fork, so clients wait for the "+g.String(), "error", err)
	} else if background {
		p.Log.Warn("There is no fork here, so clients wait for the " + g.String())
	}
	var to io.Writer = j
	if p.loading != nil && p.loading.serve != nil {
		to = pacedWriter{j, p.loading}
	}
	p.written(write(to, func() { time.Sleep(rest) }))
}

// prepare opens a job's output, and returns what is to write there.
func (p *Persister) prepare(j *job) (snapshotFunc, error) {
	switch j.goal {
	case toSave:
		return p.prepareSave(j)
	case toRewrite:
		return p.prepareRewrite(j)
	default:
		return p.prepareSync(j)
	}
}

// A snapshotFunc writes the data, and allocates nothing.
type snapshotFunc func(to io.Writer, keyDone func()) error

func (p *Persister) rdbWriter() *rdb.Writer {
	if p.writer == nil {
		p.writer = rdb.NewWriter(p.Keyspace)
	}
	p.writer.Compress, p.writer.Checksum = p.config.RDBCompression, p.config.RDBChecksum
	p.writer.NoKeys, p.writer.ForValkey = false, false
	return p.writer
}

func (p *Persister) rdbSnapshot(facts ...rdb.Fact) snapshotFunc {
	writer := p.rdbWriter()
	writer.Libraries = p.libraryCodes()
	facts = append([]rdb.Fact{
		{Name: "redis-ver", Value: p.Version},
		{Name: "redis-bits", Value: "64"},
		{Name: factTime, Value: strconv.FormatInt(p.Wall().Unix(), 10)},
		{Name: "used-mem", Value: strconv.Itoa(p.Keyspace.Values.Mem.Used())},
	}, facts...)
	return func(to io.Writer, keyDone func()) error { return writer.Snapshot(to, facts, keyDone) }
}

func (p *Persister) forkChild(j *job, file *os.File, work func(*fork.Output)) error {
	start := time.Now()
	child, err := fork.Start(file, work)
	if j.pipeIn != nil {
		j.pipeIn.Close()
	}
	if p.forkFailed = err != nil; err != nil {
		return err
	}
	j.resident = p.Keyspace.Values.Mem.Resident()
	p.latestFork = time.Since(start)
	p.forks++
	p.Log.Info("Background "+j.goal.String()+" started", "pid", child.PID)
	j.child, p.Keyspace.Values.Dicts.ChildRunning = child, true
	j.task = p.startTask(child.Wait, func(err error) {
		p.childEnded(j)
		if err != nil {
			p.endJob(cmp.Or(j.killedFor, err))
			return
		}
		p.mend(j, p.Keyspace.Values.Mem.NewMender())
	})
	return nil
}

func (p *Persister) childEnded(j *job) {
	j.progress = j.child.Progress()
	j.size, p.recordOf(j.goal).cow = j.progress.Bytes, j.progress.COW
	j.child, p.Keyspace.Values.Dicts.ChildRunning = nil, false
}

// mend joins up again, a slice at a time, the huge pages that copy-on-write has split. It is part of
// the job so that the next fork, however soon it comes, is as quick as the last.
func (p *Persister) mend(j *job, mender *arena.Mender) {
	switch {
	case p.job != j: // it was abandoned
	case mender.Mend(p.TimeLeft()):
		p.Post(func() { p.mend(j, mender) })
	default:
		p.written(nil)
	}
}

// childPatience is how long a child may go without writing anything.
const childPatience = 30 * time.Second

func (p *Persister) watchChild() {
	j := p.job
	if j == nil || j.child == nil {
		return
	}
	patience := childPatience
	if j.pipe != nil { // it may be waiting for a replica
		patience += time.Duration(p.config.Replication.Timeout) * time.Second
	}
	if progress := j.child.Progress(); progress != j.progress {
		j.progress, j.advanced = progress, p.Now()
	} else if p.Now().Sub(j.advanced) > patience {
		p.KillChild(errors.New("the child process made no progress for " + childPatience.String()))
	}
}

// written goes on with the job once its snapshot is in the draft, or has failed.
func (p *Persister) written(err error) {
	switch {
	case err != nil:
		p.endJob(err)
	case p.job.goal == toSave:
		p.finishSave(p.job)
	case p.job.goal == toSync:
		p.finishSync(p.job)
	default:
		p.drain(p.job, true)
	}
}

// setAsideIfUnused makes way for a draft that is about to replace a file.
func (p *Persister) setAsideIfUnused(name string, draft *disk.Draft) error {
	if _, err := p.Dir.Stat(name); err == nil && p.unused[name] {
		if err := draft.Sync(); err != nil { // now, while the name still leads somewhere
			return err
		}
		aside, err := disk.SetAside(p.Dir, name, "unused")
		if err != nil {
			return err
		}
		p.Log.Warn("Keeping the file that was not loaded under another name", "file", p.path(aside))
	}
	delete(p.unused, name)
	return nil
}

func (p *Persister) endJob(err error) {
	j, h := p.job, p.recordOf(p.job.goal)
	p.dropJob(err)
	h.err, h.ended, h.took = err, p.Now(), p.Now().Sub(j.started)
	if err != nil {
		h.failures++
		p.Log.Error("The "+j.goal.String()+" failed", "error", err)
		if j.goal == toRewrite && p.config.AppendOnly && p.log == nil {
			p.logErr = err
		}
		return
	}
	h.failures = 0
	p.Log.Info("The "+j.goal.String()+" is done", "keys", j.keys, "took", h.took.Round(time.Millisecond), "copied_bytes", j.progress.COW)
}

// interruptJob makes way for a job in the foreground. A rewrite starts again afterwards.
func (p *Persister) interruptJob() {
	p.rewrites.scheduled = p.rewrites.scheduled || p.running(toRewrite)
	p.abandonJob()
}

// abandonJob stops any job, and leaves no trace of it.
func (p *Persister) abandonJob() {
	if p.job != nil {
		p.stopJob()
		p.Log.Info("The " + p.job.goal.String() + " was called off")
		p.dropJob(errCalledOff)
	}
}

// stopJob kills the job's child. It waits for a task that is under way, lest an old snapshot
// be renamed over a newer one.
func (p *Persister) stopJob() {
	j := p.job
	if j.child != nil {
		j.child.Kill()
	}
	if j.task != nil {
		j.task.abandon()
	}
	if j.child != nil {
		p.childEnded(j)
	}
}

func (p *Persister) dropJob(err error) {
	if s := p.job.snapshot; s != nil {
		defer s.jobEnded(err)
	}
	if p.job.draft != nil {
		p.job.draft.Discard()
	}
	if b := p.job.buffer; b != nil && b.spill != nil {
		b.spill.Unlink()                // in case that failed at first
		p.startTask(b.spill.Close, nil) // which deletes it, and takes a while
	}
	p.job = nil
	p.releaseAOF()
}

// KillChild makes the job fail, if its child is still running.
func (p *Persister) KillChild(why error) {
	if j := p.job; j != nil && j.child != nil {
		j.killedFor = why
		j.child.Kill()
	}
}

// Copied is at least the bytes that only a child now holds, since we have changed or freed ours.
// To find out exactly takes a few milliseconds for each GiB.
func (p *Persister) Copied(exactly bool) int {
	j, mem := p.job, p.Keyspace.Values.Mem
	if j == nil || j.child == nil {
		return 0
	}
	if exactly && j.killedFor == nil {
		j.child.Recount()
		j.resident = mem.Resident()
	}
	return j.child.Copied() + max(j.resident-mem.Resident(), 0)
}
