// Package e2e tests the whole server through its sockets.
//
// The transcripts in testdata show what each command does. They are replayed on
// Redglass, as are the examples in the docs, and on real Redis to prove them
// right. The Go tests cover what a transcript cannot: raw bytes, several
// clients, limits and shutting down. Random commands are in the package below,
// differential.
package e2e
