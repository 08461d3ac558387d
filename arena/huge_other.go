//go:build !linux

package arena

// alignment is a whole number of pages on any system.
const alignment = 64 << 10

// Only Linux takes advice on huge pages.
func adviseHugePages([]byte, bool) {}

func joinHugePage([]byte) {}
