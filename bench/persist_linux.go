package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	rdbFile = "dump.rdb"
	// infoEvery is the pause between two looks at a running child.
	infoEvery = 2 * time.Millisecond
	// jobLimit is how long a child may run before it counts as hung.
	jobLimit = 5 * time.Minute
)

// requireDisk refuses to time files that would never leave memory.
func (b *bench) requireDisk() error {
	if !slices.ContainsFunc(strings.Split(persistence+",limit,full-sync,conditions,stalls", ","), func(name string) bool { return slices.Contains(b.sections, name) }) {
		return nil
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(b.dir, &stat); err != nil {
		return err
	}
	if stat.Type == unix.TMPFS_MAGIC {
		return fmt.Errorf("%s is in memory: set TMPDIR to a directory on a disk", filepath.Dir(b.dir))
	}
	return nil
}

// aofSettings turn on an AOF that is never rewritten unasked. With no policy
// there are none.
func aofSettings(fsync string) []string {
	if fsync == "" {
		return nil
	}
	return []string{"--appendonly", "yes", "--appendfsync", fsync, "--auto-aof-rewrite-percentage", "0", "--aof-use-rdb-preamble", "yes"}
}

func (s *server) fillMixed(ctx context.Context, m *mixed) error {
	if err := s.load.finish(ctx, m.adds()); err != nil {
		return err
	}
	for _, c := range m.large {
		if err := s.fill(ctx, c.dataset, 0, c.members); err != nil {
			return err
		}
	}
	return s.checkMixed(ctx, m)
}

// checkMixed counts the keys and the members of the large ones, and reads a
// sample of the rest.
func (s *server) checkMixed(ctx context.Context, m *mixed) error {
	if err := s.check(ctx, everyKey, m.keys); err != nil {
		return err
	}
	for _, c := range m.large {
		if err := s.check(ctx, c.size, c.members); err != nil {
			return err
		}
	}
	return s.load.finish(ctx, m.reads())
}

// A pastime is a short step of other work, repeated during a wait. A second
// goroutine would have to wait its turn on the one core, and spoil the timing.
type pastime func(context.Context) error

func idle(ctx context.Context) error { return ctx.Err() }

// ask plays one exchange, and returns the reply as words.
func (g *generator) ask(ctx context.Context, e *exchange, meanwhile pastime) (string, error) {
	g.checkEvery, g.lastHeard = 1, time.Now()
	err := g.send(ctx, 0, func(_ int, r *request) bool { r.exchange = e; return true }, 1)
	if err == nil {
		err = g.await(ctx, meanwhile)
	}
	return string(g.checker.got), err
}

// pass repeats a pastime for a while.
func (p pastime) pass(ctx context.Context, d time.Duration) error {
	for start := time.Now(); time.Since(start) < d; {
		if err := p(ctx); err != nil {
			return err
		}
	}
	return nil
}

// An info is the text of a reply to INFO.
type info string

func (i info) has(line string) bool { return strings.Contains(string(i), "\n"+line+"\r") }

func (i info) number(field string) (float64, error) {
	_, after, _ := strings.Cut(string(i), "\n"+field+":")
	var n float64
	if _, err := fmt.Sscan(after, &n); err != nil {
		return 0, fmt.Errorf("INFO has no number for %s", field)
	}
	return n, nil
}

// A job is one save or rewrite by a forked child.
type job struct {
	roundTrip time.Duration // of the command that started it
	elapsed   time.Duration // from that command until INFO said that it was over
	forkUsec  float64
	cowBytes  float64 // of the last save
}

// runJob sends BGSAVE or BGREWRITEAOF, and waits until the child has succeeded.
func (s *server) runJob(ctx context.Context, command string, meanwhile pastime) (job, error) {
	start := time.Now()
	_, err := s.control.ask(ctx, parseExchange(command+" => +Background~"), meanwhile)
	j := job{roundTrip: time.Since(start)}
	var after info
	if err == nil {
		after, err = s.awaitChild(ctx, meanwhile)
	}
	j.elapsed = time.Since(start)
	if err != nil {
		return j, fmt.Errorf("%s: %w", command, err)
	}
	if !after.has("rdb_last_bgsave_status:ok") || !after.has("aof_last_bgrewrite_status:ok") {
		return j, fmt.Errorf("%s failed:\n%s\n%s", command, after, s.process.Log())
	}
	var forkErr, cowErr error
	j.forkUsec, forkErr = after.number("latest_fork_usec")
	j.cowBytes, cowErr = after.number("rdb_last_cow_size")
	return j, errors.Join(forkErr, cowErr)
}

// awaitChild waits until the server has no child, and returns what INFO then says.
func (s *server) awaitChild(ctx context.Context, meanwhile pastime) (info, error) {
	return s.awaitInfo(ctx, "persistence stats", meanwhile, func(now info) bool {
		return !slices.ContainsFunc([]string{"rdb_bgsave_in_progress:1", "aof_rewrite_in_progress:1", "aof_rewrite_scheduled:1"}, now.has)
	})
}

func (s *server) awaitInfo(ctx context.Context, sections string, meanwhile pastime, done func(info) bool) (info, error) {
	ctx, cancel := context.WithTimeout(ctx, jobLimit)
	defer cancel()
	for watch := parseExchange("INFO " + sections + " => $~"); ; {
		text, err := s.control.ask(ctx, watch, meanwhile)
		if err != nil || done(info(text)) {
			return info(text), err
		}
		if err := meanwhile.pass(ctx, infoEvery); err != nil {
			return "", err
		}
	}
}

// megabytes returns the size of a file, or of all that a directory holds.
func megabytes(path string) (float64, error) {
	total := 0.0
	err := filepath.Walk(path, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			total += float64(file.Size()) / 1e6
		}
		return err
	})
	return total, err
}
