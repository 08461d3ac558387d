// Package aof is the append-only file: the effect of every change, in order, so that
// replaying it brings the data back. Its counterpart is aof.c in Redis 6.2.
//
// # Format
//
// The file holds commands just as a client sends them. It may start with a *preamble*,
// which is a snapshot in the format of package rdb:
//
//	+----------------------+------------------------------------------------+
//	| REDIS0011 ... FF crc | *2\r\n$4\r\nINCR\r\n$1\r\nk\r\n  *3\r\n$3 ... |
//	+----------------------+------------------------------------------------+
//
// A line that starts with # is a remark. MULTI and EXEC enclose commands that count all
// together or not at all.
//
// A Log appends to the file (log.go) and a Scanner reads it back (scan.go). A Rewriter
// writes the data as it is now in as few commands as it can (rewrite.go). Redis 7 spreads
// its AOF over several files, which a manifest lists (manifest.go).
package aof
