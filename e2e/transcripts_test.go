package e2e

import (
	"io/fs"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/transcript"
)

func eachTranscript(t *testing.T, test func(*testing.T, transcript.Transcript)) {
	files, err := fs.Glob(os.DirFS("."), "testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(path.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			script, err := transcript.Parse(file, string(text))
			require.NoError(t, err)
			require.NotEmpty(t, script.Steps)
			test(t, script)
		})
	}
}

func TestTranscripts(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		eachTranscript(t, func(t *testing.T, script transcript.Transcript) { script.Replay(t, tr) })
	})
}

func TestTranscriptsAreTrueOfRedis(t *testing.T) {
	eachTranscript(t, func(t *testing.T, script transcript.Transcript) {
		script.ReplayOnRedis(t, servertest.Dial(t, "tcp", peer.Redis74.Serve(t)))
	})
}

func TestExamplesInTheDocs(t *testing.T) {
	repository := os.DirFS("..")
	pages := []string{"README.md"}
	require.NoError(t, fs.WalkDir(repository, "docs", func(file string, _ fs.DirEntry, err error) error {
		if path.Ext(file) == ".md" {
			pages = append(pages, file)
		}
		return err
	}))
	commands := 0
	for _, page := range pages {
		text, err := fs.ReadFile(repository, page)
		require.NoError(t, err)
		script, err := transcript.ParseMarkdown(page, string(text))
		require.NoError(t, err)
		commands += len(script.Steps)
		t.Run(page, func(t *testing.T) { script.Replay(t, servertest.Epoll) })
	}
	require.Positive(t, commands, "no page has a redis-cli block")
}
