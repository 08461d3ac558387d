//go:build !amd64 && !arm64

package stopwatch

const counterName = ""

func counter() uint64 { return 0 }
