package value

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// A Scored is a member with its score.
type Scored struct {
	Member []byte
	Score  float64
}

// A tally is members that can be found by name, for the length of one command. It borrows their
// bytes, where a dict or a Go map would copy each to an allocation of its own.
//
// A member's slot is the first free one at or after its hash. At most half of them are taken.
type tally struct {
	all   []Scored // in the order in which they were added
	slots []tallySlot
	seed  maphash.Seed
}

type tallySlot struct {
	hash  uint32
	place uint32 // in all, counting from 1; or 0 if the slot is free
}

// tallyBytesEach is the most that reset takes for a member: a Scored, and eight slots.
const tallyBytesEach = 32 + 8*8

// reset empties the tally, and makes room for so many members.
func (t *tally) reset(members int) {
	size := 4 << bits.Len(uint(members))
	t.all, t.slots = slices.Grow(t.all[:0], members), slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
}

// seek returns a member's slot, or the free one that it would take.
func (t *tally) seek(hash uint32, member []byte) *tallySlot {
	for i := int(hash); ; i++ {
		s := &t.slots[i&(len(t.slots)-1)]
		if s.place == 0 || s.hash == hash && bytes.Equal(t.all[s.place-1].Member, member) {
			return s
		}
	}
}

func (t *tally) hash(member []byte) uint32 { return uint32(maphash.Bytes(t.seed, member)) }

// find returns a member's index in all.
func (t *tally) find(member []byte) (i int, found bool) {
	i = int(t.seek(t.hash(member), member).place) - 1
	return i, i >= 0
}

// add is find, but adds the member if it is missing.
func (t *tally) add(m Scored) (i int, added bool) {
	hash := t.hash(m.Member)
	s := t.seek(hash, m.Member)
	if s.place != 0 {
		return int(s.place) - 1, false
	}
	t.all = append(t.all, m)
	*s = tallySlot{hash, uint32(len(t.all))}
	if 2*len(t.all) > len(t.slots) {
		t.grow()
	}
	return len(t.all) - 1, true
}

func (t *tally) grow() {
	old := t.slots
	t.slots = make([]tallySlot, 2*len(old))
	for _, s := range old {
		if s.place != 0 {
			*t.seek(s.hash, t.all[s.place-1].Member) = s
		}
	}
}

// release lets go of the memory if it is much.
func (t *tally) release() { t.all, t.slots = keepIfSmall(t.all), keepIfSmall(t.slots) }

// smallRoom is the most elements that a slice has room for between commands.
const smallRoom = 1 << 14

// keepIfSmall empties a slice for the next command, or drops one that a rare command made large.
func keepIfSmall[T any](room []T) []T {
	if cap(room) > smallRoom {
		return nil
	}
	return room[:0]
}
