// Package memory tests the limits on memory through the server's sockets: eviction,
// defragmentation, lazy freeing, clients' buffers, and the commands that report on them.
//
// Background work runs between the loop's turns. A short pipeline is run in one turn, so an
// INFO at its end shows what a command has left to the background, however fast that is.
package memory
