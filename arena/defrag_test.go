package arena

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const quarter = unitSize / 4 // so a page has four slots

// laidOut returns an arena with a page for each word, and the Refs of its letters, in their order.
// A dot is a free slot.
func laidOut(t *testing.T, pages string) (a *Arena, letters []Ref) {
	a, slots := newArena(t), strings.ReplaceAll(pages, " ", "")
	refs := allocMany(a, len(slots), quarter)
	for i, r := range slices.Backward(refs) {
		if stamp(a.Bytes(r), slots[i]); slots[i] == '.' {
			a.Free(r)
		} else {
			letters = append(letters, r)
		}
	}
	slices.Reverse(letters)
	return a, letters
}

// layout is the reverse of laidOut.
func layout(a *Arena, letters []Ref) string {
	var pages []string
	for n, p := range a.pages {
		slots := []byte(strings.Repeat(".", int(p.slots)))
		for _, r := range letters {
			if r.page() == pageNumber(n) {
				slots[r.slot()] = a.Bytes(r)[quarter-1]
			}
		}
		if len(slots) > 0 {
			pages = append(pages, string(slots))
		}
	}
	return strings.Join(pages, " ")
}

func moveAll(m *Mover, refs []Ref) {
	for i := range refs {
		m.Move(&refs[i])
	}
}

const drawn = "A..B .C.. DE.F ..G."

func TestMoverWorksAsDrawn(t *testing.T) {
	a, letters := laidOut(t, drawn)
	m := a.NewMover(0)
	moveAll(m, letters)
	m.Finish()
	require.Equal(t, "ACGB DE.F", layout(a, letters))
	require.Equal(t, []int{7, 7, 2, 2 * quarter}, []int{m.Allocations, m.Shown, m.Moved, m.MovedBytes})
	require.Equal(t, 2*unitSize, a.Paged())
	require.NoError(t, a.check())
}

func TestMoverDrainsTheEmptiestPagesThatTheOthersHaveRoomFor(t *testing.T) {
	for before, after := range map[string]string{
		"ABC. D...":      "ABCD",
		"A... BCD.":      "BCDA",
		"AB.. CD..":      "ABCD", // of equals the later
		"ABCD E... F...": "ABCD EF..",
		"A... B... C...": "ABC.",
	} {
		a, letters := laidOut(t, before)
		m := a.NewMover(0)
		moveAll(m, letters)
		require.Equal(t, after, layout(a, letters))
		require.Zero(t, m.Growth())
	}
}

func TestNoPassStartsForTooLittleGain(t *testing.T) {
	for pages, gain := range map[string]int{"": 0, "ABCD": 0, "A...": 0, "ABC. DE..": 0, "AB.. CD..": unitSize, drawn: 2 * unitSize} {
		a, _ := laidOut(t, pages)
		a.Alloc(4) // the room in another class is no help
		require.Nil(t, a.NewMover(gain+1), pages)
		require.NoError(t, a.check())
		require.Equal(t, gain > 0, a.NewMover(gain) != nil, pages)
	}
}

func TestAMissedRefCostsOnlyItsPage(t *testing.T) {
	a, letters := laidOut(t, drawn)
	m := a.NewMover(0)
	moveAll(m, letters[:6])
	m.Finish()
	require.Equal(t, "AC.B DE.F ..G.", layout(a, letters))
	require.NoError(t, a.check())

	allocMany(a, 5, quarter)
	require.Equal(t, 3*unitSize, a.Paged(), "which is in use again")
}

func TestNothingNewGoesIntoADrainingPage(t *testing.T) {
	a, letters := laidOut(t, drawn)
	m := a.NewMover(0)
	allocMany(a, 3, quarter)
	require.Zero(t, m.Growth())
	a.Alloc(quarter)
	require.Equal(t, unitSize, m.Growth())

	a.Free(letters[2])
	require.Equal(t, 4*unitSize, a.Paged(), "C's page goes though nothing has moved")
	require.Equal(t, unitSize, m.Growth())
	large := a.Alloc(chunkSize) // it takes that page's number
	require.Equal(t, unitSize+chunkSize, m.Growth())
	m.Move(&large)
	require.Zero(t, m.Moved)
	m.Finish()
	require.NoError(t, a.check())
}

func TestCopyLeavesTheOriginalToTheCaller(t *testing.T) {
	a, letters := laidOut(t, "ABC. D...")
	m, was := a.NewMover(0), slices.Clone(letters)
	require.Equal(t, Nil, m.Copy(&letters[0]))
	require.Equal(t, was[3], m.Copy(&letters[3]))
	require.Equal(t, "ABCD D...", layout(a, append(letters, was[3])))
}

func TestAFinishedMoverLeavesTheNextAlone(t *testing.T) {
	a, letters := laidOut(t, drawn)
	first := a.NewMover(0)
	first.Finish()
	second := a.NewMover(0)
	first.Finish()
	moveAll(second, letters)
	require.Equal(t, 2*unitSize, a.Paged())
	require.NoError(t, a.check())
}

func TestShape(t *testing.T) {
	a, _ := laidOut(t, drawn)
	allocMany(a, 2, chunkSize)
	allocMany(a, 3, 100)
	a.Free(a.Alloc(chunkSize * 2))
	require.Equal(t, []ClassShape{{100, 1, 655, 3}, {quarter, 4, 16, 7}, {chunkSize, 2, 2, 2}}, a.Shape())
	require.Empty(t, newArena(t).Shape())
}

// A heap is allocations that each begin and end with a number of their own.
type heap struct {
	a     *Arena
	refs  []Ref
	marks []uint32
	made  uint32
	mover *Mover // nil between passes
}

func (h *heap) ends(r Ref) (first, last *uint32) {
	words := Slice[uint32](h.a.Bytes(r))
	return &words[0], &words[len(words)-1]
}

func (h *heap) Alloc(t *rapid.T) {
	size := rapid.SampledFrom([]int{quarter, 5000, 20_000, 100_000, maxClassSize + 1}).Draw(t, "size")
	for _, r := range allocMany(h.a, rapid.IntRange(1, min(30, 2*maxClassSize/size)).Draw(t, "count"), size) {
		h.made++
		first, last := h.ends(r)
		*first, *last = h.made, h.made
		h.refs, h.marks = append(h.refs, r), append(h.marks, h.made)
	}
}

func (h *heap) Free(t *rapid.T) {
	stride := rapid.IntRange(1, 4).Draw(t, "stride")
	for i := rapid.IntRange(-1, len(h.refs)-1).Draw(t, "last"); i >= 0; i -= stride {
		h.a.Free(h.refs[i])
		h.refs, h.marks = slices.Delete(h.refs, i, i+1), slices.Delete(h.marks, i, i+1)
	}
}

func (h *heap) Move(t *rapid.T) {
	if h.mover == nil {
		h.mover = h.a.NewMover(0)
		return
	}
	moveAll(h.mover, h.refs[rapid.IntRange(0, len(h.refs)).Draw(t, "missed"):])
}

func (h *heap) Finish(*rapid.T) {
	if h.mover != nil {
		h.mover.Finish()
		h.mover = nil
	}
}

func (h *heap) Trim(*rapid.T) { h.a.Trim(always) }

func (h *heap) TrimTo(t *rapid.T) {
	goal := rapid.IntRange(0, h.a.Resident()).Draw(t, "resident")
	h.a.TrimTo(goal)
	require.LessOrEqual(t, h.a.Resident(), max(goal, h.a.Paged()))
}

func (h *heap) Check(t *rapid.T) {
	require.NoError(t, h.a.check())
	for i, r := range h.refs {
		if first, last := h.ends(r); *first != h.marks[i] || *last != h.marks[i] {
			t.Fatalf("allocation %d holds %d and %d", h.marks[i], *first, *last)
		}
	}
	live, used := 0, 0
	for _, c := range h.a.Shape() {
		live, used = live+c.Live, used+c.Live*c.SlotSize
	}
	require.Equal(t, [2]int{len(h.refs), h.a.Used()}, [2]int{live, used})
}

func TestTheArenaIsUsedAsEverDuringAPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := &heap{a: newArena(t)}
		h.a.Limit = 1 // or the kernel would clear a huge page for each chunk
		t.Repeat(rapid.StateMachineActions(h))
		h.Finish(t)

		h.a.Trim(always) // of the pages that were kept, though empty
		if m := h.a.NewMover(0); m != nil {
			moveAll(m, h.refs)
			require.Zero(t, h.a.draining, "a pass that misses nothing frees all that it chose")
			require.Zero(t, m.Growth())
			m.Finish()
		}
		h.Check(t)
		var room [classCount]uint16
		for _, p := range h.a.pages {
			room[p.class] += p.slots - p.live
		}
		for _, p := range h.a.pages {
			require.False(t, p.live < p.slots && room[p.class] >= p.slots, "a page too many")
		}
	})
}
