package keyspace

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func always() bool { return true }
func never() bool  { return false }

func fill(db *DB, prefix string, count int, deadline int64) {
	for i := range count {
		set(db, prefix+strconv.Itoa(i), "v", deadline)
	}
}

func TestExpireSomeLeavesLittleDeadWeight(t *testing.T) {
	ks, db, other := newKeyspace(t)
	fill(db, "dead", 5000, epoch-1)
	fill(db, "last moment", 2000, epoch)
	fill(db, "lasting", 100, NoDeadline)
	fill(other, "dead", 3000, epoch-1)
	for range 10 { // a second of the cron
		require.False(t, ks.ExpireSome(1, always))
	}
	alive := 0
	for range db.All() {
		alive++
	}
	assert.Equal(t, 2100, alive)
	assert.Less(t, db.Len()-alive, db.volatile.len/5, "about a tenth")
	assert.Zero(t, other.Len())
	assert.EqualValues(t, 10_100-db.Len(), ks.Stats.Expired)
	checkIndex(t, db)
}

func TestExpireSomeTakesOneSampleWhenAllIsWell(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	fill(db, "k", 1000, epoch+5000)
	samples := 0
	ks.ExpireSome(1, func() bool { samples++; return true })
	assert.Equal(t, 1, samples)
	_, avgTTL := db.Volatile()
	assert.EqualValues(t, 5000, avgTTL)
}

func TestExpireSomeStopsOnTimeAndStarvesNoDatabase(t *testing.T) {
	for effort, sample := range map[int]int{1: 20, maxEffort: 65} {
		ks, db, other := newKeyspace(t)
		fill(db, "k", 1000, epoch-1)
		fill(other, "k", 1000, epoch-1)
		for range 2 {
			assert.True(t, ks.ExpireSome(effort, never))
		}
		for _, db := range ks.DBs() {
			assert.GreaterOrEqual(t, db.Len(), 1000-sample)
			assert.Less(t, db.Len(), 1000-sample/2)
		}
	}
}

func TestOnChangeHearsOfExpiryFlushAndSwap(t *testing.T) {
	ks, db, other := newKeyspace(t)
	var events []string
	ks.OnChange = func(db *DB, name []byte, event Event) {
		events = append(events, fmt.Sprintf("%d %s %s", db.ID(), event, name))
	}
	for name, meet := range map[string]func(){
		"find":   func() { db.Find([]byte("find"), ToInspect) },
		"set":    func() { db.Remove(set(db, "set", "v", KeepDeadline), false) },
		"scan":   func() { db.Scan(0, 10, nil) },
		"random": func() { db.Random() },
		"cron":   func() { ks.ExpireSome(1, always) },
	} {
		events = nil
		set(db, name, "v", epoch-1)
		meet()
		meet()
		assert.Equal(t, []string{"0 expired " + name}, events)
	}

	events, ks.Stats = nil, Stats{}
	fill(db, "k", 3, NoDeadline)
	ks.Swap(db, other)
	db.Flush(false) // it is empty now
	other.Flush(false)
	assert.Equal(t, []string{"0 swapdb ", "1 swapdb ", "1 flushdb "}, events)
	assert.EqualValues(t, 2+3, ks.Stats.Changes)
}

func TestPurposeDecidesWhatALookupCounts(t *testing.T) {
	for purpose, want := range map[Purpose]struct{ lookups, idle int }{ToRead: {1, 0}, ToWrite: {0, 0}, ToInspect: {1, 7}} {
		ks, db, _ := newKeyspace(t)
		ks.SetNow((1<<24 - 1) * 1000) // the clock is about to come round
		k := set(db, "k", "v", NoDeadline)
		ks.SetNow(ks.Now() + 7000)
		db.Find([]byte("k"), purpose)
		db.Find([]byte("missing"), purpose)
		assert.Equal(t, Stats{Hits: int64(want.lookups), Misses: int64(want.lookups)}, ks.Stats)
		assert.Equal(t, want.idle, ks.IdleSeconds(k))
	}
}
