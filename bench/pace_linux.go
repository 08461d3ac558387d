package main

import (
	"context"
	"time"
)

const pacedDepth = 64

// A pacer sends batches on a timetable, the connections taking turns. A latency
// runs from when the batch was due, not from when it could be sent, so a stall
// counts against every batch that it holds up.
type pacer struct {
	load      *generator
	src       source
	start     time.Time
	interval  time.Duration
	batches   int // to send in all
	sent      int
	due       [connections]time.Time
	latencies []float64 // microseconds
}

func newPacer(g *generator, src source, batches int, interval time.Duration) *pacer {
	g.checkEvery, g.lastHeard = sampleEvery, time.Now()
	return &pacer{load: g, src: src, start: g.lastHeard, interval: interval, batches: batches}
}

// pace sends so many batches, and returns their latencies.
func (g *generator) pace(ctx context.Context, src source, batches int, interval time.Duration) ([]float64, error) {
	latencies := make([]float64, 0, batches)
	p := newPacer(g, src, batches, interval)
	p.latencies = latencies
	err := p.finish(ctx)
	return p.latencies, err
}

// step sends a batch if one is due, and reads the replies that have come.
func (p *pacer) step(ctx context.Context) error {
	conn, at := p.sent%connections, p.start.Add(time.Duration(p.sent)*p.interval)
	if p.sent < p.batches && !p.load.conns[conn].waiting() && !time.Now().Before(at) {
		p.due[conn] = at
		p.sent++
		if err := p.load.send(ctx, conn, p.src, pacedDepth); err != nil {
			return err
		}
	}
	return p.load.poll(ctx, func(conn int) error {
		p.latencies = append(p.latencies, micros(time.Since(p.due[conn])))
		return nil
	})
}

// finish steps until every batch is answered.
func (p *pacer) finish(ctx context.Context) error {
	for len(p.latencies) < p.batches {
		if err := p.step(ctx); err != nil {
			return err
		}
	}
	return nil
}
