// Package limits tests the server at its edges: with extreme and malformed arguments to every command
// and setting, and on each side of the limits in docs/limits.md that no other test reaches.
//
// The sweeps are short, and the same each time. For a long one that prints each request first:
//
//	go test ./e2e/limits -run TestEvery -timeout 0 -rounds 50 -depth 10 -seed 7 -requests
package limits
