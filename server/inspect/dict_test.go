package inspect

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
)

// Within and past the limit: A bucket's chain
func TestALongChain(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	env := dict.NewEnv(mem, rand.New(rand.NewPCG(1, 2)))
	d := env.At(env.NewFor(128))
	for i := 0; d.Len() < 65; i++ {
		key := []byte(strconv.Itoa(i))
		if _, bucket := d.BucketOf(key); bucket != 0 {
			continue
		}
		d.Add(key, 0)
		v, err := (&request{count: 1}).dict(d, func(key []byte) string { return string(key) })
		require.NoError(t, err)
		first := v.Tables[0].Buckets[0]
		assert.Equal(t, [2]int{min(d.Len(), 64), max(d.Len()-64, 0)}, [2]int{len(first.Chain), first.More})
	}
}
