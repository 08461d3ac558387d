//go:build unix

package server

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTimes are those of the process, and of its children that have ended.
func cpuTimes() (own, children cpuTime) {
	of := func(who int) cpuTime {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage) // it fails only for bad arguments
		return cpuTime{time.Duration(usage.Stime.Nano()), time.Duration(usage.Utime.Nano())}
	}
	return of(unix.RUSAGE_SELF), of(unix.RUSAGE_CHILDREN)
}

func systemName() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // likewise
	text := unix.ByteSliceToString
	return text(name.Sysname[:]) + " " + text(name.Release[:]) + " " + text(name.Machine[:])
}
