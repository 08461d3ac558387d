package arena

import (
	"fmt"
	"unsafe"
)

const hugePageSize = 2 << 20

// A mapping is zeroed memory from the system.
type mapping struct {
	bytes []byte // starts on a huge-page boundary
	whole []byte // with the slack that made that possible, which is never touched
	huge  bool
}

func newMapping(size int, huge bool) *mapping {
	whole, err := mapMemory(size + hugePageSize)
	if err != nil {
		panic(fmt.Sprintf("arena: the system refused %d bytes: %v", size, err))
	}
	slack := -uintptr(unsafe.Pointer(&whole[0])) % hugePageSize
	adviseHugePages(whole, huge) // either way: some systems use them unless told not to
	return &mapping{bytes: whole[slack:][:size], whole: whole, huge: huge}
}

func (m *mapping) preferHugePages(huge bool) {
	if m.huge != huge {
		m.huge = huge
		adviseHugePages(m.whole, huge)
	}
}

func (m *mapping) unmap() {
	if m == nil {
		return
	}
	if err := unmapMemory(m.whole); err != nil {
		panic(fmt.Sprintf("arena: cannot unmap: %v", err))
	}
}
