package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"log"
	"net"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/peer"
)

// crossCheck runs redis-benchmark, whose figures anyone can reproduce.
func (b *bench) crossCheck(ctx context.Context) error {
	tool, err := peer.Redis88.Path("bin/redis-benchmark")
	if err != nil {
		return err
	}
	// The keys as redis-benchmark spells them, so that its GETs find a value.
	keys := dataset{load: "SET key:0000{k} " + loadedValue + " => +OK", size: everyKey}
	return b.withFleet(ctx, func(f fleet) error {
		if err := f.takeTurns(0, func(_ int, s *server) error { return s.fill(ctx, keys, 0, b.keys) }); err != nil {
			return err
		}
		var results []crossCheckResult
		for _, test := range []string{"GET", "SET", "LPUSH", "SADD", "HSET"} {
			for _, depth := range []int{64, 1} {
				result := crossCheckResult{fmt.Sprintf("%s, pipeline %d", test, depth), make([][]float64, len(f))}
				if !b.rows.MatchString(result.title) {
					continue
				}
				log.Printf("redis-benchmark: %s", result.title)
				for round := range b.rounds {
					err := f.takeTurns(round, func(i int, s *server) error {
						rate, err := b.runTool(ctx, tool, s, test, depth)
						result.rates[i] = append(result.rates[i], rate/1000)
						return err
					})
					if err != nil {
						return err
					}
				}
				results = append(results, result)
			}
		}
		b.report.crossCheck(results)
		return nil
	})
}

// runTool returns redis-benchmark's requests per second for one of its tests.
func (b *bench) runTool(ctx context.Context, tool string, s *server, test string, depth int) (float64, error) {
	host, port, err := net.SplitHostPort(s.process.Addr)
	if err != nil {
		return 0, err
	}
	// It runs for a count, not a time. These take a peer about one -duration.
	perSecond := 1_500_000.0
	if depth == 1 {
		perSecond = 100_000
	}
	requests := max(int(perSecond*b.duration.Seconds()), 10*connections*depth)
	args := fmt.Sprintf("-h %s -p %s -t %s -c %d -P %d -n %d -r %d -d 32 --csv", host, port, test, connections, depth, requests, b.keys)
	text, err := output(ctx, tool, strings.Fields(args)...)
	if err != nil {
		return 0, err
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) != 2 || len(records[1]) < 2 {
		return 0, fmt.Errorf("redis-benchmark printed %q, not a heading and a result", text)
	}
	return strconv.ParseFloat(records[1][1], 64)
}
