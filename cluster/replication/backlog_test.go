package replication

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheBacklogIsTheEndOfTheStream(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Int64Range(0, 1<<40).Draw(t, "first")
		b, stream, needed := newBacklog(first), []byte{}, first
		end := func() int64 { return first + int64(len(stream)) }
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				size := rapid.SampledFrom([]int{0, 1, 100, blockSize - 1, blockSize, 3 * blockSize}).Draw(t, "size")
				part := bytes.Repeat([]byte{byte(len(stream) % 251)}, size)
				b.add(part)
				stream = append(stream, part...)
			},
			"trim": func(t *rapid.T) {
				needed = rapid.Int64Range(needed, end()).Draw(t, "needed")
				b.trim(needed)
				require.Less(t, needed-b.start, int64(blockSize))
			},
			"": func(t *rapid.T) {
				from, limit := rapid.Int64Range(needed, end()).Draw(t, "from"), rapid.IntRange(0, 2*blockSize).Draw(t, "limit")
				require.True(t, b.reaches(from) && !b.reaches(end()+1) && !b.reaches(b.start-1))
				want := stream[from-first:]
				require.True(t, bytes.Equal(want[:min(limit, len(want))], b.read(nil, from, limit)))
			},
		})
	})
}

// The figure in history.go.
func TestWhoMayGoOnAfterAPromotion(t *testing.T) {
	b := history{id: "A", offset: 1000}
	b.branch("B")
	b.offset = 1500
	assert.True(t, b.passedThrough("A", 900) && b.passedThrough("A", 1000) && b.passedThrough("B", 1500))
	assert.False(t, b.passedThrough("A", 1200) || b.passedThrough("B", 1501) || b.passedThrough("C", 0))
	assert.False(t, new(newHistory(0)).passedThrough("", 0))
}

func TestAMarkIsFoundHoweverTheBytesCome(t *testing.T) {
	mark := strings.Repeat("0123456789", 4)[:idLen-1] + "!"
	for _, snapshot := range []string{"", "short", strings.Repeat(mark[:39], 100)} {
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
			var got bytes.Buffer
			_, err := got.ReadFrom(&markedReader{in: cut(strings.NewReader(snapshot + mark)), mark: []byte(mark)})
			require.NoError(t, err)
			assert.Equal(t, snapshot, got.String())
		}
	}
}
