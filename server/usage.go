package server

import (
	"math"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/mem"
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

func systemMemory() int {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 0
	}
	return int(memory.Total)
}

type cpuTime struct{ system, user time.Duration }

// descriptorLimit is how many files the process may have open. Go has already
// raised it as far as it goes.
func descriptorLimit() int {
	limits, _ := self().Rlimit() // none, where the system will not say
	for _, limit := range limits {
		if limit.Resource == process.RLIMIT_NOFILE {
			return int(min(limit.Soft, math.MaxInt))
		}
	}
	return math.MaxInt
}
