package disk_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/persist/disk"
)

func TestAReaderShowsAnyRunOfBytesInOnePiece(t *testing.T) {
	file := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file) // never fails
	rapid.Check(t, func(t *rapid.T) {
		at, end := rapid.IntRange(0, 1000).Draw(t, "start"), len(file)-rapid.IntRange(0, 1000).Draw(t, "unread")
		r := disk.NewReader(bytes.NewReader(file), int64(at), int64(end))
		for at < end {
			n := min(rapid.SampledFrom([]int{70_000, 1, 9, 128 << 10, 300_000}).Draw(t, "wanted"), end-at)
			if n > len(r.Buffered()) {
				require.NoError(t, r.Fill(n))
			}
			require.GreaterOrEqual(t, len(r.Buffered()), n)
			require.True(t, bytes.HasPrefix(file[at:end], r.Buffered()))
			n = rapid.SampledFrom([]int{n, (n + 1) / 2}).Draw(t, "skipped")
			r.Skip(n)
			require.True(t, bytes.Equal(file[at:at+n], r.Since(int64(at))))
			at += n
			require.Equal(t, []int64{int64(at), int64(end - at)}, []int64{r.Offset(), r.Left()})
		}
	})
}

func TestAReaderOfMemoryHasItAllBuffered(t *testing.T) {
	r := disk.NewReader(strings.NewReader("a file"), 2, 6)
	r.Reset([]byte("bytes"))
	r.Skip(1)
	assert.Equal(t, "ytes", string(r.Buffered()))
	assert.Equal(t, []int64{1, 4}, []int64{r.Offset(), r.Left()})
}

func TestAFileThatHasShrunkIsNotAtItsEnd(t *testing.T) {
	r := disk.NewReader(strings.NewReader("short"), 1, 100)
	err := r.Fill(1)
	assert.EqualError(t, err, "reading at offset 5: unexpected EOF")
	assert.NotErrorIs(t, err, io.EOF)
	assert.Empty(t, r.Buffered())
}
