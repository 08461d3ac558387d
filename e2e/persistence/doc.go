// Package persistence tests the RDB file and the AOF in everyday use: the commands,
// start-up, and exchanging files with Redis and Valkey.
//
// A *history* is a list of commands that leaves every kind of value behind. A *digest* is
// all that a client can read from a server, and two servers hold the same data if their
// digests are equal.
//
// The folder testdata has files that were written by each release. They are never
// changed: what users have stored must load for good.
package persistence
