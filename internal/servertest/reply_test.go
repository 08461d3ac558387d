package servertest

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepliesKeepTheirTypes(t *testing.T) {
	for wire, want := range map[string]string{
		"+OK\r\n":                         `+OK`,
		"-ERR no\r\n":                     `-ERR no`,
		":-1\r\n":                         `:-1`,
		"$4\r\na\r\nb\r\n":                `"a\r\nb"`,
		"$0\r\n\r\n":                      `""`,
		"$-1\r\n":                         `$-1`,
		"*-1\r\n":                         `*-1`,
		"_\r\n":                           `_`,
		"*0\r\n":                          `*[]`,
		"=6\r\ntxt:hi\r\n":                `=txt:hi`,
		"~2\r\n#t\r\n,inf\r\n":            `~[#t ,inf]`,
		"%1\r\n+k\r\n*2\r\n:1\r\n$-1\r\n": `%[+k *[:1 $-1]]`,
	} {
		in := bufio.NewReader(strings.NewReader(wire))
		reply, err := readReply(in)
		require.NoError(t, err, "%q", wire)
		assert.Equal(t, want, reply.String())
		_, err = readReply(in)
		assert.ErrorIs(t, err, io.EOF, "%q", wire)
	}
}

func TestBrokenRepliesAreNotMistakenForAClose(t *testing.T) {
	for _, wire := range []string{"+OK", "+OK\n", "\r\n", "$1\r\n", "$1\r\nab\r\n", "$-2\r\n", "*2\r\n:1\r\n", "?1\r\n"} {
		_, err := readReply(bufio.NewReader(strings.NewReader(wire)))
		require.Error(t, err, "%q", wire)
		assert.NotErrorIs(t, err, io.EOF, "%q", wire)
	}
}
