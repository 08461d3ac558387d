// Package fork runs a function in a child process that shares the parent's memory
// copy-on-write. The child sees the data as it was at the fork, however the parent
// changes it afterwards. Redis's counterpart is redisFork in server.c.
//
// # Why Go does not offer this
//
// A fork copies all the memory and only one thread. Go's runtime has other threads,
// which collect garbage and schedule goroutines, and one of them may hold a lock at
// that moment. In the child it stays held for ever, and whoever asks for it hangs.
//
// So the child must never call on the runtime, and the runtime never on the child:
//
//	what would call on it       what prevents that
//	a collection under way      the collector is stopped before the fork
//	the scheduler               the goroutine is pinned to its thread
//	a stack that has to grow    it is grown beforehand
//	a signal handler            signals are blocked
//	os.File, time.Sleep         Output makes raw system calls
//	an allocation               the work makes none, and a test holds it to that
//
// The work may read any memory and write to any, since its writes are its own. It may
// not allocate, take a lock, start a goroutine or log.
//
// Some builds cannot keep to that, and do not fork: see Possible.
package fork

import (
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// Possible says whether this build can fork. It must be for Linux on amd64 or arm64. It must
// not have the race detector, which takes locks of its own. And it must not be made for a
// debugger: without inlining, every loop over an iterator allocates.
func Possible() bool {
	if build, known := debug.ReadBuildInfo(); known {
		for _, setting := range build.Settings {
			flags := strings.Fields(strings.ReplaceAll(setting.Value, "=", " ")) // as in "all=-N -l"
			if setting.Key == "-gcflags" && (slices.Contains(flags, "-N") || slices.Contains(flags, "-l")) {
				return false
			}
		}
	}
	return supported
}

// Progress is how far a child has got.
type Progress struct {
	Keys, Bytes int64
	// COW is the bytes of memory that the two no longer share, when last measured.
	COW int64
}

// Caching says what becomes of a file's pages in the kernel's cache, once they are on the disk.
type Caching int

const (
	// KeepPages is for a file that is about to be read.
	KeepPages Caching = iota
	// DropPages lets the same few pages carry the whole file, which then pushes nothing else out of the cache.
	DropPages
)

// Writing returns the work of a child that runs a writer, and rests for so long after each
// key. Even a closure is an allocation, so the one that the writer calls is made here, in
// the parent.
func Writing(write func(to io.Writer, keyDone func()) error, rest time.Duration, caching Caching) func(*Output) {
	var out *Output
	keyDone := func() { out.KeyDone(rest) }
	return func(o *Output) {
		out, o.caching = o, caching
		_ = write(out, keyDone) // an Output has no errors: the child exits
	}
}
