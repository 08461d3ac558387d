package replication

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// pieces gives a text as a network might, a few bytes at a time.
type pieces struct {
	text io.Reader
	size int
}

func (p pieces) Read(b []byte) (int, error) { return p.text.Read(b[:min(len(b), p.size)]) }

// FuzzSnapshot takes the bytes for a snapshot, in both forms, and then for all that a primary sends.
func FuzzSnapshot(f *testing.F) {
	mark := strings.Repeat("ab", idLen/2)
	for _, seed := range []string{"", "REDIS0011" + mark[1:] + "c", "\n\n$3\r\nabcd", "$EOF:" + mark + "\r\nx" + mark, "-ERR no\r\n", "$-1\r\n"} {
		f.Add(seed, uint8(6))
	}
	f.Fuzz(func(t *testing.T, text string, piece uint8) {
		read := func(wire string) (snapshot string, size int64, err error) {
			r, size, err := openSnapshot(bufio.NewReader(pieces{strings.NewReader(wire), 1 + int(piece)}))
			if err != nil {
				return "", 0, err
			}
			var all strings.Builder
			_, err = io.Copy(&all, r)
			return all.String(), size, err
		}
		forms := map[int64]string{int64(len(text)): fmt.Sprintf("\n$%d\r\n%s*1\r\n", len(text), text)}
		if strings.Index(text+mark, mark) == len(text) { // a real mark is random
			forms[-1] = "\n$EOF:" + mark + "\r\n" + text + mark
		}
		for wantSize, wire := range forms {
			got, size, err := read(wire)
			require.NoError(t, err)
			require.Equal(t, text, got)
			require.Equal(t, wantSize, size)
		}

		if got, size, err := read(text); err == nil {
			require.Contains(t, text, "\n"+got)
			require.True(t, size == -1 || int64(len(got)) <= size)
		}
	})
}
