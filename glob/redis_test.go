package glob_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/internal/peer"
)

func connect(t *testing.T) *redis.Client {
	if runtime.GOARCH != "amd64" {
		t.Skip("skipped: Redis's ranges depend on whether C's char is signed")
	}
	client := redis.NewClient(&redis.Options{Addr: peer.Redis74.Serve(t)})
	t.Cleanup(func() { client.Close() })
	return client
}

func randomText(r *rand.Rand, alphabet string, maxLen int) string {
	b := make([]byte, r.IntN(maxLen+1))
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

func requireSameMatches(t *testing.T, match func(pattern, text []byte) bool, pattern string, texts, want []string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !match([]byte(pattern), []byte(text)) })
	if slices.Sort(want); !slices.Equal(want, got) {
		require.Equal(t, want, got, "pattern %q", pattern)
	}
}

func TestMatchAgreesWithKeys(t *testing.T) {
	client, r := connect(t), rand.New(rand.NewPCG(1, 2))
	var patterns, keys []string
	for _, c := range corners {
		patterns, keys = append(patterns, c.pattern), append(keys, c.text)
	}
	for range 200 {
		keys = append(keys, randomText(r, "aabzA*[]^-\\\x00\x7f\x80\xc3\xff", 3))
	}
	for range 5000 {
		patterns = append(patterns, randomText(r, "abz***?[[[]]^--\\\x00\x80\xff", 8))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for _, key := range keys {
		require.NoError(t, client.Set(t.Context(), key, "", 0).Err())
	}
	for _, pattern := range patterns {
		if pattern == "*" {
			continue // KEYS does not ask the matcher
		}
		want, err := client.Keys(t.Context(), pattern).Result()
		require.NoError(t, err)
		requireSameMatches(t, glob.Match, pattern, keys, want)
	}
}

func TestMatchFoldAgreesWithCommandList(t *testing.T) {
	client, r := connect(t), rand.New(rand.NewPCG(3, 4))
	names, err := client.CommandList(t.Context(), nil).Result()
	require.NoError(t, err)
	slices.Sort(names)
	for range 2000 {
		pattern := randomText(r, "sS*?\\", 1) + "[" + randomText(r, "aehEHZ_^---\\\x80\xfe\xff", 4) + "]" + randomText(r, "eE?", 1) + "*"
		want, err := client.CommandList(t.Context(), &redis.FilterBy{Pattern: pattern}).Result()
		require.NoError(t, err)
		requireSameMatches(t, glob.MatchFold, pattern, names, want)
	}
}
