package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/rdb"
)

var (
	stepsFlag  = flag.Int("steps", 6, "the steps of each random workload under power cuts")
	imagesFlag = flag.Int("images", 2, "the random images of each power cut")
)

// A workload cuts the power before each file operation. Its steps raise the floor as the
// manual's promises fall due.
type workload struct {
	*rig
	fsync, preamble string
	aofIsOn         bool
	gate            atomic.Pointer[gate]
	floor           atomic.Int64

	mutex  sync.Mutex
	random *rand.Rand
	cuts   map[uint64]cut // by fingerprint, as most images come many times
}

// A cut is an image, and the writes that it may hold.
type cut struct {
	image          *simdisk.Disk
	before         simdisk.Op
	floor, ceiling int
}

func (w *workload) hook(op simdisk.Op) error {
	_ = w.gate.Load().hook(op)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	floor := int(w.floor.Load())
	images := []*simdisk.Disk{w.disk.PowerCut(nil)}
	for range *imagesFlag {
		images = append(images, w.disk.PowerCut(w.random))
	}
	for _, image := range images {
		key, c := fingerprint(image), cut{image, op, floor, w.written()}
		if earlier, seen := w.cuts[key]; seen {
			c.ceiling = earlier.ceiling
		}
		w.cuts[key] = c
	}
	return nil
}

// fingerprint leaves out what a draft holds, since start-up only removes it.
func fingerprint(image *simdisk.Disk) (sum uint64) {
	names, _ := image.List()
	for _, name := range names {
		if target, _, isDraft := strings.Cut(name, ".tmp-"); isDraft {
			sum = rdb.Checksum(sum, []byte("a draft of "+target))
			continue
		}
		data, _ := image.ReadFile(name)
		info, _ := image.Stat(name)
		sum = rdb.Checksum(rdb.Checksum(sum, fmt.Append(nil, name, len(data), info.ModTime())), data)
	}
	return sum
}

func (w *workload) check() {
	_ = w.hook(simdisk.Op{Kind: "the end"})
	w.disk.SetHook(nil)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, c := range w.cuts {
		names, _ := c.image.List()
		writes := w.heldBy(c.image)
		require.GreaterOrEqual(w.t, writes, c.floor, "a cut before %v left %v", c.before, names)
		require.LessOrEqual(w.t, writes, c.ceiling, "a cut before %v left %v", c.before, names)
	}
	w.t.Logf("%d writes, %d different images", w.written(), len(w.cuts))
}

func (w *workload) allIsSafe() { w.floor.Store(w.sent.Load()) }

func (w *workload) boot(withAOF bool) {
	w.aofIsOn = withAOF
	w.disk.SetHook(w.hook)
	w.start("--appendonly", map[bool]string{true: "yes", false: "no"}[withAOF],
		"--appendfsync", w.fsync, "--aof-use-rdb-preamble", w.preamble)
}

func (w *workload) writes() {
	for range 2 {
		if w.write(1); w.aofIsOn && w.fsync == "always" {
			w.allIsSafe()
		}
	}
}

// second is the promise of everysec: once the clock is a second past a write, the fsync
// that covers it has begun.
func (w *workload) second() {
	if w.aofIsOn {
		w.awaitInfo("aof_pending_bio_fsync", "0") // the disk keeps up
		w.tick(time.Second)
		w.awaitInfo("aof_pending_bio_fsync", "0")
		w.allIsSafe()
	}
}

func (w *workload) save() {
	w.Check("+OK", "SAVE")
	w.allIsSafe()
}

// during runs a job, and does something while its draft is being synced.
func (w *workload) during(draft string, meanwhile func(), command ...string) {
	g, covered := newGate(w.t, simdisk.Sync, draft), w.sent.Load()
	w.gate.Store(g)
	require.Equal(w.t, servertest.Status, w.Do(command...).Kind)
	g.await(w.t)
	meanwhile()
	g.open()
	w.awaitJobs()
	w.floor.Store(max(w.floor.Load(), covered))
}

func (w *workload) bgsave()  { w.during(rdbDraft, w.writes, "BGSAVE") }
func (w *workload) rewrite() { w.during(aofDraft, w.writes, "BGREWRITEAOF") }

// longRewrite leaves so much in the rewrite buffer that it is drained in two rounds.
func (w *workload) longRewrite() {
	w.during(aofDraft, func() {
		w.writes()
		w.Check("+OK", "SET", "padding", strings.Repeat("x", 300<<10))
		w.Check(":1", "DEL", "padding")
		w.writes()
	}, "BGREWRITEAOF")
	w.rewrite() // so that later images are small
}

func (w *workload) automaticRewrite() {
	if !w.aofIsOn {
		return
	}
	w.Check("+OK", "SET", "padding", strings.Repeat("x", w.InfoInt("aof_base_size")/50))
	w.during(aofDraft, func() {
		w.Check("+OK", "CONFIG", "SET", "auto-aof-rewrite-min-size", "64mb")
		w.writes()
	}, "CONFIG", "SET", "auto-aof-rewrite-min-size", "1", "auto-aof-rewrite-percentage", "1")
}

func (w *workload) switchAOF() {
	if w.aofIsOn {
		w.Check("+OK", "CONFIG", "SET", "appendonly", "no")
	} else {
		w.during(aofDraft, w.writes, "CONFIG", "SET", "appendonly", "yes")
	}
	w.aofIsOn = !w.aofIsOn
	w.allIsSafe()
}

// restart has the AOF on afterwards. If it was off, the RDB file is the newer.
func (w *workload) restart() {
	w.shutDown()
	w.allIsSafe()
	w.boot(true)
}

func (w *workload) restartWithoutSaving() {
	if w.aofIsOn {
		w.shutDown("NOSAVE")
		w.allIsSafe()
		w.boot(true)
	}
}

// killMidWrite leaves a torn tail, and whatever was not synced still is not.
func (w *workload) killMidWrite() {
	if !w.aofIsOn {
		return
	}
	w.disk.SetHook(nil)
	left := w.disk.Kill()
	w.shutDown("NOSAVE")
	w.mutex.Lock()
	w.disk = left
	w.mutex.Unlock()

	file, err := left.Open(aofName, os.O_RDWR, 0)
	require.NoError(w.t, err)
	_, err = file.WriteAt([]byte("*2\r\n$4\r\nINCR\r\n$5\r\ncou"), int64(len(w.file(aofName))))
	require.NoError(w.t, err)
	require.NoError(w.t, file.Close())
	w.boot(true)
	w.allIsSafe()
}

// run does some writes before each step, and after the last.
func (w *workload) run(steps ...func()) {
	for _, step := range steps {
		w.writes()
		step()
	}
	w.writes()
	require.Equal(w.t, w.written(), held(w.t, w.Client))
	w.shutDown()
	w.allIsSafe()
}

func TestPowerCutAtEveryOperation(t *testing.T) {
	workloads := map[string]func(*workload, *rand.Rand){
		"jobs": func(w *workload, _ *rand.Rand) {
			w.boot(true)
			w.run(w.second, w.save, w.rewrite, w.bgsave, w.longRewrite, w.second, w.automaticRewrite)
		},
		"off and on": func(w *workload, _ *rand.Rand) {
			w.boot(true)
			w.run(w.switchAOF, w.save, w.switchAOF, w.switchAOF, w.rewrite, w.bgsave, w.restart, w.second)
		},
		"from an RDB file": func(w *workload, _ *rand.Rand) {
			w.boot(false)
			w.run(w.restart, w.second)
		},
		"torn tail": func(w *workload, _ *rand.Rand) {
			w.boot(true)
			w.run(w.killMidWrite, w.save, w.killMidWrite, w.restartWithoutSaving)
		},
		"random": func(w *workload, random *rand.Rand) {
			all := []func(){w.second, w.save, w.bgsave, w.rewrite, w.automaticRewrite, w.switchAOF, w.restart, w.restartWithoutSaving, w.killMidWrite}
			steps := make([]func(), *stepsFlag)
			for i := range steps {
				steps[i] = all[random.IntN(len(all))]
			}
			w.boot(true)
			w.run(steps...)
		},
	}
	for name, run := range workloads {
		for i, fsync := range []string{"always", "always", "everysec", "everysec"} {
			preamble := []string{"yes", "no"}[i%2]
			t.Run(name+", "+fsync+", preamble "+preamble, func(t *testing.T) {
				random := newRandom(t)
				w := &workload{rig: newRig(t), fsync: fsync, preamble: preamble, cuts: map[uint64]cut{}}
				w.random = rand.New(rand.NewPCG(random.Uint64(), 0))
				run(w, random)
				w.check()
			})
		}
	}
}

// The bound: with the cron at its default of ten times a second, and a disk that keeps up,
// a power cut loses no write that is one second old.
func TestEverysecLosesAtMostASecond(t *testing.T) {
	const perSecond, seconds = 10, 4
	r := newRig(t).start()
	syncs := countSyncs(r.disk)
	for range seconds * perSecond {
		r.write(1)
		r.tick(time.Second / perSecond)
		r.awaitInfo("aof_pending_bio_fsync", "0")
		require.Less(t, r.written()-r.synced(), perSecond, "after %d writes", r.written())
	}
	require.LessOrEqual(t, syncs.Load(), int64(seconds+1))
}
