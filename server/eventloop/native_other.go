//go:build !linux

package eventloop

func newNativeTransport(l *Loop) (transport, error) { return newGoroutines(l), nil }

func queuedInKernel(int) int { return 0 }
