//go:build (amd64 || arm64) && !race

package fork

import (
	"os"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// Copied is at least the bytes that have been copied on write: each page was a fault of ours. It and
// Recount are for the goroutine that called Start.
func (c *Child) Copied() int { return faulted() - c.notCopied }

// Recount makes Copied exact, by having the kernel walk the child's pages.
func (c *Child) Recount() {
	if all, err := (&process.Process{Pid: int32(c.PID)}).MemoryMaps(true); err == nil && len(*all) == 1 {
		c.notCopied = faulted() - int((*all)[0].PrivateDirty)<<10
	}
}

func faulted() (bytes int) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return int(usage.Minflt) * os.Getpagesize()
}
