package caching

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/intercept"
	"github.com/redglass/redglass/internal/servertest"
)

const followerJob = "REDGLASS_TEST_FOLLOWER"

type doomedFollower struct {
	Shop       shopAddress
	Addr, Name string
	DiesAt     int64 // the change that it is about to apply
}

func followUntilKilled(text string) error {
	var f doomedFollower
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		return err
	}
	shop, err := f.Shop.open()
	if err != nil {
		return err
	}
	if err := shop.openLog(context.Background()); err != nil {
		return err
	}
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{f.Addr}})
	if err != nil {
		return err
	}
	var sets atomic.Int64
	doomed := intercept.Client{Client: client, Before: func(_ context.Context, command []string) error {
		if command[0] == "SET" {
			if sets.Add(1) == f.DiesAt {
				self, _ := os.FindProcess(os.Getpid())
				return self.Kill()
			}
		}
		return nil
	}}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	options := cache.Options{Strategy: cache.UpdateFromLog{}, Hold: 100 * time.Millisecond}
	return newCache(doomed, f.Name, shop.price, options).Follow(ctx, shop.log, priceIn)
}

// Each row changes once, so a change that was missed would show.
func testKilledFollower(t *testing.T, l *lab, s *server) {
	const rows, perTransaction = 100, 5
	ctx, name := t.Context(), l.newName()
	require.NoError(t, l.shop.stockUp(ctx, rows, 0))
	c := newCache(s.client, name, l.shop.price, cache.Options{Strategy: cache.UpdateFromLog{}, Hold: 100 * time.Millisecond})
	defer c.Close()
	stop, err := l.shop.follow(ctx, s.client, name, c)
	require.NoError(t, err)
	stop()
	require.NoError(t, warm(ctx, c, rows))
	loads := c.Stats().Loads

	changed := 0
	change := func(transactions int) {
		for range transactions {
			_, err := l.shop.db.Exec(l.shop.sql("UPDATE @products SET price = price + 1 WHERE id >= ? AND id < ?"), changed, changed+perTransaction)
			require.NoError(t, err)
			changed += perTransaction
		}
	}
	for _, diesAt := range []int64{1, 13, 7, 16} {
		job, err := json.Marshal(doomedFollower{l.shop.shopAddress, s.Addr, name, diesAt})
		require.NoError(t, err)
		child := exec.CommandContext(ctx, os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), followerJob+"="+string(job)), os.Stderr
		require.NoError(t, child.Start())
		change(4)
		require.ErrorContains(t, child.Wait(), "killed")
		change(1)
	}
	require.Equal(t, rows, changed)
	stop, err = l.shop.follow(ctx, s.client, name, c)
	require.NoError(t, err)
	defer stop()
	for id := range rows {
		servertest.Await(t, fmt.Sprint("row ", id, " is updated"), func() bool {
			price, err := c.Get(ctx, strconv.Itoa(id))
			return err == nil && price == firstPrice+1
		})
	}
	assert.Equal(t, loads, c.Stats().Loads, "every new price came from the log")
}
