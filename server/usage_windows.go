package server

import (
	"runtime"
	"time"
)

// cpuTimes are those of the process, and of its children, of which it has none here.
func cpuTimes() (own, children cpuTime) {
	if times, err := self().Times(); err == nil {
		own = cpuTime{time.Duration(times.System * float64(time.Second)), time.Duration(times.User * float64(time.Second))}
	}
	return own, cpuTime{}
}

func systemName() string { return "Windows " + runtime.GOARCH }
