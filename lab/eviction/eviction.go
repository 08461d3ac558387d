// Package eviction measures how often each eviction policy misses, at each size of cache.
//
// # Vocabulary
//
// A *trace* is a list of requests for keys, made up by package workload. A *cache* has room for
// so many keys. A request for one that it lacks is a *miss*, and the key is then set, as an
// application would after asking its database. The *miss ratio* is the share of a trace's requests
// that miss, from an empty cache on.
//
// A *contender* is one way to choose which key goes (contenders.go). Most are the server's own
// keyspace and evict packages, on a simulated clock (real.go). Two are yardsticks: exact LRU,
// which sampling stands in for (lru.go), and the optimum, which knows the future (optimum.go).
//
// # What the set-up decides
//
//   - Every key is set with the same TTL, longer than the trace, so that the volatile policies have
//     keys to choose from. Then volatile-ttl is first in, first out, and the other three choose from
//     the same keys as their allkeys twins.
//   - Under noeviction a full cache refuses new keys, so it keeps those that came first.
//   - The rate of requests matters. LRU's clock has whole seconds, so if the cache turns over in
//     one, all keys look alike. LFU forgets by the minute, so the higher the rate, the more requests
//     it remembers.
//   - Size is counted in keys. That flatters TinyLFU, whose sketch is not charged for, and exact LRU,
//     whose list is not. The benchmark's misses section compares live servers at equal maxmemory.
//
// The seed decides the traces. Results still vary a little, as each keyspace seeds its own hash.
package eviction

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/redglass/redglass/internal/workload"
)

// sizes are those of the caches, in percent of the keys.
var sizes = []int{5, 10, 15, 20, 30}

// A curve is a contender's miss ratio at each of the sizes, in percent.
type curve []float64

// A result is how the contenders did on one workload.
type result struct {
	workload workload.Workload
	curves   map[string]curve // by the contender's name
}

// Run runs the experiment with the flags in args. It prints a table for each workload, and writes
// the picture to a file.
func Run(args []string, out io.Writer) error {
	o, err := parseOptions(args, out)
	if errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "Misses, in percent of requests, at each size of cache.\n%s\n", o.describe())
	var results []result
	for _, w := range workload.All() {
		r := measure(w, o)
		printTable(out, r, o)
		results = append(results, r)
	}
	if err := os.WriteFile(o.file, picture(results, o).SVG(), 0o666); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe picture is in %s\n", o.file)
	return nil
}

// measure replays one trace through every contender at every size. The replays share nothing else,
// so each core takes one at a time.
func measure(w workload.Workload, o options) result {
	trace := w.Trace(o.keys, o.requests, o.seed)
	r := result{w, map[string]curve{}}
	var replays sync.WaitGroup
	busy := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, c := range contenders() {
		ratios := make(curve, len(sizes))
		r.curves[c.name] = ratios
		for i, percent := range sizes {
			busy <- struct{}{}
			replays.Go(func() {
				cache := c.open(setup{trace: trace, size: o.room(percent), rate: o.rate})
				defer cache.close()
				ratios[i] = 100 * float64(misses(cache, trace)) / float64(len(trace))
				<-busy
			})
		}
	}
	replays.Wait()
	return r
}

// A setup is what a cache is made for.
type setup struct {
	trace []uint32 // only the optimum looks at it
	size  int      // keys
	rate  int      // requests in a simulated second
}

// A cache is asked for the keys of its trace, in order.
type cache interface {
	// request reports whether the cache has a key. If not, it sets the key, and then evicts one if it
	// is over its size.
	request(key uint32) (hit bool)
	close()
}

func misses(c cache, trace []uint32) (count int) {
	for _, key := range trace {
		if !c.request(key) {
			count++
		}
	}
	return count
}
