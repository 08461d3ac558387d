package arena

// A Mender makes huge pages whole again after a fork.
//
// A fork copies the page table, which has one entry for a huge page where 512
// small ones would need 512. But to write to a huge page that a child shares, the
// kernel splits it into small ones, and it stays split. Left so, the arena would
// be ten times as slow to fork the next time, and slower to read.
type Mender struct {
	arena   *Arena
	mapping int // counts the chunks, and then the pages
	offset  int
}

// NewMender returns a Mender that starts at the beginning.
func (a *Arena) NewMender() *Mender { return &Mender{arena: a} }

// Mend goes on until timeLeft returns false, and reports whether there is more to
// do. The arena may change between calls.
func (m *Mender) Mend(timeLeft func() bool) (more bool) {
	for a := m.arena; m.mapping < len(a.chunks.all)+len(a.pages); m.mapping, m.offset = m.mapping+1, 0 {
		var memory *mapping
		if m.mapping < len(a.chunks.all) {
			memory = a.chunks.all[m.mapping].memory
		} else {
			memory = a.pages[m.mapping-len(a.chunks.all)].own
		}
		for ; memory != nil && memory.huge && m.offset < len(memory.bytes); m.offset += hugePageSize {
			if !timeLeft() {
				return true
			}
			joinHugePage(memory.bytes[m.offset:][:hugePageSize])
		}
	}
	return false
}
