package persist

import (
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/fork"
	"github.com/redglass/redglass/persist/rdb"
)

// Replication is what a Persister needs of package replication, which imports this one.
type Replication interface {
	// Committed is given the effects for replicas, at each Commit.
	Committed(effects []byte)
	// Offset is that of the stream after the latest Commit.
	Offset() int64
	// Position is asked when a snapshot is taken.
	Position() (_ Position, known bool)
}

// A Position is a place in a primary's stream. An RDB file records it, so that a server that starts
// from the file needs no full sync.
type Position struct {
	ID     string
	Offset int64
	DB     int // that the stream has selected there
}

const factID, factOffset, factDB = "repl-id", "repl-offset", "repl-stream-db"

// positionFacts has none in the middle of a change, whose effect is yet to be recorded.
func (p *Persister) positionFacts() []rdb.Fact {
	at, known := p.Replication.Position()
	if !known || p.flushing || p.Keyspace.Effects.InGroup() {
		return nil
	}
	return []rdb.Fact{
		{Name: factDB, Value: strconv.Itoa(at.DB)}, {Name: factID, Value: at.ID}, {Name: factOffset, Value: strconv.FormatInt(at.Offset, 10)},
	}
}

func (p *Persister) positionIn(facts map[string]string) (_ Position, known bool) {
	const idLen = 40
	offset, offsetErr := strconv.ParseUint(facts[factOffset], 10, 63)
	db, dbErr := strconv.Atoi(facts[factDB])
	return Position{facts[factID], int64(offset), max(db, 0)}, len(facts[factID]) == idLen && offsetErr == nil && dbErr == nil && db < p.config.Databases
}

// findPosition looks for that of the data that is about to be loaded. An AOF has none of its own,
// but the RDB file's will do if that was saved just where the AOF ends, as it is at a clean stop.
func (p *Persister) findPosition(from *source) {
	if dump, _ := p.find(p.config.DBFilename, false); dump != nil { // choose has met any error already
		head, _ := p.readHead(dump)
		if at, known := p.positionIn(head.facts); known && (!from.isAOF || p.fit(head.facts[factAOFOn], from) == same) {
			p.loadedAt = &at
		}
	}
}

// LoadedPosition is that of the data at start-up.
func (p *Persister) LoadedPosition() (_ Position, known bool) {
	if p.loadedAt == nil {
		return Position{}, false
	}
	return *p.loadedAt, true
}

// A SnapshotOrder says what snapshot a replica needs.
type SnapshotOrder struct {
	Piped     bool // if there is a fork: read it as it is written, and use no disk
	ForValkey bool
	Omissions
}

// Omissions are what a snapshot leaves out.
type Omissions struct{ Keys, Libraries bool }

// A Snapshot is the data of a full sync, on its way to replicas. It is read from a pipe, or from a draft that replaces nothing.
type Snapshot struct {
	Size int64 // or -1 for a pipe

	p     *Persister
	order SnapshotOrder
	job   *job
	from  io.Reader // nil until it is readable
	close func()
	child *task // whose end says if what came through the pipe was whole

	closed bool
	err    error
	then   func(error)
}

// MaySnapshot reports whether StartSnapshot may be called. There is one child at a time.
func (p *Persister) MaySnapshot() bool {
	return p.job == nil && p.loading == nil && !p.Keyspace.Effects.InGroup()
}

// StartSnapshot takes a Snapshot of the data as it is now.
func (p *Persister) StartSnapshot(order SnapshotOrder) *Snapshot {
	order.Piped = order.Piped && fork.Possible() && !p.forkFailed
	s := &Snapshot{p: p, order: order, Size: -1, close: func() {}}
	p.ordered = s
	p.startJob(toSync, inBackground)
	if s.job.task != nil && order.Piped {
		s.from, s.child = s.job.pipe, s.job.task
	}
	return s
}

func (p *Persister) prepareSync(j *job) (_ snapshotFunc, err error) {
	s := p.ordered
	j.snapshot, s.job, p.ordered = s, j, nil
	if s.order.Piped {
		if j.pipe, j.pipeIn, err = fork.Pipe(); err == nil {
			s.close = func() { j.pipe.Close() }
		}
	} else {
		j.draft, err = disk.NewDraft(p.Dir, p.config.DBFilename)
	}
	write := p.rdbSnapshot(p.positionFacts()...)
	p.writer.NoKeys, p.writer.ForValkey = s.order.Keys, s.order.ForValkey
	if s.order.Libraries {
		p.writer.Libraries = nil
	}
	return write, err
}

// output is the file that a child would write to, or nil if the draft is no file of the system's.
func (j *job) output() *os.File {
	if j.draft == nil {
		return j.pipeIn
	}
	file, _ := j.draft.File.(disk.OSFile)
	return file.File
}

// finishSync hands the draft, if there is one, to its Snapshot.
func (p *Persister) finishSync(j *job) {
	if s, draft := j.snapshot, j.draft; draft != nil && !s.closed {
		j.draft, s.Size, s.from = nil, j.size, io.NewSectionReader(draft, 0, j.size)
		s.close = func() {
			draft.Unlink()
			p.startTask(draft.Close, nil) // which deletes it, and takes a while
		}
	}
	p.endJob(nil)
}

var errCalledOff = errors.New("it was called off")

// jobEnded follows the Snapshot's job, whether that succeeded, failed or was called off.
func (s *Snapshot) jobEnded(err error) {
	if s.from == nil {
		s.err = err
	}
	if s.then != nil {
		s.WhenReadable(s.then)
	}
}

// WhenReadable calls then once the Snapshot can be read, or has failed. That may be at once.
func (s *Snapshot) WhenReadable(then func(error)) {
	s.then = then
	if s.from != nil || s.err != nil {
		s.then = nil
		then(s.err)
	}
}

// Read may be called from any goroutine. It returns io.EOF only after the whole snapshot.
func (s *Snapshot) Read(b []byte) (int, error) {
	n, err := s.from.Read(b)
	if errors.Is(err, io.EOF) && s.child != nil {
		<-s.child.done
		if s.child.err != nil {
			err = s.child.err
		}
	}
	return n, err
}

// Close gives the Snapshot up, and ends its child.
func (s *Snapshot) Close() {
	s.then = nil
	if s.p.job == s.job && s.job.child != nil && !s.job.task.succeeded() {
		s.p.abandonJob()
	}
	s.close()
	s.close, s.closed = func() {}, true
}
