package caching

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redglass/redglass/cache"
)

// drive starts requests at a steady rate, as users do, however slowly they are answered. It returns when all are.
func drive(ctx context.Context, rate int, length time.Duration, request func(i int) func()) {
	var requests sync.WaitGroup
	defer requests.Wait()
	start, interval := time.Now(), time.Second/time.Duration(rate)
	for i := 0; i < int(length/interval) && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * interval)))
		requests.Go(request(i))
	}
}

// warm reads the rows 0 to n-1.
func warm(ctx context.Context, c *cache.Cache[int], n int) error {
	var readers errgroup.Group
	readers.SetLimit(16)
	for id := range n {
		readers.Go(func() error {
			_, err := c.Get(ctx, strconv.Itoa(id))
			return err
		})
	}
	return readers.Wait()
}

// A meter counts queries in each interval of time.
type meter struct {
	mutex    sync.Mutex
	began    time.Time // or zero when it is not running
	interval time.Duration
	counts   []int
	total    int
}

func (m *meter) start(interval time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.began, m.interval = time.Now(), interval
}

func (m *meter) stop() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.began = time.Time{}
}

// count reports whether the meter is running.
func (m *meter) count() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.began.IsZero() {
		return false
	}
	i := int(time.Since(m.began) / m.interval)
	for len(m.counts) <= i {
		m.counts = append(m.counts, 0)
	}
	m.counts[i]++
	m.total++
	return true
}

// rate returns the queries a second in the ith interval.
func (m *meter) rate(i int) float64 {
	if i >= len(m.counts) {
		return 0
	}
	return float64(m.counts[i]) / m.interval.Seconds()
}

func (m *meter) peak() float64 {
	return float64(slices.Max(append(m.counts, 0))) / m.interval.Seconds()
}
