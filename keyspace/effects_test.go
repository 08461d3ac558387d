package keyspace

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/scalar"
)

// taken returns the words of the effects, without their framing.
func taken(ks *Keyspace) string {
	var words []string
	for word := range strings.FieldsSeq(string(ks.Effects.Take())) {
		if word[0] != '*' && word[0] != '$' {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func TestEffectsAreEncodedAsRequests(t *testing.T) {
	ks, _, db := newKeyspace(t)
	record := func() {
		effect := db.Effect("RPUSH", 3)
		effect.Add(scalar.Text([]byte("k")), scalar.Int(-7))
		effect.AddAll([][]byte{{}})
	}
	record()
	assert.Empty(t, ks.Effects.Take(), "they are not wanted")

	ks.Effects.Wanted = true
	record()
	ks.Effects.DropBuffer() // which must keep what is yet to be taken
	assert.Equal(t, "*2\r\n$6\r\nSELECT\r\n$1\r\n1\r\n"+"*4\r\n$5\r\nRPUSH\r\n$1\r\nk\r\n$2\r\n-7\r\n$0\r\n\r\n", string(ks.Effects.Take()))
	assert.Empty(t, ks.Effects.Take())
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		record()
		ks.Effects.Take()
	}))
}

func TestEffectsSelectADatabaseOnlyWhenTheyMust(t *testing.T) {
	ks, first, second := newKeyspace(t)
	ks.Effects.Wanted = true
	for _, db := range []*DB{first, first, second} {
		db.Effect("A", 0)
	}
	assert.Equal(t, "SELECT 0 A A SELECT 1 A", taken(ks))
	second.Effect("B", 0)
	ks.Effects.Restart()
	second.Effect("C", 0)
	assert.Equal(t, "B SELECT 1 C", taken(ks))
}

func TestExpiryIsRecordedAndWaitsDuringAReplay(t *testing.T) {
	for name, notice := range map[string]func(*DB){
		"Find":       func(db *DB) { db.Find([]byte("k"), ToRead) },
		"Set":        func(db *DB) { set(db, "k", "new", KeepDeadline) },
		"Scan":       func(db *DB) { db.Scan(0, 100, func(Key) {}) },
		"Random":     func(db *DB) { db.Random() },
		"ExpireSome": func(db *DB) { db.ks.ExpireSome(1, func() bool { return true }) },
	} {
		ks, _, db := newKeyspace(t)
		set(db, "k", "v", epoch-1)
		ks.Effects.Wanted, ks.Replaying = true, true
		notice(db)
		assert.Empty(t, taken(ks), name)
		ks.Replaying = false
		notice(db)
		assert.Equal(t, "SELECT 1 DEL k", taken(ks), name)
	}
}

func TestSnapshotShowsEachKeyOnceUntilItIsStopped(t *testing.T) {
	for _, count := range []int{0, 1, 32, 33, 130} {
		_, db, _ := newKeyspace(t)
		var want []string
		for i := range count {
			want = append(want, strconv.Itoa(i))
			set(db, want[i], "v", epoch-1+int64(i%3)) // a third have expired
		}
		for _, limit := range []int{1, 32, 40, 1000} {
			var got []string
			db.Snapshot(func(k Key) bool {
				got = append(got, string(k.Name()))
				return len(got) < limit
			})
			require.Len(t, got, min(count, limit))
			if limit > count {
				require.ElementsMatch(t, want, got)
			}
		}
	}
}
