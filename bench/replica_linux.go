package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// replicaSettings go to both sides. No server waits for more replicas before it forks, and none gives
// up on one that is suspended or slow.
var replicaSettings = []string{"--repl-diskless-sync-delay", "0", "--repl-timeout", "3600", "--client-output-buffer-limit", "replica 0 0 0"}

// A replicaSetup is how a replica is run.
type replicaSetup struct {
	load      string // repl-diskless-load
	bothCores bool   // it may also use what the primary leaves of its core
}

var fromSocket = replicaSetup{load: "on-empty-db"} // which is the quickest for every server

var syncRows = []struct {
	cost
	replicaSetup
}{
	{cost{"Full sync, loaded from the socket", "ms", 0.5}, fromSocket},
	{cost{"Full sync, loaded from the socket, with both cores", "ms", 0}, replicaSetup{fromSocket.load, true}},
	{cost{"Full sync, by way of a file", "ms", 0}, replicaSetup{load: "disabled"}},
}

// linkEvery is the pause between two looks at a replica, which take from its core.
const linkEvery = 10 * time.Millisecond

// fullSync times how long a new replica of the same kind takes to come into step.
func (b *bench) fullSync(ctx context.Context) error {
	m, l := newMixed(b.mixedKeys), newLedger(len(b.servers))
	err := b.withFleet(ctx, func(f fleet) error {
		log.Printf("full-sync: loading %d mixed keys", m.keys)
		err := f.takeTurns(0, func(_ int, s *server) error { return s.fillMixed(ctx, m) })
		for _, row := range syncRows {
			for round := 0; round < b.rounds && err == nil && b.rows.MatchString(row.title); round++ {
				err = f.takeTurns(round, func(i int, s *server) error {
					defer s.stopReplica()
					elapsed, err := b.replicate(ctx, i, s, row.replicaSetup)
					if err != nil {
						return err
					}
					log.Printf("full-sync: %s, %s: %.0f ms", s.name, row.title, millis(elapsed))
					l.add(row.cost, i, millis(elapsed))
					return s.replica.checkMixed(ctx, m)
				})
			}
		}
		return err
	}, replicaSettings...)
	if err == nil {
		b.report.costs("Full sync", fmt.Sprintf("%d mixed keys, from REPLICAOF until the link is up.", m.keys), l)
	}
	return err
}

// replicatedWrites times some of the rows that write, with one replica. That shares the load's core,
// so only the primary's CPU time means anything.
func (b *bench) replicatedWrites(ctx context.Context) error {
	results, err := b.timeRows(ctx, trial{data: datasets, includes: isLogged, depths: []int{64}, duration: b.duration, replicated: true})
	if err == nil {
		b.report.replicatedWrites(results)
	}
	return err
}

// replicate gives a server a replica, which runs program i, and returns how long the full sync took.
func (b *bench) replicate(ctx context.Context, i int, s *server, setup replicaSetup) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, jobLimit)
	defer cancel()
	dir, err := os.MkdirTemp(s.dir, "replica-")
	if err != nil {
		return 0, err
	}
	cores := strconv.Itoa(b.loadCore)
	if setup.bothCores {
		cores += "," + strconv.Itoa(b.serverCore)
	}
	if s.replica, err = b.startOn(ctx, cores, i, dir, append(slices.Clip(replicaSettings), "--repl-diskless-load", setup.load)...); err != nil {
		return 0, err
	}
	ask := func(exchange string) (string, error) {
		return s.replica.control.ask(ctx, parseExchange(exchange), nap)
	}
	start := time.Now()
	text, err := ask("REPLICAOF " + strings.Replace(s.process.Addr, ":", " ", 1) + " => +OK")
	for err == nil && !info(text).has("master_link_status:up") {
		time.Sleep(linkEvery)
		text, err = ask("INFO replication => $~")
	}
	elapsed := time.Since(start)
	if err == nil {
		err = s.awaitReplica(ctx)
	}
	return elapsed, err
}

// nap leaves the core to a replica.
func nap(ctx context.Context) error {
	time.Sleep(time.Millisecond)
	return ctx.Err()
}

// awaitReplica waits until any replica has all the writes. WAIT needs this client to add to the stream first.
func (s *server) awaitReplica(ctx context.Context) (err error) {
	for _, e := range parseExchanges("PUBLISH nobody hears => :0; WAIT 1 0 => :1") {
		if s.replica != nil && err == nil {
			_, err = s.control.ask(ctx, e, nap)
		}
	}
	return err
}

func (s *server) stopReplica() {
	if s.replica != nil {
		s.replica.stop()
		_ = os.RemoveAll(s.replica.dir) // or else it goes with its primary's
		s.replica = nil
	}
}
