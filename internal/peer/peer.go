// Package peer finds and runs the real Redis and Valkey servers that tests and
// benchmarks compare Redglass with. The script .ci/install-peers installs them. It builds and runs Redglass too.
package peer

import (
	"fmt"
	"os"
	"path/filepath"
)

// A Release is one version of a real server, and the name of its folder.
type Release string

// The reference versions.
const (
	Redis62  Release = "redis-6.2"  // internals follow it
	Redis74  Release = "redis-7.4"  // behaviour follows it
	Redis88  Release = "redis-8.8"  // speed and memory are measured against it
	Valkey91 Release = "valkey-9.1" // and against it
)

// Path locates a file of the release, such as "bin/redis-cli" or
// "etc/redis.conf".
func (r Release) Path(file string) (string, error) {
	root := os.Getenv("REDGLASS_PEERS")
	if root == "" {
		root = filepath.Join(os.Getenv("HOME"), ".cache", "redglass", "peers")
	}
	path := filepath.Join(root, string(r), file)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed (run .ci/install-peers): %w", r, err)
	}
	return path, nil
}
