package arena

import "math/bits"

// Size classes go up by 4 bytes as far as 128, where most keys are and every
// byte shows. From there each doubling has eight classes, so a slot wastes an
// eighth of itself at most:
//
//	16 20 24 … 124 128 | 144 160 … 256 | 288 320 … 512 | … 2 MiB
const (
	minSlotSize  = unitSize / slotsPerPage // smaller slots would leave part of a page unused
	fineStep     = 4
	fineBits     = 7
	fineClasses  = (1<<fineBits-minSlotSize)/fineStep + 1
	stepBits     = 3 // 1<<stepBits classes to a doubling
	maxClassBits = 21
	maxClassSize = 1 << maxClassBits
	classCount   = fineClasses + (maxClassBits-fineBits)<<stepBits

	fullPageSize = 256 << 10 // bytes; with maxPages this sets the ceiling
	smallPages   = 64        // how many of a class's pages are made as small as can be
)

// A class is all the pages of one slot size.
type class struct {
	open  pageNumber // first in the list of pages that have a free slot
	kept  pageNumber // the last that was kept when it emptied, for Trim to look at
	pages uint32
}

// classOf returns the smallest class that holds size bytes.
func classOf(size int) int {
	last := uint(max(size, minSlotSize) - 1)
	if last < 1<<fineBits {
		return int(last+fineStep-minSlotSize) / fineStep
	}
	doubling := bits.Len(last) - 1
	step := int(last>>(doubling-stepBits)) - 1<<stepBits
	return fineClasses + (doubling-fineBits)<<stepBits + step
}

func slotSizeOf(class int) int {
	if class < fineClasses {
		return minSlotSize + class*fineStep
	}
	doubling, step := (class-fineClasses)>>stepBits, (class-fineClasses)%(1<<stepBits)
	return (1<<stepBits + step + 1) << (fineBits + doubling - stepBits)
}

// pageUnits chooses the length of a class's next page. A class that is little
// used gets short pages, so that it holds little memory idle. A busy one gets
// full pages, so that page numbers last.
func pageUnits(slotSize int, pagesInClass uint32) int {
	units := 1
	if pagesInClass >= smallPages {
		units = max(1, min(fullPageSize, slotSize*slotsPerPage)/unitSize)
	}
	for units*unitSize%slotSize > units*unitSize/64 { // too much left over after the last slot
		units++
	}
	return units
}
