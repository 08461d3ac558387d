//go:build !linux

package arena

// alignment is what any system gives a mapping anyway.
const alignment = 4096

// Only Linux takes advice on huge pages.
func adviseHugePages([]byte, bool) {}

func joinHugePage([]byte) {}
