package command

import (
	"slices"
	"strings"
)

// MayBeAbsent reports whether a file may name a command, or any subcommand of it, that this server
// lacks. A sentinel has none of these, and each release of Redis and Valkey adds to CLUSTER.
func MayBeAbsent(name string) bool {
	return slices.Contains([]string{"asking", "cluster", "readonly", "readwrite", "restore-asking"}, strings.ToLower(name))
}
