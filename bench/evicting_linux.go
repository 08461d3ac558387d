package main

import (
	"context"
	"fmt"
	"log"
	"time"
)

// An evictingRow is SETs of new keys under one policy.
type evictingRow struct {
	policy string
	size   int
	ttl    string
}

var evictingRows = []evictingRow{
	{lru, 32, ""}, {lru, 500, ""},
	{lfu, 32, ""}, {lfu, 500, ""},
	{"volatile-lru", 32, " EX 3600"}, {"volatile-ttl", 32, " EX 3600"},
	{"allkeys-random", 32, ""},
	{tinyLFU, 32, ""},
}

func (r evictingRow) title() string { return fmt.Sprintf("%s, %d-byte values", r.policy, r.size) }

// evicting times SET on servers that are full.
func (b *bench) evicting(ctx context.Context) error {
	maxmemory := roomFor(int(b.keys), 32)
	var results []evictingResult
	for _, r := range evictingRows {
		if !b.rows.MatchString(r.title()) {
			continue
		}
		entrants := apply(b.servers, func(name string) entrant {
			if r.policy == tinyLFU && name != ours {
				return entrant{name: name, settings: cacheSettings(maxmemory, lfu)}
			}
			return entrant{name: name, settings: cacheSettings(maxmemory, r.policy)}
		})
		log.Printf("evicting: filling for %s", r.title())
		err := b.withEntrants(ctx, entrants, func(f fleet) error {
			result, err := b.timeEvicting(ctx, f, r, maxmemory)
			results = append(results, result)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", r.title(), err)
		}
	}
	b.report.evicting(maxmemory, results)
	return nil
}

func (b *bench) timeEvicting(ctx context.Context, f fleet, r evictingRow, maxmemory int) (evictingResult, error) {
	result := evictingResult{held: make([]float64, len(f)), evictedPerSet: make([]float64, len(f))}
	sources, full, answered := make([]source, len(f)), make([]census, len(f)), make([]int, len(f))
	err := f.takeTurns(0, func(i int, s *server) (err error) {
		sources[i] = newKeys(cached(r.size, r.ttl).add)
		full[i], err = s.turnOver(ctx, sources[i], maxmemory/r.size)
		answered[i] = s.load.answered
		return err
	})
	if err != nil {
		return result, err
	}
	result.speedResult, err = b.timeRounds(f, r.title(), cacheDepth, func(i int, s *server) (sample, error) {
		return s.measure(ctx, s.load, sources[i], cacheDepth, b.duration)
	})
	if err != nil {
		return result, err
	}
	err = f.takeTurns(0, func(i int, s *server) error {
		c, err := s.census(ctx)
		set, evicted := float64(s.load.answered-answered[i]), c.evicted-full[i].evicted
		if err == nil && evicted < 0.9*set {
			err = fmt.Errorf("%.0f keys were set, but only %.0f evicted", set, evicted)
		}
		result.held[i], result.evictedPerSet[i] = c.held, evicted/set
		return err
	})
	return result, err
}

// turnOver writes until the server has evicted as many keys as it holds, so that
// its memory is no longer in the order in which it was filled.
func (s *server) turnOver(ctx context.Context, src source, mostKeys int) (census, error) {
	for {
		if err := s.load.runFor(ctx, src, cacheDepth, 50*time.Millisecond); err != nil {
			return census{}, err
		}
		c, err := s.census(ctx)
		if err != nil || c.evicted >= c.held {
			return c, err
		}
		if c.held > float64(mostKeys) || c.held+c.evicted < float64(s.load.answered)/2 {
			return c, fmt.Errorf("after %d requests, %.0f keys are held and %.0f were evicted", s.load.answered, c.held, c.evicted)
		}
	}
}
