package cache_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/docpage"
)

func TestExerciseAbsentRows(t *testing.T) {
	w, _ := withClock(t)
	c := w.open(cache.Options{})
	for range 100 {
		w.expectError(c, "ghost", cache.ErrNotFound)
	}
	found := fmt.Sprintln("queries for one id, 100 times:", w.db.loads.Swap(0))
	for i := range 100 {
		w.expectError(c, fmt.Sprint("ghost", i), cache.ErrNotFound)
	}
	found += fmt.Sprintln("queries for 100 ids:", w.db.loads.Load())
	found += fmt.Sprintln("keys in the cache:", must(w.do("DBSIZE").AsInt64()))

	w.db.set("ghost", "here")
	_, err := c.Get(t.Context(), "ghost")
	docpage.CheckAnswer(t, found+fmt.Sprintln("a read after the insert:", err))
}

func TestExerciseASlowReader(t *testing.T) {
	var found strings.Builder
	for _, c := range []struct {
		name     string
		strategy cache.Strategy
	}{
		{"update, then delete", cache.UpdateThenDelete{}},
		{"delayed double delete", cache.DelayedDelete{Delay: time.Millisecond, Double: true}},
		{"leases", cache.Leases{}},
	} {
		w, _ := withClock(t)
		w.strategy = c.strategy
		w.db.set("price", "100")
		reader, writer := w.open(cache.Options{NoSingleLoader: true}), w.open(cache.Options{})

		stalled, resume := w.db.stallNext(t)
		slowRead := getLater(t.Context(), reader, "price")
		<-stalled
		w.write(writer, "price", "101")
		require.NoError(t, writer.Close()) // which waits for a delayed delete
		resume()
		fmt.Fprintf(&found, "%-22s the slow reader gets %s, ", c.name, slowRead())
		fmt.Fprintln(&found, "and the next gets", must(reader.Get(t.Context(), "price")))
	}
	docpage.CheckAnswer(t, found.String())
}
