package main

import (
	"context"
	"time"
)

// idleSettle is how long connections idle before they are weighed. The peers shrink a buffer after 2 to 5 seconds.
const idleSettle = 7 * time.Second

// idleCosts measures the start of an empty server, and the memory of its idle connections.
func (b *bench) idleCosts(ctx context.Context) error {
	l := newLedger(len(b.servers))
	for range b.rounds {
		err := b.withFleet(ctx, func(f fleet) error {
			return f.takeTurns(0, func(i int, s *server) error {
				empty, err := s.rss()
				if err != nil {
					return err
				}
				each, err := s.weighClients(ctx, empty)
				l.add(cost{"Start of an empty server", "ms", 0}, i, millis(s.startup))
				l.add(cost{"RSS of an empty server", "KiB", 0}, i, empty/1024)
				l.add(cost{"RSS of an idle connection", "B", 1}, i, each)
				return err
			})
		}, roomForClients()...)
		if err != nil {
			return err
		}
	}
	b.report.costs("Idle", "Each of 10,000 connections has made a request.", l)
	return nil
}

func (s *server) weighClients(ctx context.Context, before float64) (each float64, _ error) {
	g, err := s.open(ctx, link{clients: mostClients})
	if err != nil {
		return 0, err
	}
	defer g.close()
	if err := pastime(nap).pass(ctx, idleSettle); err != nil {
		return 0, err
	}
	after, err := s.rss()
	return (after - before) / mostClients, err
}
