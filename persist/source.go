package persist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
)

// A source is one of the places that the data might be loaded from.
type source struct {
	name  string   // of the RDB file, the AOF, or a manifest
	files []string // to load, in order; the last is the one that grows
	isAOF bool

	size     int64 // of them all
	lastSize int64
	modified time.Time // of the last
}

func (s *source) last() string { return s.files[len(s.files)-1] }

// hasManifest is true of the AOF of Redis 7.
func (s *source) hasManifest() bool { return s.isAOF && strings.HasSuffix(s.name, aof.ManifestSuffix) }

func (p *Persister) path(name string) string { return filepath.Join(p.config.Dir, name) }

func (p *Persister) manifestName() string {
	return filepath.Join(p.config.AppendDirname, p.config.AppendFilename+aof.ManifestSuffix)
}

// find describes a source, or returns nil if there is no file of that name.
func (p *Persister) find(name string, isAOF bool) (*source, error) {
	info, err := p.Dir.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s := &source{name: name, files: []string{name}, isAOF: isAOF}
	if err == nil && s.hasManifest() {
		s.files, err = p.readManifest(name, info.Size())
	}
	if err != nil {
		return nil, err
	}
	for _, file := range s.files {
		if info, err = p.Dir.Stat(file); err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", p.path(file))
		}
		s.size, s.lastSize, s.modified = s.size+info.Size(), info.Size(), info.ModTime()
	}
	return s, nil
}

func (p *Persister) readManifest(name string, size int64) ([]string, error) {
	const maxSize = 1 << 20
	text, err := p.readAt(name, 0, min(size, maxSize))
	if err != nil {
		return nil, err
	}
	files, err := aof.ParseManifest(string(text))
	if size > maxSize {
		err = errors.New("it is more than 1 MiB")
	}
	if err != nil {
		return nil, fmt.Errorf("the manifest %s is damaged: %w", p.path(name), err)
	}
	for i := range files {
		files[i] = filepath.Join(filepath.Dir(name), files[i])
	}
	return files, nil
}

func (p *Persister) readAt(name string, offset, size int64) ([]byte, error) {
	file, err := p.Dir.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	b := make([]byte, size)
	return b, disk.ReadFull(file, b, offset)
}

// findAOF finds our AOF or Redis 7's. Of two, the other is the one that was written first.
func (p *Persister) findAOF() (log, other *source, _ error) {
	ours, err := p.find(p.config.AppendFilename, true)
	if err != nil {
		return nil, nil, err
	}
	theirs, err := p.find(p.manifestName(), true)
	switch {
	case err != nil || theirs == nil:
		return ours, nil, err
	case ours == nil || ours.size == 0:
		return theirs, nil, nil
	case theirs.modified.After(ours.modified):
		return theirs, ours, nil
	}
	return ours, theirs, nil
}
