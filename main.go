// Redglass is an in-memory server that stands in for Redis 7.4 and is written to
// be read. This package is the process around it: arguments, signals, the log,
// the pid file and the exit code. The server itself starts in package server.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist"
	"github.com/redglass/redglass/server"
)

const usage = `Usage: redglass [redis.conf] [-] [--name value ...]
       redglass sentinel.conf --sentinel [--name value ...]
       redglass --check FILE [--fix]
       redglass -h | --help
       redglass -v | --version

Settings come from the file, then from standard input if "-" is given, then
from the options. They have the names that they have in redis.conf.

--check examines an RDB file or an AOF. With --fix it cuts a damaged AOF back
to its last good command, and keeps the rest in another file.

Examples:
  redglass                                   listen on loopback, port 6379
  redglass --port 7777 --maxmemory 1gb
  redglass --inspect-port 8080               and see inside it with a browser
  redglass /etc/redis/redis.conf --loglevel verbose
  echo 'requirepass secret' | redglass -
`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "redglass:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if isDaemon() {
		return runDaemon()
	}
	if len(args) > 0 {
		switch args[0] {
		case "-h", "--help":
			fmt.Print(usage)
			return nil
		case "--check":
			return check(args[1:])
		case "-v", "--version":
			// Scripts look for Redis's "v=" to learn what a server can do.
			fmt.Printf("Redglass %s, compatible with Redis server v=%s\n", server.Version, server.RedisVersion)
			return nil
		}
	}
	if name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"); name == "redis-sentinel" || name == "redglass-sentinel" {
		args = append([]string{"--sentinel"}, args...)
	}
	cfg, err := config.Load(args, os.Stdin)
	if err != nil {
		return err
	}
	// A supervisor watches the process that it started, so that one must stay.
	if cfg.Daemonize && !underSystemd(cfg) {
		return startDaemon(cfg)
	}
	return serve(cfg, func() {})
}

// serve runs the server until a signal or a client stops it. It calls ready
// once the data is loaded.
func serve(cfg *config.Config, ready func()) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Neither a closed terminal nor a closed log pipe is a reason to lose the data.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)

	if err := os.Chdir(cfg.Dir); err != nil {
		return fmt.Errorf("dir: %w", err)
	}
	log, level, err := openLog(cfg)
	if err != nil {
		return err
	}
	listeners, err := server.Listen(cfg)
	if err != nil {
		return err
	}
	srv, err := server.New(cfg, listeners, server.Options{Log: log, LogLevel: level, Alone: true, Ready: func() {
		if underSystemd(cfg) {
			notifySystemd(log)
		}
		ready()
	}})
	if err != nil {
		return err
	}
	if ignored := cfg.Ignored(); len(ignored) > 0 {
		log.Warn("Some settings have no effect in Redglass", "names", ignored)
	}

	// Only once the port and the AOF are ours, or the file may be a running server's.
	removePidFile := writePidFile(cfg.PidFile, log)
	defer removePidFile()
	go stopOnSignals(srv, signals, log)
	if err = srv.Run(context.Background()); err != nil {
		log.Error("The server failed", "error", err) // a daemon has no standard error
	}
	return err
}

// stopOnSignals shuts the server down at each signal, which fails if it cannot save.
func stopOnSignals(srv *server.Server, signals chan os.Signal, log *slog.Logger) {
	for sig := range signals {
		log.Info("Stopping at a signal", "signal", sig.String())
		flags := func(cfg *config.Config) config.ShutdownFlags { return cfg.ShutdownOnSigterm }
		if sig == os.Interrupt {
			flags = func(cfg *config.Config) config.ShutdownFlags { return cfg.ShutdownOnSigint }
			signal.Reset(sig) // a second Ctrl-C does not wait for the save
		}
		srv.Shutdown(flags, func() { signal.Notify(signals, sig) })
	}
}

func check(args []string) error {
	files := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--fix" })
	if len(files) != 1 {
		return errors.New("usage: redglass --check FILE [--fix]")
	}
	return persist.Check(files[0], len(files) < len(args), os.Stdout)
}
