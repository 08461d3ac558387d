package server

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/command"
)

// stats are the server's counters, which CONFIG RESETSTAT clears.
type stats struct {
	connections, rejectedConnections int64
	commands, commandsPerSecond      int64
	errorReplies                     int64
	inputBytes, outputBytes          int64

	inputLimitDisconnections, outputLimitDisconnections int64

	evictedClients int64
	overLimit      time.Duration // in the spells above maxmemory that have ended
	defrag         defragStats
}

// A report is the text of INFO.
type report struct{ strings.Builder }

func (r *report) text(name, value string) {
	value = strings.ReplaceAll(strings.ReplaceAll(value, "\r", " "), "\n", " ")
	r.WriteString(name + ":" + value + "\r\n")
}

func (r *report) number(name string, n int64) { r.text(name, strconv.FormatInt(n, 10)) }
func (r *report) count(name string, n int)    { r.number(name, int64(n)) }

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
	all := len(call.Args) == 1 || asked("default") || asked("all") || asked("everything")
	var r report
	for _, section := range []struct {
		title string
		write func(*report)
	}{
		{"Server", s.reportServer}, {"Clients", s.reportClients}, {"Memory", s.reportMemory},
		{"Persistence", s.reportPersistence}, {"Stats", s.reportStats}, {"Replication", reportReplication},
		{"CPU", reportCPU}, {"Modules", func(*report) {}}, {"Cluster", reportCluster}, {"Keyspace", s.reportKeyspace},
	} {
		if all || asked(strings.ToLower(section.title)) {
			if r.Len() > 0 {
				r.WriteString("\r\n")
			}
			r.WriteString("# " + section.title + "\r\n")
			section.write(&r)
		}
	}
	call.Reply.Verbatim(r.String())
	return nil
}

func (s *Server) reportServer(r *report) {
	port := 0
	for _, address := range s.addresses {
		if tcp, isTCP := address.(*net.TCPAddr); isTCP {
			port = tcp.Port
		}
	}
	now := s.Now()
	uptime := int(now.Sub(s.started).Seconds())
	executable, _ := os.Executable() // empty if the system cannot say
	r.text("redis_version", RedisVersion)
	r.text("redglass_version", Version)
	r.text("redis_mode", "standalone")
	r.text("os", runtime.GOOS+" "+runtime.GOARCH)
	r.count("arch_bits", strconv.IntSize)
	r.text("multiplexing_api", s.loop.Transport())
	r.text("go_version", runtime.Version())
	r.count("process_id", os.Getpid())
	r.text("run_id", s.runID)
	r.count("tcp_port", port)
	r.number("server_time_usec", now.UnixMicro())
	r.count("uptime_in_seconds", uptime)
	r.count("uptime_in_days", uptime/(24*60*60))
	r.count("hz", s.config.Hz)
	r.count("configured_hz", s.config.Hz)
	r.count("lru_clock", s.keyspace.Evictor.LRUClock())
	r.text("executable", executable)
	r.text("config_file", s.config.File)
}

func (s *Server) reportClients(r *report) {
	r.count("connected_clients", len(s.clients))
	r.count("maxclients", s.config.MaxClients)
	r.count("blocked_clients", s.blocking.clients+len(s.pause.held))
}

func (s *Server) reportPersistence(r *report) { s.persister.ReportPersistence(r.text) }

func (s *Server) reportStats(r *report) {
	r.number("total_connections_received", s.stats.connections)
	r.number("total_commands_processed", s.stats.commands)
	r.number("instantaneous_ops_per_sec", s.stats.commandsPerSecond)
	r.number("total_net_input_bytes", s.stats.inputBytes)
	r.number("total_net_output_bytes", s.stats.outputBytes)
	r.number("rejected_connections", s.stats.rejectedConnections)
	r.number("expired_keys", s.keyspace.Stats.Expired)
	r.number("evicted_keys", s.keyspace.Stats.Evicted)
	r.number("evicted_clients", s.stats.evictedClients)
	s.limiter.reportStats(r)
	r.number("keyspace_hits", s.keyspace.Stats.Hits)
	r.number("keyspace_misses", s.keyspace.Stats.Misses)
	s.persister.ReportStats(r.text)
	s.defragger.reportStats(r)
	r.number("total_error_replies", s.stats.errorReplies)
	r.number("client_query_buffer_limit_disconnections", s.stats.inputLimitDisconnections)
	r.number("client_output_buffer_limit_disconnections", s.stats.outputLimitDisconnections)
}

func reportReplication(r *report) {
	r.text("role", "master")
	r.count("connected_slaves", 0)
	r.count("master_repl_offset", 0)
}

func reportCPU(r *report) {
	system, user := cpuTime()
	r.text("used_cpu_sys", fmt.Sprintf("%.6f", system.Seconds()))
	r.text("used_cpu_user", fmt.Sprintf("%.6f", user.Seconds()))
}

func reportCluster(r *report) { r.count("cluster_enabled", 0) }

func (s *Server) reportKeyspace(r *report) {
	for _, db := range s.keyspace.DBs() {
		if volatile, avgTTL := db.Volatile(); db.Len() > 0 {
			r.text("db"+strconv.Itoa(db.ID()), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=0", db.Len(), volatile, avgTTL))
		}
	}
}
