package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// weighings is the number of sizes at which a dataset is weighed. They span
	// one doubling, as any single size suits one server's tables best.
	weighings = 4
	// settle is the idle time that servers get to tidy up before a weighing.
	settle = time.Second
)

// memory finds the RSS per item of the chosen datasets.
func (b *bench) memory(ctx context.Context) error {
	results, err := b.weighAll(ctx)
	if err == nil {
		b.report.memory(results)
	}
	return err
}

func (b *bench) weighAll(ctx context.Context) (results []memoryResult, _ error) {
	for _, d := range datasets {
		if !d.weighed || !b.rows.MatchString(d.name) {
			continue
		}
		err := b.withFleet(ctx, func(f fleet) error {
			perItem, err := b.weigh(ctx, f, d)
			results = append(results, memoryResult{d.name, perItem})
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return results, nil
}

// weigh returns bytes per item, by size and then by server.
func (b *bench) weigh(ctx context.Context, f fleet, d dataset) ([][]float64, error) {
	empty, err := f.rss()
	if err != nil {
		return nil, err
	}
	var perItem [][]float64
	loaded := uint32(0)
	for step := range uint32(weighings) {
		items := b.keys + b.keys*step/weighings
		if err := f.takeTurns(0, func(_ int, s *server) error { return s.fill(ctx, d, loaded, items) }); err != nil {
			return nil, err
		}
		loaded = items
		if err := f.signal(unix.SIGCONT); err != nil {
			return nil, err
		}
		time.Sleep(settle)
		bytes, err := f.rss()
		if err != nil {
			return nil, err
		}
		for i := range bytes {
			bytes[i] = (bytes[i] - empty[i]) / float64(items)
		}
		log.Printf("memory: %s, %d items: %.1f bytes each", d.name, items, bytes)
		perItem = append(perItem, bytes)
	}
	return perItem, nil
}

func (f fleet) rss() ([]float64, error) {
	bytes := make([]float64, len(f))
	for i, s := range f {
		var err error
		if bytes[i], err = s.rss(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return bytes, nil
}
