package keyspace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/scalar"
)

const farOff = epoch + 1<<30 // a deadline that no test reaches

var (
	allKeysLRU = evict.Policy{By: evict.LRU}
	allKeysLFU = evict.Policy{By: evict.LFU}
)

// usePolicy leaves the LFU log factor at 0, so that each use counts.
func usePolicy(ks *Keyspace, policy evict.Policy, samples int) {
	ks.Evictor.Configure(evict.Settings{Policy: policy, Samples: samples})
}

func evicting() []evict.Policy {
	return slices.DeleteFunc(evict.Policies(), func(p evict.Policy) bool { return p.By == evict.Nothing })
}

// evictSome returns the names of the keys that go, in order.
func evictSome(ks *Keyspace, count int) (names []string) {
	ks.OnChange = func(_ *DB, name []byte, _ Event) { names = append(names, string(name)) }
	for len(names) < count && ks.Evict() {
		continue
	}
	ks.OnChange = nil
	return names
}

func TestAnEvictionIsRecordedAndAnnounced(t *testing.T) {
	for _, policy := range evicting() {
		ks, _, db := newKeyspace(t)
		usePolicy(ks, policy, 5)
		set(db, "live", "v", epoch)
		set(db, "dead", "v", epoch-1)
		var events []string
		ks.OnChange = func(db *DB, name []byte, event Event) {
			events = append(events, fmt.Sprintf("%d %s %s", db.ID(), event, name))
		}
		ks.Effects.Wanted = true
		assert.Equal(t, []bool{true, true, false}, []bool{ks.Evict(), ks.Evict(), ks.Evict()}, policy)
		assert.Equal(t, []string{"1 expired dead", "1 evicted live"}, events, policy)
		assert.Equal(t, "SELECT 1 DEL dead DEL live", taken(ks), policy)
		assert.Equal(t, Stats{Expired: 1, Evicted: 1, Changes: 2}, ks.Stats, policy)
		assert.Zero(t, ks.Edits(), policy)
	}
}

func TestWithAsManySamplesAsKeysTheOrderIsExact(t *testing.T) {
	for _, policy := range evicting() {
		if policy.By == evict.Random {
			continue
		}
		keys := 64 // in two databases, which share the pool
		if policy.By == evict.TinyLFU {
			keys = 14 // it counts no further
		}
		ks, _, _ := newKeyspace(t)
		usePolicy(ks, policy, keys/2)
		var want []string
		for i, half := range rand.New(rand.NewPCG(1, 2)).Perm(keys) {
			want = append(want, strconv.Itoa(i))
			for range 1 + i {
				set(ks.dbs[half%2], want[i], "v", farOff+int64(i))
			}
			ks.SetNow(ks.now + 1000)
		}
		assert.Equal(t, want, evictSome(ks, keys), policy)
	}
}

func TestAFewKeysAreSampledAsTheyAreNow(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	policy := evict.Policy{Volatile: true, By: evict.TTL}
	usePolicy(ks, policy, 1)
	fill(db, "k", 60, farOff)
	evictSome(ks, 1) // the others now wait among the samples
	usePolicy(ks, policy, 64)
	set(db, "k5", "v", farOff-1)
	ks.SetNow(epoch + 1)
	assert.Equal(t, []string{"k5"}, evictSome(ks, 1))
}

func TestASpotInTheIndexLeadsToItsKeyOrToNone(t *testing.T) {
	_, db, _ := newKeyspace(t)
	fill(db, "k", 3, farOff)
	var spots []uint64
	db.volatile.sample(func(_ Key, spot uint64) { spots = append(spots, spot) })
	db.Remove(db.volatile.key(0), false) // the last takes its place
	for i, spot := range append(spots, 0, math.MaxUint64) {
		k, found := db.volatile.revisit(spot)
		if assert.Equal(t, i == 1, found, "spot %d", i); found {
			assert.Equal(t, "k1", string(k.Name()))
		}
	}
}

func TestABusyDatabaseDoesNotPayForAnIdleOne(t *testing.T) {
	for _, volatile := range []bool{false, true} {
		ks, busy, idle := newKeyspace(t)
		usePolicy(ks, evict.Policy{Volatile: volatile, By: evict.LRU}, 5)
		fill(idle, "k", 1000, farOff)
		ks.SetNow(epoch + 1000)
		fill(busy, "k", 1000, farOff)
		evictSome(ks, 900)
		assert.Equal(t, [2]int{1000, 100}, [2]int{busy.Len(), idle.Len()})

		ks.Swap(busy, idle) // now the candidates and the samples are all for the wrong database
		evictSome(ks, 100)
		assert.Equal(t, [2]int{0, 1000}, [2]int{busy.Len(), idle.Len()})
	}
}

// The keyspace samples by sweeping, so it should do no worse than package evict's tests do by chance.
func TestFiveSamplesComeNearToExactLRU(t *testing.T) {
	const keys = 4000
	for _, volatile := range []bool{false, true} {
		ks, db, _ := newKeyspace(t)
		usePolicy(ks, evict.Policy{Volatile: volatile, By: evict.LRU}, 5)
		agreed := 0
		for i := range keys + keys/2 {
			if i >= keys {
				if n, _ := strconv.Atoi(evictSome(ks, 1)[0]); n < keys/2 {
					agreed++
				}
			}
			set(db, strconv.Itoa(i), "v", farOff)
			ks.SetNow(ks.now + 100)
		}
		assert.Greater(t, float64(agreed)/(keys/2), 0.85)
	}
}

func TestAVolatilePolicyNeverTouchesAPersistentKey(t *testing.T) {
	for _, policy := range evicting() {
		if !policy.Volatile {
			continue
		}
		ks, db, other := newKeyspace(t)
		fill(db, "lasting", 300, NoDeadline)
		fill(other, "lasting", 3, NoDeadline)
		usePolicy(ks, allKeysLRU, 5)
		evictSome(ks, 1) // which leaves persistent keys in the pool, and among the samples
		usePolicy(ks, policy, 5)
		require.False(t, ks.Evict(), policy)

		fill(db, "passing", 300, farOff)
		gone := evictSome(ks, 10)
		kept := 0
		for i := range 200 { // and some of these are in the pool
			if k, found := db.Peek([]byte("passing" + strconv.Itoa(i))); found {
				db.SetDeadline(k, NoDeadline)
				kept++
			}
		}
		gone = append(gone, evictSome(ks, 1000)...)
		assert.NotContains(t, strings.Join(gone, " "), "lasting", policy)
		assert.Equal(t, 302+kept, ks.Len(), policy)
		assert.Zero(t, db.volatile.len, policy)
	}
}

func TestEvictionEmptiesATableThatIsBeingResized(t *testing.T) {
	for _, child := range []bool{false, true} {
		ks, db, _ := newKeyspace(t)
		usePolicy(ks, allKeysLRU, 1)
		fill(db, "k", 2100, NoDeadline)
		require.True(t, db.keys.at(0).Rehashing())
		ks.Values.Dicts.ChildRunning = child
		assert.Len(t, evictSome(ks, 3000), 2100)
		assert.Equal(t, child, db.Shape().Buckets[0] == 4096, "it shrinks meanwhile, unless a child runs")
	}
}

func TestEvictionHurriesARehash(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	usePolicy(ks, allKeysLRU, 20)
	db.Reserve(4096)
	fill(db, "k", 400, NoDeadline)
	require.True(t, db.keys.at(0).Rehash(0))
	require.True(t, ks.Evict())
	assert.Greater(t, db.Shape().RehashIdx, 20, "a removal alone would pass ten buckets at most")
}

func TestASparseTableIsSweptOnlyALittleForEachEviction(t *testing.T) {
	const buckets = 1 << 20
	ks, sparse, db := newKeyspace(t)
	usePolicy(ks, allKeysLRU, 5)
	ks.Values.Dicts.ChildRunning = true // so it cannot shrink
	fill(db, "k", 100, NoDeadline)
	ks.SetNow(epoch + 1000)
	sparse.Reserve(buckets)
	set(sparse, "last", "v", NoDeadline)
	require.True(t, ks.Evict())
	assert.Positive(t, sparse.samples.cursor)
	assert.Less(t, sparse.samples.cursor, buckets/100)

	db.Flush(false)
	assert.Equal(t, []string{"last"}, evictSome(ks, 2), "but as far as it takes if there is no other key")
}

func TestTheAccessFieldStaysWithAKey(t *testing.T) {
	ks, db, other := newKeyspace(t)
	usePolicy(ks, allKeysLFU, 5)
	frequency := func(k Key) int { return ks.History(k).Frequency }
	k := set(db, "k", "v", NoDeadline)
	assert.Equal(t, 5, frequency(k))
	ks.SetHistory(k, evict.History{Idle: evict.Unknown, Frequency: 100})

	k = set(db, "k", "a longer value", farOff)
	assert.Equal(t, 101, frequency(k), "Set is a use")
	k = db.Replace(k, ks.Values.NewString(scalar.Int(1)), NoDeadline)
	assert.Equal(t, 101, frequency(k), "the use was the Find before it")
	k = db.SetDeadline(k, epoch)
	assert.Equal(t, 101, frequency(k))

	set(other, "taken", "v", NoDeadline)
	for _, to := range []target{{db, "new"}, {other, "taken"}} {
		db.Move(k, to.db, []byte(to.name))
		k, _ = to.db.Peek([]byte(to.name))
		assert.Equal(t, 101, frequency(k), to.name)
	}

	ks.SetNow(epoch + 1)
	assert.Equal(t, 5, frequency(set(other, "taken", "v", NoDeadline)), "a key that has expired starts anew")
}

func TestLRMIgnoresReads(t *testing.T) {
	for purpose, idle := range map[Purpose]int{ToRead: 7, ToInspect: 7, ToWrite: 0} {
		ks, db, _ := newKeyspace(t)
		usePolicy(ks, evict.Policy{By: evict.LRM}, 5)
		k := set(db, "k", "v", NoDeadline)
		ks.SetNow(epoch + 7000)
		db.Find([]byte("k"), purpose)
		assert.Equal(t, idle, ks.IdleSeconds(k))
	}
}

func TestNoKeyIsTouchedWhileAChildRuns(t *testing.T) {
	for _, policy := range evict.Policies() {
		ks, db, _ := newKeyspace(t)
		usePolicy(ks, policy, 5)
		k := set(db, "k", "v", NoDeadline)
		before := k.access()
		ks.SetNow(epoch + 7000)
		for _, child := range []bool{true, false} {
			ks.Values.Dicts.ChildRunning = child
			db.Find([]byte("k"), ToRead)
			db.Find([]byte("k"), ToWrite)
			k = set(db, "k", "w", NoDeadline)
			assert.Equal(t, child, k.access() == before, policy)
		}
	}
}

func TestTinyLFURemembersAKeyHoweverItWent(t *testing.T) {
	for how, remove := range map[string]func(*DB, Key){
		"evicted": func(db *DB, _ Key) { db.ks.Evict() },
		"expired": func(db *DB, _ Key) { db.ks.SetNow(epoch + 1) },
		"removed": func(db *DB, k Key) { db.Remove(k, false) },
	} {
		ks, db, other := newKeyspace(t)
		usePolicy(ks, evict.Policy{By: evict.TinyLFU}, 5)
		set(db, "k", "v", epoch)
		remove(db, set(db, "k", "v", epoch))
		assert.Equal(t, 3, ks.History(set(db, "k", "v", NoDeadline)).Frequency, how)
		assert.Equal(t, 1, ks.History(set(other, "k", "v", NoDeadline)).Frequency, how)
	}
}

func TestTheSketchGrowsWithTheKeys(t *testing.T) {
	const keys = 10_000
	ks, db, _ := newKeyspace(t)
	usePolicy(ks, evict.Policy{By: evict.TinyLFU}, 5)
	fill(db, "k", keys, NoDeadline)
	assert.InEpsilon(t, 5*keys, ks.Evictor.SketchSize(), 0.1)
}

func TestASteadySetAndEvictDoNotAllocate(t *testing.T) {
	for _, policy := range evicting() {
		ks, db, other := newKeyspace(t)
		usePolicy(ks, policy, 5)
		fill(db, "k", 700, farOff)
		fill(other, "k", 3, farOff)
		ks.Effects.Wanted = true
		name, text, next := make([]byte, 0, 8), scalar.Text(make([]byte, 100)), int64(100_000)
		step := func() {
			next++
			db.Set(strconv.AppendInt(name, next, 10), ks.Values.NewString(text), farOff)
			ks.Evict()
			ks.Effects.Take()
			ks.SetNow(ks.now + next%2)
		}
		// A buffer may yet grow for the largest sample so far, so the mean is what counts.
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			for range 30 { // a little more than one gathering of samples lasts for
				step()
			}
		}), policy)
		assert.Equal(t, 703, ks.Len(), policy)
	}
}
