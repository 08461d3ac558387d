package evict

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPoolKeepsTheBestSixteenInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p pool
		want, offered := []Candidate{}, 0
		t.Repeat(map[string]func(*rapid.T){
			"offer": func(t *rapid.T) {
				for _, rank := range rapid.SliceOf(rapid.OneOf(rapid.Uint64Range(0, 9), rapid.Uint64())).Draw(t, "ranks") {
					offered++
					p.offer(Candidate{idOf(offered), rank})
					want = append(want, Candidate{idOf(offered), rank})
				}
				slices.SortStableFunc(want, func(a, b Candidate) int { return cmp.Compare(b.Rank, a.Rank) })
				want = want[:min(len(want), 16)]
			},
			"take": func(t *rapid.T) {
				if len(want) == 0 {
					t.Skip()
				}
				require.Equal(t, want[0], p.take())
				want = want[1:]
			},
			"": func(t *rapid.T) { require.Equal(t, want, p.entries[:p.len]) },
		})
	})
}

func TestPoolWorksAsDrawn(t *testing.T) {
	var p pool
	for _, row := range []struct{ sample, want []uint64 }{
		{[]uint64{40, 7, 95}, []uint64{95, 40, 7}},
		{[]uint64{12, 88, 61}, []uint64{88, 61, 40, 12}},
		{[]uint64{3, 9, 5}, []uint64{61, 40, 12, 9}},
	} {
		for _, rank := range row.sample {
			p.offer(Candidate{Rank: rank})
		}
		p.len = min(p.len, 4) // the pool that is drawn is smaller
		var got []uint64
		for _, c := range p.entries[:p.len] {
			got = append(got, c.Rank)
		}
		require.Equal(t, row.want, got)
		require.Equal(t, row.want[0], p.take().Rank)
	}
}
