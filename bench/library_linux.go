package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/redis/rueidis"
	"golang.org/x/sync/errgroup"

	"github.com/redglass/redglass/cache"
)

const readsInATurn = 20 // by each reader

// A product is the value that the caches hold.
type product struct {
	Name  string
	Price int
}

// A way of reading a product that is in the cache. The first is the bare client's GET.
type way struct {
	title string
	read  func() (right bool, err error)
}

// library times hits through the caching library, beside the bare client.
func (b *bench) library(ctx context.Context) error {
	sharing := *b
	sharing.serverCore = b.loadCore
	if err := sharing.hitsBy(ctx, 1); err != nil {
		return err
	}
	return b.hitsBy(ctx, connections)
}

func (b *bench) hitsBy(ctx context.Context, readers int) error {
	return b.withFleet(ctx, func(f fleet) error {
		for _, nameBytes := range []int{8, 4096} {
			title := fmt.Sprintf("%d at once, %d-byte name", readers, nameBytes)
			if !b.rows.MatchString(title) {
				continue
			}
			log.Print("library: ", title)
			results := make([]hitTimes, len(f))
			err := f.takeTurns(0, func(i int, s *server) (err error) {
				results[i], err = b.timeHits(ctx, s, product{strings.Repeat("k", nameBytes), 999}, readers)
				return err
			})
			if err != nil {
				return err
			}
			b.report.library(title, readers, results)
		}
		return nil
	})
}

func (b *bench) timeHits(ctx context.Context, s *server, p product, readers int) (hitTimes, error) {
	if err := s.check(ctx, "FLUSHALL => +OK", 1); err != nil {
		return nil, err
	}
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{s.process.Addr}, ForceSingleClient: true})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	// With a context that can be cancelled, the bare client takes a slower path.
	ways, closeAll, err := waysToRead(context.WithoutCancel(ctx), client, p)
	defer closeAll()
	if err != nil {
		return nil, err
	}
	turns := make([][]float64, len(ways))
	for end := time.Now().Add(10 * b.duration); len(turns[0]) == 0 || time.Now().Before(end) && ctx.Err() == nil; {
		for i, w := range ways {
			nanos, err := w.takeTurn(readers)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", w.title, err)
			}
			turns[i] = append(turns[i], nanos)
		}
	}
	result := make(hitTimes, len(ways))
	for i, w := range ways {
		result[i] = hitTime{w.title, median(turns[i])}
	}
	return result, ctx.Err()
}

// takeTurn returns the nanoseconds for each read.
func (w way) takeTurn(readers int) (float64, error) {
	reader := func() error {
		for range readsInATurn {
			if right, err := w.read(); !right || err != nil {
				return errors.Join(errors.New("a wrong value"), err)
			}
		}
		return nil
	}
	var others errgroup.Group
	start := time.Now()
	for range readers - 1 {
		others.Go(reader)
	}
	err := errors.Join(reader(), others.Wait())
	return float64(time.Since(start)) / float64(readers*readsInATurn), err
}

func waysToRead(ctx context.Context, client rueidis.Client, p product) (ways []way, closeAll func(), err error) {
	encoded, err := json.Marshal(p)
	text := string(encoded)
	err = errors.Join(err, client.Do(ctx, client.B().Set().Key("bare").Value(text).Build()).Error())
	get := func(ctx context.Context) rueidis.RedisResult {
		return client.Do(ctx, client.B().Get().Key("bare").Build())
	}
	all := &caches{client: client}
	ways = []way{
		{bareGet, func() (bool, error) {
			got, err := get(ctx).ToString()
			return got == text, err
		}},
		{"Bare GET, with a time limit", func() (bool, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			got, err := get(ctx).ToString()
			return got == text, err
		}},
		{remoteHit, reading(ctx, all, text, cache.Options{})},
		{"Remote hit, DoubleWrite", reading(ctx, all, text, cache.Options{Strategy: cache.DoubleWrite{}})},
		{"Remote hit, TimedRefresh", reading(ctx, all, text, cache.Options{Strategy: cache.TimedRefresh{}})},
		{"Bare GET, and decoding a struct", func() (bool, error) {
			var got product
			err := get(ctx).DecodeJSON(&got)
			return got == p, err
		}},
		{"Remote hit, of a struct", reading(ctx, all, p, cache.Options{})},
		{localHit, reading(ctx, all, p, cache.Options{Local: &cache.Local{Rate: 1}})},
	}
	return ways, all.close, errors.Join(err, all.err)
}

// caches are those of one run.
type caches struct {
	client  rueidis.Client
	closers []func() error
	err     error
}

func (all *caches) close() {
	for _, closeOne := range all.closers {
		_ = closeOne() // nothing was written, so nothing is owed
	}
}

// reading makes a cache that holds the value, and returns a read of it.
func reading[V comparable](ctx context.Context, all *caches, value V, o cache.Options) func() (bool, error) {
	load := func(context.Context, string) (V, error) { return value, nil }
	c, err := cache.New(all.client, fmt.Sprint("c", len(all.closers)), load, o)
	if err != nil {
		all.err = err
		return nil
	}
	all.closers = append(all.closers, c.Close)
	read := func() (bool, error) {
		got, err := c.Get(ctx, "101")
		return got == value, err
	}
	_, err = read()
	all.err = errors.Join(all.err, err)
	return read
}
