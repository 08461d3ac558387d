package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// warmUp precedes each timed run, to refill the caches after another server.
const warmUp = 20 * time.Millisecond

// A trial says which rows to time, and how.
type trial struct {
	data     []dataset
	includes func(row) bool
	depths   []int
	duration time.Duration
	fsync    string // the appendfsync policy, or empty for no AOF

	link     link     // of the timed connections, if not the usual ones
	settings []string // more of them
	variant  string   // names those two in a title

	resp3      bool
	replicated bool
	bothCores  bool // the servers may use the load's core too
}

func (t trial) title(d dataset, r row) string {
	return strings.TrimSuffix(d.title(r)+", "+t.variant, ", ")
}

func isLogged(r row) bool { return r.logged }

// speed times the chosen rows of every dataset.
func (b *bench) speed(ctx context.Context) error {
	results, err := b.timeRows(ctx, trial{data: datasets, includes: everyRow, depths: b.depths, duration: b.duration})
	if err != nil {
		return err
	}
	for _, depth := range b.depths {
		b.report.speed(depth, slices.DeleteFunc(slices.Clone(results), func(r speedResult) bool { return r.depth != depth }))
	}
	return nil
}

// aofWrites times some of the rows that write, with the AOF on.
func (b *bench) aofWrites(ctx context.Context) error {
	everysec, err := b.timeRows(ctx, trial{data: datasets, includes: isLogged, depths: []int{64}, duration: b.aofDuration, fsync: "everysec"})
	if err != nil {
		return err
	}
	isSet := func(r row) bool { return r.name == "SET" }
	always, err := b.timeRows(ctx, trial{data: datasets, includes: isSet, depths: []int{1, 16}, duration: b.duration, fsync: "always"})
	if err != nil {
		return err
	}
	b.report.aofWrites(everysec, always)
	return nil
}

// timeRows returns a result for each row and depth.
func (b *bench) timeRows(ctx context.Context, t trial) ([]speedResult, error) {
	var results []speedResult
	for _, d := range t.data {
		rows := slices.DeleteFunc(slices.Clone(d.rows), func(r row) bool { return !t.includes(r) || !b.rows.MatchString(t.title(d, r)) })
		if len(rows) == 0 {
			continue
		}
		log.Printf("speed: loading %s", d.name)
		err := b.withFleet(ctx, func(f fleet) error {
			err := f.takeTurns(0, func(i int, s *server) error {
				err := s.fill(ctx, d, 0, d.count(b.keys))
				if err == nil && t.resp3 {
					err = s.load.onEach(ctx, "HELLO 3 => %~")
				}
				if err == nil && t.bothCores {
					err = pin(s.process.PID, b.serverCore, b.loadCore)
				}
				if err == nil && t.replicated {
					_, err = b.replicate(ctx, i, s, fromSocket)
				}
				return err
			})
			if err != nil {
				return err
			}
			for _, r := range rows {
				more, err := b.timeRow(ctx, f, t, d, r)
				if err != nil {
					return fmt.Errorf("%s: %w", r.name, err)
				}
				results = append(results, more...)
			}
			return nil
		}, slices.Concat(aofSettings(t.fsync), replicaSettings, t.settings)...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return results, nil
}

// timeRow returns one result for each depth.
func (b *bench) timeRow(ctx context.Context, f fleet, t trial, d dataset, r row) ([]speedResult, error) {
	work := make([]*feed, len(f))
	err := f.takeTurns(0, func(i int, s *server) error {
		work[i] = newFeed(r, d.count(b.keys))
		return s.begin(ctx, r, work[i])
	})
	if err != nil {
		return nil, err
	}
	var results []speedResult
	for _, depth := range t.depths {
		depth = cmp.Or(r.depth, d.depth, depth)
		result, err := b.timeRounds(f, t.title(d, r), depth, func(i int, s *server) (sample, error) {
			return s.measureTrial(ctx, t, work[i].steady, depth)
		})
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, f.takeTurns(0, func(i int, s *server) error {
		return s.end(ctx, d, work[i])
	})
}

// timeRounds gathers a sample from each server in each round.
func (b *bench) timeRounds(f fleet, title string, depth int, measure func(i int, s *server) (sample, error)) (speedResult, error) {
	result := speedResult{title, depth, make([][]sample, len(f))}
	for round := range b.rounds {
		err := f.takeTurns(round, func(i int, s *server) error {
			one, err := measure(i, s)
			result.samples[i] = append(result.samples[i], one)
			return err
		})
		if err != nil {
			return result, err
		}
	}
	log.Printf("speed: %s, pipeline %d: %.0f thousand a second", title, depth, result.medians(sample.thousandsPerSecond))
	return result, nil
}

// begin makes ready for a row, and checks that its command does its work.
func (s *server) begin(ctx context.Context, r row, work *feed) error {
	if r.audience.size > 0 {
		if err := s.load.invite(ctx, r.audience); err != nil {
			return err
		}
	}
	if err := s.check(ctx, r.do+"; "+r.proof+"; "+r.undo, work.keys); err != nil {
		return err
	}
	return s.load.finish(ctx, work.lead)
}

// end leaves the data at the size that it had before a row, and checks that.
func (s *server) end(ctx context.Context, d dataset, work *feed) error {
	s.load.dismiss()
	if err := s.load.finish(ctx, work.catchUp); err != nil {
		return err
	}
	return s.check(ctx, d.size, work.keys)
}

// measureTrial makes one timed run on a trial's terms.
func (s *server) measureTrial(ctx context.Context, t trial, src source, depth int) (sample, error) {
	unix.Sync() // or this server might wait for the last one's writes
	g := s.load
	if t.link != (link{}) {
		var err error
		if g, err = s.open(ctx, t.link); err != nil {
			return sample{}, err
		}
		defer g.close()
	}
	one, err := s.measure(ctx, g, src, depth, t.duration)
	if err == nil {
		_, err = s.awaitChild(ctx, nap) // which could not be suspended
	}
	return one, err
}

// measure makes one timed run.
func (s *server) measure(ctx context.Context, g *generator, src source, depth int, d time.Duration) (sample, error) {
	if err := cmp.Or(g.runFor(ctx, src, depth, warmUp), s.awaitReplica(ctx)); err != nil {
		return sample{}, err
	}
	serverBefore, loadBefore, err := s.clocks()
	if err != nil {
		return sample{}, err
	}
	answered, busy, start := g.answered, g.busy, time.Now()
	if err := cmp.Or(g.runFor(ctx, src, depth, d), s.awaitReplica(ctx)); err != nil {
		return sample{}, err
	}
	elapsed := time.Since(start)
	serverAfter, loadAfter, err := s.clocks()
	// The generator polls all the time, so only a share of its CPU is work.
	work := float64(loadAfter-loadBefore) * float64(g.busy-busy) / float64(elapsed)
	return sample{g.answered - answered, elapsed, serverAfter - serverBefore, time.Duration(work)}, err
}
