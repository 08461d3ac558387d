package keyspace

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/evict"
)

// check requires each key to be in its own slot's dict, and the counts to be right.
func (ds *dicts) check() (err error) {
	total, groupLens := 0, make([]int, len(ds.groupLens))
	for s, ref := range ds.refs {
		if ref == arena.Nil {
			continue
		}
		total, groupLens[s/groupSize] = total+ds.at(s).Len(), groupLens[s/groupSize]+ds.at(s).Len()
		for e := range ds.at(s).All() {
			if ds.split() && int(slot.Of(e.Key())) != s {
				return fmt.Errorf("%q is in slot %d", e.Key(), s)
			}
		}
		err = errors.Join(err, ds.at(s).Check())
	}
	if total != ds.len || fmt.Sprint(groupLens) != fmt.Sprint(ds.groupLens) || ds.env.At(ds.empty).Len() > 0 {
		return errors.New("a count is wrong")
	}
	return err
}

func maybeSplit(t *rapid.T, ks *Keyspace) {
	if rapid.IntRange(0, 3).Draw(t, "split") == 3 {
		ks.SplitBySlot()
	}
}

// newSplit has so many keys in one slot, whose names start with a brace, and as many spread over all.
func newSplit(t *testing.T, keys int) (*Keyspace, *DB) {
	ks, db, _ := newKeyspace(t)
	ks.SplitBySlot()
	fill(db, "{tag}", keys, NoDeadline)
	fill(db, "spread", keys, NoDeadline)
	return ks, db
}

func TestTheKeysOfASlot(t *testing.T) {
	ks, db := newSplit(t, 300)
	tagged := slot.Of([]byte("tag"))
	var names []string
	for k := range db.AllIn(tagged) {
		names = append(names, string(k.Name()))
	}
	assert.Equal(t, [2]int{300, 300}, [2]int{len(names), db.LenIn(tagged)})
	for _, name := range names {
		k, _ := db.Peek([]byte(name))
		db.Remove(k, false)
	}
	assert.Equal(t, [2]int{0, 300}, [2]int{db.LenIn(tagged), db.Len()})
	assert.Equal(t, arena.Nil, db.keys.refs[tagged], "an empty slot takes no memory")

	db.Flush(true)
	assert.Greater(t, freeAll(ks), 100)
	assert.Equal(t, int64(300), ks.Stats.LazilyFreed)
}

func TestAScanOfSlotsMissesNoKeyThatStays(t *testing.T) {
	_, db := newSplit(t, 2000)
	seen, calls := map[string]bool{}, 0
	for cursor := Cursor(0); calls == 0 || cursor != 0; calls++ {
		visited := 0
		cursor = db.Scan(cursor, 10, func(k Key) { seen[string(k.Name())], visited = true, visited+1 })
		require.Less(t, visited, 25)
		set(db, "passing"+strconv.Itoa(calls), "v", NoDeadline)
		if k, found := db.Peek([]byte("passing" + strconv.Itoa(calls-50))); found {
			db.Remove(k, false)
		}
	}
	for i := range 2000 {
		require.True(t, seen["{tag}"+strconv.Itoa(i)] && seen["spread"+strconv.Itoa(i)], i)
	}
	assert.Less(t, calls, 500)
	assert.NotPanics(t, func() { db.Scan(math.MaxUint64, 10, func(Key) {}) })
}

func TestAScanOfOneSlotGoesStraightToIt(t *testing.T) {
	_, db := newSplit(t, 2000)
	for tag, want := range map[string]int{"{tag}": 2000, "{06S}": 50, "{none}": 0} {
		if want == 50 {
			require.Zero(t, slot.Of([]byte(tag)))
			fill(db, tag, want, NoDeadline)
		}
		seen, calls := map[string]bool{}, 0
		for cursor := Cursor(0); calls == 0 || cursor != 0; calls++ {
			cursor = db.ScanIn(slot.Of([]byte(tag)), cursor, 10, func(k Key) {
				assert.Equal(t, slot.Of([]byte(tag)), slot.Of(k.Name()))
				if strings.HasPrefix(string(k.Name()), tag) {
					seen[string(k.Name())] = true
				}
			})
		}
		assert.Len(t, seen, want, tag)
		assert.LessOrEqual(t, calls, want/10+2, tag)
	}
}

func TestASlotIsEmptiedAFewKeysAtATime(t *testing.T) {
	_, db := newSplit(t, 2000)
	in, resumed := slot.Of([]byte("{tag}")), false
	distinct := func(keys []Key) map[string]bool {
		names := map[string]bool{}
		for _, k := range keys {
			names[string(k.Name())] = true
		}
		return names
	}
	for round := 0; db.LenIn(in) > 0; round++ {
		if round%50 == 20 && round < 200 { // some fall behind the cursor, and the table is resized
			fill(db, fmt.Sprint("{tag}", round, ":"), 300, NoDeadline)
			require.Len(t, distinct(db.SomeIn(in, math.MaxInt)), db.LenIn(in))
		}
		names := distinct(db.SomeIn(in, 10))
		require.Len(t, names, min(10, db.LenIn(in)))
		require.Equal(t, names, distinct(db.SomeIn(in, 10)))
		resumed = resumed || uint32(db.keys.lastFound) != 0
		for name := range names {
			k, _ := db.Peek([]byte(name))
			db.Remove(k, false)
		}
	}
	assert.True(t, resumed)
	assert.Empty(t, db.SomeIn(in, 10))
}

func TestRandomIsFairBetweenSlots(t *testing.T) {
	_, db := newSplit(t, 1000)
	tagged := 0
	for range 4000 {
		if k, _ := db.Random(); k.Name()[0] == '{' {
			tagged++
		}
	}
	assert.InDelta(t, 2000, tagged, 200)
}

func TestAHotHashTagIsNotEvictedForItsSize(t *testing.T) {
	const keys = 20_000
	ks, db := newSplit(t, keys)
	usePolicy(ks, evict.Policy{By: evict.LRU}, 5)
	ks.SetNow(epoch + 100_000)
	fill(db, "{tag}", keys, NoDeadline)
	evicted := strings.Join(evictSome(ks, keys/2), " ")
	assert.Less(t, strings.Count(evicted, "{"), keys/2/20)
	assert.Len(t, evictSome(ks, 2*keys), 2*keys-keys/2)
}

func TestTheCronFinishesTheRehashOfEverySlot(t *testing.T) {
	ks, db := newSplit(t, 0)
	for tag := range 20 {
		fill(db, fmt.Sprintf("{%d}", tag), 257, NoDeadline)
	}
	rehashing := func() (count int) {
		for s := range db.keys.inUse(0) {
			if db.keys.at(s).Rehashing() {
				count++
			}
		}
		return count
	}
	require.Equal(t, 20, rehashing())
	for range 20 * 5 {
		ks.Rehash(never)
	}
	assert.Zero(t, rehashing())
}
