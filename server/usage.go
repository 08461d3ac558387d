package server

import (
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// What the system says that this process uses. A figure that it will not give is 0.

func self() *process.Process { return &process.Process{Pid: int32(os.Getpid())} }

func residentBytes() int {
	memory, err := self().MemoryInfo()
	if err != nil {
		return 0
	}
	return int(memory.RSS)
}

func cpuTime() (system, user time.Duration) {
	times, err := self().Times()
	if err != nil {
		return 0, 0
	}
	return time.Duration(times.System * float64(time.Second)), time.Duration(times.User * float64(time.Second))
}
