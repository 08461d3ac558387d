package command

import (
	"bytes"
	"fmt"
	"strings"
)

// An Error is an error reply. Its first word is a code that clients act on.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf returns an Error with the code ERR. As in Redis, it drops any line breaks at the end.
func Errorf(format string, args ...any) Error {
	return Error("ERR " + strings.TrimRight(fmt.Sprintf(format, args...), "\r\n"))
}

// Errors that many commands give. Programs match their words, so they are
// Redis's.
const (
	ErrSyntax Error = "ERR syntax error"

	errWrongType   Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	errNotInt      Error = "ERR value is not an integer or out of range"
	errNotFloat    Error = "ERR value is not a valid float"
	errNotPositive Error = "ERR value is out of range, must be positive"
	errOverflow    Error = "ERR increment or decrement would overflow"
	errNotFinite   Error = "ERR increment would produce NaN or Infinity"
	errNoSuchKey   Error = "ERR no such key"
	errNumKeys     Error = "ERR numkeys should be greater than 0"
	errLimit       Error = "ERR LIMIT can't be negative"
)

// ArityError says that the command was given too many arguments, or too few.
func (s *Spec) ArityError() Error {
	return Errorf("wrong number of arguments for '%s' command", s.Name)
}

func (s *Spec) expireTimeError() Error { return Errorf("invalid expire time in '%s' command", s.Name) }

// Quote returns as much of an argument as Redis repeats in an error: up to any
// zero byte.
func Quote(arg []byte) []byte {
	text, _, _ := bytes.Cut(arg, []byte{0})
	return text
}
