package persist

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redglass/redglass/arena"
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
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.IsDir() {
		manifests, _ := filepath.Glob(filepath.Join(path, "*"+aof.ManifestSuffix))
		if len(manifests) != 1 {
			return fmt.Errorf("%s is a directory, and has not exactly one manifest; name a file", path)
		}
		path = manifests[0]
	}
	keys, err := examine(path)
	fault, isFault := errors.AsType[*fileFault](err)
	if !isFault || !fault.mendable || !fix {
		if err == nil {
			_, err = fmt.Fprintf(out, "%s is OK: %d keys\n", path, keys)
		}
		return err
	}

	dir := disk.OS(filepath.Dir(path))
	if _, err := dir.Stat(fault.name + disk.ClaimSuffix); err == nil {
		claim, err := disk.Claim(dir, fault.name)
		if err != nil {
			return fmt.Errorf("cannot repair %s: %w", fault.path, err)
		}
		defer claim.Close()
	}
	aside, err := disk.CutOff(dir, fault.name, fault.Offset)
	if err != nil {
		return fmt.Errorf("cannot repair %s: %w", fault.path, err)
	}
	fmt.Fprintf(out, "%s was damaged at offset %d: %s\nIt now ends there, and the rest is in %s\n",
		fault.path, fault.Offset, fault.Problem, filepath.Join(string(dir), aside))
	return Check(path, false, out)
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
		Keyspace: keyspace.New(values, math.MaxInt32), Dir: disk.OS(cfg.Dir), Log: slog.New(slog.DiscardHandler), Now: time.Now,
	}}
	p.Keyspace.SetNow(time.Now().UnixMilli())

	// A snapshot is an AOF with no commands, so the name matters only if it is not one.
	from, err := p.find(filepath.Base(path), !strings.EqualFold(filepath.Ext(path), ".rdb"))
	if err == nil && from == nil {
		err = os.ErrNotExist
	}
	if err == nil {
		err = (&loading{Persister: p, serve: func() error { return nil }}).load(from)
	}
	return p.keyCount(), err
}
