package server

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
)

// A report is the text of INFO.
type report struct{ strings.Builder }

func (r *report) text(name, value string) {
	value = strings.ReplaceAll(strings.ReplaceAll(value, "\r", " "), "\n", " ")
	r.WriteString(name + ":" + value + "\r\n")
}

func (r *report) section(title string, write func(*report)) {
	if r.Len() > 0 {
		r.WriteString("\r\n")
	}
	r.WriteString("# " + title + "\r\n")
	write(r)
}

func (r *report) number(name string, n int64) { r.text(name, strconv.FormatInt(n, 10)) }
func (r *report) count(name string, n int)    { r.number(name, int64(n)) }

func (r *report) flag(name string, set bool) {
	if set {
		r.count(name, 1)
	} else {
		r.count(name, 0)
	}
}

// zeros reports counts of things that this server does not have.
func (r *report) zeros(names ...string) {
	for _, name := range names {
		r.count(name, 0)
	}
}

// size reports bytes twice: for programs, and for people.
func (r *report) size(name string, bytes int) {
	r.count(name, bytes)
	r.text(name+"_human", human(bytes))
}

func human(bytes int) string {
	scaled, unit := float64(bytes), 0
	for ; scaled >= 1024 && unit < 5; unit++ {
		scaled /= 1024
	}
	return fmt.Sprintf("%.*f%c", min(unit, 1)*2, scaled, "BKMGTP"[unit])
}

func (s *Server) info(call *command.Call) error {
	asked := func(name string) bool {
		return slices.ContainsFunc(call.Args[1:], func(arg []byte) bool { return command.Is(arg, name) })
	}
	const usual, onRequest = true, false
	all, usuals := asked("all") || asked("everything"), len(call.Args) == 1 || asked("default")
	var r report
	for _, section := range []struct {
		title string
		usual bool
		write func(*report)
	}{
		{"Server", usual, s.reportServer},
		{"Clients", usual, s.reportClients},
		{"Memory", usual, s.reportMemory},
		{"Persistence", usual, s.reportPersistence},
		{"Stats", usual, s.reportStats},
		{"Replication", usual, s.reportReplication},
		{"CPU", usual, reportCPU},
		{"Modules", usual, func(*report) {}},
		{"Commandstats", onRequest, s.observer.reportCommands},
		{"Errorstats", usual, s.observer.reportErrors},
		{"Latencystats", onRequest, s.observer.reportPercentiles},
		{"Cluster", usual, s.reportCluster},
		{"Keyspace", usual, s.reportKeyspace},
	} {
		if all || usuals && section.usual || asked(strings.ToLower(section.title)) {
			r.section(section.title, section.write)
		}
	}
	call.Reply.Verbatim(r.String())
	return nil
}

func (s *Server) reportServer(r *report) {
	now := s.Now()
	uptime := int(now.Sub(s.started).Seconds())
	executable, _ := os.Executable() // empty if the system cannot say
	r.text("redis_version", RedisVersion)
	r.text("redglass_version", Version)
	reportBuild(r)
	r.text("redis_mode", s.mode())
	r.text("os", systemName())
	r.count("arch_bits", strconv.IntSize)
	r.text("monotonic_clock", s.observer.watch.Source())
	r.text("multiplexing_api", s.loop.Transport())
	r.text("atomicvar_api", "sync/atomic")
	r.text("gcc_version", "0.0.0") // as in a Redis that another compiler has built
	r.text("go_version", runtime.Version())
	r.count("process_id", os.Getpid())
	r.text("process_supervised", s.supervisor())
	r.text("run_id", s.runID)
	r.count("tcp_port", cmp.Or(s.listening.plain.number(), s.listening.secure.number()))
	r.number("server_time_usec", now.UnixMicro())
	r.count("uptime_in_seconds", uptime)
	r.count("uptime_in_days", uptime/(24*60*60))
	r.count("hz", s.config.Hz)
	r.count("configured_hz", s.config.Hz)
	r.count("lru_clock", s.keyspace.Evictor.LRUClock())
	r.text("executable", executable)
	r.text("config_file", s.config.File)
	r.flag("io_threads_active", s.config.IOThreads > 1)
	if s.pendingStop != nil {
		r.number("shutdown_in_milliseconds", s.replication.CatchUpLeft())
	}
	s.reportListeners(r)
}

// reportBuild says which commit this is. As in Redis, zeros mean that the build does not know.
func reportBuild(r *report) {
	settings := map[string]string{"vcs.revision": "00000000"}
	id := fnv.New64a()
	if build, known := debug.ReadBuildInfo(); known {
		fmt.Fprint(id, Version, build)
		for _, setting := range build.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	r.text("redis_git_sha1", fmt.Sprintf("%.8s", settings["vcs.revision"]))
	r.flag("redis_git_dirty", settings["vcs.modified"] == "true")
	r.text("redis_build_id", fmt.Sprintf("%x", id.Sum64()))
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
func (s *Server) reportListeners(r *report) {
	onPort := func(field, name string, p *port) {
		if len(p.listeners) == 0 {
			return
		}
		text := "name=" + name
		for _, l := range p.listeners {
			text += ",bind=" + l.Addr().(*net.TCPAddr).IP.String()
		}
		r.text(field, text+",port="+strconv.Itoa(p.number()))
	}
	onPort("listener0", "tcp", &s.listening.plain)
	for _, l := range s.listening.others {
		r.text("listener1", "name=unix,bind="+l.Addr().String())
	}
	onPort("listener2", "tls", &s.listening.secure)
}

// bufferSizes are in bytes.
type bufferSizes struct{ input, output int }

func (s *Server) largestBuffers() (largest bufferSizes) {
	for _, c := range s.clients {
		largest = bufferSizes{max(largest.input, c.reader.Capacity()), max(largest.output, c.conn.Unsent())}
	}
	return largest
}

func (s *Server) reportClients(r *report) {
	largest := s.largestBuffers()
	for _, earlier := range s.cron.buffers {
		largest = bufferSizes{max(largest.input, earlier.input), max(largest.output, earlier.output)}
	}
	var subscribed, watching int
	for _, c := range s.clients {
		subscribed, watching = subscribed+min(c.subscriptions.total, 1), watching+min(len(c.transaction.watched), 1)
	}
	r.count("connected_clients", len(s.clients)-s.replication.Replicas())
	links, _ := s.clusterLinks()
	r.count("cluster_connections", links)
	r.count("maxclients", s.config.MaxClients)
	r.count("client_recent_max_input_buffer", largest.input)
	r.count("client_recent_max_output_buffer", largest.output)
	r.count("blocked_clients", s.blocking.clients+len(s.pause.held)+s.pendingStop.waiting())
	r.count("tracking_clients", s.tracking.clients)
	r.count("pubsub_clients", subscribed)
	r.count("watching_clients", watching)
	r.count("clients_in_timeout_table", s.blocking.timeouts.Len())
	r.count("total_watched_keys", len(s.watchers.m))
	r.count("total_blocking_keys", len(s.blocking.waiting.m))
	r.count("total_blocking_keys_on_nokey", len(s.blocking.onRemoval.m))
}

func (s *Server) reportPersistence(r *report) {
	s.persister.ReportPersistence(r.text)
	r.zeros("module_fork_in_progress", "module_fork_last_cow_size")
}

func (s *Server) reportReplication(r *report) { s.replication.Report(r.text) }

func reportCPU(r *report) {
	all := cpuTimes()
	for i, times := range append(all, all[:min(len(all), 1)]...) { // the loop has no thread of its own
		suffix := [...]string{"", "_children", "_main_thread"}[i]
		r.text("used_cpu_sys"+suffix, fmt.Sprintf("%.6f", times.system.Seconds()))
		r.text("used_cpu_user"+suffix, fmt.Sprintf("%.6f", times.user.Seconds()))
	}
}

func (s *Server) reportCluster(r *report) { r.flag("cluster_enabled", s.cluster != nil) }

func (s *Server) reportKeyspace(r *report) {
	for _, db := range s.keyspace.DBs() {
		if volatile, avgTTL := db.Volatile(); db.Len() > 0 {
			r.text("db"+strconv.Itoa(db.ID()), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d", db.Len(), volatile, avgTTL, db.TimedHashes()))
		}
	}
}
