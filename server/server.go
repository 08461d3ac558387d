// Package server joins the parts into a server. Its counterparts are server.c and networking.c.
// Everything here runs on the event loop's goroutine, which owns all the data.
//
// # Vocabulary
//
// In each *turn* of the event loop, a *client* has its input cut into *requests*. Those of all
// clients gather in a *batch*, whose data is prefetched together, and then run one by one. The
// replies leave at the end of the turn. A *push* is output that the client has not asked for,
// such as a published message. The *cron* does the work that nobody asks for, in short *slices*.
//
// # Reading order
//
//	accept.go       A new connection.
//	client.go       Its input, its states, and the end of its turn. limits.go bounds it.
//	dispatch.go     The batch.
//	execute.go      One request. check.go has the checks that come first.
//	cron.go         Expiry, rehashing and timeouts. clock.go has the times that they go by.
//	maxmemory.go    When to evict. defrag.go, clientmemory.go and ceiling.go bound the rest of the memory.
//	events.go       Who hears of a change: transaction.go, blocking.go, pubsub.go, tracking.go.
//
// The other files are commands about the server, or join another package to the loop. Calls on
// the observer (observe.go) only count and time commands, and can be passed over at first.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"time"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/cluster/replication"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/server/eventloop"
	"github.com/redglass/redglass/server/inspect/web"
	"github.com/redglass/redglass/value"
)

const (
	// Version is the version of Redglass.
	Version = "0.1.0"
	// RedisVersion is the version of Redis whose behaviour it follows.
	RedisVersion = "7.4.0"
)

// Options are what a Server takes from outside. Any may be left zero.
type Options struct {
	Log      *slog.Logger
	LogLevel *slog.LevelVar // follows the loglevel setting
	Clock    Clock          // instead of the system's
	Random   rand.Source    // for the heights of skip-list nodes, samples and random members
	Dir      disk.Dir       // instead of the one that the setting "dir" names
	Ready    func()         // is called once the data is loaded
	Alone    bool           // the process runs no other Server

	PageListener net.Listener // instead of the setting "inspect-port"
}

// A Server serves one keyspace.
type Server struct {
	Options
	config    *config.Config
	settings  *config.Table
	loop      *eventloop.Loop
	listening listening
	addresses []net.Addr  // of the listeners; plain TCP comes first
	clientTLS *tls.Config // for connecting to other servers; nil until it is needed

	process        process
	maxDescriptors int

	mem      *arena.Arena
	values   *value.Store
	keyspace *keyspace.Keyspace
	commands *command.Table

	persister   *persist.Persister
	stopping    bool
	pendingStop *pendingStop

	replication    *replication.Node
	localDeadlines map[dbKey]int64

	clients      map[int]*client // by id
	lastClientID int
	dispatcher   dispatcher
	cron         cron
	clientMemory clientMemory
	limiter      limiter
	ceiling      ceiling
	defragger    defragger

	watchers roster[dbKey]
	blocking blocking
	pause    pause
	flushers []*client
	pubsub   pubsub
	notifier notifier
	tracking tracking
	access   access
	scripts  scripts
	observer observer
	page     *web.Server    // nil unless inspect-port is set
	sentinel *sentinelShell // nil unless this is a sentinel
	cluster  *clusterShell  // nil unless cluster-enabled

	startupMemory, peakMemory int // bytes of the arena that the empty server used, and the most since

	runID   string
	started time.Time
	stats   stats
	report  info.Report // kept for its buffer
}

// New returns a Server that takes over the listeners, or closes them if it fails. Run
// starts it.
func New(cfg *config.Config, listeners []net.Listener, opts Options) (*Server, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.LogLevel = cmp.Or(opts.LogLevel, new(slog.LevelVar))
	if opts.Clock == nil {
		opts.Clock = systemClock()
	}
	if opts.Random == nil {
		opts.Random = rand.NewPCG(rand.Uint64(), rand.Uint64())
	}
	s := &Server{Options: opts, mem: arena.New(), clients: map[int]*client{}, runID: replication.NewID(), started: opts.Clock.steady()}
	s.settings, s.process = config.NewTable(), newProcess()
	s.values = value.NewStore(s.mem, rand.New(opts.Random), value.Limits{})
	if cfg.Cluster.Enabled {
		cfg = new(*cfg)
		cfg.Databases = 1
	}
	s.keyspace = keyspace.New(s.values, cfg.Databases)
	if cfg.Cluster.Enabled {
		s.keyspace.SplitBySlot()
	}
	s.startupMemory, s.maxDescriptors = s.mem.Used(), descriptorLimit()
	if cfg.MaxClients > s.clientsThatFit() {
		cfg = new(*cfg)
		cfg.MaxClients = s.clientsThatFit()
		s.Log.Warn("The limit on open files (ulimit -n) lowers maxclients", "maxclients", cfg.MaxClients)
	}
	s.dispatcher.init(s, cfg)
	s.clientMemory.server, s.limiter.server, s.defragger.server = s, s, s
	s.pause.server, s.notifier.server, s.pubsub.server, s.tracking.server = s, s, s, s
	s.ceiling.init(s)
	s.blocking.init(s)
	s.scripts.init(s)
	s.keyspace.OnGarbage, s.keyspace.OnChange = s.limiter.garbageCame, s.changed
	s.replication = replication.New(replication.Env{Host: replicationHost{s}, Keyspace: s.keyspace, Log: s.Log}, cfg)
	s.configure(cfg)
	s.readClock()

	if err := s.open(listeners); err != nil {
		closeAll(listeners)
		s.cluster.close()
		s.mem.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) open(listeners []net.Listener) (err error) {
	if err = s.joinCluster(); err != nil {
		return err
	}
	if _, err = s.dialer(s.config.Replication.TLS && !s.config.Replication.Primary.IsZero()); err != nil {
		return fmt.Errorf("tls-replication: %w", err)
	}
	s.persister, err = persist.New(persist.Env{
		Keyspace: s.keyspace, Dir: cmp.Or[disk.Dir](s.Dir, disk.OS(s.config.Dir)), Log: s.Log, Now: s.Clock.steady, Wall: s.Clock.wall,
		Post: func(f func()) { s.loop.Post(f) }, TimeLeft: timeLeft, Version: RedisVersion,
		Libraries: &s.scripts, Replication: s.replication, Dial: s.dialTarget,
	}, persistenceSettings(s.config))
	if err != nil {
		return err
	}
	s.replication.Persister, s.mem.Allowance = s.persister, s.ceiling.allowance
	s.commands = command.NewTable(
		s.transactionCommands(), s.pubsub.commands(), s.scripts.commands(), s.connectionCommands(), s.clientCommands(),
		s.adminCommands(), s.configCommands(), s.access.commands(), s.memoryCommands(), s.observer.commands(), s.persister.Commands(),
		s.replication.Commands(), s.clusterCommands(), s.inspectCommands(),
	)
	if err = s.becomeSentinel(); err != nil {
		s.persister.Close()
		return err
	}
	s.observer.init(s)
	if err = s.renameCommands(); err == nil {
		err = s.access.init(s)
	}
	if err == nil {
		err = s.openLoop(listeners)
	}
	if err != nil {
		s.persister.Close()
	}
	return err
}

func (s *Server) renameCommands() error {
	for _, r := range s.config.RenamedCommands {
		if err := s.commands.Rename(r.From, r.To); err != nil {
			return fmt.Errorf("rename-command: %w", err)
		}
	}
	return nil
}

func (s *Server) openLoop(listeners []net.Listener) (err error) {
	if s.loop, err = eventloop.New(&s.dispatcher, s.config.IOThreads > 1, s.Log); err != nil {
		return err
	}
	if s.Alone {
		s.loop.KeepProcessor()
	}
	if err = s.listening.start(s, listeners); err == nil {
		err = s.cluster.listen()
	}
	if err == nil {
		err = s.openPage()
	}
	if err != nil {
		s.loop.Close()
	}
	return err
}

// configure puts settings into effect. Most are simply read where they apply;
// these belong to parts that know nothing of the Config.
func (s *Server) configure(cfg *config.Config) {
	s.config = cfg
	s.LogLevel.Set(cfg.SlogLevel())
	s.values.Limits = value.Limits{
		HashZiplistEntries: cfg.HashMaxZiplistEntries,
		HashZiplistValue:   cfg.HashMaxZiplistValue,
		ZSetZiplistEntries: cfg.ZSetMaxZiplistEntries,
		ZSetZiplistValue:   cfg.ZSetMaxZiplistValue,
		SetIntsetEntries:   cfg.SetMaxIntsetEntries,
		StreamNodeBytes:    cfg.StreamNodeMaxBytes,
		StreamNodeEntries:  cfg.StreamNodeMaxEntries,
	}
	s.values.Lists.Fill, s.values.Lists.Depth = cfg.ListMaxZiplistSize, cfg.ListCompressDepth
	s.limiter.configure()
	s.keyspace.Evictor.Configure(cfg.Eviction)
	s.keyspace.Lazy = keyspace.Lazy{
		Eviction: cfg.LazyEviction, Expire: cfg.LazyExpire, ServerDel: cfg.LazyServerDel, UserDel: cfg.LazyUserDel, UserFlush: cfg.LazyUserFlush,
	}
	if !cfg.Defrag.Active {
		s.defragger.stop()
	}
	s.dispatcher.call.MaxBulkLen = int(min(cfg.ProtoMaxBulkLen, value.MaxStringLen))
	s.dispatcher.call.HLLSparseMaxBytes = cfg.HLLSparseMaxBytes
	s.notifier.configure(cfg.NotifyKeyspaceEvents)
	s.observer.configure(cfg)
	s.replication.Configure(cfg)
	s.updateKeepExpired()
}

// post has the loop run something for a link to another server, with the clock read, unless it is stopping.
func (s *Server) post(f func()) {
	s.loop.Post(func() {
		if !s.stopping {
			s.readClock()
			f()
		}
	})
}

// Run loads the data, and serves until the server is shut down. The end of ctx shuts it
// down even if the data cannot be saved.
func (s *Server) Run(ctx context.Context) error {
	defer s.process.close()
	defer s.persister.Close()
	defer s.replication.Close()
	defer s.sentinel.close()
	defer s.cluster.close()
	defer s.page.Close()
	defer context.AfterFunc(ctx, func() {
		s.Shutdown(func(*config.Config) config.ShutdownFlags { return config.ShutdownFlags{Force: true, Now: true} }, nil)
	})()
	switch err := s.load(); {
	case err == nil:
		s.readClock()
		s.replication.Start()
		s.cron.start(s)
		s.Log.Info("Ready to accept connections", "on", s.addresses, "version", Version, "pid", os.Getpid())
		if s.Ready != nil {
			s.Ready()
		}
	case !s.stopping:
		s.loop.Close()
		return err
	}
	err := s.loop.Run()
	s.Log.Info("Stopped")
	return err
}

// Close frees the data, after Run has returned. A process that is about to exit
// need not. It returns an error if any memory has leaked.
func (s *Server) Close() error {
	defer s.mem.Close()
	s.scripts.close()
	s.keyspace.Close()
	s.values.Close()
	if leaked := s.mem.Used(); leaked != 0 {
		return fmt.Errorf("%d bytes of the arena were never freed", leaked)
	}
	return nil
}
