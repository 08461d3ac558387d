package main

import (
	"context"
	"slices"
)

// featureDepth is the pipeline depth of the features section, in commands.
const featureDepth = 64

// features times what Redis has beside its five types.
func (b *bench) features(ctx context.Context) error {
	for _, part := range []struct {
		title string
		data  []dataset
		goal  float64
		on    *bench
	}{
		{"Streams, HyperLogLog, bitmaps, geo, transactions and pub/sub", featureData, 2, b},
		{"Scripts", scriptData, 1, b},
		{"TTLs of fields", otherData, 0, b},
		{"Bloom filters", bloomData, 0, b.oursAlone()},
	} {
		if part.on == nil {
			continue
		}
		results, err := part.on.timeRows(ctx, trial{data: part.data, includes: everyRow, depths: []int{featureDepth}, duration: b.duration})
		if err != nil {
			return err
		}
		b.report.features(part.title, part.on.servers, results, part.goal)
		if part.on == b {
			b.report.pipelined = append(b.report.pipelined, results...)
		}
	}
	return nil
}

// oursAlone is the same run without the peers, or nil if it has only those.
func (b *bench) oursAlone() *bench {
	i := slices.Index(b.servers, ours)
	if i < 0 {
		return nil
	}
	alone := *b
	alone.servers, alone.programs = b.servers[i:i+1], b.programs[i:i+1]
	return &alone
}
