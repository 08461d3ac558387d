package keyspace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExpectNeverGivesAStaleKey(t *testing.T) {
	name, long := []byte("k"), strings.Repeat("x", 40)
	for what, change := range map[string]func(db, other *DB, k Key){
		"nothing":   func(_, _ *DB, _ Key) {},
		"overwrite": func(db, _ *DB, _ Key) { set(db, "k", "b", KeepDeadline) },
		"grow":      func(db, _ *DB, _ Key) { set(db, "k", long, KeepDeadline) },
		"persist":   func(db, _ *DB, k Key) { db.SetDeadline(k, NoDeadline) },
		"remove":    func(db, _ *DB, k Key) { db.Remove(k, false); set(db, "j", "b", epoch) },
		"rename":    func(db, _ *DB, k Key) { db.Move(k, db, []byte("j")) },
		"flush":     func(db, _ *DB, _ Key) { db.Flush(false); db.Flush(false); set(db, "j", "b", epoch) },
		"swap":      func(db, other *DB, _ Key) { set(other, "k", "b", epoch); db.ks.Swap(db, other) },
		"expire":    func(db, _ *DB, _ Key) { db.ks.SetNow(epoch + 1) },
		"cron":      func(db, _ *DB, _ Key) { db.ks.SetNow(epoch + 1); db.ks.ExpireSome(1, always) },
		"rehash":    func(db, _ *DB, _ Key) { fill(db, "more", 100, NoDeadline) },
		"evict":     func(db, _ *DB, _ Key) { usePolicy(db.ks, allKeysLRU, 5); db.ks.Evict() },
	} {
		t.Run(what, func(t *testing.T) {
			ks, db, other := newKeyspace(t)
			k, p := set(db, "k", "a", epoch), ks.NewPrefetcher()
			lookup := p.Add(db, name)
			p.Run()
			p.Expect(lookup)
			_, known := db.recall(name)
			require.True(t, known, "the shortcut is in use")

			change(db, other, k)
			got, gotFound := db.Find(name, ToRead)
			p.Reset()
			want, wantFound := db.Find(name, ToRead)
			if require.Equal(t, wantFound, gotFound); wantFound {
				assert.Equal(t, want.entry.Ref(), got.entry.Ref())
				assert.Equal(t, db.record(want), db.record(got))
			}
		})
	}
}
