package eviction

import (
	"slices"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/lab/chart"
)

// A contender is a way to choose which key goes, with its name and look in the picture.
type contender struct {
	name  string
	open  func(setup) cache
	style chart.Style
}

// contenders are all that are measured, in the order of the tables.
func contenders() []contender { return slices.Concat(policies(), sampled(), yardsticks()) }

// policies are the eight of Redis 7.4 and TinyLFU, at the default settings. A volatile policy that
// has an allkeys twin is drawn as hollow marks, through which the twin's line shows.
func policies() []contender {
	allkeys := func(by evict.Order, style chart.Style) contender { return policy(evict.Policy{By: by}, style) }
	volatile := func(by evict.Order, style chart.Style) contender {
		return policy(evict.Policy{Volatile: true, By: by}, style)
	}
	return []contender{
		allkeys(evict.Nothing, chart.Style{Color: chart.Purple, Line: chart.DashDotted}),
		allkeys(evict.Random, chart.Style{Color: chart.Orange, Line: chart.Dashed}),
		volatile(evict.Random, chart.Style{Color: chart.Orange, Mark: chart.Triangle}),
		volatile(evict.TTL, chart.Style{Color: chart.SkyBlue, Line: chart.Solid}),
		allkeys(evict.LRU, chart.Style{Color: chart.Blue, Line: chart.Solid}),
		volatile(evict.LRU, chart.Style{Color: chart.Blue, Mark: chart.Ring}),
		allkeys(evict.LFU, chart.Style{Color: chart.Green, Line: chart.LongDashed}),
		volatile(evict.LFU, chart.Style{Color: chart.Green, Mark: chart.Square}),
		allkeys(evict.TinyLFU, chart.Style{Color: chart.Red, Line: chart.Solid, Mark: chart.Dot}),
	}
}

func policy(p evict.Policy, style chart.Style) contender {
	settings := config.Default().Eviction
	settings.Policy = p
	return contender{p.String(), realWith(settings), style}
}

// sampled are allkeys-lru at three values of maxmemory-samples.
func sampled() []contender {
	lru := func(samples int) func(setup) cache {
		return realWith(evict.Settings{Policy: evict.Policy{By: evict.LRU}, Samples: samples})
	}
	return []contender{
		{"LRU, 1 sample", lru(1), chart.Style{Color: chart.Orange, Line: chart.LongDashed}},
		{"LRU, 5 samples", lru(5), chart.Style{Color: chart.Blue, Line: chart.Solid}},
		{"LRU, 10 samples", lru(10), chart.Style{Color: chart.Red, Line: chart.Dashed, Mark: chart.Ring}},
	}
}

func realWith(settings evict.Settings) func(setup) cache {
	return func(s setup) cache { return newRealCache(s, settings) }
}

func yardsticks() []contender { return []contender{exactLRU(), optimum()} }

func exactLRU() contender {
	return contender{"exact LRU", newLRUCache, chart.Style{Color: chart.Grey, Line: chart.Band}}
}

func optimum() contender {
	return contender{"optimum", newOptimalCache, chart.Style{Color: chart.Black, Line: chart.Dotted}}
}
