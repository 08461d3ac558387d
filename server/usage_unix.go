//go:build unix

package server

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTimes are those of the process, and of its children that have ended.
func cpuTimes() (all []cpuTime) {
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage) // it fails only for bad arguments
		all = append(all, cpuTime{time.Duration(usage.Stime.Nano()), time.Duration(usage.Utime.Nano())})
	}
	return all
}

func systemName() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // likewise
	text := unix.ByteSliceToString
	return text(name.Sysname[:]) + " " + text(name.Release[:]) + " " + text(name.Machine[:])
}
