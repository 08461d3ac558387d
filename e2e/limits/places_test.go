package limits

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// failures sends requests in one pipeline, each after some commands, and returns those that fail.
func (s *sweep) failures(requests, prelude [][]string, blocks bool) (failed [][]string) {
	var commands [][]string
	for _, args := range requests {
		if commands = append(commands, prelude...); blocks { // in a transaction it does not wait
			commands = append(commands, []string{"MULTI"}, args, []string{"EXEC"})
		} else {
			commands = append(commands, args)
		}
	}
	announce(requests...)
	before := allocated()
	replies := s.pipeline(commands)
	require.Less(s.t, allocated()-before, uint64(4*maxAllocated), "%.60q and its like", requests[0])
	for i, args := range requests {
		reply := replies[(i+1)*len(commands)/len(requests)-1]
		if blocks {
			reply = reply.Elems[0]
		}
		if reply.Kind == servertest.Error {
			failed = append(failed, args)
		}
	}
	return failed
}

// everyPlace makes one tame request, and puts each extreme word in the place of each of its values.
func (s *sweep) everyPlace(command syntax, dumps map[string]string) {
	d := draft{args: strings.Fields(command.name)}
	s.expand(&d, command, command.parts...)
	var requests, prelude [][]string
	for _, at := range d.values {
		for _, word := range slices.Concat(s.numbers, s.malformed) {
			args := slices.Clone(d.args)
			args[at] = word
			requests = append(requests, s.confine(command, args))
		}
	}
	flags := s.watcher.Do("COMMAND", "INFO", strings.ReplaceAll(command.name, " ", "|")).Elems[0].Elems[2].Texts()
	for _, key := range d.args {
		if slices.Contains(flags, "write") && dumps[key] != "" {
			prelude = append(prelude, []string{"RESTORE", key, "0", dumps[key], "REPLACE"})
		}
	}
	// Those that fail run again by themselves, until none is left that changes anything by right.
	for first := true; len(requests) > 0; first, prelude = false, nil {
		s.restoreData()
		before := s.state(command)
		failed := s.failures(requests, prelude, slices.Contains(flags, "blocking"))
		if !first && len(failed) == len(requests) {
			require.Equal(s.t, before, s.state(command), "requests like %.60q failed", d.args)
			return
		}
		if requests = failed; first && *depth > 1 {
			s.checkFiles(command.name)
		}
	}
}

// Chance would take long to try each word in each place. For the commands on keys, pipelines make that quick.
func TestEveryWordInEveryPlace(t *testing.T) {
	eachRound(t, standalone, func(s *sweep) {
		s.watcher.Check("+OK", "CONFIG", "SET", "client-output-buffer-limit", "normal 0 0 0")
		dumps := map[string]string{}
		for _, key := range s.keys {
			dumps[key] = s.watcher.Do("DUMP", key).Text
		}
		for _, command := range s.commands {
			if command.mentions("key", "key1", "source") && !slices.Contains([]string{"debug", "migrate", "cluster"}, command.family()) {
				for range *depth {
					s.everyPlace(command, dumps)
				}
			}
		}
	})
}
