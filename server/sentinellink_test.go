package server

import (
	"bufio"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/cluster/sentinel"
)

func TestReadLinkReply(t *testing.T) {
	read := func(wire string) (sentinel.Reply, error) {
		return readLinkReply(bufio.NewReader(strings.NewReader(wire)), true)
	}
	got, err := read("*5\r\n+OK\r\n-ERR no\r\n:1\r\n$4\r\na\r\nb\r\n$-1\r\n")
	assert.NoError(t, err)
	assert.Equal(t, []sentinel.Reply{{Text: "OK"}, {Failed: true, Text: "ERR no"}, {Text: "1"}, {Text: "a\r\nb"}, {}}, got.Elems)

	for _, bad := range []string{"", "\n", "HTTP/1.1 400\r\n", "$-2\r\n", "$5\r\nab", "$99999999999\r\n", "*99999999999\r\n",
		"*1\r\n*1\r\n:1\r\n", "*2\r\n:1\r\n", "+" + strings.Repeat("a", 5000) + "\r\n"} {
		_, err := read(bad)
		assert.Error(t, err, "%.20q", bad)
	}
}
