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

	// The last raise is put off until the next, so that its block has time to come from memory.
	pending   nameHash
	pendingTo int
}

type segment struct {
	blocks arena.Ref
	epoch  uint32 // that its counters are as of
}

// A block is one line of the CPU's cache: eight words, of 32 counters each. All of a name's counters
// are in one block, so a single read from memory brings them.
type block [8]uint64

const (
	countersPerName = 4
	maxEstimate     = 0b11                  // also the mask of one counter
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
		for w := range words {
			words[w] = words[w] >> 1 & lowBits // halves all 32; the mask drops what crossed into a neighbour
		}
	}
	seg.epoch = s.epoch
	return words
}

// counters are the four of one name. Counter n is among the 64 in words 2n and 2n+1 of the block.
type counters struct {
	block  *block
	choice uint32 // six bits for each: one picks the word, and five the place in it
}

// A nameHash says where a name's counters are:
//
//	 63         32    29                 6 5     0
//	+-------------+--+----+----+----+----+-------+
//	|   segment   |  | c3 | c2 | c1 | c0 | block |
//	+-------------+--+----+----+----+----+-------+
//
// The database's number stirs only c0 to c3, so Prefetch need not know it.
type nameHash uint64

func (s *sketch) hash(db int, name []byte) nameHash {
	const scatter, blockBits = 0x9E3779B9, blocksPerSegment - 1
	return nameHash(maphash.Bytes(s.seed, name) ^ uint64(uint32(db)*scatter&^blockBits))
}

func (s *sketch) segmentOf(h nameHash) int {
	mask := 1<<bits.Len(uint(len(s.segments)-1)) - 1 // for the next power of two
	i := int(h>>32) & mask
	if i >= len(s.segments) { // it has yet to be split off
		return buddy(i)
	}
	return i
}

func (s *sketch) countersOf(h nameHash) counters {
	words, start := s.words(s.segmentOf(h)), int(h%blocksPerSegment)*len(block{})
	return counters{(*block)(words[start:]), uint32(h / blocksPerSegment)}
}

func (s *sketch) prefetch(h nameHash) { arena.PrefetchAt(s.countersOf(h).block) }

// buddy is the segment that i splits off from: i without its highest bit.
func buddy(i int) int { return i &^ (1 << (bits.Len(uint(i)) - 1)) }

// at returns the word that counter n is in, and its place there.
func (c counters) at(n uint32) (word *uint64, shift uint32) {
	choice := c.choice >> (6 * n) % 64
	return &c.block[2*n+choice/32], choice % 32 * 2
}

// estimate is never less than what was recorded, after the halvings since.
func (s *sketch) estimate(h nameHash) int {
	if h == s.pending {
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
	s.pending, s.pendingTo = h, min(to, maxEstimate)
	s.prefetch(h)
}

// settle carries out the pending raise.
func (s *sketch) settle() {
	c := s.countersOf(s.pending)
	for n := range uint32(countersPerName) {
		word, shift := c.at(n)
		*word = raised(*word, shift, uint64(s.pendingTo))
	}
	s.pendingTo = 0
}

// raised returns a word in which the counter at shift is at least to.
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
	s.segments, s.pendingTo = nil, 0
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
