package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"
)

const (
	changingSizes = "Changing sizes"

	// RSS has stopped falling once it has not lost a hundredth for this long.
	steadyFor   = 3 * time.Second
	shrinkLimit = 15 * time.Second
	rssEvery    = 100 * time.Millisecond
)

// limit finds how closely RSS follows maxmemory and used_memory.
func (b *bench) limit(ctx context.Context) error {
	var oursAlone, all []entrant
	for _, name := range b.servers {
		variant := entrant{name, "activedefrag", []string{"--activedefrag", "yes"}}
		if name == ours {
			// Unless they are spelled out, peer.Launch turns these off.
			variant = entrant{name, "all defaults", []string{"--appendonly", "yes", "--save", "3600 1 300 100 60 10000"}}
			oursAlone = []entrant{{name: ours}}
		}
		all = append(all, entrant{name: name}, variant)
	}

	var peaks []peakResult
	phases := newPhases(b.maxmemory)
	err := b.oneByOne(ctx, changingSizes, all, func(e entrant, s *server) error {
		// Redis 8.8 refuses some writes here, though it has keys to evict.
		s.load.allowOOM = e.name != ours
		result, err := s.changeSizes(ctx, phases)
		peaks = append(peaks, peakResult{e, result, s.load.ooms})
		return err
	}, cacheSettings(b.maxmemory, lru)...)
	if err != nil {
		return err
	}
	b.report.peaks(phases, peaks)

	var shrunk []shrinkResult
	for _, data := range []struct {
		title string
		*mixed
		entrants []entrant
	}{
		{"Deleting strings", newUnmixed(b.deleteKeys, 100), all},
		{"Deleting mixed keys", newMixed(b.deleteKeys), oursAlone},
	} {
		err := b.oneByOne(ctx, data.title, data.entrants, func(e entrant, s *server) error {
			result, err := s.shrink(ctx, data.mixed)
			result.entrant, result.work = e, data.title
			shrunk = append(shrunk, result)
			return err
		})
		if err != nil {
			return err
		}
	}
	b.report.shrinking(shrunk)
	return nil
}

// oneByOne runs work on each entrant whose row is chosen, with no other running.
func (b *bench) oneByOne(ctx context.Context, title string, entrants []entrant, work func(entrant, *server) error, more ...string) error {
	for _, e := range entrants {
		row := title + ", " + e.title()
		if !b.rows.MatchString(row) {
			continue
		}
		log.Printf("limit: %s", row)
		e.settings = slices.Concat(e.settings, more)
		if err := b.withEntrants(ctx, []entrant{e}, func(f fleet) error { return work(e, f[0]) }); err != nil {
			return fmt.Errorf("%s: %w", row, err)
		}
	}
	return nil
}

// changeSizes returns the peak of RSS in each phase, above the empty server's RSS.
func (s *server) changeSizes(ctx context.Context, phases []phase) ([]float64, error) {
	empty, err := s.rss()
	if err == nil {
		_, err = s.peakRSS()
	}
	if err != nil {
		return nil, err
	}
	var peaks []float64
	for i, p := range phases {
		s.load.missed = s.load.missed[:0]
		if err := s.load.rush(ctx, lastPhase(phases[:i+1]), cacheDepth); err != nil {
			return nil, err
		}
		peak, err := s.peakRSS()
		if err != nil {
			return nil, err
		}
		c, err := s.census(ctx)
		if err != nil {
			return nil, err
		}
		if set := int(p.first+p.count) - s.load.ooms; c.evicted == 0 || c.held+c.evicted != float64(set) {
			return nil, fmt.Errorf("of %d keys, %.0f are held and %.0f were evicted", set, c.held, c.evicted)
		}
		log.Printf("limit: %d-byte values: peak %.0f MiB, %.0f keys held, %d%% of reads missed",
			p.size, mebibytes(peak-empty), c.held, 100*len(s.load.missed)/int(p.count/3))
		peaks = append(peaks, peak-empty)
	}
	return peaks, nil
}

// shrink loads the data, deletes nine tenths, and waits for RSS to follow.
func (s *server) shrink(ctx context.Context, m *mixed) (shrinkResult, error) {
	var result shrinkResult
	var err error
	if result.empty, err = s.rss(); err != nil {
		return result, err
	}
	if err := s.fillMixed(ctx, m); err != nil {
		return result, err
	}
	if result.full, err = s.rss(); err != nil {
		return result, err
	}
	before := s.load.answered
	if err := s.load.finish(ctx, m.removes().only(func(key uint32) bool { return !survives(key) })); err != nil {
		return result, err
	}
	left := m.keys - uint32(s.load.answered-before)
	if result.rss, result.took, err = s.awaitLowestRSS(ctx); err != nil {
		return result, err
	}
	c, err := s.census(ctx)
	if err != nil {
		return result, err
	}
	result.usedMemory = c.usedMemory
	if err := s.check(ctx, everyKey, left); err != nil {
		return result, err
	}
	return result, s.load.finish(ctx, m.reads().only(survives))
}

// awaitLowestRSS returns the RSS once it has stopped falling, and how long it fell.
func (s *server) awaitLowestRSS(ctx context.Context) (rss float64, fell time.Duration, err error) {
	start := time.Now()
	rss, err = s.rss()
	for mark := rss; err == nil && ctx.Err() == nil && time.Since(start) < min(fell+steadyFor, shrinkLimit); {
		time.Sleep(rssEvery)
		if rss, err = s.rss(); rss < 0.99*mark {
			mark, fell = rss, time.Since(start)
		}
	}
	return rss, fell, errors.Join(err, ctx.Err())
}
