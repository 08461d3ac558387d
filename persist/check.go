package persist

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/command/script"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/value"
)

// Check examines an RDB file, an AOF, or Redis 7's manifest or its directory, by loading it
// just as a server would. With fix, it cuts a damaged AOF back to its last good command.
// It returns nil if the file is sound, or has been made so.
func Check(path string, fix bool, out io.Writer) error {
	path, err := wholeOf(path)
	if err != nil {
		return err
	}
	dir := disk.OS(filepath.Dir(path))
	if fix && disk.IsLocked(dir, filepath.Base(path)) {
		return fmt.Errorf("cannot repair %s: %w", path, disk.ErrLocked)
	}
	// The claim keeps a server from starting meanwhile. One that has ever had this AOF has
	// left the file to lock.
	if _, err := os.Stat(path + disk.ClaimSuffix); err == nil && fix {
		claim, err := disk.Claim(dir, filepath.Base(path))
		if err != nil {
			return fmt.Errorf("cannot repair %s: %w", path, err)
		}
		defer claim.Close()
	}
	keys, err := examine(path)
	fault, isFault := errors.AsType[*fileFault](err)
	if !isFault || !fault.fixable || !fix {
		if err == nil {
			_, err = fmt.Fprintf(out, "%s is OK: %d keys\n", path, keys)
		}
		return err
	}
	aside, err := disk.CutOff(dir, fault.name, fault.Offset)
	if err != nil {
		return fmt.Errorf("cannot repair %s: %w", fault.path, err)
	}
	rest, err := dir.Stat(aside)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s was damaged at offset %d: %s\nIt now ends there, and the other %d bytes are in %s\n",
		fault.path, fault.Offset, fault.Problem, rest.Size(), filepath.Join(string(dir), aside))
	return Check(path, false, out)
}

// wholeOf returns the manifest, for Redis 7's directory or a file that the manifest lists:
// by themselves, the commands of one file would fail for want of the keys of those before.
func wholeOf(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	manifests, _ := fs.Glob(os.DirFS(dir), "*"+aof.ManifestSuffix) // the pattern is well formed
	if info.IsDir() {
		if len(manifests) != 1 {
			return "", fmt.Errorf("%s is a directory with no manifest, or with several; name a file", path)
		}
		return filepath.Join(dir, manifests[0]), nil
	}
	p := &Persister{Env: Env{Dir: disk.OS(dir)}, config: &config.Config{Dir: dir}}
	for _, manifest := range manifests {
		if whole, _ := p.find(manifest, true); whole != nil && slices.Contains(whole.files, filepath.Base(path)) {
			return p.path(manifest), nil
		}
	}
	return path, nil
}

func examine(path string) (keys int, _ error) {
	cfg := config.Default()
	cfg.Dir = filepath.Dir(path)
	mem := arena.New()
	defer mem.Close()
	values := value.NewStore(mem, rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), value.Limits{
		HashZiplistEntries: cfg.HashMaxZiplistEntries, HashZiplistValue: cfg.HashMaxZiplistValue,
		ZSetZiplistEntries: cfg.ZSetMaxZiplistEntries, ZSetZiplistValue: cfg.ZSetMaxZiplistValue, SetIntsetEntries: cfg.SetMaxIntsetEntries,
	})
	p := &Persister{config: cfg, unused: map[string]bool{}, Env: Env{
		Keyspace: keyspace.New(values, math.MaxInt32), Dir: disk.OS(cfg.Dir), Log: slog.New(slog.DiscardHandler), Now: time.Now, Wall: time.Now,
	}}
	p.Libraries = script.New(p.Log, "")
	p.Keyspace.SetNow(time.Now().UnixMilli())

	// A snapshot is an AOF with no commands, so the name matters only if it is not one.
	from, err := p.find(filepath.Base(path), !strings.EqualFold(filepath.Ext(path), ".rdb"))
	if err == nil && from == nil {
		err = os.ErrNotExist
	}
	if err == nil {
		err = (&loading{Persister: p, serve: func() error { return nil }}).load(from)
	}
	return p.Keyspace.Len(), err
}
