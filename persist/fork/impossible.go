//go:build !linux || !(amd64 || arm64) || race

package fork

import (
	"errors"
	"io"
	"os"
	"time"
)

const supported = false

// A Child is never made in this build.
type Child struct {
	PID int
	child
}

type child interface {
	Progress() Progress
	Copied() int
	Recount()
	Kill()
	Wait() error
}

// An Output is never made in this build.
type Output struct {
	output
	caching Caching
}

type output interface {
	io.Writer
	KeyDone(rest time.Duration)
}

// Start fails.
func Start(*os.File, func(*Output)) (*Child, error) { return nil, errors.ErrUnsupported }

// Pipe is never called.
func Pipe() (out, in *os.File, err error) { return nil, nil, errors.ErrUnsupported }
