package persist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
)

// Redis loads the AOF if appendonly is on and the RDB file if it is off, however old that
// one may be. We load whichever holds the newer data.
//
// The times of files say too little: a copy changes them, and clocks are set back. So each
// snapshot records a *mark* of the other file as it then was, its size and a checksum of
// its two ends. The mark fits for as long as that file is at most appended to. Only when
// neither file knows the other, as with those of Redis, do times decide. A loser that
// may hold data of its own is never overwritten, but set aside.

// The facts that a snapshot states for this.
const (
	timeFact = "ctime" // Redis's own: when it was taken, in Unix seconds

	// In an RDB file, of the AOF:
	followedFact   = "redglass-aof-kept"    // it went on being written
	supersededFact = "redglass-aof-dropped" // it was not being written
	anothersFact   = "redglass-aof-foreign" // it was that of another server in the same directory

	// In a preamble, of the RDB file:
	rdbFact       = "redglass-rdb"        // the data has come from it, or it from the data
	passedRDBFact = "redglass-rdb-unused" // it was passed over, and is yet to be set aside
)

// A source is one of the places that the data might be loaded from.
type source struct {
	name  string   // of the RDB file, the AOF, or a manifest
	files []string // to load, in order; the last is the one that grows
	isAOF bool

	size     int64 // of them all
	lastSize int64
	modified time.Time // of the last

	snapshot *rdb.Reader // the head of the first, if that is a snapshot
}

func (s *source) fact(name string) string {
	if s.snapshot == nil {
		return ""
	}
	return s.snapshot.Fact(name)
}

func (p *Persister) path(name string) string { return filepath.Join(p.config.Dir, name) }

func (p *Persister) manifestName() string {
	return filepath.Join(p.config.AppendDirname, p.config.AppendFilename+aof.ManifestSuffix)
}

// find describes a source, or returns nil if there is no file of that name.
func (p *Persister) find(name string, isAOF bool) (*source, error) {
	info, err := p.Dir.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s := &source{name: name, files: []string{name}, isAOF: isAOF}
	if err == nil && strings.HasSuffix(name, aof.ManifestSuffix) && isAOF {
		s.files, err = p.readManifest(name, info.Size())
	}
	if err != nil {
		return nil, err
	}
	for _, file := range s.files {
		if info, err = p.Dir.Stat(file); err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", p.path(file))
		}
		s.size, s.lastSize, s.modified = s.size+info.Size(), info.Size(), info.ModTime()
	}
	return s, nil
}

func (p *Persister) readManifest(name string, size int64) ([]string, error) {
	const maxSize = 1 << 20
	text, err := p.readAt(name, 0, min(size, maxSize))
	if err != nil {
		return nil, err
	}
	files, err := aof.ParseManifest(string(text))
	if size > maxSize {
		err = errors.New("it is more than 1 MiB")
	}
	if err != nil {
		return nil, fmt.Errorf("the manifest %s is damaged: %w", p.path(name), err)
	}
	for i := range files {
		files[i] = filepath.Join(filepath.Dir(name), files[i])
	}
	return files, nil
}

func (p *Persister) readAt(name string, offset, size int64) ([]byte, error) {
	file, err := p.Dir.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	b := make([]byte, size)
	if n, err := file.ReadAt(b, offset); n < len(b) {
		return nil, err
	}
	return b, nil
}

// findAOF finds our AOF or Redis 7's. Of two, the other is the one that was written first.
func (p *Persister) findAOF() (log, other *source, _ error) {
	ours, err := p.find(p.config.AppendFilename, true)
	if err != nil {
		return nil, nil, err
	}
	theirs, err := p.find(p.manifestName(), true)
	switch {
	case err != nil || theirs == nil:
		return ours, nil, err
	case ours == nil || ours.size == 0:
		return theirs, nil, nil
	case theirs.modified.After(ours.modified):
		return theirs, ours, nil
	}
	return ours, theirs, nil
}

// mark returns the mark of the first bytes of a source's last file, or "" if it cannot.
func (p *Persister) mark(s *source, size int64) string {
	const endSize = 64 << 10
	name, n := s.files[len(s.files)-1], min(size, endSize)
	head, headErr := p.readAt(name, 0, n)
	tail, tailErr := p.readAt(name, size-n, n)
	if headErr != nil || tailErr != nil {
		return ""
	}
	return fmt.Sprintf("%d %x", size, rdb.Checksum(rdb.Checksum(0, head), tail))
}

// fits reports whether a mark is that of a source, and whether that has grown since.
func (p *Persister) fits(mark string, s *source) (fits, grown bool) {
	digits, _, _ := strings.Cut(mark, " ")
	size, err := strconv.ParseUint(digits, 10, 63)
	return err == nil && p.mark(s, int64(size)) == mark, s.lastSize > int64(size)
}

// aofFacts is what a new RDB file says of the AOF.
func (p *Persister) aofFacts() []rdb.Fact {
	log, _, _ := p.findAOF() // without a mark, times will decide
	if log == nil {
		return nil
	}
	name := supersededFact
	switch {
	case p.log != nil && p.logErr == nil:
		name = followedFact
	case p.aofIsAnothers || p.isInUse():
		p.leaveAOF()
		name = anothersFact
	}
	return []rdb.Fact{{Name: name, Value: p.mark(log, log.lastSize)}}
}

// preambleFacts is what a new AOF says of itself, and of the RDB file.
func (p *Persister) preambleFacts() []rdb.Fact {
	facts := []rdb.Fact{{Name: "aof-base", Value: "1"}}
	if dump, _ := p.find(p.config.DBFilename, false); dump != nil {
		name := rdbFact
		if p.unused[dump.name] {
			name = passedRDBFact
		}
		facts = append(facts, rdb.Fact{Name: name, Value: p.mark(dump, dump.size)})
	}
	return facts
}

// readFacts reads the head of a source's snapshot, if it has one that can be read.
func (p *Persister) readFacts(s *source) {
	info, statErr := p.Dir.Stat(s.files[0])
	if file, err := p.Dir.Open(s.files[0], os.O_RDONLY, 0); err == nil {
		defer file.Close()
		if statErr == nil {
			if head, err := rdb.NewReader(disk.NewReader(file, 0, info.Size())); err == nil {
				s.snapshot = head
			}
		}
	}
}

// A verdict says which of two sources to load.
type verdict struct {
	load, other *source
	why         string
	// covered is whether we know that the one loaded has come from the other's data.
	covered bool
}

func (p *Persister) compare(dump, log *source) verdict {
	p.readFacts(dump)
	p.readFacts(log)
	followed, _ := p.fits(dump.fact(followedFact), log)
	superseded, grown := p.fits(dump.fact(supersededFact), log)
	foreign, _ := p.fits(dump.fact(anothersFact), log)
	rewritten, _ := p.fits(log.fact(rdbFact), dump)
	passedOver, _ := p.fits(log.fact(passedRDBFact), dump)
	switch {
	case rewritten || passedOver:
		return verdict{log, dump, "the AOF was rewritten after the RDB file was saved", rewritten}
	case followed:
		return verdict{log, dump, "the AOF was on when the RDB file was saved", true}
	case dump.fact(anothersFact) != "" && !p.config.AppendOnly:
		p.leaveAOF()
		return verdict{dump, log, "the AOF is another server's", false}
	case log.size == 0:
		return verdict{dump, log, "the AOF is empty", true}
	case foreign:
		return verdict{log, dump, "the RDB file is another server's", false}
	case superseded && !grown:
		return verdict{dump, log, "the RDB file was saved after the AOF was turned off", false}
	case superseded:
		return verdict{log, dump, "the AOF has grown since the RDB file was saved", false}
	case dump.snapshot == nil:
		return verdict{log, dump, "the RDB file cannot be read", false}
	case dump.taken().After(log.modified):
		return verdict{dump, log, "by their times, the RDB file was saved after the AOF was last written", false}
	}
	// A rewrite with no preamble leaves no mark. Else each crash after one would keep a copy.
	ours := !p.config.AOFUseRDBPreamble && dump.fact(followedFact) != "" && !dump.modified.After(log.modified)
	return verdict{log, dump, "by their times, the AOF was written after the RDB file was saved", ours}
}

// taken is when an RDB file's snapshot was taken. It states the second, and the file's own
// time may place it within that.
func (s *source) taken() time.Time {
	seconds, err := strconv.ParseInt(s.fact(timeFact), 10, 64)
	switch stated := time.Unix(seconds, 0); {
	case err != nil:
		return s.modified
	case s.fact(followedFact)+s.fact(supersededFact)+s.fact(anothersFact) != "":
		return stated.Add(-time.Second) // it knew an AOF that is gone, most likely by a rewrite just after
	case s.modified.Before(stated):
		return stated
	case s.modified.Sub(stated) > time.Second:
		return stated.Add(time.Second)
	}
	return s.modified
}

// choose returns the source to load, or nil if there is none, and logs why.
func (p *Persister) choose() (*source, error) {
	dump, err := p.find(p.config.DBFilename, false)
	if err != nil {
		return nil, err
	}
	log, older, err := p.findAOF()
	if err != nil || log == nil {
		return dump, err
	}
	if p.isInUse() {
		p.leaveAOF()
		p.Log.Warn("Another server is using the AOF here, so it is not loaded", "file", p.path(log.name))
		return dump, nil
	}
	if older != nil {
		p.Log.Warn("There are two AOFs; the one written last counts", "newer", p.path(log.name), "older", p.path(older.name))
		p.unused[older.name] = true
	}
	if dump == nil {
		return log, nil
	}
	v := p.compare(dump, log)
	say, message := p.Log.Info, "Both an RDB file and an AOF are here"
	if !v.covered {
		p.unused[v.other.name] = true
		say, message = p.Log.Warn, message+"; the other may hold data that this one lacks, and will be kept"
	}
	say(message+". To load the other, move this one away",
		"using", p.path(v.load.name), "other", p.path(v.other.name), "because", v.why)
	return v.load, nil
}

// leaveAOF notes that the AOF holds another server's data, even after that one has stopped.
func (p *Persister) leaveAOF() { p.aofIsAnothers, p.unused[p.config.AppendFilename] = true, true }

// isInUse reports whether another server has claimed the AOF.
func (p *Persister) isInUse() bool {
	if p.claim != nil {
		return false
	}
	claim, err := disk.Claim(p.Dir, p.config.AppendFilename)
	if err == nil {
		claim.Close()
	}
	return errors.Is(err, disk.ErrLocked)
}
