package evict

// An Access is the 24 bits in which a key's use is recorded: the lru field of Redis's
// redisObject. What they hold depends on the policy:
//
//	            23                        8 7           0
//	           +---------------------------+-------------+
//	LFU        | minute of the last use    | counter     |
//	           +---------------------------+-------------+
//	TinyLFU    | tick of the last use      | frequency   |
//	           +---------------------------+-------------+
//	any other  | second of the last use: the LRU clock   |
//	           +-----------------------------------------+
//
// The clocks wrap round: the seconds after 194 days, and the minutes after 45. Under LFU,
// 0x012C07 is a key last used in minute 300 of the clock, whose counter was then 7.
type Access uint32

const lruClockMask = 1<<24 - 1

// packAccess joins the two fields of LFU or TinyLFU.
func packAccess(time uint32, count int) Access { return Access(uint16(time))<<8 | Access(count) }

func (a Access) time() uint32 { return uint32(a >> 8) }
func (a Access) count() int   { return int(uint8(a)) }

// age is how far a clock has gone on since a's time. The subtraction is in 16 bits, so it holds
// when the clock has wrapped: from 65,535 to 2 is 3.
func (a Access) age(now uint32) int { return int(uint16(now - a.time())) }

// Created returns the access field of a new key.
func (e *Evictor) Created(db int, name []byte) Access {
	switch e.settings.Policy.By {
	case LFU:
		return packAccess(e.minutes, initialCounter)
	case TinyLFU:
		return e.tiny.created(db, name)
	}
	return Access(e.seconds)
}

// Used returns what a key's access field becomes when the key is used.
func (e *Evictor) Used(a Access) Access {
	if e.settings.Policy.Counts() {
		return e.countUse(a)
	}
	return Access(e.seconds)
}

// countUse lets the counter decay for the time that the key lay idle, and then raises it.
func (e *Evictor) countUse(a Access) Access {
	if e.settings.Policy.By == TinyLFU {
		return e.tiny.stamp(e.tiny.quarters(a) + quartersPerUse)
	}
	return packAccess(e.minutes, e.increment(e.counter(a)))
}

// LRUClock is what a key that is used now is stamped with.
func (e *Evictor) LRUClock() int { return int(e.seconds) }

// IdleSeconds is how long ago a key was last used. It means nothing under a policy that Counts.
func (e *Evictor) IdleSeconds(a Access) int { return int((e.seconds - uint32(a)) & lruClockMask) }
