package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// probeRate is how many requests a second are offered while a chore runs.
	probeRate = 100_000
	// window is the least time for which latencies are gathered, so that every server has as many.
	window = 3 * time.Second
)

// A chore is a large piece of work that a server does beside its requests.
type chore struct {
	name     string
	settings []string
	prepare  func(ctx context.Context, s *server) error
	probe    source                                                    // the requests, if not GETs and SETs of the strings
	run      func(ctx context.Context, s *server, probe pastime) error // returns when it is done
}

func (b *bench) chores() []chore {
	texts, keys := named("strings"), b.keys
	fill := func(d dataset, items uint32) func(context.Context, *server) error {
		return func(ctx context.Context, s *server) error { return s.fill(ctx, d, 0, items) }
	}
	until := func(sections, line string) func(context.Context, *server, pastime) error {
		return func(ctx context.Context, s *server, probe pastime) error {
			_, err := s.awaitInfo(ctx, sections, probe, func(now info) bool { return now.has(line) })
			return err
		}
	}
	child := func(command string) func(context.Context, *server, pastime) error {
		return func(ctx context.Context, s *server, probe pastime) error {
			_, err := s.runJob(ctx, command, probe)
			return err
		}
	}
	wait := func(ctx context.Context, _ *server, probe pastime) error { return probe.pass(ctx, window) }
	// Redis's table and ours double at a power of two, and Valkey's at 7 times one. The probe's new keys pass both.
	power := uint32(1) << int(math.Log2(float64(4*keys)))
	short, growing := power/8*7-probeRate, texts
	growing.ordered = true
	full := roomFor(int(keys), 32)
	return []chore{
		{name: "Rehash", prepare: fill(growing, short), probe: keysFrom(short), run: func(ctx context.Context, _ *server, probe pastime) error {
			return probe.pass(ctx, window+time.Duration(power-short)*time.Second/probeRate)
		}},
		{name: "Simultaneous expiries", prepare: func(ctx context.Context, s *server) error {
			return s.fillToExpire(ctx, texts, keys)
		}, run: until("stats", fmt.Sprint("expired_keys:", keys))},
		{name: "Eviction", settings: cacheSettings(full, lru), probe: keysFrom(maxKeys), run: wait, prepare: func(ctx context.Context, s *server) error {
			_, err := s.turnOver(ctx, newKeys(parseExchange(texts.load)), full/32)
			return err
		}},
		{name: "BGSAVE", prepare: fill(texts, 5*keys), run: child("BGSAVE")},
		{name: "AOF rewrite", settings: aofSettings("everysec"), prepare: fill(texts, 5*keys), run: child("BGREWRITEAOF")},
		{name: "UNLINK of a huge set", prepare: func(ctx context.Context, s *server) error {
			if err := s.fill(ctx, texts, 0, keys); err != nil {
				return err
			}
			return s.fill(ctx, named("large set"), 0, 10*keys)
		}, run: func(ctx context.Context, s *server, probe pastime) error {
			if _, err := s.control.ask(ctx, parseExchange("UNLINK set => :1"), probe); err != nil {
				return err
			}
			return until("memory", "lazyfree_pending_objects:0")(ctx, s, probe)
		}},
	}
}

// keysFrom is the endless source of SETs of new strings.
func keysFrom(first uint32) source {
	set := parseExchange(named("strings").load)
	return func(_ int, r *request) bool {
		r.aim(set, first)
		first++
		return true
	}
}

// fillToExpire loads keys that last, and as many that share a deadline. It returns shortly before that.
func (s *server) fillToExpire(ctx context.Context, d dataset, keys uint32) error {
	start := time.Now()
	if err := s.fill(ctx, d, 0, keys); err != nil {
		return err
	}
	deadline := time.Now().Add(4*time.Since(start) + time.Second)
	brief := dataset{load: fmt.Sprintf("SET brief:{k} %s PXAT %d => +OK", loadedValue, deadline.UnixMilli())}
	if err := s.load.finish(ctx, loader(brief, 0, keys)); err != nil {
		return err
	}
	if err := s.check(ctx, everyKey, 2*keys); err != nil {
		return err
	}
	return pastime(nap).pass(ctx, time.Until(deadline)-2*leadIn)
}

// stalls records the latency of a light load during each chore.
func (b *bench) stalls(ctx context.Context) error {
	l := newLedger(len(b.servers))
	for n, c := range b.chores() {
		for round := 0; round < b.rounds && b.rows.MatchString(c.name); round++ {
			err := b.withFleet(ctx, func(f fleet) error {
				return f.takeTurns(round, func(i int, s *server) error {
					latencies, took, err := s.endure(ctx, b.chores()[n], b.keys) // whose probe starts afresh
					if err != nil {
						return err
					}
					log.Printf("stalls: %s, %s: p99.9 %.0f µs, worst %.0f µs", c.name, s.name, quantile(latencies, 999), quantile(latencies, 1000))
					l.add(cost{c.name + ", p99.9", "µs", 1}, i, quantile(latencies, 999))
					l.add(cost{c.name + ", worst", "µs", 1}, i, quantile(latencies, 1000))
					l.add(cost{c.name + ", its length", "ms", 0}, i, millis(took))
					return nil
				})
			}, c.settings...)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	b.report.costs("Latency during chores", fmt.Sprintf("Of batches of %d requests, with %d offered each second.", pacedDepth, probeRate), l)
	return nil
}

func (s *server) endure(ctx context.Context, c chore, keys uint32) (latencies []float64, took time.Duration, _ error) {
	if err := c.prepare(ctx, s); err != nil {
		return nil, 0, err
	}
	unix.Sync()
	if c.probe == nil {
		c.probe = newFeed(row{do: "GET key:{k} & SET key:{j} " + writtenValue + " => $value:~"}, keys).steady
	}
	p := newPacer(s.load, c.probe, math.MaxInt, pacedDepth*time.Second/probeRate)
	probe := pastime(p.step)
	if err := probe.pass(ctx, leadIn); err != nil {
		return nil, 0, err
	}
	warm, start := len(p.latencies), time.Now()
	err := c.run(ctx, s, probe)
	took = time.Since(start)
	if err == nil {
		err = probe.pass(ctx, window-took)
	}
	if p.batches = p.sent; err == nil {
		err = p.finish(ctx)
	}
	return p.latencies[warm:], took, err
}
