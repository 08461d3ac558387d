package cache_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
)

var (
	interleavings = flag.Int("interleavings", 50, "how many seeds TestInterleavings runs, for each server and strategy")
	firstSeed     = flag.Int("seed", 1, "the first of them")
)

// Two writers and three readers, each a process of its own, use one key. The seed picks who sends the next command
// or query, and when the entry or a lock is lost or expires, a writer dies, or a connection breaks. Then the command is
// sent again, and the first copy arrives before that or at any time after.
func TestInterleavings(t *testing.T) {
	onBoth(t, func(w world) {
		w.each(exact, func(w world) {
			failures := explore(w, *interleavings)
			assert.Empty(w, failures[:min(len(failures), 3)], "%d seeds failed", len(failures))
		})
	})
}

func TestInterleavingsFindTheFaultsOfOtherStrategies(t *testing.T) {
	w, _ := withClock(t)
	w.each(strategies[1:3], func(w world) {
		failures := strings.Join(explore(w, 60), "\n")
		assert.Contains(w, failures, "after its write returned")
		assert.Contains(w, failures, "stale for")
	})
}

func explore(w world, seeds int) (failures []string) {
	var next atomic.Int64
	var mutex sync.Mutex
	var workers sync.WaitGroup
	for range 32 {
		workers.Go(func() {
			for n := next.Add(1); n <= int64(seeds); n = next.Add(1) {
				seed := uint64(n) - 1 + uint64(*firstSeed)
				r := &run{w: w, key: fmt.Sprint(seed), random: rand.New(rand.NewPCG(seed, 0))}
				if fault := r.play(); fault != "" {
					mutex.Lock()
					failures = append(failures, fmt.Sprintf("-seed %d: %s: %s", seed, fault, strings.Join(r.trace, ", ")))
					mutex.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return failures
}

// Only one goroutine of a run moves at a time.
type run struct {
	w      world
	key    string
	random *rand.Rand

	row, returned int        // the version in the database, and the highest whose write has returned
	strays        [][]string // commands on broken connections
	trace         []string
	fault         string
}

type actor struct {
	name   string
	writer bool
	dead   atomic.Bool
	resume chan struct{}
	next   chan string // what it waits to do; closed when it has finished
	step   string

	breaks, broke bool // whether the connection breaks under this command, and did under the last
}

const runHold = 30 * time.Minute // so that nothing is renewed, or expires, by itself

func (a *actor) await(step string) error {
	if !a.dead.Load() {
		a.next <- step
		<-a.resume
	}
	if a.dead.Load() {
		return errBroken
	}
	return nil
}

func (r *run) start(name string, writer bool) *actor {
	a := &actor{name: name, writer: writer, resume: make(chan struct{}), next: make(chan string)}
	client := intercept.Client{Client: r.w.client, Before: func(_ context.Context, command []string) error {
		if command[0] == "EVAL" { // the second try at a script that the server did not know
			return nil
		}
		if err := a.await(command[0]); err != nil {
			return err
		}
		if a.broke = a.breaks && !a.broke; a.broke {
			r.strays = append(r.strays, slices.Clone(command))
			r.trace = append(r.trace, "it strays")
			return errBroken
		}
		return nil
	}}
	c, err := cache.New(client, r.w.name, func(context.Context, string) (int, error) {
		err := a.await("SELECT")
		return r.row, err
	}, cache.Options{Strategy: r.w.strategy, TTL: 2 * runHold, Hold: runHold, Timeout: time.Hour, LoadTimeout: time.Hour, Logger: slog.New(slog.DiscardHandler)})
	if !assert.NoError(r.w, err) {
		panic(err)
	}
	go func() {
		defer close(a.next)
		defer c.Close()
		for range 2 {
			if a.await("begin") == nil {
				r.act(a, c)
			}
		}
	}()
	a.step = <-a.next
	return a
}

func (r *run) act(a *actor, c *cache.Cache[int]) {
	if !a.writer {
		least := r.returned
		if got, err := c.Get(context.Background(), r.key); err != nil || got < least {
			r.fault = fmt.Sprintf("read %d (error %v), with version %d after its write returned", got, err, least)
		}
		return
	}
	var wrote int
	err := c.Write(context.Background(), r.key, func(context.Context) error {
		err := a.await("UPDATE")
		if err == nil {
			r.row++
			wrote = r.row
		}
		return err
	})
	if err == nil {
		r.returned = max(r.returned, wrote)
	} else if !a.dead.Load() {
		r.fault = err.Error()
	}
}

func (r *run) cached() (version int, is bool) {
	text, is := strings.CutPrefix(r.w.entry(r.key), "=")
	version, _ = strconv.Atoi(text)
	return version, is
}

func (r *run) play() (fault string) {
	name := r.w.keyOf(r.key)
	defer r.w.do("DEL", name, name+":writers", name+":stamp", name+":lock")
	actors := []*actor{r.start("w1", true), r.start("w2", true), r.start("r1", false), r.start("r2", false), r.start("r3", false)}
	i := 0
	for len(actors) > 0 {
		// An actor tends to keep its turn, so that others are held up for long.
		if i >= len(actors) || r.random.IntN(3) == 0 {
			i = r.random.IntN(len(actors))
		}
		a := actors[i]
		switch chance := r.random.IntN(100); {
		case chance < 5:
			lost := name + []string{"", "", ":lock", ":stamp"}[r.random.IntN(4)]
			r.w.do("DEL", lost)
			r.trace = append(r.trace, "lose "+lost)
		case chance < 7 && a.writer:
			a.dead.Store(true)
			r.w.do("DEL", name+":lock")
			r.trace = append(r.trace, a.name+" dies")
		case chance >= 85 && len(r.strays) > 0:
			_ = r.w.client.Do(context.Background(), r.w.client.B().Arbitrary(r.strays[0]...).Build()) // nobody hears the reply
			r.strays = r.strays[1:]
			r.trace = append(r.trace, "a stray arrives")
		}
		a.breaks = r.random.IntN(20) == 0
		r.trace = append(r.trace, a.name+" "+a.step)
		a.resume <- struct{}{}
		if a.step = <-a.next; a.step == "" {
			actors = slices.Delete(actors, i, i+1)
		}
		if version, is := r.cached(); is && version < r.returned {
			r.fault = fmt.Sprintf("the cache has %d, with version %d after its write returned", version, r.returned)
		}
	}
	if version, is := r.cached(); is && version < r.row {
		if ttl := r.w.ttl(r.key); ttl < 0 || ttl > runHold {
			r.fault += fmt.Sprint(" (it is left stale for ", ttl, ")")
		}
	}
	return r.fault
}
