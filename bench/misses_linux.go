package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/redglass/redglass/internal/workload"
)

// misses replays each workload to every server under every policy.
func (b *bench) misses(ctx context.Context) error {
	var entrants []entrant
	for _, policy := range []string{lru, lfu, tinyLFU} {
		for _, name := range b.servers {
			if policy != tinyLFU || name == ours {
				entrants = append(entrants, entrant{name: name, variant: policy})
			}
		}
	}
	var results []missResult
	for _, w := range workload.All() {
		for _, size := range []int{100, 1000} {
			result := missResult{workload: w, size: size, maxmemory: roomFor(b.traceKeys()/10, size)}
			if !b.rows.MatchString(result.title()) {
				continue
			}
			for i := range entrants {
				entrants[i].settings = cacheSettings(result.maxmemory, entrants[i].variant)
			}
			trace := w.Trace(b.traceKeys(), b.requests, 1)
			err := b.withEntrants(ctx, entrants, func(f fleet) error {
				for _, s := range f {
					// Idle clients would take their buffers out of a small maxmemory.
					s.load.close()
					s.load = nil
				}
				return f.replay(ctx, trace, &result)
			})
			if err != nil {
				return fmt.Errorf("%s: %w", result.title(), err)
			}
			log.Printf("misses: %s, in %v: %.2f%%", result.title(), result.elapsed.Round(time.Second), result.percents(warmedUp))
			results = append(results, result)
		}
	}
	b.report.misses(entrants, results)
	return nil
}

// replay plays a trace to all the servers, and fills in the result.
func (f fleet) replay(ctx context.Context, trace []uint32, result *missResult) error {
	keys, start := cached(result.size, ""), time.Now()
	for q := range result.quarters {
		part := trace[len(trace)*q/quarters : len(trace)*(q+1)/quarters]
		misses := make([]int, len(f))
		for batch := range slices.Chunk(part, cacheDepth) {
			if err := f.lockstep(ctx, keys, batch); err != nil {
				return err
			}
			for i, s := range f {
				misses[i] += len(s.control.missed)
			}
		}
		result.quarters[q] = quarter{len(part), misses}
	}
	result.elapsed = time.Since(start)

	for i, s := range f {
		c, err := s.census(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if _, misses := result.total(i, 0); c.misses != float64(misses) {
			return fmt.Errorf("%s missed %d times, but its INFO says %.0f", s.name, misses, c.misses)
		}
		if c.evicted == 0 {
			return fmt.Errorf("%s evicted nothing: -requests is too low to fill it", s.name)
		}
		result.held = append(result.held, c.held)
	}
	return nil
}

// lockstep sends one batch to every server, and waits for them all.
func (f fleet) lockstep(ctx context.Context, keys shape, wanted []uint32) error {
	for _, s := range f {
		g := s.control
		g.checkEvery, g.lastHeard = sampleEvery, time.Now()
		if err := g.send(ctx, 0, cacheAside(keys, g.missed, wanted), 2*cacheDepth); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		g.missed = g.missed[:0]
	}
	for _, s := range f {
		if err := s.control.await(ctx, idle); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}
