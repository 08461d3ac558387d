package arena

import (
	"fmt"
	"slices"

	"github.com/redglass/redglass/internal/invariants"
)

const smallPageSize, hugePageSize = 4 << 10, 2 << 20

// A mapping is zeroed memory from the system.
type mapping struct {
	bytes []byte // starts at a multiple of alignment
	huge  bool
}

func newMapping(size int, huge bool) *mapping {
	bytes, err := mapMemory(size)
	if err != nil {
		panic(fmt.Sprintf("arena: the system refused %d bytes: %v", size, err))
	}
	adviseHugePages(bytes, huge) // either way: some systems use them unless told not to
	return &mapping{bytes: bytes, huge: huge}
}

func (m *mapping) preferHugePages(huge bool) {
	if m.huge != huge {
		m.huge = huge
		adviseHugePages(m.bytes, huge)
	}
}

func (m *mapping) unmap() {
	if m == nil {
		return
	}
	if err := unmapMemory(m.bytes); err != nil {
		panic(fmt.Sprintf("arena: cannot unmap: %v", err))
	}
}

// spareMappings holds freed mappings until the next trim. A large value is often
// replaced by another like it, and fresh memory costs more to fault in than to fill.
type spareMappings struct {
	all   []*mapping
	bytes int
}

const maxSpareBytes = 32 << 20

func (s *spareMappings) keep(m *mapping) {
	if s.bytes+len(m.bytes) > maxSpareBytes || invariants.Enabled { // there a use after free should fault
		m.unmap()
		return
	}
	s.all, s.bytes = append(s.all, m), s.bytes+len(m.bytes)
}

// take returns a mapping of that size, with any content, or nil.
func (s *spareMappings) take(size int) *mapping {
	for i, m := range s.all {
		if len(m.bytes) == size {
			s.all, s.bytes = slices.Delete(s.all, i, i+1), s.bytes-size
			return m
		}
	}
	return nil
}

func (s *spareMappings) drop() {
	for _, m := range s.all {
		m.unmap()
	}
	*s = spareMappings{}
}
