package aof

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/textfile"
	"github.com/redglass/redglass/resp"
)

// ManifestSuffix follows appendfilename in the name of a manifest.
const ManifestSuffix = ".manifest"

// ParseManifest returns the files of an AOF of Redis 7, in the order in which to load
// them. Each line is pairs of words. The type is b for the base, which is a snapshot, i
// for an increment on it, and h for a file that is only waiting to be deleted:
//
//	file appendonly.aof.1.base.rdb seq 1 type b
//	file appendonly.aof.1.incr.aof seq 1 type i
func ParseManifest(text string) (files []string, _ error) {
	hasBase, lastSeq, listed := false, 0, map[string]bool{}
	for number, line := range textfile.Lines(text) {
		name, kind, seq, err := parseManifestLine(line)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", number, err)
		case kind == "h":
			continue
		case listed[name]:
			return nil, fmt.Errorf("line %d: %q is listed twice", number, name)
		case kind == "i" && seq <= lastSeq:
			return nil, fmt.Errorf("line %d: expected a seq above %d, since increments must be in order", number, lastSeq)
		case kind == "i":
			files, lastSeq = append(files, name), seq
		case kind == "b" && !hasBase:
			files, hasBase = slices.Insert(files, 0, name), true
		default:
			return nil, fmt.Errorf("line %d: the type must be i, h or, for one file only, b", number)
		}
		listed[name] = true
	}
	if len(files) == 0 {
		return nil, errors.New("it lists no file")
	}
	return files, nil
}

func parseManifestLine(line string) (name, kind string, seq int, _ error) {
	words, ok := resp.SplitArgs([]byte(line))
	if !ok || len(words)%2 != 0 {
		return "", "", 0, errors.New("expected names and their values")
	}
	for pair := range slices.Chunk(words, 2) {
		switch strings.ToLower(string(pair[0])) {
		case "file":
			name = string(pair[1])
		case "seq":
			seq, _ = strconv.Atoi(string(pair[1]))
		case "type":
			kind = strings.ToLower(string(pair[1]))
		}
	}
	if name == "." || name != filepath.Base(name) || !filepath.IsLocal(name) {
		return "", "", 0, errors.New("expected the name of a file in the same directory")
	}
	return name, kind, seq, nil
}
