package main

import (
	"context"
	"log"
	"time"
)

const (
	growthDepth = 64
	// growthTurns is how often the servers change places, so that a noisy spell
	// of the machine falls on all of them.
	growthTurns = 40
)

// growth offers every server the same stream of new keys, and records latency.
func (b *bench) growth(ctx context.Context) error {
	insert := parseExchange("SET key:{k} " + loadedValue + " => +OK")
	interval := growthDepth * time.Second / time.Duration(b.growRate)
	return b.withFleet(ctx, func(f fleet) error {
		latencies := make([][]float64, len(f))
		for turn := range growthTurns {
			from, to := b.growKeys*uint32(turn)/growthTurns, b.growKeys*uint32(turn+1)/growthTurns
			if turn%4 == 0 {
				log.Printf("growth: %d of %d keys", from, b.growKeys)
			}
			err := f.takeTurns(turn, func(i int, s *server) error {
				// This also waits until the server is awake again.
				if err := s.check(ctx, everyKey, from); err != nil {
					return err
				}
				next := from
				src := func(_ int, r *request) bool {
					*r = request{insert, draw{varKey: next}}
					next++
					return next <= to
				}
				more, err := s.load.pace(ctx, src, int(to-from+growthDepth-1)/growthDepth, interval)
				if err != nil {
					return err
				}
				latencies[i] = append(latencies[i], more...)
				return s.check(ctx, everyKey+"; GET key:{k} => $"+loadedValue, to)
			})
			if err != nil {
				return err
			}
		}
		cpu := make([]float64, len(f))
		for i, s := range f {
			total, _, err := s.clocks()
			if err != nil {
				return err
			}
			cpu[i] = float64(total) / float64(b.growKeys)
		}
		b.report.growth(latencies, cpu)
		return nil
	})
}

// pace sends batches on a timetable, the connections taking turns, and returns
// their latencies in microseconds. A latency runs from when the batch was due,
// not from when it could be sent, so a stall counts against every batch that it
// holds up.
func (g *generator) pace(ctx context.Context, src source, batches int, interval time.Duration) ([]float64, error) {
	latencies := make([]float64, 0, batches)
	var due [connections]time.Time
	record := func(conn int) error {
		latencies = append(latencies, float64(time.Since(due[conn]))/float64(time.Microsecond))
		return nil
	}
	start := time.Now()
	g.checkEvery, g.lastHeard = sampleEvery, start
	for sent := 0; len(latencies) < batches; {
		conn, at := sent%connections, start.Add(time.Duration(sent)*interval)
		if sent < batches && !g.conns[conn].waiting() && !time.Now().Before(at) {
			due[conn] = at
			sent++
			if err := g.send(ctx, conn, src, growthDepth); err != nil {
				return nil, err
			}
		}
		if err := g.poll(ctx, record); err != nil {
			return nil, err
		}
	}
	return latencies, nil
}
