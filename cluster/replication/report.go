package replication

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/internal/info"
)

// Report writes INFO's section Replication.
func (n *Node) Report(r *info.Report) {
	_ = n.Persister.Commit() // so that the offset covers this turn's writes
	settings := &n.config.Replication
	if n.link == nil {
		r.Text("role", "master")
	} else {
		r.Text("role", "slave")
		n.link.report(r)
		priority := settings.Priority
		if n.link.state == halted {
			priority = 0 // so that no sentinel promotes it
		}
		r.Count("slave_priority", priority)
		r.Flag("slave_read_only", settings.ReadOnly)
		r.Flag("replica_announced", settings.Announced)
	}
	r.Count("connected_slaves", len(n.replicas))
	if settings.MinReplicas > 0 && settings.MaxLag > 0 {
		r.Count("min_slaves_good_slaves", n.goodReplicas())
	}
	for i, replica := range n.replicas {
		state, lag := [...]string{"wait_bgsave", "wait_bgsave", "send_bulk", "online", "online"}[replica.state], 0
		if replica.state >= loading {
			lag = n.secondsSince(replica.ackedAt)
		}
		r.Text("slave"+strconv.Itoa(i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d", replica.ip, replica.port, state, max(replica.acked, 0), lag))
	}
	r.Text("master_failover_state", n.failover.state.String())
	r.Text("master_replid", n.id)
	r.Text("master_replid2", cmp.Or(n.formerID, strings.Repeat("0", idLen)))
	r.Number("master_repl_offset", n.offset)
	var afterFormer, first, length int64 = -1, 0, 0 // Redis numbers the stream's bytes from 1
	if n.formerID != "" {
		afterFormer = n.formerEnd + 1
	}
	if b := n.backlog; b != nil {
		first, length = b.start+1, b.end-b.start
	}
	r.Number("second_repl_offset", afterFormer)
	r.Flag("repl_backlog_active", n.backlog != nil)
	r.Number("repl_backlog_size", settings.BacklogSize)
	r.Number("repl_backlog_first_byte_offset", first)
	r.Number("repl_backlog_histlen", length)
}

func (l *link) report(r *info.Report) {
	n := l.node
	r.Text("master_host", l.primary.Host)
	r.Count("master_port", l.primary.Port)
	if l.state == connected {
		r.Text("master_link_status", "up")
		r.Count("master_last_io_seconds_ago", l.client.SilentFor())
	} else {
		r.Text("master_link_status", "down")
		r.Count("master_last_io_seconds_ago", -1)
	}
	r.Flag("master_sync_in_progress", l.state == syncing)
	r.Number("slave_read_repl_offset", n.offset+int64(l.input.Len()))
	r.Number("slave_repl_offset", n.offset)
	if a := l.attempt; l.state == syncing {
		total, received := max(a.size, 0), a.received.Load()
		r.Number("master_sync_total_bytes", total)
		r.Number("master_sync_read_bytes", received)
		r.Number("master_sync_left_bytes", total-received)
		r.Decimal("master_sync_perc", info.Percent(min(received, total), total), 2)
		r.Count("master_sync_last_io_seconds_ago", int(time.Since(time.UnixMilli(a.heardAt.Load())).Seconds()))
	}
	if l.state == connected {
		return
	}
	if l.downAt == 0 {
		r.Count("master_link_down_since_seconds", -1)
	} else {
		r.Count("master_link_down_since_seconds", n.secondsSince(l.downAt))
	}
	r.Flag("master_link_halted", l.state == halted)
	r.Text("master_link_error", l.problem)
}

// Memory is the bytes that the stream takes: in all, and for the sake of partial resyncs alone.
func (n *Node) Memory() (total, backlog int) {
	if n.backlog != nil {
		total = n.backlog.size()
	}
	return total, min(total, int(n.config.Replication.BacklogSize)+blockSize)
}
