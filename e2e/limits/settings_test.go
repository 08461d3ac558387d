package limits

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/servertest"
)

func (s *sweep) settings() map[string]string {
	all := map[string]string{}
	for name, value := range fields(s.watcher.Do("CONFIG", "GET", "*")) {
		all[name] = value.Text
	}
	return all
}

// live has the server use its settings: for each encoding, for eviction, in reports and in the cron.
func (s *sweep) live() {
	work := data()
	for line := range strings.SplitSeq("CONFIG SET maxmemory 1;SET k v;CONFIG SET maxmemory 64mb;INFO everything;DEBUG SLEEP 0.002", ";") {
		work = append(work, strings.Fields(line))
	}
	s.pipeline(work)
	s.watcher.Do("FLUSHALL")
}

func (s *sweep) setting(name string) {
	before := s.settings()
	usual := before[name]
	words := strings.Split(usual, " ")
	words[s.IntN(len(words))] = s.extreme()
	value := strings.Join(words, " ")

	announce([]string{"CONFIG", "SET", name, value})
	used := allocated()
	if s.watcher.Do("CONFIG", "SET", name, value).Kind == servertest.Error {
		require.Equal(s.t, before, s.settings(), "%s %.60q was refused", name, value)
		return
	}
	accepted := s.settings()[name]
	s.watcher.Check("+OK", "CONFIG", "REWRITE")
	stored, err := config.Load([]string{s.file}, nil)
	require.NoError(s.t, err, "%s %.60q", name, value)
	config.NewTable().Get(stored, [][]byte{[]byte(name)}, func(_ []byte, loaded string) {
		require.Equal(s.t, accepted, loaded, "%s %.60q", name, value)
	})
	s.live()
	require.Less(s.t, allocated()-used, uint64(maxAllocated), "%s %.60q", name, value)
	s.watcher.Check("+OK", "CONFIG", "SET", name, usual)
}

func TestEverySetting(t *testing.T) {
	eachRound(t, standalone, func(s *sweep) {
		s.watcher.Check("+OK", "CONFIG", "SET", "hz", "500", "maxmemory-policy", "allkeys-lfu", "save", "1000 1000000", "appendonly", "no")
		all := s.settings()
		for _, name := range slices.Sorted(maps.Keys(all)) {
			// A tiny limit on replies would rightly close the watcher.
			if !namesAddress(name) && name != "client-output-buffer-limit" {
				for range *depth {
					s.setting(name)
				}
			}
		}
	})
}
