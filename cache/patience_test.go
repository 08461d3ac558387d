package cache

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCommandsShareATimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type key struct{}
		p, ctx := &patience{timeout: 16 * time.Second}, context.WithValue(t.Context(), key{}, "trace")
		start, first := time.Now(), p.limit(ctx)
		assert.Equal(t, "trace", first.Value(key{}))

		time.Sleep(time.Second)
		assert.Equal(t, first.Done(), p.limit(ctx).Done())
		time.Sleep(time.Millisecond)
		later := p.limit(ctx)

		hurried, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		<-p.limit(hurried).Done()
		assert.Equal(t, 2001*time.Millisecond, time.Since(start))
		<-first.Done()
		assert.Equal(t, 16*time.Second, time.Since(start))
		<-later.Done()
		assert.Equal(t, 17001*time.Millisecond, time.Since(start))
	})
}
