//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Open opens a file.
func (d OS) Open(name string, flag int, perm fs.FileMode) (File, error) {
	file, err := os.OpenFile(d.path(name), flag, perm)
	if err != nil {
		return nil, err
	}
	return OSFile{file}, nil
}

// Rename renames a file, over any other of that name.
func (d OS) Rename(from, to string) error { return os.Rename(d.path(from), d.path(to)) }

// Sync syncs the directory.
func (d OS) Sync() error {
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) { // some network file systems have no such thing
		return err
	}
	return nil
}

// Lock takes an advisory lock, without waiting.
func (f OSFile) Lock() error {
	err := f.flock(unix.LOCK_EX | unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return os.NewSyscallError("flock", err)
}

// Close unlocks first: a child that has just been forked shares the lock, and would keep it.
func (f OSFile) Close() error {
	_ = f.flock(unix.LOCK_UN) // where it fails, there is no lock
	return f.File.Close()
}

func (f OSFile) flock(how int) error { return unix.Flock(int(f.Fd()), how) }
