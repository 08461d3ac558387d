package resp

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"
	"pgregory.net/rapid"
)

var roomy = Limits{MaxBulkLen: 1 << 20}

func texts(args [][]byte) (all []string) {
	for _, arg := range args {
		all = append(all, string(arg))
	}
	return all
}

func drain(r *Reader, limits Limits) (requests [][]string, _ error) {
	for {
		args, err := r.Next(nil, limits)
		if len(args) == 0 {
			return requests, err
		}
		requests = append(requests, texts(args))
	}
}

// readPieces feeds the pieces as a server does, which reuses their memory after Keep.
func readPieces(limits Limits, pieces ...[]byte) (all [][]string, _ error) {
	var r Reader
	for _, piece := range pieces {
		lent := bytes.Clone(piece)
		r.Feed(lent)
		requests, err := drain(&r, limits)
		if all = append(all, requests...); err != nil {
			return all, err
		}
		r.Keep()
		clear(lent)
	}
	return all, nil
}

// drawPipeline returns requests of both kinds, and what redcon reads in them.
func drawPipeline(t *rapid.T) (wire []byte, requests [][]string) {
	sizes := rapid.SampledFrom([]int{0, 1, 2, 9, 10, 99, 100})
	for range rapid.IntRange(1, 5).Draw(t, "requests") {
		if rapid.Bool().Draw(t, "inline") {
			wire = append(wire, rapid.StringMatching(`[a-z]{1,4}( +[a-z0-9*]{1,4}| "[a-z][a-z ]?"){0,3}\r?\n`).Draw(t, "line")...)
			continue
		}
		count := rapid.IntRange(1, 11).Draw(t, "count")
		wire = redcon.AppendArray(wire, count)
		for range count {
			size := sizes.Draw(t, "size")
			wire = redcon.AppendBulk(wire, rapid.SliceOfN(rapid.SampledFrom([]byte("a1*$\r\n\x00")), size, size).Draw(t, "arg"))
		}
	}
	for rest := wire; len(rest) > 0; {
		complete, args, _, left, err := redcon.ReadNextCommand(rest, nil)
		require.NoError(t, err)
		require.True(t, complete)
		requests, rest = append(requests, texts(args)), left
	}
	return wire, requests
}

func TestAgreesWithRedconAtEverySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wire, want := drawPipeline(t)
		for cut := range wire {
			got, err := readPieces(roomy, wire[:cut], wire[cut:])
			if err != nil || !slices.EqualFunc(want, got, slices.Equal) {
				t.Fatalf("cut at %d: %q, %v; want %q", cut, got, err, want)
			}
		}
	})
}

func TestUnreadKeepAndShrinkLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wire, want := drawPipeline(t)
		var r Reader
		var got [][]string
		for piece := range slices.Chunk(wire, rapid.IntRange(1, 60).Draw(t, "piece")) {
			r.Feed(piece)
			for range rapid.IntRange(0, 2).Draw(t, "reads") {
				if args, _ := r.Next(nil, roomy); len(args) > 0 {
					got = append(got, texts(args))
				}
			}
			if left := r.Buffered(); rapid.Bool().Draw(t, "look ahead") {
				_, err := drain(&r, roomy)
				require.NoError(t, err)
				r.Unread(left)
			}
			if rapid.Bool().Draw(t, "keep") {
				r.Keep()
				clear(piece)
				if rapid.Bool().Draw(t, "shrink") {
					r.Shrink()
				}
			}
		}
		rest, err := drain(&r, roomy)
		require.NoError(t, err)
		require.Equal(t, want, append(got, rest...))
		require.Zero(t, r.Buffered())
	})
}

func TestMemoryFollowsWhatIsUnread(t *testing.T) {
	var r Reader
	turn := func(input string) {
		r.Feed([]byte(input))
		_, err := drain(&r, roomy)
		require.NoError(t, err)
		r.Keep()
	}
	turn("*1\r\n$4\r\nPING\r\n")
	assert.Zero(t, r.Capacity(), "a whole request is not copied")
	turn("*1\r\n$100000\r\n")
	assert.Less(t, r.Capacity(), 100, "a claim costs nothing")
	turn(strings.Repeat("x", 100_000) + "\r\nPI")
	require.Greater(t, r.Capacity(), 100_000)
	r.Shrink()
	assert.Less(t, r.Capacity(), 100)
	assert.Equal(t, len("PI"), r.Buffered())
}

func TestALongArgumentCanBeReadIntoItsPlace(t *testing.T) {
	value := strings.Repeat("0123456789", 300_000)
	wire := []byte("*2\r\n$3000000\r\n" + value + "\r\n$1\r\nx\r\nPING\r\n")
	var (
		r        Reader
		requests [][]string
		inPlace  int
	)
	for len(wire) > 0 {
		room := r.Room()
		if room == nil {
			room = make([]byte, 1000)
		} else {
			inPlace += min(len(room), 70_000)
		}
		n := copy(room[:min(len(room), 70_000)], wire)
		wire = wire[n:]
		r.Feed(room[:n])
		more, err := drain(&r, Limits{MaxBulkLen: len(value)})
		require.NoError(t, err)
		requests = append(requests, more...)
		r.Keep()
	}
	assert.True(t, slices.EqualFunc([][]string{{value, "x"}, {"PING"}}, requests, slices.Equal))
	assert.Greater(t, inPlace, len(value)*9/10)
	assert.Nil(t, r.Room())
}

func TestALargeArgumentTakesLittleMoreThanItsSize(t *testing.T) {
	for size := 100_000; size < 1<<20; size += size / 7 {
		var r Reader
		for piece := range slices.Chunk(redcon.AppendBulk(redcon.AppendArray(nil, 1), make([]byte, size)), 1000) {
			r.Feed(piece)
			require.Less(t, r.Capacity(), size+size/7)
			_, err := drain(&r, roomy)
			require.NoError(t, err)
			r.Keep()
		}
	}
}

// Within and past the limit: One argument
// Within and past the limit: Arguments in a request
// Within and past the limit: An inline request that has not ended
// Within and past the limit: A length that has not ended
// Within and past the limit: Arguments in a request, before AUTH
// Within and past the limit: One argument, before AUTH
func TestLimitsAndMalformedInput(t *testing.T) {
	stranger, long := Limits{MaxBulkLen: 1 << 20, Unauthenticated: true}, strings.Repeat("1", maxLineLen)
	for _, c := range []struct {
		wire   string
		limits Limits
		want   error
	}{
		{"*0\r\n*-1\r\n\r\n \n", roomy, nil},
		{"*2147483647\r\n", roomy, nil},
		{"*2147483648\r\n", roomy, ProtocolError("invalid multibulk length")},
		{"*\r\n$1\r\n", roomy, ProtocolError("invalid multibulk length")},
		{"*01\r\n$1\r\n", roomy, ProtocolError("invalid multibulk length")},
		{"*1\r\n:1\r\na\r\n", roomy, ProtocolError("expected '$', got ':'")},
		{"*1\r\n$-2\r\n\r\n", roomy, ProtocolError("invalid bulk length")},
		{"*1\r\n$:\r\n\r\n", roomy, ProtocolError("invalid bulk length")},
		{"*1\r\n$1:\r\n\r\n", roomy, ProtocolError("invalid bulk length")},
		{"*1\r\n$1048576\r\n", roomy, nil},
		{"*1\r\n$1048577\r\n", roomy, ProtocolError("invalid bulk length")},
		{"*10\r\n$16384\r\n", stranger, nil},
		{"*11\r\n", stranger, ProtocolError("unauthenticated multibulk length")},
		{"*1\r\n$16385\r\n", stranger, ProtocolError("unauthenticated bulk length")},
		{"GET 'a\r\n", roomy, ProtocolError("unbalanced quotes in request")},
		{long, roomy, nil},
		{long + "1", roomy, ProtocolError("too big inline request")},
		{"*" + long[1:], roomy, nil},
		{"*1\r\n$" + long[1:], roomy, nil},
		{"*" + long, roomy, ProtocolError("too big mbulk count string")},
		{"*1\r\n$" + long, roomy, ProtocolError("too big bulk count string")},
	} {
		wire := []byte("PING\n" + c.wire)
		for _, size := range []int{len(wire), 1 + len(wire)/100} {
			requests, err := readPieces(c.limits, slices.Collect(slices.Chunk(wire, size))...)
			assert.Equal(t, c.want, err, "%.40q", c.wire)
			assert.Equal(t, [][]string{{"PING"}}, requests, "%.40q", c.wire)
		}
	}
}

// Each call is given no room for arguments, so going over them again allocates, as
// does copying the input again.
func TestWorkIsLinearInALongRequest(t *testing.T) {
	const count = 1_000_000
	wire := append(redcon.AppendArray(nil, count), strings.Repeat("$1\r\na\r\n", count)...)
	var r Reader
	var args [][]byte
	var before, now runtime.MemStats
	runtime.ReadMemStats(&before)
	for i, piece := range slices.Collect(slices.Chunk(wire, 1001)) {
		r.Keep()
		r.Feed(piece)
		args, _ = r.Next(nil, roomy)
		if i%100 == 0 {
			runtime.ReadMemStats(&now)
			require.Less(t, now.TotalAlloc-before.TotalAlloc, uint64(400*count))
		}
	}
	assert.Equal(t, count, len(args))
}

// However input is cut, it gives the same requests and the same error.
// FuzzReader reads the same bytes as requests and as a reply.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{"*2\r\n$3\r\nGET\r\n$10\r\n0123456789\r\n", "a \"\\x41\" 'b'\r\n*0\r\n", "*1\r\n\r\n", "*1\r\n$-2\r\n", "*1\rx$1\rxa.."} {
		f.Add([]byte(seed), uint8(0))
	}
	for _, seed := range append(badReplies, everyKind) {
		f.Add([]byte(seed), uint8(2))
	}
	f.Fuzz(func(t *testing.T, wire []byte, size uint8) {
		wire = wire[:min(len(wire), maxLineLen)] // a longer line is refused only while it has no end
		want, wantErr := readPieces(roomy, wire)
		got, err := readPieces(roomy, slices.Collect(slices.Chunk(wire, 1+int(size)))...)
		require.Equal(t, wantErr, err)
		require.Equal(t, want, got)
		checkReply(t, string(wire))
	})
}
