package aof_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/persist/aof"
)

var soundManifests = map[string][]string{
	"file appendonly.aof.1.base.rdb seq 1 type b\nfile appendonly.aof.1.incr.aof seq 1 type i\n": {"appendonly.aof.1.base.rdb", "appendonly.aof.1.incr.aof"},

	"\uFEFF# a remark\r\n\r\n  file a seq 1 type b  \r\n\r\nFILE b Seq 1 TYPE I":             {"a", "b"},
	"file c seq 2 type i\nfile old seq 9 type h\nfile a seq 7 type b\nfile b seq 3 type i\n": {"a", "c", "b"},
	"type i seq 1 file a startoffset 0 endoffset 10\n":                                       {"a"},
	"file \"my \\\"data\\\"\\xc3\\xa9\" seq 1 type b\nfile 'type' seq 1 type i\n":            {`my "data"é`, "type"},
}

var badManifests = map[string]string{
	"":                        "it lists no file",
	"file a seq 1 type h":     "it lists no file",
	"\nfile a seq 1 type":     "line 2: expected names and their values",
	`file "a seq 1 type b`:    "line 1: expected names and their values",
	"file a seq 1":            "the type must be",
	"file a seq 1 type x":     "the type must be",
	"seq 1 type b":            "in the same directory",
	"file . seq 1 type b":     "in the same directory",
	"file .. seq 1 type b":    "in the same directory",
	"file ../a seq 1 type b":  "in the same directory",
	"file /a seq 1 type b":    "in the same directory",
	"file a/b seq 1 type b":   "in the same directory",
	"file a seq first type i": "expected a seq above 0",

	"file a seq 1 type b\nfile b seq 2 type b": "line 2: the type must be",
	"file a seq 1 type b\nfile a seq 1 type i": `line 2: "a" is listed twice`,
	"file b seq 2 type i\nfile a seq 1 type i": "line 2: expected a seq above 2",
}

func TestManifests(t *testing.T) {
	for text, want := range soundManifests {
		files, err := aof.ParseManifest(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, files, text)
	}
	for text, want := range badManifests {
		_, err := aof.ParseManifest(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func checkManifest(t *testing.T, text string) {
	var files []string
	var err error
	assertAllocation(t, text, 128, func() { files, err = aof.ParseManifest(text) })
	require.Equal(t, err != nil, len(files) == 0)
	for i, name := range files {
		require.Equal(t, "dir", filepath.Dir(filepath.Join("dir", name)), "%q", name)
		require.Equal(t, i, slices.Index(files, name))
	}
}

func TestMutatedManifests(t *testing.T) {
	for text := range soundManifests {
		for i := range len(text) {
			checkManifest(t, text[:i])
			checkManifest(t, text[:i]+string([]byte{text[i] ^ 1})+text[i+1:])
		}
	}
}
