package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/internal/peer"
)

// settings go to every server.
const settings = `--io-threads 1
	--hash-max-ziplist-entries 512 --hash-max-ziplist-value 64
	--set-max-intset-entries 512
	--zset-max-ziplist-entries 128 --zset-max-ziplist-value 64
	--list-max-ziplist-size -2 --list-compress-depth 0`

// A server is one running program, with the load that is connected to it.
type server struct {
	name    string
	dir     string
	process *peer.Process
	startup time.Duration // from its launch until it answered a data command
	load    *generator
	control *generator // one more client, for commands beside the load
	replica *server    // or nil
}

// start runs program i in dir, and waits until it has loaded what is there.
func (b *bench) start(ctx context.Context, i int, dir string, more ...string) (*server, error) {
	return b.startOn(ctx, strconv.Itoa(b.serverCore), i, dir, more...)
}

func (b *bench) startOn(ctx context.Context, cores string, i int, dir string, more ...string) (*server, error) {
	argv := slices.Concat([]string{"taskset", "-c", cores, b.programs[i]}, strings.Fields(settings), more)
	clustered := b.clustered && b.servers[i] == ours
	if clustered {
		inCluster, err := clusterSettings()
		if err != nil {
			return nil, err
		}
		argv = append(argv, inCluster...)
	}
	launched := time.Now()
	process, err := peer.Launch(dir, argv...)
	if err != nil {
		return nil, err
	}
	s := &server{name: b.servers[i], dir: dir, process: process}
	if s.name == ours {
		log.Printf("%s has pid %d and listens on %s", s.name, process.PID, process.Addr)
	}
	err = process.AwaitLoaded(ctx)
	s.startup = time.Since(launched)
	if err == nil {
		s.load, err = dial(process.Addr, connections)
	}
	if err == nil {
		s.control, err = dial(process.Addr, 1)
	}
	if err == nil && clustered {
		err = s.takeAllSlots(ctx)
	}
	if err == nil {
		err = s.check(ctx, "PING => +PONG", b.keys)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *server) stop() {
	s.stopReplica()
	for _, g := range []*generator{s.load, s.control} {
		if g != nil {
			g.close()
		}
	}
	s.process.Stop()
}

// A fleet holds one server for each entrant, in the order of the report's columns.
type fleet []*server

// withFleet runs work on a fresh server of each program. They get more settings
// if any are given.
func (b *bench) withFleet(ctx context.Context, work func(fleet) error, more ...string) error {
	return b.withEntrants(ctx, apply(b.servers, func(name string) entrant { return entrant{name: name, settings: more} }), work)
}

// withEntrants runs work on fresh servers. It stops them and removes their files
// however it ends.
func (b *bench) withEntrants(ctx context.Context, entrants []entrant, work func(fleet) error) error {
	var f fleet
	for _, e := range entrants {
		dir, err := os.MkdirTemp(b.dir, e.name+"-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		s, err := b.start(ctx, slices.Index(b.servers, e.name), dir, e.settings...)
		if err != nil {
			return fmt.Errorf("%s: %w", e.title(), err)
		}
		s.name = e.title()
		defer s.stop()
		f = append(f, s)
	}
	return work(f)
}

// takeTurns runs work for each server while the others are suspended, so that
// none gets free time for its background jobs, or spends another's on them.
// Each round starts with a different server.
func (f fleet) takeTurns(round int, work func(i int, s *server) error) error {
	for turn := range f {
		i := (round + turn) % len(f)
		err := errors.Join(f[:i].signal(unix.SIGSTOP), f[i+1:].signal(unix.SIGSTOP), f[i:i+1].signal(unix.SIGCONT))
		if err == nil {
			err = work(i, f[i])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f[i].name, err)
		}
	}
	return nil
}

func (f fleet) signal(sig unix.Signal) error {
	for _, s := range f {
		if err := unix.Kill(s.process.PID, sig); err != nil {
			return fmt.Errorf("signalling %s: %w", s.name, err)
		}
	}
	return nil
}

// fill adds the items from..to of a dataset, and checks its size.
func (s *server) fill(ctx context.Context, d dataset, from, to uint32) error {
	if err := s.check(ctx, d.prepare, to); err != nil {
		return err
	}
	if d.load != "" {
		if err := s.load.finish(ctx, loader(d, from, to)); err != nil {
			return err
		}
	}
	return s.check(ctx, d.size, to)
}

// check plays a list of exchanges.
func (s *server) check(ctx context.Context, exchanges string, keys uint32) error {
	return s.load.finish(ctx, transcript(parseExchanges(exchanges), keys))
}

// A census is what INFO says of a server's keys and memory at one moment.
type census struct{ held, evicted, misses, usedMemory float64 }

func (s *server) census(ctx context.Context) (census, error) {
	text, err := s.control.ask(ctx, parseExchange("INFO memory stats keyspace => $~"), idle)
	if err != nil {
		return census{}, err
	}
	text = strings.Replace(text, "db0:keys=", "db0:", 1)
	number := func(field string) float64 {
		n, missing := info(text).number(field)
		err = errors.Join(err, missing)
		return n
	}
	c := census{number("db0"), number("evicted_keys"), number("keyspace_misses"), number("used_memory")}
	return c, err
}

// clocks returns the CPU time of the server and of this process: all threads, in
// user mode and in the kernel.
func (s *server) clocks() (server, load time.Duration, err error) {
	// The clock of a running process lags by up to a tick, so let it fall asleep.
	time.Sleep(200 * time.Microsecond)
	clock := int32(^s.process.PID<<3 | 2) // as clock_getcpuclockid(3) computes it
	var theirs, own unix.Timespec
	err = errors.Join(unix.ClockGettime(clock, &theirs), unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &own))
	return time.Duration(theirs.Nano()), time.Duration(own.Nano()), err
}

// rss returns the server's resident bytes. The figure in smaps_rollup is counted
// from the page tables; the one in statm is an estimate.
func (s *server) rss() (float64, error) { return s.procBytes("smaps_rollup", "Rss") }

// peakRSS returns the kernel's high-water mark of the resident bytes, and resets
// it to their present number.
func (s *server) peakRSS() (float64, error) {
	peak, err := s.procBytes("status", "VmHWM")
	return peak, errors.Join(err, os.WriteFile(s.procPath("clear_refs"), []byte("5"), 0))
}

func (s *server) procPath(file string) string { return fmt.Sprintf("/proc/%d/%s", s.process.PID, file) }

func (s *server) procBytes(file, field string) (float64, error) {
	text, err := os.ReadFile(s.procPath(file))
	if err != nil {
		return 0, err
	}
	_, after, _ := strings.Cut(string(text), "\n"+field+":")
	var kib float64
	_, err = fmt.Sscan(after, &kib)
	return kib * 1024, err
}

// claimCores takes the first two cores that this process may use. It moves all
// its threads, and so its later children, to the one for the load.
func claimCores() (serverCore, loadCore int, err error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return 0, 0, err
	}
	if set.Count() < 2 {
		return 0, 0, errors.New("two cores are needed: one for the servers and one for the load")
	}
	var cores []int
	for core := 0; len(cores) < 2; core++ {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores[0], cores[1], pin(os.Getpid(), cores[1])
}

// pin confines all the threads of a process to some cores.
func pin(pid int, cores ...int) error {
	_, err := output(context.Background(), "taskset", "-a", "-p", "-c", strings.Join(apply(cores, strconv.Itoa), ","), strconv.Itoa(pid))
	return err
}
