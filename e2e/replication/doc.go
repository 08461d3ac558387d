// Package replication tests primaries and replicas through their sockets: resyncs, expiry, waiting,
// changing places, and links that fail. A *tap* is a proxy that can cut or stall a link, and a *mock* is a
// primary that sends just the bytes that a test gives it.
//
// That a replica holds what its primary does after random commands, with real servers on either side, is
// tested in e2e/differential.
package replication
