// Package cluster tests cluster mode with real processes, tools and clients, alone and beside Redis 7.4.
//
// The flag -peer puts another release in Redis 7.4's place, and -namespaces adds a partition between
// network namespaces, which takes root:
//
//	go test ./e2e/cluster -run Mixed -peer valkey-9.1 -demote-theirs
//	go test ./e2e/cluster -run Partition -namespaces
package cluster
