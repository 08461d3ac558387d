package server

import (
	"cmp"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/info"
)

// A section is a part of INFO.
type section struct {
	title string
	usual bool // it is given unless others are asked for
	write func(*Server, *info.Report)
}

const usual, onRequest = true, false

func (s *Server) info(call *command.Call) error {
	s.writeSections(call.Args[1:], call.Reply.VerbatimBytes, []section{
		{"Server", usual, (*Server).reportServer},
		{"Clients", usual, (*Server).reportClients},
		{"Memory", usual, (*Server).reportMemory},
		{"Persistence", usual, (*Server).reportPersistence},
		{"Stats", usual, (*Server).reportStats},
		{"Replication", usual, func(s *Server, r *info.Report) { s.replication.Report(r) }},
		{"CPU", usual, (*Server).reportCPU},
		{"Modules", usual, func(*Server, *info.Report) {}},
		{"Commandstats", onRequest, func(s *Server, r *info.Report) { s.observer.reportCommands(r) }},
		{"Errorstats", usual, func(s *Server, r *info.Report) { s.observer.reportErrors(r) }},
		{"Latencystats", onRequest, func(s *Server, r *info.Report) { s.observer.reportPercentiles(r) }},
		{"Cluster", usual, func(s *Server, r *info.Report) { r.Flag("cluster_enabled", s.cluster != nil) }},
		{"Keyspace", usual, (*Server).reportKeyspace},
	})
	return nil
}

// writeSections replies with the sections that the names ask for.
func (s *Server) writeSections(names [][]byte, reply func(text []byte), sections []section) {
	asked := func(title string) bool {
		return slices.ContainsFunc(names, func(name []byte) bool { return len(name) == len(title) && strings.EqualFold(string(name), title) })
	}
	all, usuals := asked("all") || asked("everything"), len(names) == 0 || asked("default")
	for _, section := range sections {
		if all || usuals && section.usual || asked(section.title) {
			s.report.Section(section.title)
			section.write(s, &s.report)
		}
	}
	reply(s.report.Take())
}

func (s *Server) reportServer(r *info.Report) {
	now, steady := s.Clock()
	p, uptime := &s.process, int(steady.Sub(s.started).Seconds())
	r.Text("redis_version", RedisVersion)
	r.Text("redglass_version", Version)
	r.Text("redis_git_sha1", p.commit)
	r.Flag("redis_git_dirty", p.modified)
	r.Text("redis_build_id", p.buildID)
	r.Text("redis_mode", s.mode())
	r.Text("os", p.system)
	r.Count("arch_bits", strconv.IntSize)
	r.Text("monotonic_clock", s.observer.watch.Source())
	r.Text("multiplexing_api", s.loop.Transport())
	r.Text("atomicvar_api", "sync/atomic")
	r.Text("gcc_version", "0.0.0") // as in a Redis that another compiler has built
	r.Text("go_version", runtime.Version())
	r.Count("process_id", p.id)
	r.Text("process_supervised", s.supervisor())
	r.Text("run_id", s.runID)
	r.Count("tcp_port", cmp.Or(s.listening.plain.number(), s.listening.secure.number()))
	r.Number("server_time_usec", now.UnixMicro())
	r.Count("uptime_in_seconds", uptime)
	r.Count("uptime_in_days", uptime/(24*60*60))
	r.Count("hz", s.config.Hz)
	r.Count("configured_hz", s.config.Hz)
	r.Count("lru_clock", s.keyspace.Evictor.LRUClock())
	r.Text("executable", p.executable)
	r.Text("config_file", s.config.File)
	r.Flag("io_threads_active", s.config.IOThreads > 1)
	if s.pendingStop != nil {
		r.Number("shutdown_in_milliseconds", s.replication.CatchUpLeft())
	}
	s.reportListeners(r)
}

func (s *Server) supervisor() string {
	if setting := s.config.Supervised; (setting == "systemd" || setting == "auto") && os.Getenv("NOTIFY_SOCKET") != "" {
		return "systemd"
	}
	return "no"
}

// number is that of the port, which the system may have chosen, or 0 if it is off.
func (p *port) number() int {
	if len(p.listeners) == 0 {
		return 0
	}
	return p.listeners[0].Addr().(*net.TCPAddr).Port
}

// reportListeners numbers them as Redis does.
func (s *Server) reportListeners(r *info.Report) {
	onPort := func(field, name string, p *port) {
		if len(p.listeners) == 0 {
			return
		}
		parts := r.Field(field, "").Text("name", name)
		for _, l := range p.listeners {
			parts = parts.Text("bind", l.Addr().(*net.TCPAddr).IP.String())
		}
		parts.Int("port", p.number()).End()
	}
	onPort("listener0", "tcp", &s.listening.plain)
	for _, l := range s.listening.others {
		r.Text("listener1", "name=unix,bind="+l.Addr().String())
	}
	onPort("listener2", "tls", &s.listening.secure)
}

// bufferSizes are in bytes.
type bufferSizes struct{ input, output int }

func (b bufferSizes) orLarger(other bufferSizes) bufferSizes {
	return bufferSizes{max(b.input, other.input), max(b.output, other.output)}
}

// surveyClients finds the largest buffers, and counts the clients that have subscribed or are watching keys.
func (s *Server) surveyClients() (largest bufferSizes, subscribed, watching int) {
	for _, c := range s.clients {
		largest = largest.orLarger(bufferSizes{c.reader.Capacity(), c.conn.Unsent()})
		subscribed, watching = subscribed+min(c.subscriptions.total, 1), watching+min(len(c.transaction.watched), 1)
	}
	return largest, subscribed, watching
}

func (s *Server) reportClients(r *info.Report) {
	largest, subscribed, watching := s.surveyClients()
	for _, earlier := range s.cron.buffers {
		largest = largest.orLarger(earlier)
	}
	r.Count("connected_clients", len(s.clients)-s.replication.Replicas())
	links, _ := s.clusterLinks()
	r.Count("cluster_connections", links)
	r.Count("maxclients", s.config.MaxClients)
	r.Count("client_recent_max_input_buffer", largest.input)
	r.Count("client_recent_max_output_buffer", largest.output)
	r.Count("blocked_clients", s.blocking.clients+len(s.pause.held)+s.pendingStop.waiting())
	r.Count("tracking_clients", s.tracking.clients)
	r.Count("pubsub_clients", subscribed)
	r.Count("watching_clients", watching)
	r.Count("clients_in_timeout_table", s.blocking.timeouts.Len())
	r.Count("total_watched_keys", len(s.watchers.m))
	r.Count("total_blocking_keys", len(s.blocking.waiting.m))
	r.Count("total_blocking_keys_on_nokey", len(s.blocking.onRemoval.m))
}

func (s *Server) reportPersistence(r *info.Report) {
	s.persister.ReportPersistence(r)
	r.Zeros("module_fork_in_progress", "module_fork_last_cow_size")
}

func (*Server) reportCPU(r *info.Report) {
	own, children := cpuTimes()
	write := func(system, user string, t cpuTime) {
		r.Decimal(system, t.system.Seconds(), 6)
		r.Decimal(user, t.user.Seconds(), 6)
	}
	write("used_cpu_sys", "used_cpu_user", own)
	write("used_cpu_sys_children", "used_cpu_user_children", children)
	write("used_cpu_sys_main_thread", "used_cpu_user_main_thread", own) // the loop has no thread of its own
}

func (s *Server) reportKeyspace(r *info.Report) {
	for _, db := range s.keyspace.DBs() {
		if volatile, avgTTL := db.Volatile(); db.Len() > 0 {
			r.Field("db", strconv.Itoa(db.ID())).Int("keys", db.Len()).Int("expires", volatile).
				Int64("avg_ttl", avgTTL).Int("subexpiry", db.TimedHashes()).End()
		}
	}
}
