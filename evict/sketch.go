package evict

import (
	"hash/maphash"
	"math/bits"

	"github.com/redglass/redglass/arena"
)

// A sketch remembers a small number for each of very many names, with no room for the names
// themselves. It is a *count-min sketch*.
//
// A name's hash picks four counters, of two bits each. To record a number, each is raised to it.
// Other names share the counters, so any may be too high, and the lowest is the *estimate*:
//
//	counters               0  3  1  0  3  1  2  0
//	"cat" has                 ^  ^     ^  ^           estimate 1
//	after raising it to 2  0  3  2  0  3  2  2  0     estimate 2
//
// # Without a pause
//
// The counters are in *segments*. When a new epoch halves them, a segment catches up only when
// it is next used. And the sketch grows by one segment at a time, as in Litwin's linear hashing.
// The new one starts as a copy of its *buddy* and takes half of that one's names, so nothing is
// forgotten:
//
//	with 4 segments, hash mod 4 picks   0 1 2 3
//	with 6, hash mod 8 picks            0 1 2 3 4 5 2 3     4 and 5 were copied from 0 and 1
type sketch struct {
	mem      *arena.Arena
	seed     maphash.Seed
	segments []segment
	epoch    uint32

	// The last raise waits here until its block has come from memory.
	waiting   nameHash
	waitingTo int
}

type segment struct {
	blocks arena.Ref
	epoch  uint32 // that its counters are as of
}

// A block is words of 32 counters. All of a name's are in one, so that a single read from memory
// brings them.
type block [8]uint64

const (
	countersPerName = 4
	maxEstimate     = 0b11
	lowBits         = 0x5555_5555_5555_5555 // of each counter in a word

	blocksPerSegment = 64
	segmentSize      = blocksPerSegment * 64 // bytes
)

// size is in bytes.
func (s *sketch) size() int { return len(s.segments) * segmentSize }

// words returns a segment's counters, halved as often as is due.
func (s *sketch) words(i int) []uint64 {
	seg := &s.segments[i]
	words := arena.Slice[uint64](s.mem.Bytes(seg.blocks))
	for range min(s.epoch-seg.epoch, 2) { // two halvings leave nothing
		for i := range words {
			words[i] = words[i] >> 1 & lowBits
		}
	}
	seg.epoch = s.epoch
	return words
}

// counters are those of one name. Each is in a pair of words of its own.
type counters struct {
	block  *block
	choice uint32 // six bits for each
}

// A nameHash picks a segment by its high half, a block by its low six bits, and counters by those
// between. The same name in another database gets other counters in the same block.
type nameHash uint64

func (s *sketch) hash(db int, name []byte) nameHash {
	const scatter = 0x9E3779B9
	return nameHash(maphash.Bytes(s.seed, name) ^ uint64(uint32(db)*scatter&^(blocksPerSegment-1)))
}

func (s *sketch) segmentOf(h nameHash) int {
	i := int(h>>32) & (1<<bits.Len(uint(len(s.segments)-1)) - 1)
	if i >= len(s.segments) {
		return buddy(i)
	}
	return i
}

func (s *sketch) countersOf(h nameHash) counters {
	return counters{(*block)(s.words(s.segmentOf(h))[int(h%blocksPerSegment)*len(block{}):]), uint32(h / blocksPerSegment)}
}

func (s *sketch) prefetch(h nameHash) { arena.PrefetchAt(s.countersOf(h).block) }

// buddy is i without its highest bit.
func buddy(i int) int { return i &^ (1 << (bits.Len(uint(i)) - 1)) }

// at returns the word that counter n is in, and its place there.
func (c counters) at(n uint32) (word *uint64, shift uint32) {
	choice := c.choice >> (6 * n) % 64
	return &c.block[2*n+choice/32], choice % 32 * 2
}

// estimate is never less than what was recorded, after the halvings since.
func (s *sketch) estimate(h nameHash) int {
	if h == s.waiting {
		s.settle()
	}
	c, lowest := s.countersOf(h), uint64(maxEstimate)
	for n := range uint32(countersPerName) {
		word, shift := c.at(n)
		lowest = min(lowest, *word>>shift&maxEstimate)
	}
	return int(lowest)
}

// raise makes a name's estimate at least so much, or else as much as it can be.
func (s *sketch) raise(h nameHash, to int) {
	s.settle()
	s.waiting, s.waitingTo = h, min(to, maxEstimate)
	s.prefetch(h)
}

func (s *sketch) settle() {
	c := s.countersOf(s.waiting)
	for n := range uint32(countersPerName) {
		word, shift := c.at(n)
		*word = raised(*word, shift, uint64(s.waitingTo))
	}
	s.waitingTo = 0
}

func raised(word uint64, shift uint32, to uint64) uint64 {
	return word&^(maxEstimate<<shift) | max(word>>shift&maxEstimate, to)<<shift
}

// nextEpoch halves every counter.
func (s *sketch) nextEpoch() {
	s.settle()
	s.epoch++
}

func (s *sketch) grow() {
	if len(s.segments) == 0 {
		s.segments = append(s.segments, segment{s.mem.AllocZero(segmentSize), s.epoch})
		return
	}
	from := s.segments[buddy(len(s.segments))]
	s.segments = append(s.segments, segment{s.mem.Clone(from.blocks), from.epoch})
}

// shrink gives the last segment's names back to its buddy, where each counter becomes the higher
// of the two.
func (s *sketch) shrink() {
	last := len(s.segments) - 1
	merged := s.words(buddy(last))
	for i, word := range s.words(last) {
		for shift := uint32(0); word>>shift != 0; shift += 2 {
			merged[i] = raised(merged[i], shift, word>>shift&maxEstimate)
		}
	}
	s.mem.Free(s.segments[last].blocks)
	s.segments = s.segments[:last]
}

func (s *sketch) free() {
	for _, seg := range s.segments {
		s.mem.Free(seg.blocks)
	}
	s.segments, s.waitingTo = nil, 0
}

// SketchSize is the bytes that TinyLFU's sketch takes.
func (e *Evictor) SketchSize() int { return e.tiny.sketch.size() }

// Defrag shows a Mover one segment of the sketch. The cursor starts at 0, and is 0 again after
// the last.
func (e *Evictor) Defrag(m *arena.Mover, cursor int) (next int) {
	segments := e.tiny.sketch.segments
	if cursor >= len(segments) {
		return 0
	}
	m.Move(&segments[cursor].blocks)
	return cursor + 1
}
