package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScanReplyFindsTheEnd(t *testing.T) {
	for reply, words := range map[string]string{
		"+OK\r\n":                              "+OK",
		":-12\r\n":                             ":-12",
		"$0\r\n\r\n":                           "$",
		"$-1\r\n":                              "$-1",
		"$6\r\na\r\n-b:\r\n":                   "$a\r\n-b:",
		"*0\r\n":                               "*0",
		"%1\r\n+a\r\n,1.5\r\n":                 "%1 +a ,1.5",
		"*-1\r\n":                              "*-1",
		"*2\r\n*2\r\n:1\r\n$-1\r\n$1\r\nx\r\n": "*2 *2 :1 $-1 $x",
	} {
		assert.Equal(t, len(reply), scanReplies([]byte(reply+"+next\r\n"), 1), "%q", reply)
		assert.Equal(t, words, string(appendWords(nil, []byte(reply))))
		for cut := range len(reply) {
			assert.Equal(t, incomplete, scanReplies([]byte(reply[:cut]), 1), "%q", reply[:cut])
		}
	}
}

func TestScanReplyRefuses(t *testing.T) {
	for _, reply := range []string{
		"-ERR no\r\n", "*2\r\n:1\r\n-ERR no\r\n", "_\r\n", "\r\n+OK\r\n", "+OK\rx", "$\r\n\r\n", "$x\r\n", "$-2\r\n",
		"$1\r\nab\r\n", "*" + strings.Repeat("9", 19) + "\r\n",
	} {
		assert.Equal(t, refused, scanReplies([]byte(reply), 1), "%q", reply)
	}
}
