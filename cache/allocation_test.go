package cache_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/cache"
)

func TestALocalHitAllocatesNothing(t *testing.T) {
	w, _ := withClock(t)
	c := newCache(w, loadKettle, cache.Options{Local: eagerLocal})
	heat(t, c, "k")
	assert.Zero(t, testing.AllocsPerRun(1000, func() { _, _ = c.Get(t.Context(), "k") }))
}

func loadKettle(context.Context, string) (Product, error) { return Product{"kettle", 999}, nil }
