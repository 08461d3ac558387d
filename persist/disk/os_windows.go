package disk

import (
	"errors"
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// Open and Rename go through an os.Root, which alone lets Windows rename a file
// that is open, or over one that is.

// Open opens a file.
func (d OS) Open(name string, flag int, perm fs.FileMode) (File, error) {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return OSFile{file}, nil
}

// Rename renames a file, over any other of that name.
func (d OS) Rename(from, to string) error {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Rename(from, to)
}

// Sync does nothing: Windows cannot sync a directory.
func (d OS) Sync() error { return nil }

// Lock locks a byte far past the end, since a lock here also keeps readers out.
func (f OSFile) Lock() error {
	const how = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return os.NewSyscallError("LockFileEx", err)
}
