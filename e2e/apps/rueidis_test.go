package apps

import (
	"context"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// How long a test waits for what must happen, and how often it looks.
const patience, glance = 30 * time.Second, 5 * time.Millisecond

func TestRueidisCachesOnItsSide(t *testing.T) {
	for mode, options := range map[string][]string{"opt-in": nil, "broadcast": {"PREFIX", "price", "BCAST"}} {
		t.Run(mode, func(t *testing.T) {
			s := servertest.Epoll.Start(t)
			other := s.Dial(t)
			client, err := rueidis.NewClient(rueidis.ClientOption{
				InitAddress: []string{s.Addr.String()}, ClientTrackingOptions: options, PipelineMultiplex: -1,
			})
			require.NoError(t, err)
			defer client.Close()
			read := func() (price string, cached bool) {
				result := client.DoCache(t.Context(), client.B().Get().Key("price").Cache(), time.Hour)
				price, _ = result.ToString()
				return price, result.IsCacheHit()
			}
			becomes := func(want string) {
				require.Eventually(t, func() bool { price, cached := read(); return cached && price == want }, patience, glance)
			}

			other.Check("+OK", "SET", "price", "10")
			becomes("10")
			hits := other.InfoInt("keyspace_hits")
			becomes("10")
			assert.Equal(t, hits, other.InfoInt("keyspace_hits"), "the copy served that")

			other.Check(":11", "INCR", "price")
			becomes("11")
			other.Check("+OK", "FLUSHALL")
			becomes("")
		})
	}
}

// Its lock is made of scripts and tracking: a waiter is woken by the invalidation.
func TestRueidisLock(t *testing.T) {
	s := servertest.Epoll.Start(t)
	newLocker := func() rueidislock.Locker {
		locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
			ClientOption: rueidis.ClientOption{InitAddress: []string{s.Addr.String()}},
			KeyMajority:  1, KeyValidity: time.Hour, TryNextAfter: patience,
		})
		require.NoError(t, err)
		t.Cleanup(locker.Close)
		return locker
	}
	first, second := newLocker(), newLocker()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()

	_, release, err := first.WithContext(ctx, "printer")
	require.NoError(t, err)
	_, _, err = second.TryWithContext(ctx, "printer")
	require.ErrorIs(t, err, rueidislock.ErrNotLocked)
	go release()
	_, releaseAgain, err := second.WithContext(ctx, "printer")
	require.NoError(t, err)
	releaseAgain()
}
