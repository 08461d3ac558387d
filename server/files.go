package server

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/redglass/redglass/persist/disk"
)

// The small files that settings name: users, certificates, and the settings themselves.

// readSmallFile refuses a pipe, a device or a huge file, which would hold up the loop.
func readSmallFile(path string) ([]byte, error) {
	const maxSize = 64 << 20
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return nil, fmt.Errorf("%s is not a plain file of up to %d MiB", path, maxSize>>20)
	}
	return os.ReadFile(path)
}

// replaceFile leaves the whole of the old file or of the new, whatever happens. If path is a
// link, it stays one.
func replaceFile(path, content string, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := disk.OS(filepath.Dir(path))
	draft, err := disk.NewDraft(dir, filepath.Base(path))
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := draft.File.(disk.OSFile).Chmod(perm); err != nil {
		return err
	}
	if _, err := draft.WriteAt([]byte(content), 0); err != nil {
		return err
	}
	if err := draft.Replace(); err != nil {
		return err
	}
	return dir.Sync()
}
