package crash

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/fork"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

var forksFlag = flag.Int("forks", 200, "the forks of TestForks")

// patience is spent only by a test that fails.
const patience = 30 * time.Second

// A store is a keyspace that runs commands, with no server.
type store struct {
	command.Call
	t     *testing.T
	table *command.Table
}

func newStore(t *testing.T) *store {
	mem := arena.New()
	t.Cleanup(mem.Close)
	values := value.NewStore(mem, rand.New(rand.NewPCG(1, 2)), value.Limits{
		HashZiplistEntries: 16, HashZiplistValue: 64, ZSetZiplistEntries: 16, ZSetZiplistValue: 64, SetIntsetEntries: 16,
	})
	values.Lists.Fill, values.Lists.Depth = 8, 1 // so that long lists have compressed nodes
	s := &store{t: t, table: command.NewTable()}
	s.Call = command.Call{Env: command.Env{Keyspace: keyspace.New(values, 3), Values: values, MaxBulkLen: 1 << 20}, Reply: new(resp.Writer)}
	s.DB, _ = s.Keyspace.DB(0)
	return s
}

func (s *store) run(args [][]byte) {
	s.Spec, s.Args = s.table.Lookup(args), args
	s.Reply.Truncate(0)
	if err := s.Run(); err != nil {
		s.t.Fatalf("%.50q: %v", args, err)
	}
}

func words(line string) [][]byte { return bytes.Fields([]byte(line)) }

// randomChange leaves nothing to chance once it is chosen. A key's number limits its size,
// so that every encoding lasts.
func randomChange(random *rand.Rand) [][]byte {
	key := random.IntN(12)
	n := random.IntN(2 + key*key*2)
	text := strings.Repeat(fmt.Sprint("m", n), 1+n%(1+key*3))
	changes := []string{
		"INCRBY int:K N", "SET string:K T", "SETRANGE raw:K 1N T", "SET volatile:K T PX 9N", "PEXPIRE hash:K 1N",
		"RPUSH list:K T N T", "LPUSH list:K N T", "LTRIM list:K 1 1N", "LREM list:K 1 N",
		"SADD ints:K N -1N", "SREM ints:K N", "SADD set:K T N", "SREM set:K T",
		"HSET hash:K N T", "HSET hash:K T N", "HDEL hash:K N", "ZADD zset:K N.1 T N N", "ZINCRBY zset:K 0.N T", "ZREM zset:K N",
		"SELECT " + fmt.Sprint(key%3),
	}
	if random.IntN(100) == 0 {
		changes = []string{"DEL list:K set:K raw:K", "DEL hash:K zset:K ints:K", "SWAPDB 0 2"}
	}
	name, args, _ := strings.Cut(changes[random.IntN(len(changes))], " ")
	return words(name + " " + strings.NewReplacer("K", fmt.Sprint(key), "N", fmt.Sprint(n), "T", text).Replace(args))
}

// digest sums up each key, and notes the kinds of value that it sees.
func (s *store) digest(seed maphash.Seed, kinds map[string]bool) map[string]uint64 {
	var digits scalar.Digits
	hash := func(v scalar.Value) uint64 { return maphash.Bytes(seed, v.Bytes(&digits)) }
	sums := map[string]uint64{}
	for _, db := range s.Keyspace.DBs() {
		db.Snapshot(func(k keyspace.Key) bool {
			o, sum := k.Object(), uint64(0)
			switch o.Type() {
			case value.TypeString:
				sum = hash(s.Values.String(o).Value())
			case value.TypeList:
				for element := range s.Values.List(o).Forward(0) {
					sum = sum*31 + hash(element)
				}
			case value.TypeSet:
				for member := range s.Values.Collection(o).All() {
					sum += hash(member)
				}
			case value.TypeHash:
				for field, v := range s.Values.Collection(o).All() {
					sum += maphash.Comparable(seed, [2]uint64{hash(field), hash(v)})
				}
			case value.TypeZSet:
				for member, score := range s.Values.ZSet(o).Range(0, s.Values.ZSet(o).Len(), false) {
					sum = sum*31 + hash(member) + maphash.Comparable(seed, value.Score(score))
				}
			}
			sums[fmt.Sprintf("%d %s %s %d", db.ID(), k.Name(), o.Type(), k.Deadline())] = sum
			kinds[o.Type().String()+" "+o.Encoding().String()] = true
			return true
		})
	}
	return sums
}

// load puts a file's data in place of the store's.
func (s *store) load(data []byte) {
	s.run(words("FLUSHALL"))
	src, size := bytes.NewReader(data), int64(len(data))
	if rdb.IsSnapshot(data) {
		reader, err := rdb.NewReader(disk.NewReader(src, 0, size))
		require.NoError(s.t, err)
		require.NoError(s.t, reader.Load(s.Keyspace, rdb.LoadOptions{}))
		return
	}
	scanner, err := aof.NewScanner(src, 0, size)
	for err == nil {
		var batch []aof.Command
		batch, err = scanner.Next()
		for _, c := range batch {
			s.run(c.Args)
		}
	}
	require.ErrorIs(s.t, err, io.EOF)
}

// writers returns the two writers of a store's snapshots.
func (s *store) writers() [2]func(io.Writer, func()) error {
	w, facts := rdb.NewWriter(s.Keyspace), []rdb.Fact{{Name: "redis-bits", Value: "64"}}
	w.Compress, w.Checksum = true, true
	rewriter := aof.NewRewriter(s.Keyspace)
	return [2]func(io.Writer, func()) error{
		func(to io.Writer, keyDone func()) error { return w.Snapshot(to, facts, keyDone) },
		func(to io.Writer, keyDone func()) error { return rewriter.Snapshot(to, nil, keyDone) },
	}
}

// churn keeps the collector and the allocator's locks busy until the test ends.
func churn(t *testing.T) {
	var (
		all     sync.WaitGroup
		stopped atomic.Bool
	)
	t.Cleanup(func() {
		stopped.Store(true)
		all.Wait()
	})
	for range 4 {
		all.Go(func() {
			kept := make([][]*int, 64)
			for i := 0; !stopped.Load(); i++ {
				kept[i%len(kept)] = append(make([]*int, 0, 1<<(i%14)), new(i))
				if i%64 == 0 {
					runtime.Gosched() // or the test would wait out each one's time slice at every step
				}
				if i%2000 == 0 {
					debug.FreeOSMemory()
				}
			}
		})
	}
}

func TestForksUnderLoad(t *testing.T) {
	needFork(t)
	// Only children read the live store, so they get no buffer that a read has left for them.
	live, twin, loaded := newStore(t), newStore(t), newStore(t)
	random, writers := newRandom(t), live.writers()
	change := func(count int) {
		for range count {
			args := randomChange(random)
			live.run(args)
			twin.run(args)
		}
	}
	change(20_000)
	churn(t)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	path, seed, kinds := filepath.Join(t.TempDir(), "snapshot"), maphash.MakeSeed(), map[string]bool{}
	for i := range *forksFlag {
		want := twin.digest(seed, kinds)
		file, err := os.Create(path)
		require.NoError(t, err)
		child, err := fork.Start(file, fork.Writing(writers[i%2], 0, fork.DropPages))
		require.NoError(t, err)
		watchdog := time.AfterFunc(patience, child.Kill)
		live.Values.Dicts.ChildRunning = true
		change(100)
		require.NoError(t, child.Wait(), "fork %d; a child that hangs is killed", i)
		watchdog.Stop()
		live.Values.Dicts.ChildRunning = false
		change(20)

		data, err := os.ReadFile(path)
		require.NoError(t, errors.Join(err, file.Close(), os.Remove(path)))
		loaded.load(data)
		require.Equal(t, want, loaded.digest(seed, map[string]bool{}), "fork %d", i)
		require.EqualValues(t, len(want), child.Progress().Keys)
	}
	runtime.ReadMemStats(&after)
	t.Logf("%d forks amid %d collections, %d of them forced", *forksFlag, after.NumGC-before.NumGC, after.NumForcedGC-before.NumForcedGC)
	assert.ElementsMatch(t, []string{
		"string int", "string embstr", "string raw", "list quicklist", "set intset", "set hashtable",
		"hash ziplist", "hash hashtable", "zset ziplist", "zset skiplist",
	}, slices.Collect(maps.Keys(kinds)))
}

// A child's first run is its only one, so unlike AllocsPerRun this allows for no warming up.
func TestWritersNeverAllocate(t *testing.T) {
	needFork(t) // the race detector allocates
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	random := newRandom(t)
	for i, format := range []string{"RDB", "AOF"} {
		allocations := uint64(1)
		for try := 0; try < 5 && allocations > 0; try++ { // the count is of every goroutine's
			s := newStore(t)
			for range 10_000 {
				s.run(randomChange(random))
			}
			write := s.writers()[i]
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := write(io.Discard, func() {})
			runtime.ReadMemStats(&after)
			require.NoError(t, err)
			allocations = after.Mallocs - before.Mallocs
		}
		assert.Zero(t, allocations, format)
	}
}
