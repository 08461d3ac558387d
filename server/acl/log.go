package acl

import (
	"slices"
	"strings"
)

// A Log holds the latest denials, and counts them all.
type Log struct {
	Denied [reasons]int64

	entries []Entry // the latest is last
	nextID  int64
}

// A Denial is what was denied to whom.
type Denial struct {
	Reason  Reason
	Context string // "toplevel", "multi" or "lua"
	Object  string // the command, key or channel
	User    string
}

// An Entry is a run of equal denials.
type Entry struct {
	Denial
	ID, Count        int64
	Created, Updated int64  // Unix milliseconds
	Client           string // of the latest
}

const (
	// A denial joins an equal one that is among so many latest entries, and no older than so many
	// milliseconds. So a client that keeps on trying does not push the others out.
	joinAmong  = 10
	joinWithin = 60_000

	maxTextLen = 4 << 10 // bytes; a key may be huge
)

func clip(text string) string { return strings.Clone(text[:min(len(text), maxTextLen)]) }

// Add records a denial, and keeps no more than maxLen entries.
func (l *Log) Add(d Denial, client string, now int64, maxLen int) {
	l.Denied[d.Reason]++
	d.Object, d.User = clip(d.Object), clip(d.User)
	e := Entry{Denial: d, ID: l.nextID, Created: now}
	for i := len(l.entries) - 1; i >= max(len(l.entries)-joinAmong, 0); i-- {
		if older := l.entries[i]; older.Denial == d && now-older.Updated <= joinWithin {
			e, l.entries = older, slices.Delete(l.entries, i, i+1)
			break
		}
	}
	if e.Count == 0 && maxLen > 0 {
		l.nextID++
	}
	e.Count, e.Updated, e.Client = e.Count+1, now, clip(client)
	l.entries = append(l.entries, e)
	l.entries = l.entries[max(len(l.entries)-maxLen, 0):]
}

// Latest returns up to n entries, the latest first.
func (l *Log) Latest(n int) []Entry {
	latest := slices.Clone(l.entries[len(l.entries)-min(max(n, 0), len(l.entries)):])
	slices.Reverse(latest)
	return latest
}

// Reset drops the entries, but not the counts.
func (l *Log) Reset() { l.entries = nil }
