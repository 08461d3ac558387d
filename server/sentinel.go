package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redglass/redglass/cluster/sentinel"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/internal/textfile"
	"github.com/redglass/redglass/server/inspect"
)

// A sentinelShell is the real World of a sentinel.Sentinel: the clock, the file, the log, scripts
// and, in sentinellink.go, the network. With one, a Server keeps its clients, users and channels,
// and has no commands that work on data.
type sentinelShell struct {
	server  *Server
	logic   *sentinel.Sentinel
	network sentinelNetwork
	scripts map[int]*os.Process // that are running, by pid
}

// sharedWithSentinel are the commands that a sentinel has just as any server does.
const sharedWithSentinel = "ping auth hello client command acl shutdown subscribe unsubscribe psubscribe punsubscribe"

func (s *Server) mode() string {
	if s.config.Sentinel {
		return "sentinel"
	}
	if s.config.Cluster.Enabled {
		return "cluster"
	}
	return "standalone"
}

// persistenceSettings has a sentinel neither read nor write the files of a server in the same folder.
func persistenceSettings(cfg *config.Config) *config.Config {
	if cfg.Sentinel {
		cfg = new(*cfg)
		cfg.SaveRules, cfg.AppendOnly = nil, false
	}
	return cfg
}

// becomeSentinel does nothing unless the settings ask for it.
func (s *Server) becomeSentinel() error {
	cfg := s.config
	if !cfg.Sentinel {
		return nil
	}
	if cfg.File == "" {
		return errors.New("a sentinel needs a configuration file, in which it keeps its state")
	}
	sh := &sentinelShell{server: s, scripts: map[int]*os.Process{}}
	if err := sh.network.init(s); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	sh.logic = sentinel.New(sh, random, sentinel.Self{Password: cfg.RequirePass, LogLevel: cfg.LogLevel})
	var directives [][]string
	for _, d := range cfg.SentinelDirectives {
		directives = append(directives, d.Words)
	}
	if i, err := sh.logic.Load(directives); err != nil {
		return fmt.Errorf("%s: sentinel: %w%s", cfg.SentinelDirectives[i].Origin, err, textfile.Hint(directives[i]...))
	}
	info := command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "info", Arity: -1, Flags: always, Categories: command.CatDangerous, Run: sh.info,
			Syntax: "[section...]", Summary: "Get figures about the sentinel."},
		inspect.Refused(),
	}}
	client := s.commands.Resolve([][]byte{[]byte("client")})
	client.Subcommands = slices.DeleteFunc(client.Subcommands, func(sub *command.Spec) bool { return sub.Name == "client|no-touch" })
	s.commands.Restrict(strings.Fields(sharedWithSentinel), append(sh.logic.Commands(), info)...)
	s.sentinel = sh
	return nil
}

// start takes the place of loading the data.
func (sh *sentinelShell) start() error {
	s := sh.server
	s.persister.SkipLoad()
	sh.logic.Port = s.listening.plain.number()
	if s.config.Replication.TLS {
		sh.logic.Port = cmp.Or(s.listening.secure.number(), sh.logic.Port)
	}
	if err := sh.logic.Start(); err != nil {
		return fmt.Errorf("a sentinel must be able to rewrite %s: %w", s.config.File, err)
	}
	s.Log.Info("Running as a sentinel", "id", sh.logic.ID())
	s.after(0, sh.tick)
	return nil
}

func (sh *sentinelShell) tick() {
	sh.server.after(time.Duration(sh.logic.Tick())*time.Millisecond, sh.tick)
}

// close ends the links. Scripts are left to finish.
func (sh *sentinelShell) close() {
	if sh != nil {
		sh.network.cancel()
	}
}

func (sh *sentinelShell) info(call *command.Call) error {
	sh.server.writeSections(call.Args[1:], call.Reply.Bulk, []section{ // a sentinel of Redis does not mark it as text
		{"Server", usual, (*Server).reportServer},
		{"Clients", usual, (*Server).reportClients},
		{"Stats", usual, (*Server).reportStats},
		{"CPU", usual, (*Server).reportCPU},
		{"Sentinel", usual, func(_ *Server, r *info.Report) { sh.logic.Report(r.Text) }},
	})
	return nil
}

func (sh *sentinelShell) Now() sentinel.Millis {
	return sentinel.Millis(sh.server.Clock.wall().UnixMilli())
}

func (sh *sentinelShell) Store(state [][]string) error {
	s := sh.server
	cfg := new(*s.config)
	cfg.LogLevel, cfg.SentinelDirectives = sh.logic.LogLevel, nil
	for _, words := range state {
		cfg.SentinelDirectives = append(cfg.SentinelDirectives, config.SentinelDirective{Words: words})
	}
	s.configure(cfg)
	err := s.rewriteConfigFile()
	if err != nil {
		s.Log.Error("Cannot store the sentinel's state; it does not vote until it can", "error", err)
	}
	return err
}

func (sh *sentinelShell) Announce(level slog.Level, name, text string) {
	sh.server.Log.Log(context.Background(), level, name+" "+text)
	sh.server.pubsub.publish([]byte(name), []byte(text))
}

func (sh *sentinelShell) Warn(text string) { sh.server.Log.Warn(text) }

// program is where a script is. As in Redis, PATH is not searched.
func (sh *sentinelShell) program(path string) string {
	return filepath.Clean(sh.server.config.Path(path))
}

func (sh *sentinelShell) CanRun(path string) bool {
	_, err := exec.LookPath(sh.program(path))
	return err == nil
}

func (sh *sentinelShell) StartScript(argv []string) (int, error) {
	cmd := exec.Command(sh.program(argv[0]), argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		sh.server.Log.Warn("Cannot run a script", "error", err)
		return 0, err
	}
	pid := cmd.Process.Pid
	sh.scripts[pid] = cmd.Process
	go func() {
		_ = cmd.Wait() // its state says more
		code, signal := cmd.ProcessState.ExitCode(), 0
		if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			code, signal = 0, int(status.Signal())
		}
		sh.network.server.post(func() {
			delete(sh.scripts, pid)
			sh.logic.ScriptEnded(pid, code, signal)
		})
	}()
	return pid, nil
}

func (sh *sentinelShell) KillScript(pid int) {
	_ = sh.scripts[pid].Kill() // fails only if it has just ended
}

func (sh *sentinelShell) Crash() {
	sh.server.Log.Error("Crashing, as SENTINEL SIMULATE-FAILURE asked")
	os.Exit(99)
}
