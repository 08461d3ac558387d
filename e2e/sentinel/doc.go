// Package sentinel tests sentinels as processes, by themselves and beside those of Redis 7.4. The
// primaries and replicas are of the kind that rig.DataNodes names.
package sentinel
