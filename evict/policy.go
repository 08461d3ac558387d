package evict

import "strings"

// A Policy is a value of maxmemory-policy. The zero value is noeviction.
type Policy struct {
	// Volatile limits it to keys with a TTL, or *deadline*. The others then never go, and when they
	// alone fill the memory, it acts as noeviction.
	Volatile bool
	By       Order
}

// An Order says which key goes first.
type Order uint8

// The orders. GoesByUse and Counts rely on their sequence.
const (
	Nothing Order = iota // none: commands that add data are refused
	Random               // any
	TTL                  // the one that would expire soonest
	LRU                  // the least recently used
	LRM                  // the least recently modified, from Redis 8: LRU that ignores reads
	LFU                  // the least frequently used
	TinyLFU              // the same, counting uses from before the key last went
)

func (o Order) String() string {
	return [...]string{"noeviction", "random", "ttl", "lru", "lrm", "lfu", "tinylfu"}[o]
}

// GoesByUse reports whether the policy needs to know how keys have been used.
func (p Policy) GoesByUse() bool { return p.By >= LRU }

// Counts reports whether the policy goes by how often keys are used, rather than when.
func (p Policy) Counts() bool { return p.By >= LFU }

// Policies returns all that there are: first the eight of Redis 7.4, in its order.
func Policies() []Policy {
	return []Policy{
		{true, LRU}, {true, LFU}, {true, Random}, {true, TTL}, {false, LRU}, {false, LFU}, {false, Random}, {},
		{false, TinyLFU}, {true, LRM}, {false, LRM},
	}
}

func (p Policy) String() string {
	switch {
	case p.By == Nothing:
		return p.By.String()
	case p.Volatile:
		return "volatile-" + p.By.String()
	}
	return "allkeys-" + p.By.String()
}

// ParsePolicy returns the policy of a name, in any letter case.
func ParsePolicy(name string) (Policy, bool) {
	for _, p := range Policies() {
		if strings.EqualFold(name, p.String()) {
			return p, true
		}
	}
	return Policy{}, false
}
