package server

import (
	"runtime"
	"time"
)

// cpuTimes are those of the process, and of its children, of which it has none here.
func cpuTimes() []cpuTime {
	times, err := self().Times()
	if err != nil {
		return nil
	}
	return []cpuTime{{time.Duration(times.System * float64(time.Second)), time.Duration(times.User * float64(time.Second))}, {}}
}

func systemName() string { return "Windows " + runtime.GOARCH }
