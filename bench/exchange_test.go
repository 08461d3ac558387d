package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommandOnTheWire(t *testing.T) {
	command := parseCommand("CMD a:{k}:{e} {K} {K+9}")
	assert.Equal(t, "*4\r\n$3\r\nCMD\r\n$12\r\na:00000095:7\r\n$2\r\n95\r\n$3\r\n104\r\n",
		string(command.append(nil, &draw{varKey: 95, varElement: 7})))
}

func TestEightDigits(t *testing.T) {
	for half := range uint32(10_000) {
		n := half*10_000 + 9_999 - half
		require.Equal(t, fmt.Sprintf("%08d", n), string(appendEightDigits(nil, n)))
	}
}

func TestChecksOfAReply(t *testing.T) {
	for _, c := range []struct {
		want, reply          string
		startsRight, matches bool
	}{
		{"+OK", "+OK\r\n", true, true},
		{"+OK", "$2\r\nOK\r\n", false, false},
		{":1", ":10\r\n", false, false},
		{":{K}", ":42\r\n", true, true},
		{":{K}", ":421\r\n", true, false},
		{":~", ":421\r\n", true, true},
		{":~", "+421\r\n", false, false},
		{"$v{k}", "$9\r\nv00000042\r\n", true, true},
		{"$v{k}", "$9\r\nv00000043\r\n", true, false},
		{"$v{k}", "$-1\r\n", false, false},
		{"$v?", "$2\r\nvx\r\n", true, true},
		{"$v?", "$1\r\nv\r\n", false, false},
		{"*2 $a $b", "*2\r\n$1\r\na\r\n$1\r\nb\r\n", true, true},
		{"*2 $a $b", "*2\r\n$1\r\nb\r\n$1\r\na\r\n", true, false},
		{"*2 $a $b", "*1\r\n$1\r\na\r\n", false, false},
	} {
		r := &request{parseExchange("CMD => " + c.want), draw{varKey: 42}}
		assert.Equal(t, c.startsRight, r.startsRight([]byte(c.reply)), "%+v", c)
		assert.Equal(t, c.matches, new(checker).matches(r, []byte(c.reply)), "%+v", c)
	}
}
