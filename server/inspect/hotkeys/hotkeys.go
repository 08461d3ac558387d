// Package hotkeys finds the keys that are used most, and how often, in a fixed amount of memory
// and at almost no cost to a command. Redis 7.4 can do this only under an LFU policy, by reading
// every key's counter, and that gives no rate.
//
// # Sampling
//
// A command pays one decrement of a *countdown*. When that runs out the command is a *sample*, and
// stands for as many as the *gap* that the countdown was drawn for. The gap starts each second at 1
// and grows with the traffic:
//
//	uses so far in this second   0 … 1,023   … 2,047   … 3,071   … 1,000,000
//	gap                          1           2         3         977
//
// So up to a thousand uses a second are all counted, and of five million only 9,000 are. The
// countdown is geometric, which is the same as giving each command a chance of 1 in gap. No pattern
// in the traffic can keep in step with that, and it may start afresh at any time.
//
// # Counting
//
// Each second has a *window* of 128 counters. In a full window, a new key takes over the lowest
// counter and adds to what is there. That is Space-Saving (Metwally, Agrawal and El Abbadi, 2005): a key
// with more than 1/128 of the uses is sure to have a counter, and what it has *inherited* is the most
// that it can have had before.
//
// # The error
//
// A key's uses are those that it has not inherited. Their error is what it may have lost in that
// way, and two standard deviations of the sampling. With one use in ten, at a million a second for
// ten seconds, that is about 4%.
package hotkeys

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// MaxSeconds is how many whole seconds are remembered, before the current one.
	MaxSeconds = 10
	// MaxNameLen is how many bytes of a name are.
	MaxNameLen = 96

	counters    = 128
	usesPerStep = 1024 // in one second, after which the gap grows by 1
)

// A Sampler counts the uses of keys.
type Sampler struct {
	countdown int
	gap       int

	random  *rand.Rand
	seed    maphash.Seed
	started int64 // Unix milliseconds
	current *window
	windows *[MaxSeconds + 1]window
}

type window struct {
	second   int64
	uses     int
	heaviest int // the most uses that one sample has stood for
	len      int

	// The two arrays that a sample searches are apart from the rest, to take few cache lines.
	hashes  [counters]uint64
	counts  [counters]int
	details [counters]detail
}

type detail struct {
	inherited int
	variance  float64
	db, len   int
	name      [MaxNameLen]byte
}

// New returns a Sampler that starts now, in Unix milliseconds.
func New(random *rand.Rand, now int64) Sampler {
	s := Sampler{random: random, seed: maphash.MakeSeed(), started: now, windows: new([MaxSeconds + 1]window)}
	s.current, s.countdown, s.gap = &s.windows[0], 1, 1
	return s
}

// Due counts a command, and reports whether it is a sample. If so, call Use for each of its
// keys, and then Rearm.
func (s *Sampler) Due() bool {
	s.countdown--
	return s.countdown <= 0
}

// Use counts one of the sample's keys, with a chance of one in so many. That bounds the cost of a
// command with very many.
func (s *Sampler) Use(now int64, db int, name []byte, oneIn int) {
	if oneIn == 1 || s.random.IntN(oneIn) == 0 {
		s.turnTo(now)
		s.current.add(maphash.Bytes(s.seed, name)+uint64(db), db, name, s.gap*oneIn)
	}
}

// Rearm starts the next countdown.
func (s *Sampler) Rearm() {
	s.countdown, s.gap = 1, 1+s.current.uses/usesPerStep
	if s.gap > 1 {
		s.countdown += int(s.random.ExpFloat64() / -math.Log1p(-1/float64(s.gap)))
	}
}

// Tick should be called a few times a second. Without it, the long countdown of a busy second
// would pass over the few commands of the quiet ones that follow.
func (s *Sampler) Tick(now int64) {
	if s.gap > 1 && s.turnTo(now) {
		s.Rearm()
	}
}

func (s *Sampler) turnTo(now int64) (turned bool) {
	second := now / 1000
	if second == s.current.second {
		return false
	}
	s.current = &s.windows[uint64(second)%uint64(len(s.windows))]
	s.current.second, s.current.uses, s.current.heaviest, s.current.len = second, 0, 0, 0
	return true
}

func (w *window) add(hash uint64, db int, name []byte, weight int) {
	i := slices.Index(w.hashes[:w.len], hash)
	if i < 0 {
		if i = w.len; i < counters {
			w.len, w.counts[i] = i+1, 0
		} else {
			i = slices.Index(w.counts[:], slices.Min(w.counts[:]))
		}
		d := &w.details[i]
		w.hashes[i], d.inherited, d.variance, d.db, d.len = hash, w.counts[i], 0, db, len(name)
		copy(d.name[:], name)
	}
	w.uses, w.heaviest = w.uses+weight, max(w.heaviest, weight)
	w.counts[i] += weight
	w.details[i].variance += float64(weight) * float64(weight-1)
}

// floor is the most uses that a key with no counter can have had.
func (w *window) floor() int {
	if w.len < counters {
		return 0
	}
	return slices.Min(w.counts[:])
}

// A Key is one that has been used.
type Key struct {
	DB      int
	Name    []byte // its first MaxNameLen bytes
	NameLen int

	Uses, Error int   // the true number is within Error of Uses, 19 times in 20
	BySecond    []int // the oldest first
}

// A Report is of the current second, and some before it.
type Report struct {
	Seconds float64
	Uses    int   // of all keys
	Keys    []Key // the hottest first; only those whose Error is less than their Uses
}

// Report looks back over so many whole seconds, up to MaxSeconds. It changes nothing.
func (s *Sampler) Report(now int64, seconds int) Report {
	type tally struct {
		Key
		variance float64
		spared   int // of the floors, in the windows where it has a counter
	}
	first, floors, heaviest := now/1000-int64(seconds), 0, 1
	r, tallies := Report{Seconds: float64(max(now-max(first*1000, s.started), 1000)) / 1000}, map[uint64]*tally{}
	for n := range s.windows {
		w := &s.windows[n]
		if w.second < first || w.second > now/1000 {
			continue
		}
		floor := w.floor()
		r.Uses, floors, heaviest = r.Uses+w.uses, floors+floor, max(heaviest, w.heaviest)
		for i, hash := range w.hashes[:w.len] {
			d, t := &w.details[i], tallies[hash]
			if t == nil {
				name := slices.Clone(d.name[:min(d.len, MaxNameLen)])
				t = &tally{Key: Key{DB: d.db, Name: name, NameLen: d.len, BySecond: make([]int, seconds+1)}}
				tallies[hash] = t
			}
			t.BySecond[w.second-first] = w.counts[i] - d.inherited
			t.Uses, t.variance, t.spared = t.Uses+w.counts[i]-d.inherited, t.variance+d.variance, t.spared+floor-d.inherited
		}
	}
	for _, t := range tallies {
		t.variance += float64(heaviest) * float64(heaviest-1) // of a sample that it may have just missed
		if t.Error = floors - t.spared + int(math.Ceil(2*math.Sqrt(t.variance))); t.Error < t.Uses {
			r.Keys = append(r.Keys, t.Key)
		}
	}
	slices.SortFunc(r.Keys, func(a, b Key) int { return cmp.Or(b.Uses-a.Uses, slices.Compare(a.Name, b.Name), a.DB-b.DB) })
	return r
}
