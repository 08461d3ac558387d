package sentinel

import (
	"fmt"
	"slices"
)

// A script is one call of a notification-script or a client-reconfig-script. It is tried again,
// after ever longer waits, if it exits with 1 or is killed.
type script struct {
	argv   []string
	pid    int    // 0 unless it is running
	at     Millis // when it started, or may start
	tries  int
	killed bool
}

const (
	maxQueuedScripts  = 256
	maxRunningScripts = 16
	maxScriptTries    = 10
)

func (g *group) reconfigureClients(part string, from, to Address) {
	s := g.s
	s.queueScript(g.reconfigScript, g.name, part, "start", s.host(from), decimal(from.Port), s.host(to), decimal(to.Port))
}

func (s *Sentinel) queueScript(path string, args ...string) {
	if path == "" {
		return
	}
	if len(s.scripts) == maxQueuedScripts {
		oldest := slices.IndexFunc(s.scripts, func(sc *script) bool { return sc.pid == 0 })
		s.scripts = slices.Delete(s.scripts, oldest, oldest+1)
	}
	s.scripts = append(s.scripts, &script{argv: append([]string{path}, args...)})
}

func (s *Sentinel) runningScripts() (n int) {
	for _, sc := range s.scripts {
		n += min(sc.pid, 1)
	}
	return n
}

func (s *Sentinel) runScripts() {
	running := s.runningScripts()
	for _, sc := range slices.Clone(s.scripts) {
		switch {
		case sc.pid != 0 && !sc.killed && s.since(sc.at) > s.timing.scriptRuntime:
			sc.killed = true
			s.world.Announce(warning, "-script-timeout", sc.argv[0]+" "+decimal(sc.pid))
			s.world.KillScript(sc.pid)
		case sc.pid == 0 && sc.at <= s.now && running < maxRunningScripts:
			sc.tries++
			pid, err := s.world.StartScript(sc.argv)
			if err != nil {
				s.settle(sc, 2, 0) // as Redis reports a program that cannot be run
				continue
			}
			sc.pid, sc.at, sc.killed = pid, s.now, false
			running++
		}
	}
}

// ScriptEnded takes a script's exit code, or else the signal that killed it.
func (s *Sentinel) ScriptEnded(pid, code, signal int) {
	s.readClock()
	if i := slices.IndexFunc(s.scripts, func(sc *script) bool { return sc.pid == pid }); i >= 0 {
		s.settle(s.scripts[i], code, signal)
	}
}

func (s *Sentinel) settle(sc *script, code, signal int) {
	if (signal != 0 || code == 1) && sc.tries < maxScriptTries {
		sc.pid, sc.at = 0, s.now+s.timing.scriptRetry<<(sc.tries-1)
		return
	}
	if signal != 0 || code != 0 {
		s.world.Announce(warning, "-script-error", fmt.Sprintf("%s %d %d", sc.argv[0], signal, code))
	}
	s.scripts = slices.DeleteFunc(s.scripts, func(other *script) bool { return other == sc })
}
