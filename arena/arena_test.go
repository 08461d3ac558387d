package arena

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/internal/invariants"
)

func newArena(t interface{ Cleanup(func()) }) *Arena {
	a := New()
	t.Cleanup(a.Close)
	return a
}

func always() bool { return true }

func trimFully(a *Arena) {
	a.Trim(always)
	a.Trim(always)
}

func allocMany(a *Arena, count, size int) (refs []Ref) {
	for range count {
		refs = append(refs, a.Alloc(size))
	}
	return refs
}

// stamp fills b with one byte, and stamped reports whether it is still so.
func stamp(b []byte, with byte) { copy(b, bytes.Repeat([]byte{with}, len(b))) }

func stamped(b []byte, with byte) bool { return bytes.Count(b, []byte{with}) == len(b) }

// check compares the pages with the arena's counts, lists and chunks.
func (a *Arena) check() error {
	used, open, taken := 0, 0, make([]uint64, len(a.chunks.all))
	for n, p := range a.pages {
		used += int(p.live) * int(a.extents[n].slotSize)
		if p.slots == 0 || p.own != nil {
			continue
		}
		if taken[p.run.chunk]&p.run.mask() != 0 {
			return fmt.Errorf("page %d overlaps another", n)
		}
		taken[p.run.chunk] |= p.run.mask()
		if p.live == 0 && a.classes[p.class].kept != pageNumber(n) {
			return fmt.Errorf("page %d is empty, and Trim would miss it", n)
		}
		if p.live < p.slots && !p.draining {
			open++
		}
	}
	for i, c := range a.chunks.all {
		if c.free != ^taken[i] || taken[i]&^c.resident != 0 || taken[i]&c.idle != 0 {
			return fmt.Errorf("chunk %d is wrong about its %d units in use", i, bits.OnesCount64(taken[i]))
		}
	}
	for _, c := range a.classes {
		for prev, n := noPage, c.open; n != noPage; prev, n = n, a.pages[n].next {
			if p := a.pages[n]; p.prev != prev || p.live == p.slots || p.draining {
				return fmt.Errorf("page %d is wrongly listed", n)
			}
			open--
		}
	}
	if used != a.Used() || open != 0 {
		return fmt.Errorf("%d bytes are used, not %d; %d open pages are unlisted", used, a.Used(), open)
	}
	return a.checkTotals()
}

// checkTotals recounts the bytes that are in pages, draining and resident.
func (a *Arena) checkTotals() error {
	var paged, draining, resident int
	for _, p := range a.pages {
		if paged += p.size(); p.draining {
			draining += p.size()
		}
		if p.own != nil {
			resident += len(p.own.bytes)
		}
	}
	for _, c := range a.chunks.all {
		resident += bits.OnesCount64(c.resident) * unitSize
	}
	for _, m := range a.spare.all {
		resident += len(m.bytes)
	}
	if want, got := [...]int{paged, draining, resident}, [...]int{a.Paged(), a.draining, a.Resident()}; want != got {
		return fmt.Errorf("%v bytes are paged, draining and resident, not %v", want, got)
	}
	return nil
}

func TestAllocationsKeepTheirBytes(t *testing.T) {
	type block struct {
		ref  Ref
		size int
		mark byte
	}
	// Some sizes recur, with few slots to a page, so that pages fill and empty.
	sizes := rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(0, 100_000), rapid.SampledFrom([]int{16 << 10, 32 << 10}))
	rapid.Check(t, func(t *rapid.T) {
		a, mark := newArena(t), byte(0)
		var blocks []block
		keep := func(r Ref, size int) {
			mark++
			require.True(t, a.Fits(r, size))
			stamp(a.Bytes(r)[:size], mark)
			blocks = append(blocks, block{r, size, mark})
		}
		take := func(t *rapid.T) block {
			if len(blocks) == 0 {
				t.Skip()
			}
			i := rapid.IntRange(0, len(blocks)-1).Draw(t, "block")
			b := blocks[i]
			blocks = slices.Delete(blocks, i, i+1)
			require.True(t, stamped(a.Bytes(b.ref)[:b.size], b.mark))
			return b
		}
		t.Repeat(map[string]func(*rapid.T){
			"alloc": func(t *rapid.T) {
				size := sizes.Draw(t, "size")
				for _, r := range allocMany(a, rapid.IntRange(1, 4).Draw(t, "count"), size) {
					keep(r, size)
				}
			},
			"zero": func(t *rapid.T) {
				size := sizes.Draw(t, "size")
				r := a.AllocZero(size)
				require.True(t, stamped(a.Bytes(r), 0))
				keep(r, size)
			},
			"realloc": func(t *rapid.T) {
				b, size := take(t), sizes.Draw(t, "size")
				r := a.Realloc(b.ref, size)
				require.True(t, stamped(a.Bytes(r)[:min(size, b.size)], b.mark))
				keep(r, size)
			},
			"clone": func(t *rapid.T) {
				b := take(t)
				blocks = append(blocks, b, block{a.Clone(b.ref), b.size, b.mark})
			},
			"free": func(t *rapid.T) { a.Free(take(t).ref) },
			"trim": func(*rapid.T) { a.Trim(always) },
			"":     func(t *rapid.T) { require.NoError(t, a.check()) },
		})
		for len(blocks) > 0 {
			a.Free(take(t).ref)
			require.NoError(t, a.check())
		}
		require.Zero(t, a.Used())
		trimFully(a)
		require.Zero(t, a.Resident())
	})
}

func TestARefIsAPageAndASlot(t *testing.T) {
	a := newArena(t)
	a.Alloc(16)
	a.Alloc(20)
	refs := allocMany(a, 3, 56)
	require.Equal(t, Ref(0x00003002), refs[2])
	require.Equal(t, unsafe.Add(a.extents[3].base, 112), unsafe.Pointer(&a.Bytes(refs[2])[0]))
}

func TestSmallSlotsAreDistinctAcrossManyPages(t *testing.T) {
	for _, size := range []int{4, 20, 32} {
		a := newArena(t)
		refs := allocMany(a, (smallPages+2)*slotsPerPage, size)
		for _, r := range refs {
			*At[Ref](a, r) = r
		}
		for _, r := range refs {
			if *At[Ref](a, r) != r {
				t.Fatalf("%#x was overwritten", r)
			}
			a.Free(r)
		}
		require.NoError(t, a.check())
		require.Zero(t, a.Used())
	}
}

// Within and past the limit: The arena
func TestRoomEndsWhilePageNumbersRemain(t *testing.T) {
	a := newArena(t)
	// Pretend that all but one of the pages up to the mark are in use.
	a.pages, a.extents = make([]page, fullAtPages-1, maxPages), make([]extent, fullAtPages-1, maxPages)
	require.NoError(t, a.Room(0))
	r := a.Alloc(maxClassSize + 1)
	require.Equal(t, NoPageNumbers, a.Room(0))
	require.NoError(t, a.Afford(1<<20), "reads go on, and so does a load of what was let in")
	a.Free(r)
	require.NoError(t, a.Room(0))

	a.Alloc(16)
	a.pages, a.extents = a.pages[:maxPages-1], a.extents[:maxPages-1]
	a.Recheck()
	require.Equal(t, NoPageNumbers, a.Afford(0))
	last := a.Alloc(20)
	require.Equal(t, Ref(0xFFFFF000), last)
	require.Len(t, a.Bytes(last), 20)
	require.PanicsWithValue(t, "arena: out of page numbers", func() { a.Alloc(24) })
}

func TestTrimFindsAnEmptyPageBehindAnOpenOne(t *testing.T) {
	a := newArena(t)
	refs := allocMany(a, 3, unitSize/2)
	a.Free(refs[2]) // the second page empties, and is kept
	a.Free(refs[0]) // the first opens, in front of it
	trimFully(a)
	require.Equal(t, unitSize, a.Resident())
}

func TestTrimSparesMemoryInRecentUseAndStopsOnTime(t *testing.T) {
	a := newArena(t)
	for range 3 {
		a.Free(a.Alloc(100))
		a.Trim(always)
		require.Equal(t, unitSize, a.Resident())
	}
	a.Trim(func() bool { return false })
	require.Equal(t, unitSize, a.Resident())
	a.Trim(always)
	require.Zero(t, a.Resident())
}

func TestTrimmedMemoryIsUsedAgain(t *testing.T) {
	a := newArena(t)
	refs := allocMany(a, 3*chunkSize/fullPageSize, fullPageSize)
	survivor := refs[20]
	stamp(a.Bytes(survivor), 7)
	for _, r := range slices.Delete(refs, 20, 21) {
		a.Free(r)
	}
	trimFully(a)
	require.Equal(t, fullPageSize, a.Resident())
	require.Nil(t, a.chunks.all[0].memory)

	for _, r := range allocMany(a, 3*chunkSize/fullPageSize-1, fullPageSize) {
		a.Bytes(r)[0] = 1
	}
	require.Equal(t, 3*chunkSize, a.Resident())
	require.True(t, stamped(a.Bytes(survivor), 7))
	require.NoError(t, a.check())
}

func TestTrimToGivesBackAtOnceAndNoMoreThanItMust(t *testing.T) {
	a := newArena(t)
	refs, large := allocMany(a, 3*chunkSize/fullPageSize, fullPageSize), a.Alloc(chunkSize)
	for i, r := range refs {
		if stamp(a.Bytes(r), 7); i%2 == 1 {
			a.Free(r)
		}
	}
	a.Free(large)
	all := a.Resident()
	for _, c := range []struct{ to, want int }{
		{all, all},
		{3 * chunkSize, 3 * chunkSize}, // a spare mapping goes first
		{3*chunkSize - 1, 2*chunkSize + chunkSize/2},
		{0, a.Used()}, // and so does the empty page that its class was keeping
	} {
		a.TrimTo(c.to)
		require.Equal(t, c.want, a.Resident())
		require.NoError(t, a.check())
		if c.want > a.Paged() {
			require.Equal(t, allUnits, a.chunks.all[0].resident, "the chunk that is used first is trimmed last")
		}
	}
	for pair := range slices.Chunk(refs, 2) {
		require.True(t, stamped(a.Bytes(pair[0]), 7))
	}
}

func TestTheLimitRefusesNothing(t *testing.T) {
	a := newArena(t)
	a.Alloc(100)
	require.True(t, a.HasRoomFor(1<<30), "there is none")
	a.Limit = 128
	require.True(t, a.HasRoomFor(28))
	require.False(t, a.HasRoomFor(29))
	require.Len(t, a.Bytes(a.Alloc(1024)), 1024)
	require.False(t, a.HasRoomFor(0))
}

func TestNearTheLimitAChunkGetsHugePagesOnlyOnceItIsFull(t *testing.T) {
	const pagesPerChunk = chunkSize / fullPageSize
	a := newArena(t)
	a.Limit = 2*chunkSize + chunkSize/2
	huge := func() (each []bool) {
		for _, c := range a.chunks.all {
			each = append(each, c.memory.huge)
		}
		return each
	}
	allocMany(a, 3*pagesPerChunk-1, fullPageSize)
	require.Equal(t, []bool{false, true, false}, huge())
	a.Alloc(fullPageSize)
	require.Equal(t, []bool{false, true, true}, huge())
}

func TestLargeAllocationsAreMappedByThemselves(t *testing.T) {
	a := newArena(t)
	r := a.AllocZero(maxClassSize + 1)
	require.True(t, stamped(a.Bytes(r), 0))
	require.Equal(t, maxClassSize*9/8, a.Used())
	stamp(a.Bytes(r), 7)

	r = a.Realloc(r, 9<<20)
	require.True(t, stamped(a.Bytes(r)[:maxClassSize+1], 7))
	a.Trim(func() bool { return true })
	require.Equal(t, 9<<20, a.Resident())
	require.Empty(t, a.chunks.all)

	r = a.Realloc(r, 100)
	require.True(t, stamped(a.Bytes(r), 7))
	dirty := a.Alloc(9 << 20)
	require.Equal(t, unitSize+9<<20, a.Resident(), "a freed mapping is used again")
	stamp(a.Bytes(dirty), 7)
	a.Free(dirty)
	clean := a.AllocZero(9 << 20)
	require.True(t, stamped(a.Bytes(clean), 0))
	a.Free(clean)
	a.Trim(func() bool { return true })
	require.Equal(t, unitSize, a.Resident())
	a.Free(r)
	require.Zero(t, a.Used())
}

func TestPrefetchChangesNothing(t *testing.T) {
	a := newArena(t)
	a.Prefetch(Nil)
	for _, size := range []int{1, 64, 65, 4096} {
		r := a.AllocZero(size)
		a.Prefetch(r)
		PrefetchAt(At[uint32](a, r))
		require.True(t, stamped(a.Bytes(r), 0))
	}
}

func TestMisuseIsCaught(t *testing.T) {
	if !invariants.Enabled {
		t.Skip("needs -race or -tags invariants")
	}
	for _, size := range []int{16, maxClassSize + 1} {
		a := newArena(t)
		r := a.Alloc(size)
		a.Free(r)
		const message = "arena: 0x1000 is not allocated"
		require.PanicsWithValue(t, message, func() { a.Free(r) })
		require.PanicsWithValue(t, message, func() { a.Bytes(r) })
		require.PanicsWithValue(t, message, func() { At[uint32](a, r) })
	}

	a := newArena(t)
	r := a.AllocZero(16)
	stale := a.Bytes(r)
	a.Free(r)
	require.True(t, stamped(stale[2:], poison))
	stale[9] = 1
	require.PanicsWithValue(t, "arena: 0x1000 was written after it was freed", func() { a.Alloc(16) })
}
