package disk

import (
	"io/fs"
	"os"
	"path/filepath"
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
