// Package sentinel tests sentinels as processes, by themselves and beside those of Redis 7.4.
package sentinel
