package persistence

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/server"
)

var release = flag.Bool("release", false, "add this version's files to testdata")

// Each folder in testdata has a form's file, and beside it the digest of its data.
func TestFilesOfEveryReleaseLoadWhole(t *testing.T) {
	if *release {
		addRelease(t)
	}
	digests, err := filepath.Glob("testdata/*/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, digests)
	stored := &folder{t: t, dir: "."}
	for _, name := range digests {
		var want digest
		require.NoError(t, json.Unmarshal([]byte(stored.read(name)), &want))
		name, file := strings.TrimSuffix(name, ".json"), aofFile
		if filepath.Ext(name) == ".rdb" {
			file = rdbFile
		}
		n := newFolder(t).withClock().write(file, stored.read(name)).start()
		assert.Equal(t, want, n.digest(), name)
		assert.NotContains(t, n.log(), "WARN", name)
	}
}

// addRelease writes the files that this version does not have yet. It never replaces one.
func addRelease(t *testing.T) {
	to := &folder{t: t, dir: filepath.Join("testdata", server.Version)}
	require.NoError(t, os.MkdirAll(to.dir, 0o750))
	// Tight limits let a small file have the large encodings.
	tight := strings.Fields("--set-max-intset-entries 8 --list-max-ziplist-size 4 --list-compress-depth 1 --stream-node-max-entries 2")
	for _, form := range forms {
		add := func(prefix, content string, data digest) {
			name := prefix + form.name + filepath.Ext(form.file)
			if _, err := os.Stat(to.path(name)); errors.Is(err, fs.ErrNotExist) {
				text, err := json.MarshalIndent(data, "", "\t")
				require.NoError(t, err)
				to.write(name, content).write(name+".json", string(text)+"\n")
			}
		}
		content, data := form.record(newFolder(t).withClock(), 12, tight...)
		add("", content, data)
		content, data = form.recordOthers(newFolder(t).withClock(), tight...)
		add("others-", content, data)
	}
}
