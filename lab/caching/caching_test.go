package caching

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/mariadb"
	"github.com/redglass/redglass/internal/peer"
)

// redglass builds the server once, for all the tests.
var redglass func() (string, error)

func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv(consumerJob) != "":
		err = FlashSale(nil, os.Stdout)
	case os.Getenv(followerJob) != "":
		err = followUntilKilled(os.Getenv(followerJob))
	default:
		var dir string
		if dir, err = os.MkdirTemp("", "lab-caching-test"); err == nil {
			redglass = sync.OnceValues(func() (string, error) { return peer.Build(context.Background(), dir) })
			m.Run()
			err = os.RemoveAll(dir)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newLab(t *testing.T, dsn string) (*lab, *strings.Builder) {
	program, err := redglass()
	require.NoError(t, err)
	out := &strings.Builder{}
	l := &lab{out: out, dir: t.TempDir(), program: program}
	l.shop, err = openShop(t.Context(), l.dir, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.shop.drop()) })
	return l, out
}

func (l *lab) serve(t *testing.T) *server {
	s, err := l.startServer()
	require.NoError(t, err)
	t.Cleanup(s.stop)
	return s
}

func TestFlashSale(t *testing.T) {
	l, out := newLab(t, "")
	// It mostly waits for sentinels, so it starts ahead of the other tests.
	ended := make(chan error, 1)
	go func() { ended <- l.flashSale(t.Context(), 100_000, 999) }()
	t.Parallel()
	require.NoError(t, <-ended, out)
	assert.Regexp(t, `(?s)KILLED the consumer.*KILLED the cache's primary.*100000 buyers have come`, out.String())
	assert.Regexp(t, `confirmed +999\n`, out.String())
	assert.Regexp(t, `refused by the database +[1-9]`, out.String(), "the last guard was needed")
	assert.Regexp(t, `orders +999\n +stock left +0\n +oversold +0\n +confirmed orders lost +0\n`, out.String())
}

func TestTheAuditCanFail(t *testing.T) {
	l, out := newLab(t, "")
	require.NoError(t, l.shop.stockUp(t.Context(), 1, 10))
	s := &sale{lab: l, items: 10, promised: map[string]bool{"7": true}}
	s.page = newCache(l.serve(t).client, "prices", l.shop.price, cache.Options{})
	assert.Error(t, s.audit(t.Context()))
	assert.Regexp(t, `confirmed orders lost +1\n`, out.String())
}

func TestWithEachDatabase(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, l *lab) {
		s := l.serve(t)
		t.Run("races", func(t *testing.T) { testRaces(t, l, s.client) })
		t.Run("killed follower", func(t *testing.T) { testKilledFollower(t, l, s) })
	}
	t.Run("SQLite and Redis", func(t *testing.T) {
		l, _ := newLab(t, "")
		l.program = peer.Redis88.Need(t, "bin/redis-server")
		test(t, l)
	})
	t.Run("MariaDB and Redglass", func(t *testing.T) {
		l, _ := newLab(t, mariadb.Serve(t))
		test(t, l)
	})
}

func testRaces(t *testing.T, l *lab, client rueidis.Client) {
	const stale, right = ": STALE: readers get 100, and not 101, until it expires", ": right: the next reader gets 101"
	verdicts, err := l.showRaces(t.Context(), client)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"delete, then update" + stale, "update, then delete" + right, "leases" + right,
		"update, then delete" + stale, "leases" + right,
		"update, then delete" + stale, "delayed delete" + right, "delayed double delete" + right,
		"update, then delete" + stale, "delete from the log" + right, "leases" + right,
		"double write, with no lock: STALE: readers get 101, and not 102, until it expires",
		"double write, locked: right: the next reader gets 102", "update from the log: right: the next reader gets 102",
		"update, then delete: STAMPEDE: 20 queries", "double write, locked: one query", "leases: one query",
		"update, then delete: STAMPEDE: 20 queries", "timed refresh: one query",
	}, verdicts, l.out)
}

func TestOneLoad(t *testing.T) {
	t.Parallel()
	l, _ := newLab(t, "")
	client := l.serve(t).client
	for _, strategy := range []named{leases, doubleWrite, timedRefresh(time.Minute)} {
		trial := &trial{lab: l, strategy: strategy}
		require.NoError(t, trial.run(t.Context(), client, 100*time.Millisecond))
		assert.Equal(t, readRate/10, trial.reads)
		assert.Equal(t, strategy.name == "timed refresh", trial.leftStale > 0, strategy.name)
		if trial.leftStale == 0 {
			assert.Zero(t, trial.stale, strategy.name)
		}
	}
}

func TestStampede(t *testing.T) {
	t.Parallel()
	l, out := newLab(t, "")
	figure, err := l.stampede(t.Context(), 150*time.Millisecond)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)Penetration.*\n  none .* 150 +0\n  cached absences .*Breakdown.*by expiry.*by outage.*cap of`, out.String())
	assert.Contains(t, string(figure.SVG()), "Bloom filter")
}

func TestBadFlags(t *testing.T) {
	assert.ErrorContains(t, Consistency([]string{"-each", "1h"}, io.Discard), "-each must be")
	assert.ErrorContains(t, Stampede([]string{"now"}, io.Discard), `"now" is not a flag`)
	assert.ErrorContains(t, FlashSale([]string{"-buyers", "5"}, io.Discard), "-buyers from")
	assert.ErrorContains(t, FlashSale([]string{"-mariadb", "--mysql", "x"}, io.Discard), "not both")
	assert.ErrorContains(t, Consistency([]string{"--mysql", "nonsense"}, io.Discard), "invalid DSN")
}
