package main

import (
	"context"
	"log"
	"time"
)

// growthTurns is how often the servers change places, so that a noisy spell of
// the machine falls on all of them.
const growthTurns = 40

// growth offers every server the same stream of new keys, and records latency.
func (b *bench) growth(ctx context.Context) error {
	insert := parseExchange("SET key:{k} " + loadedValue + " => +OK")
	interval := pacedDepth * time.Second / time.Duration(b.growRate)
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
				more, err := s.load.pace(ctx, src, int(to-from+pacedDepth-1)/pacedDepth, interval)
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
