package peer

import (
	"net"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPortIsHandedOutOnce(t *testing.T) {
	port := NeedPort(t)
	runtime.GC()
	assert.Error(t, claim(port))

	server, err := net.Listen("tcp", "127.0.0.1:"+port)
	require.NoError(t, err)
	assert.NoError(t, server.Close())
}
