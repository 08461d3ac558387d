package persist

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/redglass/redglass/persist/disk"
)

// Redis loads the AOF if appendonly is on and the RDB file if it is off, however old that
// one may be. We load whichever holds the newer data. The marks in the two files tell us
// which that is (marks.go). Only if neither has a mark of the other, as with files that Redis
// wrote, do we go by their times.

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
	if older != nil {
		p.Log.Warn("There are two AOFs; the one written last counts", "newer", p.path(log.name), "older", p.path(older.name))
		p.unused[older.name] = true
	}
	p.noticeNeighbour()
	if disk.IsLocked(p.Dir, log.last()) { // by way of a link, or the claim's file has been removed
		p.leaveAOF()
	}
	switch {
	case p.aofIsAnothers && p.config.AppendOnly:
		return nil, p.inUseError(log.name)
	case p.aofIsAnothers:
		p.Log.Warn("Another server is using the AOF here, so it is not loaded", "file", p.path(log.name))
		return dump, nil
	case dump == nil && !p.config.AppendOnly && log.size > 0:
		p.Log.Warn("The AOF is off, but is all the data there is. To start empty, move it away", "using", p.path(log.name))
		fallthrough
	case dump == nil:
		return log, nil
	}

	ofDump, dumpErr := p.readHead(dump)
	ofLog, logErr := p.readHead(log)
	if err := cmp.Or(dumpErr, logErr); err != nil {
		return nil, fmt.Errorf("cannot tell whether the RDB file or the AOF is the newer: %w", err)
	}
	v := p.compare(dump, log, ofDump, ofLog)
	say, message := p.Log.Info, "Both an RDB file and an AOF are here"
	if v.loser != covered {
		p.unused[v.other.name], p.aofIsAnothers = true, v.loser == anothers
		say, message = p.Log.Warn, message+"; the other may hold data that this one lacks, and will be kept. To load it, move this one away"
	}
	say(message, "using", p.path(v.load.name), "other", p.path(v.other.name), "because", v.why)
	return v.load, nil
}

// A verdict says which of two sources to load.
type verdict struct {
	load, other *source
	loser       standing
	why         string
}

// A standing is what we know of the source that is not loaded.
type standing int

const (
	covered  standing = iota // the one that is loaded has come from its data
	unknown                  // it may hold data of its own, so it is never overwritten
	anothers                 // the same, and it is the AOF of a server that may come back
)

// compare is a table. The first row that applies decides.
func (p *Persister) compare(dump, log *source, ofDump, ofLog head) verdict {
	switch {
	case p.fit(ofLog.facts[factRDBUsed], dump) == same:
		return verdict{log, dump, covered, "the AOF was rewritten after the RDB file was saved"}
	case p.fit(ofLog.facts[factRDBUnused], dump) == same:
		return verdict{log, dump, unknown, "the AOF was rewritten after the RDB file was saved"}
	case p.fit(ofDump.facts[factAOFOn], log) == grown && !p.config.AppendOnly: // as when Redis is given a backup
		return verdict{log, dump, unknown, "the AOF was on when the RDB file was saved, and has grown since"}
	case p.fit(ofDump.facts[factAOFOn], log) != different:
		return verdict{log, dump, covered, "the AOF was on when the RDB file was saved"}
	case ofDump.facts[factAOFShared] != "" && !p.config.AppendOnly:
		return verdict{dump, log, anothers, "the AOF is another server's"}
	case log.size == 0:
		return verdict{dump, log, covered, "the AOF is empty"}
	case p.fit(ofDump.facts[factAOFShared], log) != different:
		return verdict{log, dump, unknown, "the RDB file is another server's"}
	case p.fit(ofDump.facts[factAOFOff], log) == same:
		return verdict{dump, log, unknown, "the RDB file was saved after the AOF was turned off, or had failed"}
	case p.fit(ofDump.facts[factAOFOff], log) == grown:
		return verdict{log, dump, unknown, "the AOF has grown since the RDB file was saved"}
	case ofDump.version == 0:
		return verdict{log, dump, unknown, "the RDB file cannot be read: its start is damaged, or of a later version"}
	}
	switch dumpIsLater, sure := compareTimes(dump, log, ofDump); {
	case sure && dumpIsLater:
		return verdict{dump, log, unknown, "by their times, the RDB file was saved after the AOF was last written"}
	case sure:
		return verdict{log, dump, unknown, "by their times, the AOF was written after the RDB file was saved"}
	case p.config.AppendOnly:
		return verdict{log, dump, unknown, "their times do not tell, and appendonly is yes"}
	}
	return verdict{dump, log, unknown, "their times do not tell, and appendonly is no"}
}

// compareTimes has the second in which the RDB file's snapshot was taken, and the time at
// which each file was last modified.
func compareTimes(dump, log *source, ofDump head) (dumpIsLater, sure bool) {
	const firstOfRedis7, longestSave = 10, time.Hour
	taken := dump.modified
	if seconds, err := strconv.ParseInt(ofDump.facts[factTime], 10, 64); err == nil {
		taken = time.Unix(seconds, 0)
	}
	switch sinceTaken := log.modified.Sub(taken); {
	case sinceTaken < 0:
		return true, true
	case sinceTaken < time.Second:
		// One server may have written to its AOF in the middle of that save. Two take turns.
		oneServer := log.hasManifest() || ofDump.version < firstOfRedis7
		return dump.modified.After(log.modified), !oneServer
	}
	copiedTogether := dump.modified.Sub(taken) > longestSave && log.modified.Sub(dump.modified).Abs() < longestSave
	return false, !copiedTogether
}

// noticeNeighbour finds out whether another server is using the AOF. If so, the AOF holds
// that one's data, even after it has stopped.
func (p *Persister) noticeNeighbour() {
	if p.claim == nil && disk.IsLocked(p.Dir, p.config.AppendFilename+disk.ClaimSuffix) || p.redisIsRunning() {
		p.leaveAOF()
	}
}

func (p *Persister) leaveAOF() { p.aofIsAnothers, p.unused[p.config.AppendFilename] = true, true }

// redisIsRunning looks for a process that has Redis 7's AOF open, since Redis takes no lock.
func (p *Persister) redisIsRunning() bool {
	theirs, _ := p.find(p.manifestName(), true)
	dir, isReal := p.Dir.(disk.OS)
	return theirs != nil && isReal && dir.IsOpenElsewhere(theirs.last())
}

func (p *Persister) inUseError(name string) error {
	return fmt.Errorf("%s is in use by another server; give this one its own dir, or set appendonly no", p.path(name))
}
