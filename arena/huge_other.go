//go:build !linux

package arena

// Only Linux takes advice on huge pages.
func adviseHugePages([]byte, bool) {}
