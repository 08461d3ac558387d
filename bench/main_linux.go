package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redglass/redglass/internal/peer"
)

func main() {
	log.SetFlags(log.Ltime)
	// Each of these would end the process at once, and leave the servers behind.
	ctx, stop := signal.NotifyContext(context.Background(),
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	err := run(ctx, os.Args[1:])
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// A bench is one run.
type bench struct {
	options
	programs   []string // the path of each server
	dir        string   // temporary
	serverCore int
	loadCore   int
	clustered  bool // ours runs in cluster mode
	report     *report
}

func run(ctx context.Context, args []string) error {
	start := time.Now()
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	b := &bench{options: o, report: &report{options: o, out: os.Stdout}}
	if b.dir, err = os.MkdirTemp("", "redglass-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.requireDisk(); err != nil {
		return err
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	sections := map[string]func(context.Context) error{
		"speed": b.speed, "features": b.features, "families": b.families, "conditions": b.conditions,
		"scaling": b.scaling, "stalls": b.stalls, "idle": b.idleCosts, "memory": b.memory, "growth": b.growth, "redis-benchmark": b.crossCheck,
		"save": b.save, "load": b.load, "aof-writes": b.aofWrites,
		"limit": b.limit, "misses": b.misses, "evicting": b.evicting,
		"full-sync": b.fullSync, "replicated-writes": b.replicatedWrites, "cluster": b.cluster, "library": b.library,
	}
	for _, name := range o.sections {
		if err := sections[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if slices.Contains(o.sections, "families") || slices.Contains(o.sections, "conditions") {
		if err := b.report.allFamilies(); err != nil {
			return err
		}
	}
	if b.report.tables == 0 {
		return fmt.Errorf("no row matches %q", o.rows)
	}
	b.report.summary()
	log.Printf("done in %v", time.Since(start).Round(time.Second))
	return nil
}

// prepare finds the programs, shares out the cores and opens the report.
func (b *bench) prepare(ctx context.Context) error {
	versions := ""
	for _, name := range b.servers {
		program, err := b.find(ctx, name)
		if err != nil {
			return err
		}
		version, err := output(ctx, program, "--version")
		if err != nil {
			return err
		}
		b.programs = append(b.programs, program)
		versions += fmt.Sprintf("- %s: `%s`\n", name, strings.TrimSpace(version))
	}
	serverCore, loadCore, err := claimCores()
	if err != nil {
		return err
	}
	b.serverCore, b.loadCore = serverCore, loadCore
	fmt.Fprintf(b.report.out, "# Benchmark\n\n%s\nServers on core %d, load on core %d, %d connections, %d keys or members, medians of %d rounds of %v.\n",
		versions, serverCore, loadCore, connections, b.keys, b.rounds, b.duration)
	return nil
}

// find returns the absolute path of a server's program, building ours.
func (b *bench) find(ctx context.Context, name string) (string, error) {
	if name != ours {
		return peer.Release(name).Path("bin/redis-server")
	}
	if b.program != "" {
		return filepath.Abs(b.program)
	}
	log.Print("building ", ours)
	return peer.Build(ctx, b.dir)
}

// output runs a program and returns what it printed.
func output(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, exit.Stderr)
	}
	return string(out), err
}
