package slot

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/internal/peer"
)

func ExampleOf() {
	for _, key := range []string{"user:7", "{user:7}:cart", "user:8"} {
		fmt.Println(key, Of([]byte(key)))
	}
	// Output:
	// user:7 2780
	// {user:7}:cart 2780
	// user:8 15155
}

func TestTheCheckValueOfXMODEM(t *testing.T) {
	assert.Equal(t, uint16(0x31C3), crc16([]byte("123456789")))
}

func TestSlotsAreThoseOfRedis(t *testing.T) {
	port := peer.NeedPort(t)
	client := redis.NewClient(&redis.Options{Addr: peer.Redis74.Serve(t, "--cluster-enabled", "yes", "--cluster-port", port)})
	defer client.Close()
	rapid.Check(t, func(rt *rapid.T) {
		key := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("{}"))), 0, 30).Draw(rt, "key")
		want, err := client.ClusterKeySlot(t.Context(), string(key)).Result()
		require.NoError(rt, err)
		require.EqualValues(rt, want, Of(key))
	})
}

func TestOfPattern(t *testing.T) {
	for pattern, want := range map[string]bool{
		"{a}*": true, "x{a}?[b]": true, "plain": true, "{}": true, "": true,
		"*": false, "*{a}": false, "{a*}": false, "{a": true, "{a*": false, `\{a}`: false, "[{]a}": false, "{}*{a}": false,
	} {
		slot, shared := OfPattern([]byte(pattern))
		assert.Equal(t, want, shared, pattern)
		for _, key := range []string{"{a}", "{a}{b}", "x{a}}b", "plain", "{}", "{a"} {
			if shared && glob.Match([]byte(pattern), []byte(key)) {
				assert.Equal(t, Of([]byte(key)), slot, "%s and %s", pattern, key)
			}
		}
	}
}
