package resp

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func replyIn(wire string) (Reply, error) { return ReadReply(bufio.NewReader(strings.NewReader(wire))) }

const everyKind = "\n*5\r\n+OK\r\n-ERR no\r\n:1\r\n$4\r\na\r\nb\r\n$-1\r\n"

var badReplies = []string{
	"", "\n", "HTTP/1.1 400\r\n", "x-1\r\n", "$-2\r\n", "$5\r\nab", "$1\r\nab\r\n", "$4194305\r\n", "*65\r\n", "*1\r\n*1\r\n:1\r\n", "*2\r\n:1\r\n",
}

func TestReadReply(t *testing.T) {
	got, err := replyIn(everyKind)
	require.NoError(t, err)
	assert.Equal(t, []Reply{{Text: "OK"}, {Failed: true, Text: "ERR no"}, {Text: "1"}, {Text: "a\r\nb"}, {}}, got.Elems)

	for _, bad := range append(badReplies, "+"+strings.Repeat("a", 5000)+"\r\n") {
		_, err := replyIn(bad)
		assert.Error(t, err, "%.20q", bad)
	}
}

// checkReply holds ReadReply to this: it does not matter how the bytes come, a reply ends where it seems
// to, and what a Writer writes is read as it was.
func checkReply(t *testing.T, wire string) {
	rest := strings.NewReader(wire)
	got, gotErr := ReadReply(bufio.NewReader(iotest.OneByteReader(rest)))
	want, err := replyIn(wire)
	require.Equal(t, err, gotErr)
	if err == nil {
		require.Equal(t, want, got)
		_, err = replyIn(wire[:len(wire)-rest.Len()-1])
		require.Error(t, err, "the last byte was not needed")
	}

	var w Writer
	w.Array(1)
	w.BulkString(wire)
	got, err = replyIn(string(w.Bytes()))
	require.NoError(t, err)
	require.Equal(t, wire, got.Elems[0].Text)
}

// Within and past the limit: A reply from another server
func TestTheLargestReply(t *testing.T) {
	for most, wire := range map[int]func(int) string{
		4 << 20: func(n int) string { return fmt.Sprintf("$%d\r\n%s\r\n", n, strings.Repeat("x", n)) },
		64:      func(n int) string { return fmt.Sprintf("*%d\r\n%s", n, strings.Repeat(":1\r\n", n)) },
	} {
		_, err := replyIn(wire(most))
		require.NoError(t, err)
		_, err = replyIn(wire(most + 1))
		assert.ErrorIs(t, err, errReply)
	}
}
