package linearizable

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

var (
	program string
	rounds  = flag.Int("rounds", 12, "the rounds on each transport; two in three end in a kill")
)

func TestMain(m *testing.M) { peer.RunTests(m, &program, 3) }

const teams = 3

// A rig is a server that goes through one round after another.
type rig struct {
	*peer.Process
	dir  string
	data [teams]data // as of the last audit
}

func newRig(t *testing.T, tr servertest.Transport) *rig {
	r := &rig{dir: t.TempDir()}
	var err error
	r.Process, err = peer.Start(r.dir, append([]string{program, "--appendonly", "yes", "--appendfsync", "always", "--hz", "500"}, tr.Settings()...)...)
	require.NoError(t, err)
	t.Cleanup(r.Stop)
	require.NoError(t, r.AwaitLoaded(t.Context()))
	return r
}

// A round is played until the clients have begun so many pipelines.
type round struct {
	pipelines int64
	kill      bool
	stuck     bool   // its first rewrite never ends; otherwise one follows another
	whileDown func() // is called between the kill and the restart
}

func (r *rig) dial(t *testing.T, team, id int, began time.Time) *client {
	c := &client{Client: servertest.Dial(t, "tcp", r.Addr), id: id, began: began}
	c.Check("+OK", "SELECT", strconv.Itoa(team))
	return c
}

func (r *rig) play(t *testing.T, rd round) (histories [teams]history) {
	began := time.Now()
	var clients []*client
	for i := range teams * len(depths) {
		clients = append(clients, r.dial(t, i/len(depths), i%len(depths), began))
	}
	rewriter := r.startRewriting(t, rd.stuck)

	var begun atomic.Int64
	goOn := func() bool {
		n := begun.Add(1)
		if rd.kill && n == rd.pipelines {
			time.AfterFunc(rand.N(2*time.Millisecond), func() { _ = r.Signal(os.Kill) }) // at any point of a turn
		}
		return rd.kill || n < rd.pipelines
	}
	var playing errgroup.Group
	for _, c := range clients {
		playing.Go(func() error { return c.play(goOn) })
	}
	playing.Go(func() (err error) {
		for pace := time.Tick(5 * time.Millisecond); err == nil && begun.Load() < rd.pipelines; <-pace {
			_ = rewriter.TryWrite("BGREWRITEAOF\r\n") // the read will fail too
			_, err = rewriter.TryRead()
		}
		return err
	})
	if err := playing.Wait(); rd.kill {
		require.GreaterOrEqual(t, begun.Load(), rd.pipelines, "before the kill: %v\n%s", err, r.Log())
		r.Stop()
		rd.whileDown()
		require.NoError(t, r.Restart())
		require.NoError(t, r.AwaitLoaded(t.Context()))
	} else {
		require.NoError(t, err)
	}

	for team := range histories {
		auditor := r.dial(t, team, len(depths), began)
		found, err := auditor.audit()
		require.NoError(t, err)
		histories[team], r.data[team] = history{r.data[team], auditor.operations}, found
		for _, c := range clients[team*len(depths):][:len(depths)] {
			histories[team].operations = append(histories[team].operations, c.operations...)
		}
	}
	return histories
}

func (r *rig) startRewriting(t *testing.T, stuck bool) *servertest.Client {
	c := servertest.Dial(t, "tcp", r.Addr)
	servertest.Await(t, "the last round's rewrite is done", func() bool { return c.InfoInt("aof_rewrite_in_progress") == 0 })
	delay := pick("0", "300") // microseconds for each key
	if stuck {
		delay = "2000000000"
	}
	c.Check("+OK", "CONFIG", "SET", "rdb-key-save-delay", delay, "aof-use-rdb-preamble", pick("yes", "no"))
	require.Equal(t, servertest.Status, c.Do("BGREWRITEAOF").Kind)
	return c
}

// kind says what an operation shows to have been tested.
func (op *operation) kind() string {
	switch {
	case op.lost():
		return "lost replies"
	case op.waited() > 0:
		return "pops that timed out"
	case op.form == transaction && op.reply == null:
		return "transactions that WATCH stopped"
	case op.form == transaction:
		return "transactions"
	case op.form == script:
		return "scripts"
	case strings.HasPrefix(op.commands[0], "B"):
		return "pops that were served"
	}
	return "other commands"
}

func TestHistoriesAreLinearizable(t *testing.T) {
	t.Parallel()
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		t.Parallel()
		r, tally, mostSteps := newRig(t, tr), map[string]int{}, 0
		countKill := func() {
			drafts, _ := filepath.Glob(filepath.Join(r.dir, "appendonly.aof.tmp-*")) // the pattern is sound
			tally["kills"]++
			tally["kills during a rewrite"] += min(len(drafts), 1)
		}
		for i := 0; i < *rounds && !t.Failed(); i++ {
			t.Run(strconv.Itoa(i), func(t *testing.T) {
				for _, h := range r.play(t, round{pipelines: 50 + rand.Int64N(400), kill: i%3 > 0, stuck: i%6 == 1, whileDown: countKill}) {
					linearizable, steps := h.check()
					if mostSteps = max(mostSteps, steps); !linearizable {
						t.Errorf("a history is not linearizable; see %s", h.draw(t))
					}
					for _, op := range h.operations {
						tally[op.kind()]++
					}
				}
			})
		}
		log := r.Log()
		assert.NotContains(t, log, "level=ERROR")
		tally["rewrites that ended"] = strings.Count(log, "The rewrite of the AOF is done")
		assert.Len(t, tally, 10, "something never came up")
		for _, what := range slices.Sorted(maps.Keys(tally)) {
			t.Logf("%8d %s", tally[what], what)
			assert.Positive(t, tally[what], what)
		}
		t.Logf("%8d steps in the longest search", mostSteps)
	})
}

func TestServerThatLosesWritesIsRefused(t *testing.T) {
	t.Parallel()
	r, aof := newRig(t, servertest.Epoll), "appendonly.aof"
	r.play(t, round{pipelines: 100}) // a rewrite can be stuck only if there are keys
	histories := r.play(t, round{pipelines: 600, kill: true, stuck: true, whileDown: func() {
		file, err := os.Stat(filepath.Join(r.dir, aof))
		require.NoError(t, err)
		require.NoError(t, os.Truncate(filepath.Join(r.dir, aof), file.Size()*3/4))
	}})
	assert.True(t, slices.ContainsFunc(histories[:], func(h history) bool {
		linearizable, _ := h.check()
		return !linearizable
	}))
}
