package peer

import (
	"math/rand/v2"
	"net"
	"strconv"
	"time"
)

// FreePort returns a loopback port that nothing listens on. Redis cannot pick
// one itself: its port 0 means no TCP. The port is below those that the system
// hands out, or another test might be given it before the server has started.
// It is above every slot, so that a test can tell the two apart in a reply.
func FreePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(16_384 + rand.IntN(16_384))
		if err = claim(port); err == nil {
			return port, nil
		}
	}
	return "", err
}

// claim fails if a port is in use or has been claimed, by any process. A port looks unused while its server
// starts or restarts, so the UDP port of the same number is held as a lock, for longer than a test runs.
func claim(port string) error {
	const holdFor = 5 * time.Minute
	lock, err := net.ListenPacket("udp", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	time.AfterFunc(holdFor, func() { _ = lock.Close() })
	l, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	return l.Close()
}
