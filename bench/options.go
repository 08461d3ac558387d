package main

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/internal/peer"
)

const (
	ours        = "redglass"
	persistence = "save,load,aof-writes"        // the sections that this name stands for
	eviction    = "limit,misses,evicting"       // this one
	replication = "full-sync,replicated-writes" // and this one
	allSections = "speed,features,families,conditions,scaling,stalls,idle,memory,growth,redis-benchmark," + persistence + "," + eviction + "," + replication + ",cluster,library"

	// With fewer keys, the pushes of a row would swamp its small lists.
	minKeys  = 10_000
	maxDepth = 1024

	// In MiB. Below the least, a peer's own memory leaves little for keys; above
	// the most, the limit section runs out of key numbers.
	leastMaxmemory, mostMaxmemory = 4, 1000
)

// options say what a run includes.
type options struct {
	sections []string
	servers  []string
	program  string // runs in our place, if set
	chart    string // the path to draw it at, if set
	rows     *regexp.Regexp
	depths   []int
	rounds   int
	duration time.Duration
	keys     uint32
	growKeys uint32
	growRate int

	mixedKeys   uint32
	saveRounds  int
	saveRate    int
	aofDuration time.Duration

	maxmemory  int // bytes
	deleteKeys uint32
	requests   int
}

// traceKeys is how many keys a trace draws on. Its first quarter, the warm-up,
// then asks for well over the tenth of them that a cache holds.
func (o options) traceKeys() int { return o.requests / 3 }

// parseOptions exits by itself on -help and on an unknown flag.
func parseOptions(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	sections := flags.String("sections", allSections, "the `list` of sections to run; persistence stands for "+persistence+", eviction for "+eviction+", and replication for "+replication)
	servers := flags.String("servers", fmt.Sprintf("%s,%s,%s", ours, peer.Redis88, peer.Valkey91), "the `list` of servers to run")
	rows := flags.String("rows", "", "run only the rows whose title matches this `regexp`, such as '^HGET, small'")
	depths := flags.String("depths", "64,16,1", "the `list` of pipeline depths in the speed section")
	keys := flags.Int("keys", 1_000_000, "keys or members in each data set")
	growKeys := flags.Int("grow-keys", 20_000_000, "keys at the end of the growth section")
	flags.IntVar(&o.growRate, "grow-rate", 400_000, "new keys offered each second in the growth section")
	flags.IntVar(&o.rounds, "rounds", 3, "timed runs of each row on each server")
	flags.DurationVar(&o.duration, "duration", 200*time.Millisecond, "length of a timed run")
	mixedKeys := flags.Int("mixed-keys", 5_000_000, "keys in the save, load and full-sync sections")
	flags.IntVar(&o.saveRounds, "save-rounds", 1, "rounds of the save section, each with ten saves under writes")
	flags.IntVar(&o.saveRate, "save-rate", 50_000, "writes offered each second in the save section")
	flags.DurationVar(&o.aofDuration, "aof-duration", 1500*time.Millisecond, "length of a timed run under appendfsync everysec")
	maxmemory := flags.Int("maxmemory", 100, "`MiB` of maxmemory while value sizes change in the limit section")
	deleteKeys := flags.Int("delete-keys", 5_000_000, "keys loaded before 90% are deleted in the limit section")
	flags.IntVar(&o.requests, "requests", 1_500_000, "GETs in each trace of the misses section, over a third as many keys")
	flags.StringVar(&o.program, "server", "", "run the program at this `path` as "+ours+", instead of building it")
	flags.StringVar(&o.chart, "chart", "", "draw the ratios of all families, as SVG, in the file at this `path`")
	_ = flags.Parse(args)

	groups := strings.NewReplacer("persistence", persistence, "eviction", eviction, "replication", replication)
	o.sections, o.servers = strings.Split(groups.Replace(*sections), ","), strings.Split(*servers, ",")
	o.keys, o.growKeys, o.mixedKeys = uint32(*keys), uint32(*growKeys), uint32(*mixedKeys)
	o.maxmemory, o.deleteKeys = *maxmemory<<20, uint32(*deleteKeys)
	var err error
	if o.rows, err = regexp.Compile(*rows); err != nil {
		return o, fmt.Errorf("-rows: %w", err)
	}
	for text := range strings.SplitSeq(*depths, ",") {
		depth, err := strconv.Atoi(text)
		if err != nil || depth < 1 || depth > maxDepth {
			return o, fmt.Errorf("-depths: %q is not a number from 1 to %d", text, maxDepth)
		}
		o.depths = append(o.depths, depth)
	}
	for _, section := range o.sections {
		if !slices.Contains(strings.Split(allSections, ","), section) {
			return o, fmt.Errorf("-sections: %q is not persistence, eviction, replication or one of %s", section, allSections)
		}
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case *keys < minKeys || *keys > maxKeys/2: // the memory section nearly doubles it
		return o, fmt.Errorf("-keys must be from %d to %d", minKeys, maxKeys/2)
	case min(*growKeys, *mixedKeys, *deleteKeys, o.requests) < minKeys || max(*growKeys, *mixedKeys, *deleteKeys, o.requests) > maxKeys:
		return o, fmt.Errorf("-grow-keys, -mixed-keys, -delete-keys and -requests must be from %d to %d", minKeys, maxKeys)
	case *maxmemory < leastMaxmemory || *maxmemory > mostMaxmemory:
		return o, fmt.Errorf("-maxmemory must be from %d to %d", leastMaxmemory, mostMaxmemory)
	case min(o.rounds, o.saveRounds) < 1 || min(o.duration, o.aofDuration) <= 0:
		return o, errors.New("-rounds, -save-rounds, -duration and -aof-duration must be positive")
	case min(o.growRate, o.saveRate) < 1000:
		return o, errors.New("-grow-rate and -save-rate must be at least 1000")
	}
	return o, nil
}
