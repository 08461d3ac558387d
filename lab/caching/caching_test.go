package caching

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
	assert.Regexp(t, `(?s)KILLED the consumer.*KILLED the cache's primary: the database has [34]\d\d in stock.*100000 buyers have come`, out.String())
	assert.Regexp(t, `confirmed +999\n`, out.String())
	assert.Regexp(t, `refused by the database +[1-9]`, out.String(), "the last guard was needed")
	assert.Regexp(t, `orders +999\n +stock left +0\n +oversold +0\n +confirmed orders lost +0\n`, out.String())
}

func TestTheAuditCanFail(t *testing.T) {
	l, out := newLab(t, "")
	page := newCache(l.serve(t).client, "prices", l.shop.price, cache.Options{})
	audit := func(promised map[string]bool) error {
		out.Reset()
		return (&sale{lab: l, items: 1, promised: promised, page: page}).audit(t.Context())
	}
	require.NoError(t, l.shop.stockUp(t.Context(), 1, 1))
	assert.Error(t, audit(map[string]bool{"7": true}))
	assert.Regexp(t, `confirmed orders lost +1\n`, out.String())

	require.NoError(t, l.shop.stockUp(t.Context(), 1, 0))
	require.NoError(t, l.shop.exec(t.Context(), "INSERT INTO @orders VALUES (7, 'confirmed'), (8, 'confirmed')"))
	assert.Error(t, audit(map[string]bool{"7": true, "8": true}))
	assert.Regexp(t, `oversold +1\n`, out.String())
}

func TestWithEachDatabase(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, l *lab) {
		s := l.serve(t)
		require.NoError(t, l.shop.openLog(t.Context()))
		t.Run("races", func(t *testing.T) { testRaces(t, l, s.client) })
		t.Run("killed follower", func(t *testing.T) { testKilledFollower(t, l, s) })
	}
	t.Run("SQLite and Redis", func(t *testing.T) {
		l, _ := newLab(t, "")
		l.program = peer.Redis88.Need(t, "bin/redis-server")
		test(t, l)
	})
	t.Run("MariaDB and Redglass", func(t *testing.T) {
		l, _ := newLab(t, mariadb.Serve(t)+"?autocommit=0")
		test(t, l)
	})
}

func testRaces(t *testing.T, l *lab, client rueidis.Client) {
	const stale, right = ": STALE: readers get 100, and not 101, until it expires", ": right: the next reader gets 101"
	const stampede, noQuery, oneQuery = ": STAMPEDE: 20 queries", ": safe: the readers make no query", ": safe: the readers make one query"
	verdicts, err := l.showRaces(t.Context(), client)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"delete, then update" + stale, "update, then delete" + right, "leases" + right,
		"update, then delete" + stale, "leases" + right,
		"update, then delete" + stale, "delayed delete" + right, "delayed double delete" + right,
		"update, then delete" + stale, "delete from the log" + right, "leases" + right,
		"double write, with no lock: STALE: readers get 101, and not 102, until it expires",
		"double write, locked: right: the next reader gets 102", "update from the log: right: the next reader gets 102",
		"update, then delete" + stampede, "double write, locked" + noQuery, "leases" + oneQuery,
		"update, then delete" + stampede, "timed refresh" + noQuery, "double write, locked" + noQuery, "leases" + oneQuery,
		"update, then delete" + stampede, "timed refresh" + oneQuery, "double write, locked" + oneQuery, "leases" + oneQuery,
	}, verdicts, l.out)
}

func TestOneLoad(t *testing.T) {
	t.Parallel()
	l, _ := newLab(t, "")
	client := l.serve(t).client
	for _, strategy := range []named{leases, doubleWrite} {
		trial := &trial{lab: l, strategy: strategy}
		require.NoError(t, trial.run(t.Context(), client, 100*time.Millisecond))
		assert.Equal(t, []int{readRate / 10, 0, 0}, []int{trial.reads, trial.stale, trial.leftStale}, strategy.name)
	}
}

func TestWhatCountsAsStale(t *testing.T) {
	t.Parallel()
	l, _ := newLab(t, "")
	ctx, trial := t.Context(), &trial{lab: l}
	require.NoError(t, l.shop.stockUp(ctx, rowCount, 0))
	c := newCache(l.serve(t).client, "prices", trial.load, cache.Options{Strategy: cache.TimedRefresh{Every: 5 * time.Minute}})
	defer c.Close()
	require.NoError(t, errors.Join(trial.read(ctx, c, 0), trial.write(ctx, c, 0, nil), trial.write(ctx, c, 1, nil),
		trial.read(ctx, c, 0), trial.read(ctx, c, 1), trial.countLeftStale(ctx, c)))
	assert.Equal(t, []int{3, 1, 1}, []int{trial.reads, trial.stale, trial.leftStale})
	assert.Positive(t, trial.longest)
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
	assert.ErrorIs(t, Stampede([]string{"-out", filepath.Join(t.TempDir(), "no", "chart.svg")}, io.Discard), os.ErrNotExist)
	for _, dsn := range []string{"nonsense", "mysql://me@127.0.0.1:3306/shop", "me@unix(none.sock)/"} {
		assert.ErrorContains(t, Consistency([]string{"--mysql", dsn}, io.Discard), "-mysql must be user:password@tcp(")
	}
}
