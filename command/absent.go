package command

import (
	"slices"
	"strings"
)

// IsAbsent reports whether name is that of a command of Redis 7.4 that Redglass lacks.
func IsAbsent(name string) bool {
	return slices.Contains(strings.Fields(absentCommands), strings.ToLower(name))
}

// absentCommands may be renamed by a hardened redis.conf or found in an AOF, and are
// then neither a typo nor damage.
const absentCommands = `asking cluster readonly readwrite restore-asking`
