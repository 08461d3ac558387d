package disk

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OS is the real directory at that path.
type OS string

// An OSFile is a real file.
type OSFile struct{ *os.File }

func (d OS) path(name string) string { return filepath.Join(string(d), name) }

// Stat describes a file.
func (d OS) Stat(name string) (fs.FileInfo, error) { return os.Stat(d.path(name)) }

// Remove removes a file.
func (d OS) Remove(name string) error { return os.Remove(d.path(name)) }

// List returns the names in the directory.
func (d OS) List() ([]string, error) {
	dir, err := os.Open(string(d))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// IsOpenElsewhere reports whether another process has a file open. It sees only what /proc
// shows: on Linux, the processes of this user and container.
func (d OS) IsOpenElsewhere(name string) bool {
	path, err := filepath.EvalSymlinks(d.path(name))
	if err != nil {
		return false
	}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is well formed
	own := fmt.Sprintf("/proc/%d/", os.Getpid())
	return slices.ContainsFunc(descriptors, func(link string) bool {
		target, _ := os.Readlink(link) // it may have been closed since
		return target == path && !strings.HasPrefix(link, own)
	})
}
