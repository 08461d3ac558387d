// Package operating tests what an operator uses: INFO, SLOWLOG, LATENCY, MONITOR, DEBUG and COMMAND.
//
// A test that runs onBoth runs on Redis 7.4 too, so what it expects is known to be what Redis does.
// One that has a pair sends both the same requests, and compares.
package operating
