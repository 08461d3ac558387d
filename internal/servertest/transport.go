package servertest

import "testing"

// A Transport is one of the two ways in which bytes reach the event loop.
type Transport string

// The transports. On a system without epoll, both mean goroutines.
const (
	Epoll      Transport = "epoll"
	Goroutines Transport = "goroutines"
)

// Settings choose the transport, on the command line.
func (tr Transport) Settings() []string {
	if tr == Goroutines {
		return []string{"--io-threads", "2"}
	}
	return []string{"--io-threads", "1"}
}

// EachTransport runs test once over each transport, as subtests.
func EachTransport(t *testing.T, test func(t *testing.T, tr Transport)) {
	t.Helper()
	for _, tr := range []Transport{Epoll, Goroutines} {
		t.Run(string(tr), func(t *testing.T) { test(t, tr) })
	}
}
