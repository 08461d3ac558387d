package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
)

// A clusterShell is the real World of a cluster.Cluster: the clock, nodes.conf, the data, replication
// and, in clusterbus.go, the network. What the cluster means for clients is in clusterroute.go.
type clusterShell struct {
	server *Server
	logic  *cluster.Cluster
	bus    clusterBus

	path string // of nodes.conf, which stays where it is if dir changes
	lock disk.File

	primary   config.Address
	tickedAt  time.Duration // by the stopwatch
	addressee *client       // of a redirection, if that is not the current one
}

// joinCluster reads nodes.conf, if the settings ask for a cluster. It comes before the data is loaded,
// since that is done differently on a replica.
func (s *Server) joinCluster() (err error) {
	if !s.config.Cluster.Enabled {
		return nil
	}
	sh := &clusterShell{server: s, path: s.config.Path(s.config.Cluster.File)}
	if sh.lock, err = disk.Claim(disk.OS(filepath.Dir(sh.path)), filepath.Base(sh.path)); err != nil {
		return fmt.Errorf("cannot lock %s, and each node needs a cluster-config-file of its own: %w", sh.path, err)
	}
	s.cluster = sh
	sh.bus.init(sh)
	disk.RemoveDrafts(disk.OS(filepath.Dir(sh.path)), filepath.Base(sh.path))
	file, err := readSmallFile(sh.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	logic, err := cluster.New(sh, random, s.Log, sh.settings(), string(file))
	if err != nil {
		return fmt.Errorf("%s cannot be read, and has not been changed: %w", sh.path, err)
	}
	sh.logic = logic
	replicationHost{s}.PrimaryChanged(logic.PrimaryAddress())
	return nil
}

func (sh *clusterShell) settings() cluster.Settings {
	s := sh.server
	return cluster.Settings{
		Cluster: s.config.Cluster, Replication: s.config.Replication,
		Port: cmp.Or(s.listening.plain.number(), s.config.Port), TLSPort: s.config.TLSPort, BusPort: sh.bus.port,
	}
}

// listen follows the opening of the clients' ports.
func (sh *clusterShell) listen() error {
	if sh == nil {
		return nil
	}
	settings := sh.settings()
	port := settings.Port
	if settings.TLS {
		port = settings.TLSPort
	}
	switch {
	case port == 0 || len(sh.server.config.Bind) == 0:
		return errors.New("cluster mode needs bind, and a port; or with tls-cluster, a tls-port")
	case settings.Cluster.BusPort == 0 && port+cluster.BusPortOffset > math.MaxUint16:
		return fmt.Errorf("the cluster bus needs the port %d above %d, and there is none: lower that, or set cluster-port", cluster.BusPortOffset, port)
	}
	if err := sh.bus.listen(cmp.Or(settings.Cluster.BusPort, port+cluster.BusPortOffset)); err != nil {
		return fmt.Errorf("the cluster bus (see cluster-port): %w", err)
	}
	sh.configure()
	return nil
}

func (sh *clusterShell) configure() {
	if sh != nil {
		sh.bus.tls = nil
		sh.logic.Configure(sh.settings())
	}
}

// start follows the loading of the data. Until then the other nodes get no answer.
func (sh *clusterShell) start() error {
	if sh == nil {
		return nil
	}
	if err := sh.logic.Start(); err != nil {
		return fmt.Errorf("a node of a cluster must be able to write %s: %w", sh.path, err)
	}
	sh.server.Log.Info("Running as a node of a cluster", "id", sh.logic.ID(), "bus_port", sh.bus.port)
	sh.tickedAt = sh.server.observer.watch.Read()
	sh.bus.accept()
	sh.server.after(0, sh.tick)
	return nil
}

const tickEvery = time.Duration(cluster.TickEvery) * time.Millisecond

func (sh *clusterShell) tick() {
	sh.server.after(tickEvery, sh.tick)
	now := sh.server.observer.watch.Read()
	sh.checkAwake(now)
	sh.tickedAt = now
	sh.logic.Skew = cluster.Millis(sh.server.skew())
	sh.logic.Tick()
}

// checkAwake takes a reading of the stopwatch, which unlike the clock does not jump.
func (sh *clusterShell) checkAwake(now time.Duration) {
	if gap := now - sh.tickedAt; gap > 2*tickEvery {
		sh.logic.Awake(cluster.Millis(gap.Milliseconds()))
	}
}

func (sh *clusterShell) close() {
	if sh != nil {
		sh.bus.close()
		sh.lock.Close()
	}
}

// clusterLinks is how many connections the bus has, and their unsent bytes.
func (s *Server) clusterLinks() (count, unsent int) {
	if s.cluster == nil {
		return 0, 0
	}
	return s.cluster.logic.Links()
}

func (sh *clusterShell) Now() cluster.Millis {
	return cluster.Millis(sh.server.Clock.steady().UnixMilli())
}

func (sh *clusterShell) Store(text string) error { return replaceFile(sh.path, text, disk.Private) }

// betweenScripts does something to the data or to the clients: now, or when the busy script has ended.
// The bus is served meanwhile, so that the node is not taken for dead.
func (sh *clusterShell) betweenScripts(f func()) {
	if s := sh.server; s.dispatcher.busy != nil {
		s.scripts.run.after = append(s.scripts.run.after, func() { sh.betweenScripts(f) })
	} else if !s.stopping {
		f()
	}
}

func (sh *clusterShell) Follow(primary config.Address) {
	sh.primary = primary // the latest counts, if several have had to wait
	sh.betweenScripts(func() { sh.server.replication.Follow(sh.primary) })
}

func (sh *clusterShell) Replication() cluster.Progress {
	s := sh.server
	if s.pause.forCluster {
		_ = s.persister.Commit() // so that the offset is final; it returns its error again at the end of the turn
	}
	silentFor, inStep := s.replication.InStep()
	return cluster.Progress{
		Offset: s.replication.Offset(), InStep: inStep, SilentFor: cluster.Millis(silentFor) * 1000,
		Unsound: s.replication.Halted() || s.persister.Loading(), InScript: s.dispatcher.busy != nil,
	}
}

func (sh *clusterShell) HoldWrites(on bool) {
	s := sh.server
	s.replication.NoPings = on
	s.pause.holdWrites(&s.pause.forCluster, on)
}

func (sh *clusterShell) HasKey(name []byte) bool {
	db, _ := sh.server.keyspace.DB(0)
	return watchOf(db, name).existed
}

func (sh *clusterShell) CountKeys(in slot.Slot) int {
	db, _ := sh.server.keyspace.DB(0)
	return db.LenIn(in)
}

// DropKeys publishes no keyspace events, since the keys live on elsewhere.
func (sh *clusterShell) DropKeys(in slot.Slot) {
	ks := sh.server.keyspace
	db, _ := ks.DB(0)
	sh.betweenScripts(func() {
		if sh.logic.InShard(in) || ks.Following {
			return
		}
		var names [][]byte
		for k := range db.AllIn(in) {
			names = append(names, bytes.Clone(k.Name()))
		}
		onEvent := ks.OnEvent
		ks.OnEvent = nil
		for _, name := range names {
			k, _ := db.Peek(name)
			db.Remove(k, true)
			db.Changed(name, "del")
			db.Effect("DEL", 1).Add(scalar.Text(name))
		}
		ks.OnEvent = onEvent
	})
}
