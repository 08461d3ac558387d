package eventloop

import (
	"crypto/tls"
	"log/slog"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// Within and past the limit: A TLS handshake
func TestHowLongAHandshakeMayTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, silent := net.Pipe()
		defer silent.Close()
		s := secureSocket{conn: tls.Server(ours, new(tls.Config)), g: &goroutines{loop: &Loop{log: slog.New(slog.DiscardHandler)}}}
		began := time.Now()
		assert.False(t, s.shakeHands())
		assert.Equal(t, 10*time.Second, time.Since(began))
	})
}
