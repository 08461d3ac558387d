package tidy

import (
	"debug/dwarf"
	"debug/elf"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

var (
	cFile     = regexp.MustCompile(`^\w+\.[ch]$`)
	camelCase = regexp.MustCompile(`^[a-z]+[A-Z]\w*$|^[A-Z]{3}[A-Z][a-z]\w*$`)
	// Code spans that are said to be in a file of C.
	inCFile = regexp.MustCompile("((?:`\\w+`(?:,|,?\\s+and)?\\s+)+)in\\s+`(\\w+\\.[ch])`")
)

// isOfRedis reports whether a name has the form of one in Redis's source, and is not in ours.
func (r *review) isOfRedis(name string) bool {
	return cFile.MatchString(name) || camelCase.MatchString(name) && !r.declared[anywhere][name]
}

func redisRule() rule {
	var source sets
	return rule{"Redis's source", func(r *review) {
		if source == nil {
			source = sets{}
			addSourceOf(r.t, peer.Redis62, source)
			addSourceOf(r.t, peer.Redis74, source)
		}
		for _, name := range spans(r.Prose) {
			if r.isOfRedis(name) && source[name] == nil && !source[anywhere][name] {
				r.fault("neither our source nor Redis's has %s", name)
			}
		}
		for _, match := range inCFile.FindAllStringSubmatch(r.Prose, -1) {
			for _, name := range spans(match[1]) {
				if !source[match[2]][name] {
					r.fault("Redis's %s does not define %s", match[2], name)
				}
			}
		}
	}, []string{"`skiplist.c`", "`zslInsertAll`", "`zslInsert` in `dict.c`"}}
}

// addSourceOf adds the functions, variables and types of each file, from the server's debugging information.
func addSourceOf(t *testing.T, release peer.Release, source sets) {
	program, err := elf.Open(release.Need(t, "bin/redis-server"))
	if err != nil {
		t.Skip("skipped: ", err) // it is another system's
	}
	defer program.Close()
	data, err := program.DWARF()
	require.NoError(t, err)

	var files []*dwarf.LineFile
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		require.NoError(t, err)
		if entry == nil {
			return
		}
		if entry.Tag == dwarf.TagCompileUnit {
			lines, err := data.LineReader(entry)
			require.NoError(t, err)
			if files = nil; lines != nil {
				files = lines.Files()
			}
			continue
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		if i, has := entry.Val(dwarf.AttrDeclFile).(int64); has && int(i) < len(files) && files[i] != nil {
			source.add(path.Base(files[i].Name), name)
		}
		entries.SkipChildren()
	}
}
