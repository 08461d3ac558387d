package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"time"
)

const (
	idleSave = "BGSAVE time, idle"
	busySave = "BGSAVE time, under writes"

	savesInARow = 10
	// leadIn is how long the writes run before the first of those saves.
	leadIn = 200 * time.Millisecond
)

// save times BGSAVE and its fork.
func (b *bench) save(ctx context.Context) error {
	if !b.rows.MatchString(idleSave) && !b.rows.MatchString(busySave) {
		return nil
	}
	m, l := newMixed(b.mixedKeys), newLedger(len(b.servers))
	for round := range b.saveRounds {
		// Fresh servers, or the first save would follow ten others.
		if err := b.withFleet(ctx, func(f fleet) error { return b.saveRound(ctx, f, round, m, l) }); err != nil {
			return err
		}
	}
	b.report.costs("Saving", fmt.Sprintf("%d mixed keys. Under writes, %d are offered each second during ten saves in a row; rounds of ten: %d.",
		m.keys, b.saveRate, b.saveRounds), l)
	return nil
}

func (b *bench) saveRound(ctx context.Context, f fleet, round int, m *mixed, l *ledger) error {
	log.Printf("save: loading %d mixed keys", m.keys)
	err := f.takeTurns(round, func(_ int, s *server) error { return s.fillMixed(ctx, m) })
	for turn := 0; err == nil && turn < b.rounds && b.rows.MatchString(idleSave); turn++ {
		err = f.takeTurns(round+turn, func(i int, s *server) error { return s.saveIdle(ctx, i, l) })
	}
	if err != nil || !b.rows.MatchString(busySave) {
		return err
	}
	return f.takeTurns(round, func(i int, s *server) error { return s.saveUnderWrites(ctx, m, b.saveRate, i, l) })
}

func (s *server) saveIdle(ctx context.Context, column int, l *ledger) error {
	// This waits until the server is awake again.
	if err := s.check(ctx, "PING => +PONG", minKeys); err != nil {
		return err
	}
	j, err := s.runJob(ctx, "BGSAVE", idle)
	if err != nil {
		return err
	}
	size, err := megabytes(filepath.Join(s.dir, rdbFile))
	log.Printf("save: %s, idle: %.0f ms, fork %.0f µs", s.name, millis(j.elapsed), j.forkUsec)
	l.add(cost{idleSave, "ms", 0.5}, column, millis(j.elapsed))
	l.add(cost{"RDB file", "MB", 0}, column, size)
	l.add(cost{"Fork pause, idle", "µs", 0}, column, j.forkUsec)
	return err
}

func (s *server) saveUnderWrites(ctx context.Context, m *mixed, rate, column int, l *ledger) error {
	if err := s.check(ctx, everyKey, m.keys); err != nil {
		return err
	}
	writes := newPacer(s.load, m.overwrites(), math.MaxInt, pacedDepth*time.Second/time.Duration(rate))
	if err := pastime(writes.step).pass(ctx, leadIn); err != nil {
		return err
	}
	var jobs []job
	for n := range savesInARow {
		j, err := s.runJob(ctx, "BGSAVE", writes.step)
		if err != nil {
			return err
		}
		log.Printf("save: %s, save %d under writes: %.0f ms, fork %.0f µs", s.name, n+1, millis(j.elapsed), j.forkUsec)
		jobs = append(jobs, j)
	}
	writes.batches = writes.sent
	if err := writes.finish(ctx); err != nil {
		return err
	}

	l.add(cost{busySave, "ms", 0.5}, column, apply(jobs, func(j job) float64 { return millis(j.elapsed) })...)
	series := func(title string, goal float64, values []float64) {
		l.add(cost{title + ", first save", "µs", goal}, column, values[0])
		l.add(cost{title + ", tenth save", "µs", goal}, column, values[savesInARow-1])
		l.add(cost{title + ", median of the ten", "µs", goal}, column, values...)
	}
	series("Fork pause under writes", 0.25, apply(jobs, func(j job) float64 { return j.forkUsec }))
	series("BGSAVE round trip", 0, apply(jobs, func(j job) float64 { return micros(j.roundTrip) }))
	l.add(cost{"Copied on write", "MB", 0}, column, apply(jobs, func(j job) float64 { return j.cowBytes / 1e6 })...)
	l.add(cost{"Batch of writes, p99", "µs", 0}, column, quantile(writes.latencies, 990))
	return s.check(ctx, everyKey, m.keys)
}
