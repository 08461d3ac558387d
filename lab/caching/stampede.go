package caching

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/lab/chart"
)

const (
	stampedeRate = 3000 // reads a second
	intervals    = 30   // in a run
)

// A threat is a way for reads to get past the cache. It is run with no defence, and then with each of its own.
type threat struct {
	title, story string
	rows         int
	ttl, query   time.Duration // an entry's life, and how long a query takes
	missing      int           // how many ids with no row half the reads ask for, after the first third
	outage       bool          // the server is killed after the first third
	defences     []defence
}

type defence struct {
	name   string
	turnOn func(*cache.Options)
}

// threats scales them to the length of a run.
func (l *lab) threats(length time.Duration) []threat {
	return []threat{{
		title: "Penetration", story: "half the reads start to ask for 1,000 ids that do not exist",
		rows: 1000, ttl: time.Hour, query: 5 * time.Millisecond, missing: 1000,
		defences: []defence{
			{"cached absences", func(o *cache.Options) { o.AbsentTTL = 0 }},
			{"Bloom filter", func(o *cache.Options) { o.Filter = &cache.Filter{Keys: l.shop.ids, Capacity: 1000} }},
		},
	}, {
		title: "Breakdown", story: fmt.Sprintf("one hot key expires after %v, and its query takes %v", length/3, length/15),
		rows: 1, ttl: length / 3, query: length / 15,
		defences: []defence{{"single loader", func(o *cache.Options) { o.NoSingleLoader = false }}},
	}, {
		title: "Avalanche by expiry", story: fmt.Sprintf("600 keys that were loaded together expire after %v", length*5/6),
		rows: 600, ttl: length * 5 / 6, query: 5 * time.Millisecond,
		defences: []defence{{"jitter of 0.6", func(o *cache.Options) { o.Jitter = 0.6 }}},
	}, {
		title: "Avalanche by outage", story: "the cache's server is killed",
		rows: 1000, ttl: time.Hour, query: 5 * time.Millisecond, outage: true,
		defences: []defence{{"cap of 500/s", func(o *cache.Options) { o.DownRate, o.Timeout = 500, length/15 }}},
	}}
}

// Stampede runs that experiment with the flags in args.
func Stampede(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("lab stampede", flag.ContinueOnError)
	each := flags.Duration("each", 3*time.Second, "how long each of the nine runs is")
	file := flags.String("out", "stampede.svg", "where to draw the chart")
	check := func() error {
		if *each < 150*time.Millisecond || *each > time.Minute {
			return errors.New("-each must be from 150ms to 1m")
		}
		_, err := os.Stat(filepath.Dir(*file)) // before the wait
		return err
	}
	return run(flags, args, out, check, func(l *lab, ctx context.Context) error {
		figure, err := l.stampede(ctx, *each)
		if err == nil {
			err = os.WriteFile(*file, figure.SVG(), 0o644)
		}
		if err == nil {
			l.printf("\nThe chart is in %s.\n", *file)
		}
		return err
	})
}

func (l *lab) stampede(ctx context.Context, length time.Duration) (chart.Figure, error) {
	figure := chart.Figure{
		Title:    "The database's load, with and without each defence",
		Subtitle: fmt.Sprintf("%d reads a second through Redglass, in front of %s", stampedeRate, l.shop.version),
	}
	styles := []chart.Style{{Color: chart.Red, Line: chart.Solid}, {Color: chart.Blue, Line: chart.Dashed}, {Color: chart.Green, Line: chart.Dotted}}
	l.printf("Each run is %v of %d reads a second. A full bar is that many queries.\n", length, stampedeRate)
	for _, t := range l.threats(length) {
		l.printf("\n%s: %s.\n  %-16s %-*s %8s %8s %8s\n", t.title, t.story, "Defence", intervals, "Queries over time", "Peak/s", "In all", "Refused")
		var panel chart.Panel
		step := 500.0
		for i, d := range append([]defence{{"none", func(*cache.Options) {}}}, t.defences...) {
			queries, refused, err := l.suffer(ctx, t, d, length)
			if err != nil {
				return figure, err
			}
			series, bars := chart.Series{Name: d.name, Style: styles[i]}, ""
			for n := range intervals {
				series.Points = append(series.Points, chart.Point{X: (float64(n) + 0.5) * queries.interval.Seconds(), Y: queries.rate(n)})
				bars += string([]rune("·▁▂▃▄▅▆▇█")[min(int(math.Ceil(8*queries.rate(n)/stampedeRate)), 8)])
			}
			if panel.Series = append(panel.Series, series); queries.peak() > 2000 {
				step = 1000
			}
			l.printf("  %-16s %s %8.0f %8d %8d\n", d.name, bars, queries.peak(), queries.total, refused)
		}
		figure.Rows = append(figure.Rows, chart.Row{
			Title: t.title + " (" + t.story + ")", Height: 130, Panels: []chart.Panel{panel},
			X: chart.Axis{Label: "Seconds", Step: length.Seconds() / 6}, Y: chart.Axis{Label: "Queries a second", Step: step},
		})
	}
	return figure, nil
}

// suffer is one run.
func (l *lab) suffer(ctx context.Context, t threat, d defence, length time.Duration) (queries *meter, refused int64, _ error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := l.shop.stockUp(ctx, t.rows, 0); err != nil {
		return nil, 0, err
	}
	s, err := l.startServer()
	if err != nil {
		return nil, 0, err
	}
	defer s.stop()
	options := cache.Options{
		Strategy: cache.UpdateThenDelete{}, TTL: t.ttl,
		AbsentTTL: cache.Off, NoSingleLoader: true, Jitter: cache.Off, MaxLoads: cache.Off, DownRate: cache.Off,
	}
	d.turnOn(&options)
	queries = &meter{}
	c := newCache(s.client, "prices", func(ctx context.Context, id string) (int, error) {
		if queries.count() {
			defer sleep(ctx, t.query)
		}
		return l.shop.price(ctx, id)
	}, options)
	defer c.Close()
	if err := warm(ctx, c, t.rows); err != nil && !errors.Is(err, cache.ErrOverloaded) {
		return nil, 0, err
	}
	queries.start(length / intervals)
	random, third := rand.New(rand.NewPCG(1, 0)), int(length.Seconds()*stampedeRate/3)
	var turnedAway atomic.Int64
	drive(ctx, stampedeRate, length, func(i int) func() {
		id := random.IntN(t.rows)
		if t.missing > 0 && i >= third && i%2 == 0 {
			id = t.rows + random.IntN(t.missing)
		}
		if t.outage && i == third {
			s.Stop()
		}
		return func() {
			switch _, err := c.Get(ctx, strconv.Itoa(id)); {
			case errors.Is(err, cache.ErrOverloaded):
				turnedAway.Add(1)
			case err != nil && (id < t.rows || !errors.Is(err, cache.ErrNotFound)):
				fail(fmt.Errorf("reading row %d: %w", id, err))
			}
		}
	})
	queries.stop()
	return queries, turnedAway.Load(), context.Cause(ctx)
}
