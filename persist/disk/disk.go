// Package disk is the few file operations that persistence needs, behind an
// interface, so that a test can fail any one of them or cut the power after it.
//
// # What survives a power cut
//
// A write only reaches the kernel's page cache. That is enough if the process is
// killed, but not if the machine stops. For that, a file's bytes need File.Sync
// (fsync), and its name, which is part of the directory, needs Dir.Sync.
//
// So a file is never replaced in place. A Draft is written beside it, synced, and
// renamed over it, and then the directory is synced. A rename is atomic: at any
// moment the name leads to the whole of the old file or the whole of the new.
package disk

import (
	"errors"
	"io"
	"io/fs"
)

// A Dir is the directory that holds the data. Names are relative to it, and may
// lead into a subdirectory. A Dir and its Files may be used by any goroutine.
type Dir interface {
	// Open takes the flags of os.OpenFile.
	Open(name string, flag int, perm fs.FileMode) (File, error)
	Stat(name string) (fs.FileInfo, error)
	List() ([]string, error)
	Rename(from, to string) error
	Remove(name string) error
	// Sync makes the names durable, as they are now.
	Sync() error
}

// A File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	// Sync makes the bytes durable. If it fails, those that it was to save may be
	// lost for good: Linux marks them clean, and a second Sync succeeds without them.
	Sync() error
	// Lock returns ErrLocked if another open File of the same file has called it.
	// Closing unlocks, and so does the end of the process.
	Lock() error
}

// ErrLocked is the error of File.Lock.
var ErrLocked = errors.New("another process is using it")

// Private is the mode of a new file: the data is nobody else's business.
const Private fs.FileMode = 0o600
