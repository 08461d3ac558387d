package stream

import "iter"

// A group's *lag* is how many entries it has yet to be given. IDs cannot be subtracted, and to
// count the entries would take too long. So the stream counts what it has ever Added, a group
// counts what it has Read, and the lag is the difference.
//
// That fails if the group was put at some arbitrary ID, or if an entry ahead of it has been
// deleted. Then its count can be told again only at an end of the stream:
//
//	Added is 9, Len is 4       · · · · · 6 7 8 9
//	a group's count here is    5 5 5 5 5 6 ? ? 9
//
// The rules are those of Redis 7.4.7, case for case, since monitoring compares the figures.

// Unknown is the count of a group that has lost it.
const Unknown = -1

// Unread yields up to count entries that a group has not been given, or for a count of 0, all.
// It moves the group past each, but not past one at which the caller stops.
func (s Stream) Unread(g *Group, count int) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { s.deliver(g, count, yield) }
}

func (s Stream) deliver(g *Group, count int, yield func(Entry) bool) {
	start, ok := g.LastID.Next()
	if !ok {
		return
	}
	first := s.First().ID
	for e := range s.Range(start, MaxID(), false) {
		if !yield(e) {
			return
		}
		if g.Read != Unknown && !g.LastID.Less(first) && !s.hasGapFrom(g.LastID) {
			g.Read = Increment(g.Read)
		} else {
			g.Read = s.CountUpTo(e.ID, first)
		}
		g.LastID = e.ID
		if count--; count == 0 {
			return
		}
	}
}

// hasGapFrom reports whether an entry has been deleted at an ID or after it.
func (s Stream) hasGapFrom(id ID) bool { return !s.MaxDeleted.IsZero() && !s.MaxDeleted.Less(id) }

// Lag returns a group's lag, if that can be told.
func (s Stream) Lag(g *Group) (lag int64, known bool) {
	switch first := s.First().ID; {
	case s.length == 0:
		return 0, true
	case g.LastID.Less(first) && s.MaxDeleted.Less(first):
		return int64(s.length), true
	case g.Read != Unknown && !s.hasGapFrom(g.LastID):
		return s.Added - g.Read, true
	default:
		read := s.CountUpTo(g.LastID, first)
		return s.Added - read, read != Unknown
	}
}

// CountUpTo returns how many entries have ever had an ID up to id, or Unknown. The caller has
// looked up the ID of the First.
func (s Stream) CountUpTo(id, first ID) int64 {
	switch gone := s.Added - int64(s.length); {
	case s.Added == 0:
		return 0
	case id == s.LastID || s.length == 0 && id.Less(s.LastID):
		return s.Added
	case s.LastID.Less(id) || s.hasGapFrom(first) || !id.IsZero() && id.Less(s.MaxDeleted):
		return Unknown
	case id.Less(first):
		return gone
	case id == first:
		return gone + 1
	}
	return Unknown
}
