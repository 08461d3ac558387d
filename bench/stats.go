package main

import (
	"math"
	"slices"
	"time"
)

// A sample is one timed run on one server.
type sample struct {
	requests  int
	elapsed   time.Duration
	serverCPU time.Duration
	loadCPU   time.Duration
}

func (s sample) thousandsPerSecond() float64 { return float64(s.requests) / s.elapsed.Seconds() / 1000 }
func (s sample) serverNanos() float64        { return float64(s.serverCPU) / float64(s.requests) }
func (s sample) loadNanos() float64          { return float64(s.loadCPU) / float64(s.requests) }
func (s sample) serverBusyPercent() float64  { return 100 * float64(s.serverCPU) / float64(s.elapsed) }

// A speedResult is a row at one pipeline depth.
type speedResult struct {
	title   string
	depth   int
	samples [][]sample // by server, then by round
}

// medians returns each server's median of a figure.
func (r speedResult) medians(figure func(sample) float64) []float64 {
	return apply(r.samples, func(rounds []sample) float64 { return median(apply(rounds, figure)) })
}

// A memoryResult is a dataset's RSS per item.
type memoryResult struct {
	title   string
	perItem [][]float64 // bytes, by size, then by server
}

// means returns each server's mean over the sizes.
func (r memoryResult) means() []float64 {
	means := make([]float64, len(r.perItem[0]))
	for i := range means {
		means[i] = mean(apply(r.perItem, func(servers []float64) float64 { return servers[i] }))
	}
	return means
}

// A crossCheckResult is one test of redis-benchmark at one depth.
type crossCheckResult struct {
	title string
	rates [][]float64 // thousands a second, by server, then by round
}

// A cost is a figure of which less is better.
type cost struct {
	title, unit string
	goal        float64 // the highest ratio that meets the target, if there is one
}

// A ledger gathers samples of costs, and keeps the costs in the order of their
// first samples.
type ledger struct {
	servers int
	costs   []cost
	samples map[cost][][]float64 // by server
}

func newLedger(servers int) *ledger {
	return &ledger{servers: servers, samples: map[cost][][]float64{}}
}

func (l *ledger) add(c cost, server int, values ...float64) {
	if l.samples[c] == nil {
		l.costs, l.samples[c] = append(l.costs, c), make([][]float64, l.servers)
	}
	l.samples[c][server] = append(l.samples[c][server], values...)
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func apply[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, x := range list {
		out[i] = f(x)
	}
	return out
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// quantile returns the least value that so many thousandths of the values do
// not exceed.
func quantile(values []float64, thousandths int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*thousandths+999)/1000-1]
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func geometricMean(values []float64) float64 {
	return math.Exp(mean(apply(values, math.Log)))
}
