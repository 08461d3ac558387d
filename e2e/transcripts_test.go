package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/docpage"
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
	eachTranscript(t, func(t *testing.T, script transcript.Transcript) { script.ReplayOnRedis(t) })
}

func eachSessionInTheDocs(t *testing.T, wanted func(*transcript.Transcript) bool, test func(*testing.T, *transcript.Transcript)) {
	found := 0
	for _, page := range docpage.All(t) {
		sessions, err := transcript.OnPage(page)
		require.NoError(t, err)
		for _, session := range sessions {
			if wanted(session) {
				found++
				t.Run(fmt.Sprint(page.File, ":", session.Steps[0].Line), func(t *testing.T) { test(t, session) })
			}
		}
	}
	require.Positive(t, found, "no page has such a redis-cli block")
}

func TestExamplesInTheDocs(t *testing.T) {
	eachSessionInTheDocs(t,
		func(*transcript.Transcript) bool { return true },
		func(t *testing.T, session *transcript.Transcript) { session.Replay(t, servertest.Epoll) })
}

func TestAnswersAreTrueOfRedis(t *testing.T) {
	eachSessionInTheDocs(t,
		func(session *transcript.Transcript) bool { return session.IsAnswer && session.SuitsRedis() },
		func(t *testing.T, session *transcript.Transcript) { session.ReplayOnRedis(t) })
}

func TestMisconceptionsAreCheckedOnRedis(t *testing.T) {
	eachSessionInTheDocs(t,
		func(session *transcript.Transcript) bool { return session.File == "docs/guide/misconceptions.md" },
		func(t *testing.T, session *transcript.Transcript) {
			require.True(t, session.SuitsRedis())
			for _, step := range session.Steps {
				require.False(t, step.RedglassOnly, "line %d", step.Line)
			}
			session.ReplayOnRedis(t)
		})
}
