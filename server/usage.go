package server

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/shirou/gopsutil/v4/mem"
	psutil "github.com/shirou/gopsutil/v4/process"

	"github.com/redglass/redglass/scalar"
)

// A process is what the system says of this one. A figure that it will not give is 0.
type process struct {
	id                 int
	executable, system string
	systemMemory, swap int // bytes

	commit, buildID string // as in Redis, zeros mean that the build does not know its commit
	modified        bool   // since that commit

	// pages is where Linux counts the process's pages, or nil. To open it takes longer than the rest of INFO.
	pages *os.File
}

func newProcess() process {
	p := process{id: os.Getpid(), system: systemName(), commit: "00000000"}
	p.executable, _ = os.Executable()
	p.pages, _ = os.Open("/proc/self/statm")
	if memory, err := mem.VirtualMemory(); err == nil {
		p.systemMemory, p.swap = int(memory.Total), int(memory.SwapTotal)
	}
	id := fnv.New64a()
	if build, known := debug.ReadBuildInfo(); known {
		fmt.Fprint(id, Version, build)
		for _, setting := range build.Settings {
			switch setting.Key {
			case "vcs.revision":
				p.commit = fmt.Sprintf("%.8s", setting.Value)
			case "vcs.modified":
				p.modified = setting.Value == "true"
			}
		}
	}
	p.buildID = fmt.Sprintf("%x", id.Sum64())
	return p
}

func (p *process) close() { _ = p.pages.Close() } // it was only read

func self() *psutil.Process { return &psutil.Process{Pid: int32(os.Getpid())} }

func (p *process) residentBytes() int {
	var line [24]byte                              // less than there is, or ReadAt would read twice
	if n, _ := p.pages.ReadAt(line[:], 0); n > 0 { // all pages, resident ones, and more
		_, rest, _ := bytes.Cut(line[:n], []byte(" "))
		resident, _, _ := bytes.Cut(rest, []byte(" "))
		pages, _ := scalar.ParseInt(resident)
		return int(pages) * os.Getpagesize()
	}
	memory, err := self().MemoryInfo()
	if err != nil {
		return 0
	}
	return int(memory.RSS)
}

type cpuTime struct{ system, user time.Duration }

// descriptorLimit is how many files the process may have open. Go has already
// raised it as far as it goes.
func descriptorLimit() int {
	limits, _ := self().Rlimit() // none, where the system will not say
	for _, limit := range limits {
		if limit.Resource == psutil.RLIMIT_NOFILE {
			return int(min(limit.Soft, math.MaxInt))
		}
	}
	return math.MaxInt
}
