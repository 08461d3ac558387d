package scalar_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/scalar"
)

// connect speaks RESP2, in which a score arrives as the text that Redis printed.
// Sorted sets are skip lists, since the compact encoding turns -0 into 0.
func connect(t *testing.T) *redis.Client {
	addr := peer.Redis74.Serve(t, "--zset-max-listpack-entries", "0")
	client := redis.NewClient(&redis.Options{Addr: addr, Protocol: 2})
	t.Cleanup(func() { client.Close() })
	return client
}

// ask sends a short script for each input, all in one pipeline, and returns the
// last reply of each.
func ask[T any](t *testing.T, client *redis.Client, inputs []T, script func(redis.Pipeliner, T) *redis.Cmd) []string {
	pipe := client.Pipeline()
	var commands []*redis.Cmd
	for _, input := range inputs {
		pipe.Del(t.Context(), "k")
		commands = append(commands, script(pipe, input))
	}
	_, _ = pipe.Exec(t.Context()) // each command keeps its own error
	var replies []string
	for _, command := range commands {
		switch reply, err := command.Result(); {
		case err == nil:
			replies = append(replies, fmt.Sprint(reply))
		case redis.HasErrorPrefix(err, "increment would produce NaN or Infinity"):
			replies = append(replies, notFinite)
		default:
			require.Regexp(t, "^ERR .* not (a valid float|a float|an integer)", err.Error())
			replies = append(replies, refused)
		}
	}
	return replies
}

func askScores(t *testing.T, client *redis.Client, texts []string) []string {
	return ask(t, client, texts, func(pipe redis.Pipeliner, text string) *redis.Cmd {
		return pipe.Do(t.Context(), "ZINCRBY", "k", text, "m")
	})
}

// trickyTexts returns the corners, and random rows of the pieces of numbers.
func trickyTexts(r *rand.Rand) []string {
	pieces := []string{
		"0", "0", "1", "5", "17", "308", "324", "4932", "9223372036854775807", ".", ".", "-", "+", "e", "E-",
		"0x", "0X", "f", "p", "P-", "inf", "inity", "nan", " ", "\n", "\x00", "_",
	}
	texts := append([]string{}, integerCorners...)
	for _, c := range floatCorners {
		texts = append(texts, c.text)
	}
	for range 10_000 {
		var text string
		for range 1 + r.IntN(5) {
			text += pieces[r.IntN(len(pieces))]
		}
		texts = append(texts, text)
	}
	return texts
}

func TestReadersAgreeWithRedis(t *testing.T) {
	client, texts := connect(t), trickyTexts(rand.New(rand.NewPCG(1, 2)))
	scores := askScores(t, client, texts)
	integers := ask(t, client, texts, func(pipe redis.Pipeliner, text string) *redis.Cmd {
		return pipe.Do(t.Context(), "INCRBY", "k", text)
	})
	// A bound is right if the range from it to itself holds the score that we read.
	counts := ask(t, client, texts, func(pipe redis.Pipeliner, text string) *redis.Cmd {
		f, _ := scalar.ParseBound([]byte(text))
		pipe.Do(t.Context(), "ZADD", "k", strconv.FormatFloat(f, 'x', -1, 64), "m")
		return pipe.Do(t.Context(), "ZCOUNT", "k", text, text)
	})
	for i, text := range texts {
		f, ok := scalar.ParseFloat([]byte(text))
		require.Equal(t, scores[i] != refused, ok, "score %.30q", text)
		if ok {
			require.Equal(t, respell(t, scores[i]), printed(f, ok), "score %.30q", text)
		}
		_, ok = scalar.ParseBound([]byte(text))
		require.Equal(t, map[bool]string{true: "1", false: refused}[ok], counts[i], "bound %.30q", text)
		_, ok = scalar.ParseInt([]byte(text))
		require.Equal(t, integers[i] != refused, ok, "integer %.30q", text)
	}
}

func respell(t *testing.T, score string) string {
	f, err := strconv.ParseFloat(score, 64)
	require.NoError(t, err)
	return printed(f, true)
}

func TestCornersPrintAsInRedis(t *testing.T) {
	var texts, want []string
	for _, c := range floatCorners {
		texts, want = append(texts, c.text), append(want, c.score)
	}
	require.Equal(t, want, askScores(t, connect(t), texts))
}

// Where Grisu2 finds other digits, the two texts must still be the same double.
func TestAppendFloatAgreesWithRedis(t *testing.T) {
	const samples = 5000
	client, r := connect(t), rand.New(rand.NewPCG(3, 4))
	for _, kind := range []struct {
		name     string
		perMille int // how many may differ
		generate func() float64
	}{
		{"integers", 0, func() float64 { return float64(r.Int64() >> (1 + r.IntN(63))) }},
		{"prices", 0, func() float64 { return float64(r.IntN(1e8)) / 100 }},
		{"short decimals", 5, func() float64 { return float64(r.IntN(1e9)-5e8) / math.Pow10(r.IntN(16)) }},
		{"microsecond times", 5, func() float64 { return float64(17e14+r.Int64N(1e14)) / 1e6 }},
		{"from 0 to 1", 5, r.Float64},
		{"any bits", 5, func() float64 { return math.Float64frombits(r.Uint64N(0x7ff << 52)) }},
	} {
		var ours []string
		for range samples {
			ours = append(ours, printed(kind.generate(), true))
		}
		differ := 0
		for i, theirs := range askScores(t, client, ours) {
			if theirs != ours[i] {
				differ++
				require.Equal(t, respell(t, theirs), ours[i])
				require.NotEqual(t, digitsOf(theirs), digitsOf(ours[i]), "the same digits must be laid out alike")
			}
		}
		t.Logf("%s: %d of %d differ", kind.name, differ, samples)
		require.LessOrEqual(t, differ, samples*kind.perMille/1000, kind.name)
	}
}

func digitsOf(score string) string {
	mantissa, _, _ := strings.Cut(score, "e")
	return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
}

func TestLongDoubleAgreesWithRedis(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("skipped: Redis's long double has 80 bits only on x86")
	}
	r := rand.New(rand.NewPCG(5, 6))
	number := func() string {
		text := fmt.Sprintf("%d.%0*d", int64(r.Uint64())>>r.IntN(64), r.IntN(21), r.Uint64()>>r.IntN(64))
		if r.IntN(4) == 0 {
			text += fmt.Sprint("e", r.IntN(80)-40)
		}
		return text
	}
	var sums [][2]string
	for _, c := range sumCorners {
		sums = append(sums, [2]string{c.x, c.y})
	}
	for _, text := range trickyTexts(r) {
		sums = append(sums, [2]string{"1", text}, [2]string{number(), number()})
	}
	for i, want := range ask(t, connect(t), sums, func(pipe redis.Pipeliner, sum [2]string) *redis.Cmd {
		pipe.Set(t.Context(), "k", sum[0], 0)
		return pipe.Do(t.Context(), "INCRBYFLOAT", "k", sum[1])
	}) {
		require.Equal(t, want, incrByFloat(sums[i][0], sums[i][1]), "%.50q", sums[i])
	}
}
