package evict

// A History is a key's use in terms that another server, with another clock, can take over.
// It travels with the key in an RDB file and in RESTORE.
type History struct {
	Idle      int // seconds, or Unknown
	Frequency int // from 0 to 255, or Unknown
}

// Unknown is a part of a History that the policy does not go by.
const Unknown = -1

// NoHistory is the History of which nothing is known.
func NoHistory() History { return History{Unknown, Unknown} }

// History returns what the policy knows of a key.
func (e *Evictor) History(a Access) History {
	switch e.settings.Policy.By {
	case LRU, LRM:
		return History{e.IdleSeconds(a), Unknown}
	case LFU:
		return History{Unknown, e.counter(a)}
	case TinyLFU:
		return History{Unknown, e.tiny.frequency(a)}
	}
	return NoHistory()
}

// Restored returns what a key's access field becomes when the key is given a history. It stays
// as it is if the policy has no use for that.
func (e *Evictor) Restored(a Access, h History) Access {
	switch policy := e.settings.Policy; {
	case policy.By == LFU && h.Frequency != Unknown:
		return packAccess(e.minutes, h.Frequency)
	case policy.By == TinyLFU && h.Frequency != Unknown:
		return e.tiny.stamp(h.Frequency * quartersPerUse)
	case !policy.Counts() && h.Idle != Unknown:
		return Access((e.seconds - uint32(min(h.Idle, lruClockMask))) & lruClockMask)
	}
	return a
}
