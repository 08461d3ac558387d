package replication

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A report is a section of INFO that is being written.
type report func(name, value string)

func (r report) number(name string, n int64) { r(name, strconv.FormatInt(n, 10)) }
func (r report) count(name string, n int)    { r(name, strconv.Itoa(n)) }
func (r report) flag(name string, set bool)  { r(name, map[bool]string{true: "1", false: "0"}[set]) }

// Report writes INFO's section Replication.
func (n *Node) Report(write func(name, value string)) {
	_ = n.Persister.Commit() // so that the offset covers this turn's writes
	r, settings := report(write), &n.config.Replication
	if n.link == nil {
		r("role", "master")
	} else {
		r("role", "slave")
		n.link.report(r)
		priority := settings.Priority
		if n.link.state == halted {
			priority = 0 // so that no sentinel promotes it
		}
		r.count("slave_priority", priority)
		r.flag("slave_read_only", settings.ReadOnly)
		r.flag("replica_announced", settings.Announced)
	}
	r.count("connected_slaves", len(n.replicas))
	if settings.MinReplicas > 0 && settings.MaxLag > 0 {
		r.count("min_slaves_good_slaves", n.goodReplicas())
	}
	for i, replica := range n.replicas {
		state, lag := [...]string{"wait_bgsave", "wait_bgsave", "send_bulk", "online", "online"}[replica.state], 0
		if replica.state >= loading {
			lag = n.secondsSince(replica.ackedAt)
		}
		r("slave"+strconv.Itoa(i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d", replica.ip, replica.port, state, max(replica.acked, 0), lag))
	}
	r("master_failover_state", n.failover.state.String())
	r("master_replid", n.id)
	r("master_replid2", cmp.Or(n.formerID, strings.Repeat("0", idLen)))
	r.number("master_repl_offset", n.offset)
	var afterFormer, first, length int64 = -1, 0, 0 // Redis numbers the stream's bytes from 1
	if n.formerID != "" {
		afterFormer = n.formerEnd + 1
	}
	if b := n.backlog; b != nil {
		first, length = b.start+1, b.end-b.start
	}
	r.number("second_repl_offset", afterFormer)
	r.flag("repl_backlog_active", n.backlog != nil)
	r.number("repl_backlog_size", settings.BacklogSize)
	r.number("repl_backlog_first_byte_offset", first)
	r.number("repl_backlog_histlen", length)
}

func (l *link) report(r report) {
	n := l.node
	r("master_host", l.primary.Host)
	r.count("master_port", l.primary.Port)
	if l.state == connected {
		r("master_link_status", "up")
		r.count("master_last_io_seconds_ago", l.client.SilentFor())
	} else {
		r("master_link_status", "down")
		r.count("master_last_io_seconds_ago", -1)
	}
	r.flag("master_sync_in_progress", l.state == syncing)
	r.number("slave_read_repl_offset", n.offset+int64(l.input.Len()))
	r.number("slave_repl_offset", n.offset)
	if a := l.attempt; l.state == syncing {
		total, received := max(a.size, 0), a.received.Load()
		r.number("master_sync_total_bytes", total)
		r.number("master_sync_read_bytes", received)
		r.number("master_sync_left_bytes", total-received)
		r("master_sync_perc", fmt.Sprintf("%.2f", 100*float64(min(received, total))/float64(max(total, 1))))
		r.count("master_sync_last_io_seconds_ago", int(time.Since(time.UnixMilli(a.heardAt.Load())).Seconds()))
	}
	if l.state == connected {
		return
	}
	if l.downAt == 0 {
		r.count("master_link_down_since_seconds", -1)
	} else {
		r.count("master_link_down_since_seconds", n.secondsSince(l.downAt))
	}
	r.flag("master_link_halted", l.state == halted)
	r("master_link_error", l.problem)
}

// Memory is the bytes that the stream takes: in all, and for the sake of partial resyncs alone.
func (n *Node) Memory() (total, backlog int) {
	if n.backlog != nil {
		total = n.backlog.size()
	}
	return total, min(total, int(n.config.Replication.BacklogSize)+blockSize)
}
