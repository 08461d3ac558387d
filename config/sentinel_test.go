package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
)

func TestTheSentinelFlag(t *testing.T) {
	for args, port := range map[string]int{"--sentinel": 26379, "--sentinel --port 7": 7, "--port 7 --sentinel": 7, "--hz 9 --sentinel announce-port 1": 26379} {
		c, err := config.Load(strings.Fields(args), nil)
		require.NoError(t, err, args)
		assert.True(t, c.Sentinel, args)
		assert.Equal(t, port, c.Port, args)
		assert.Len(t, c.SentinelDirectives, strings.Count(args, "announce"), args)
	}
}
