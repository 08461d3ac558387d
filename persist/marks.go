package persist

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
)

// The times of files say little about which is the newer: a copy changes them, and clocks
// are set back. So each snapshot records a *mark* of the other file as it then was: its
// size, and a hash of its two ends. A mark *fits* a file that has at most been appended to.

// The mark is one of a snapshot's facts. The fact's name says how the other file stood.
const (
	// In an RDB file, of the AOF:
	factAOFOn     = "redglass-aof-on"
	factAOFOff    = "redglass-aof-off"
	factAOFShared = "redglass-aof-shared" // it was that of another server in the same directory

	// In an AOF, of the RDB file:
	factRDBUsed   = "redglass-rdb-used"   // the data has come from it, or it from the data
	factRDBUnused = "redglass-rdb-unused" // it was passed over at start-up

	factTime = "ctime" // Redis's own: when the snapshot was taken, in Unix seconds
)

// mark returns the mark of the first bytes of a source's last file, or "" if it cannot.
func (p *Persister) mark(s *source, size int64) string {
	const endSize = 64 << 10
	n := min(size, endSize)
	head, headErr := p.readAt(s.last(), 0, n)
	tail, tailErr := p.readAt(s.last(), size-n, n)
	if headErr != nil || tailErr != nil {
		return ""
	}
	// Not the CRC-64: that of any snapshot, which ends in its own, is 0.
	return fmt.Sprintf("%d %.12x", size, sha256.Sum256(append(head, tail...)))
}

// A fit is how a file compares with a mark.
type fit int

const (
	different fit = iota
	same
	grown
)

func (p *Persister) fit(mark string, s *source) fit {
	digits, _, _ := strings.Cut(mark, " ")
	switch size, err := strconv.ParseUint(digits, 10, 63); {
	case err != nil || p.mark(s, int64(size)) != mark:
		return different
	case s.lastSize > int64(size):
		return grown
	}
	return same
}

// markOfAOF is what a new RDB file says of the AOF.
func (p *Persister) markOfAOF() []rdb.Fact {
	log, _, _ := p.findAOF()
	name := factAOFOff
	switch {
	case log == nil:
		return nil
	case p.unsure: // the mark might not fit after a power cut, so times had better decide
		return nil
	case p.log != nil && p.logErr == nil:
		name = factAOFOn
	case p.aofIsAnothers:
		name = factAOFShared
	case log.lastSize == 0: // every AOF would seem to have grown from that
		return nil
	}
	return []rdb.Fact{{Name: name, Value: p.mark(log, log.lastSize)}}
}

// markOfRDB is what a new AOF says of the RDB file.
func (p *Persister) markOfRDB() []rdb.Fact {
	dump, _ := p.find(p.config.DBFilename, false)
	if dump == nil {
		return nil
	}
	name := factRDBUsed
	if p.unused[dump.name] {
		name = factRDBUnused
	}
	return []rdb.Fact{{Name: name, Value: p.mark(dump, dump.size)}}
}

// A head is what the start of a file says.
type head struct {
	facts   map[string]string
	version int // of its snapshot; 0 if it has none that can be read
}

// readHead fails only if the file cannot be opened. If it is loaded, any fault will come again.
func (p *Persister) readHead(s *source) (h head, _ error) {
	info, err := p.Dir.Stat(s.files[0])
	if err != nil {
		return h, err
	}
	file, err := p.Dir.Open(s.files[0], os.O_RDONLY, 0)
	if err != nil {
		return h, err
	}
	defer file.Close()
	var facts []rdb.Fact
	if snapshot, err := rdb.NewReader(disk.NewReader(file, 0, info.Size())); err == nil {
		facts, h.version = snapshot.Facts, snapshot.Version
	} else if s.isAOF {
		facts = aof.ReadFacts(file, info.Size())
	}
	h.facts = map[string]string{}
	for _, fact := range facts {
		h.facts[fact.Name] = fact.Value
	}
	return h, nil
}
