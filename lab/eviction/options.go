package eviction

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	minKeys     = 1000 // so that the smallest cache is larger than the pool
	maxKeys     = maxRequests / 2
	maxRequests = 100_000_000 // the optimum takes about 30 bytes for each
)

type options struct {
	file                 string
	keys, requests, rate int
	seed                 uint64
}

// parseOptions answers -h by listing the flags on out, and returning flag.ErrHelp.
func parseOptions(args []string, out io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("eviction", flag.ContinueOnError)
	flags.StringVar(&o.file, "out", "eviction.svg", "write the picture to this `file`")
	flags.IntVar(&o.keys, "keys", 50_000, "keys that the requests draw on; the sizes of the caches are shares of it")
	flags.IntVar(&o.requests, "requests", 400_000, "requests in each trace")
	flags.IntVar(&o.rate, "rate", 200, "requests in a simulated second")
	flags.Uint64Var(&o.seed, "seed", 1, "seed of the traces")
	flags.SetOutput(io.Discard) // or an error would be printed twice

	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(out)
		flags.Usage()
		return o, err
	case err != nil:
		return o, fmt.Errorf("%w (-h lists the flags)", err)
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.keys < minKeys || o.keys > maxKeys:
		return o, fmt.Errorf("-keys must be from %d to %d", minKeys, maxKeys)
	case o.requests < 2*o.keys || o.requests > maxRequests:
		return o, fmt.Errorf("-requests must be from %d (twice -keys, to fill the caches) to %d", 2*o.keys, maxRequests)
	case o.rate < 1:
		return o, errors.New("-rate must be at least 1")
	}
	return o, checkFile(o.file)
}

// checkFile finds a mistyped path now, and not when the work is done.
func checkFile(path string) error {
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		return fmt.Errorf("-out must name a file, and %q does not", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("-out: there is no directory %q", filepath.Dir(path))
	}
	return nil
}

// room is the size in keys of a cache that holds so many percent of them.
func (o options) room(percent int) int { return o.keys * percent / 100 }

func (o options) describe() string {
	return fmt.Sprintf("%d requests for %d keys, at %d a second, from an empty cache on. Seed %d.", o.requests, o.keys, o.rate, o.seed)
}
