package arena

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClassesAreAsDrawn(t *testing.T) {
	for class, size := range map[int]int{
		0: 16, 1: 20, 2: 24, 27: 124, 28: 128, 29: 144, 30: 160, 36: 256, 37: 288, 38: 320, 44: 512, classCount - 1: 2 << 20,
	} {
		assert.Equal(t, size, slotSizeOf(class))
	}
}

func TestEverySizeGetsTheSmallestClassThatHoldsIt(t *testing.T) {
	class := 0
	for size := range 2 * maxClassSize { // large mappings are rounded in the same way
		if size > slotSizeOf(class) {
			class++
		}
		slot := slotSizeOf(class)
		if classOf(size) != class || slot < size || slot-max(size, minSlotSize) > max(fineStep, slot/8) {
			t.Fatalf("%d bytes get a slot of %d; the smallest is %d", size, slotSizeOf(classOf(size)), slot)
		}
	}
}

func TestPagesFitInAChunkAndWasteLittle(t *testing.T) {
	for class := range classCount {
		for _, pages := range []uint32{0, smallPages} {
			slot := slotSizeOf(class)
			size := pageUnits(slot, pages) * unitSize
			require.LessOrEqual(t, size, chunkSize)
			if slot >= unitSize/slotsPerPage { // smaller slots run out of numbers first
				require.LessOrEqual(t, size-min(size/slot, slotsPerPage)*slot, size/64, "slots of %d", slot)
			}
		}
	}
}

func TestTheCeilingIsAsStated(t *testing.T) {
	for class := range classCount {
		slot := slotSizeOf(class)
		slots := func(pages uint32) int { return min(pageUnits(slot, pages)*unitSize/slot, slotsPerPage) }
		allocations := smallPages*slots(0) + (maxPages-1-smallPages)*slots(smallPages)
		gib := float64(allocations) * float64(slot) / (1 << 30)
		switch {
		case slot == 32:
			assert.InDelta(t, 128, gib, 0.01)
			assert.InEpsilon(t, 1<<32, allocations, 0.001)
		case slot >= 64:
			assert.Greater(t, gib, 250.0, "slots of %d", slot)
		case slot > 32:
			assert.Greater(t, gib, 127.0, "slots of %d", slot)
		}
	}
}
