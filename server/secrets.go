package server

import (
	"bytes"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
)

// shown returns an argument as SLOWLOG and MONITOR may give it.
func shown(spec *command.Spec, args [][]byte, i int, failed bool) []byte {
	if isSecret(spec.Name, args, i, failed) {
		return []byte("(redacted)")
	}
	return args[i]
}

// isSecret goes by the look of a request and does not parse it, since a password in a malformed one
// is as secret as any. Redis's handlers each mark their own, as far as they get.
func isSecret(name string, args [][]byte, i int, failed bool) bool {
	after := func(keyword string, distance int) bool { return i > distance && command.Is(args[i-distance], keyword) }
	switch name {
	case "auth":
		return i >= 1
	case "hello":
		return after("auth", 1) || after("auth", 2) ||
			i >= 2 && !after("setname", 1) && !command.Is(args[i], "auth") && !command.Is(args[i], "setname")
	case "migrate":
		return after("auth", 1) || after("auth2", 1) || after("auth2", 2) || failed && after("auth", 2)
	case "acl|setuser", "acl|getuser", "acl|deluser":
		return i >= 2
	case "config|set":
		return i >= 3 && (isSecretSetting(args[i-1]) || failed && i%2 == 1)
	case "command|getkeys", "command|getkeysandflags":
		return i > 2 && maySaySecrets(args[2])
	case "acl|dryrun":
		return i > 3 && maySaySecrets(args[3])
	}
	return false
}

func maySaySecrets(name []byte) bool {
	return slices.ContainsFunc(strings.Fields("auth hello migrate acl config"), func(s string) bool { return command.Is(name, s) })
}

func isSecretSetting(name []byte) bool {
	return bytes.HasSuffix(bytes.ToLower(name), []byte("pass")) || command.Is(name, "masterauth") || command.Is(name, "masteruser")
}
