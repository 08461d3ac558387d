package crash

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
)

var seedFlag = flag.Uint64("seed", 0, "the seed of the random tests; 0 for a new one")

func newRandom(t *testing.T) *rand.Rand {
	t.Helper()
	seed := cmp.Or(*seedFlag, rand.Uint64())
	t.Logf("-seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

const (
	aofName  = "appendonly.aof"
	rdbName  = "dump.rdb"
	aofDraft = aofName + ".tmp-"
	rdbDraft = rdbName + ".tmp-"

	retryAfter = 5 * time.Second // a job that has failed
)

func drafts(t *testing.T, dir disk.Dir) []string {
	t.Helper()
	names, err := dir.List()
	require.NoError(t, err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, ".tmp-") })
}

// The history's writes take turns among three databases.
const historyDBs = 3

// nthWrite counts from 0.
func nthWrite(n int) (db string, args []string) {
	number := strconv.Itoa(n)
	return strconv.Itoa(n % historyDBs), [historyDBs][]string{
		{"RPUSH", "list", number},
		{"INCR", "count"},
		{"APPEND", "text", number + ";"},
	}[n%historyDBs]
}

// held returns how many of the history's writes a server holds. They must be the first.
func held(t *testing.T, c *servertest.Client) int {
	t.Helper()
	c.Write("SELECT 0\r\nLRANGE list 0 -1\r\nSELECT 1\r\nGET count\r\nSELECT 2\r\nGET text\r\n")
	var got [historyDBs]servertest.Reply
	for i := range got {
		c.Expect("+OK")
		got[i] = c.Read()
	}
	list, text := got[0].Texts(), got[2].Text
	count, err := strconv.Atoi(cmp.Or(got[1].Text, "0"))
	require.NoError(t, err)
	writes := len(list) + count + strings.Count(text, ";")

	wantList, wantText := []string{}, ""
	for n := range writes {
		switch _, args := nthWrite(n); args[0] {
		case "RPUSH":
			wantList = append(wantList, args[2])
		case "APPEND":
			wantText += args[2]
		}
	}
	require.Equal(t, wantList, list, "not the first %d writes", writes)
	require.Equal(t, wantText, text, "not the first %d writes", writes)
	return writes
}

// A rig is a server in this process, with a clock that the test moves and a client that
// writes the history.
type rig struct {
	*servertest.Client
	t      *testing.T
	server *servertest.Server
	clock  *servertest.Clock
	disk   *simdisk.Disk // nil on a real one

	sent atomic.Int64 // writes of the history
}

// newRig has an empty simulated disk, and no server yet.
func newRig(t *testing.T) *rig {
	clock := new(servertest.Clock)
	return &rig{t: t, clock: clock, disk: simdisk.New(clock.Now)}
}

func (r *rig) start(settings ...string) *rig { return r.startOn(r.disk, settings...) }

func (r *rig) startOn(dir disk.Dir, settings ...string) *rig {
	r.t.Helper()
	r.server = servertest.Epoll.StartWith(r.t, servertest.Setup{
		Dir: dir, Clock: r.clock, Settings: append([]string{"--hz", "500"}, settings...),
	})
	r.Client = r.server.Dial(r.t)
	r.Check("+PONG", "PING") // so it has loaded
	return r
}

func (r *rig) written() int { return int(r.sent.Load()) }

// tryWrite sends the history's next write.
func (r *rig) tryWrite() servertest.Reply {
	r.t.Helper()
	db, args := nthWrite(int(r.sent.Add(1) - 1))
	r.Write(servertest.Encode("SELECT", db) + servertest.Encode(args...))
	r.Expect("+OK")
	reply := r.Read()
	if reply.Kind == servertest.Error && !strings.Contains(reply.Text, hasRun) {
		r.sent.Add(-1)
	}
	return reply
}

// hasRun is in the error of a write that was made, but could not be logged.
const hasRun = "This command has run"

func (r *rig) write(count int) {
	r.t.Helper()
	for range count {
		reply := r.tryWrite()
		require.Equal(r.t, servertest.Integer, reply.Kind, reply.Text)
	}
}

func (r *rig) info(field string) string { return r.Info("persistence")[field] }

func (r *rig) awaitInfo(field, want string) {
	r.t.Helper()
	servertest.Await(r.t, field+" is "+want, func() bool { return r.info(field) == want })
}

func (r *rig) awaitJobs() {
	r.t.Helper()
	servertest.Await(r.t, "no job is left", func() bool {
		info := r.Info("persistence")
		return info["rdb_bgsave_in_progress"]+info["aof_rewrite_in_progress"]+info["aof_rewrite_scheduled"] == "000"
	})
}

// tick moves the clock on, and returns once the cron has seen that: only it removes a key
// that nobody looks for. This makes two writes.
func (r *rig) tick(d time.Duration) {
	r.t.Helper()
	expired := r.InfoInt("expired_keys")
	r.Check("+OK", "SET", "tick", "", "PX", "1")
	r.clock.Advance(d)
	servertest.Await(r.t, "the cron has run", func() bool { return r.InfoInt("expired_keys") > expired })
}

func (r *rig) shutDown(flags ...string) {
	r.t.Helper()
	r.Write(servertest.Encode(append([]string{"SHUTDOWN"}, flags...)...))
	r.ExpectClosed()
	r.server.AwaitStop(r.t)
}

// heldBy starts another server from an image, and returns how many writes it holds.
func (r *rig) heldBy(image *simdisk.Disk) (writes int) {
	r.t.Helper()
	if !r.t.Run("restart", func(t *testing.T) {
		setup := servertest.Setup{Dir: image, Clock: r.clock, Settings: []string{"--save", ""}}
		c := servertest.Epoll.StartWith(t, setup).Dial(t)
		servertest.Await(t, "it has loaded", func() bool { return c.Info("persistence")["loading"] == "0" })
		writes = held(t, c)
		require.Empty(t, drafts(t, image))
	}) {
		r.t.FailNow()
	}
	return writes
}

// synced is how many writes are sure to outlast a power cut.
func (r *rig) synced() int { return r.heldBy(r.disk.PowerCut(nil)) }

func (r *rig) file(name string) string {
	r.t.Helper()
	data, err := r.disk.ReadFile(name)
	require.NoError(r.t, err)
	return string(data)
}

func is(op simdisk.Op, kind simdisk.Kind, name string) bool {
	return op.Kind == kind && (op.Name == name || strings.HasSuffix(name, "-") && strings.HasPrefix(op.Name, name))
}

// A gate holds up the first operation of one kind on a file, or on any draft of one.
type gate struct {
	kind    simdisk.Kind
	name    string
	reached atomic.Bool
	opened  chan struct{}
	open    func()
}

func newGate(t *testing.T, kind simdisk.Kind, name string) *gate {
	g := &gate{kind: kind, name: name, opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	t.Cleanup(g.open)
	return g
}

func (g *gate) hook(op simdisk.Op) error {
	if g != nil && is(op, g.kind, g.name) && g.reached.CompareAndSwap(false, true) {
		<-g.opened
	}
	return nil
}

func (g *gate) await(t *testing.T) {
	t.Helper()
	servertest.Await(t, "the "+string(g.kind)+" of "+g.name+" has begun", g.reached.Load)
}
