package aof

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Within and past the limit: A string in an RDB file or an AOF
func TestTheLongestString(t *testing.T) {
	within, past := parser{input: []byte("*1\r\n$2147483648\r\n")}, parser{input: []byte("*1\r\n$2147483649\r\n")}
	within.command(nil)
	assert.Equal(t, len(within.input)+2<<30+2, within.short, "it asks for the bytes")
	past.command(nil)
	assert.Equal(t, "expected a length", past.problem)
}
