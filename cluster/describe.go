package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/resp"
)

// The replies that show the view. Clients parse them, so they are Redis's to the letter.

func (c *Cluster) myID(call *command.Call) error {
	call.Reply.BulkString(string(c.me.id))
	return nil
}

func (c *Cluster) myShardID(call *command.Call) error {
	call.Reply.BulkString(string(c.shardOf(c.me)))
	return nil
}

func (c *Cluster) countFailureReports(call *command.Call) error {
	n, err := c.named(call.Args[2])
	if err == nil {
		call.Reply.Int(c.countReports(n))
	}
	return err
}

func (c *Cluster) info(call *command.Call) error {
	var slots [failed + 1]int
	for _, n := range c.nodes {
		slots[n.health] += n.slots.Len()
	}
	r := &c.text
	r.Text("cluster_state", c.state())
	r.Count("cluster_slots_assigned", slots[reachable]+slots[suspected]+slots[failed])
	r.Count("cluster_slots_ok", slots[reachable])
	r.Count("cluster_slots_pfail", slots[suspected])
	r.Count("cluster_slots_fail", slots[failed])
	r.Count("cluster_known_nodes", len(c.nodes))
	r.Count("cluster_size", c.voters)
	r.Text("cluster_current_epoch", strconv.FormatUint(uint64(c.currentEpoch), 10))
	r.Text("cluster_my_epoch", strconv.FormatUint(uint64(c.me.shardPrimary().epoch), 10))
	reportCounts(r, "sent", c.stats.sent)
	reportCounts(r, "received", c.stats.received)
	r.Number("total_cluster_links_buffer_limit_exceeded", c.stats.overflows)
	call.Reply.VerbatimBytes(r.Take())
	return nil
}

func reportCounts(r *info.Report, verb string, counts [bus.Types]int64) {
	var total int64
	for t, count := range counts {
		total += count
		if count > 0 {
			r.Number("cluster_stats_messages_"+bus.Type(t).String()+"_"+verb, count)
		}
	}
	r.Number("cluster_stats_messages_"+verb, total)
}

// ResetStats is for CONFIG RESETSTAT.
func (c *Cluster) ResetStats() { c.stats = stats{} }

func (c *Cluster) lineOf(n *node) []byte {
	more := ""
	if n.hostname != "" {
		more = "," + n.hostname
	}
	return c.appendLine(nil, n, c.world.CallerHasTLS(), more)
}

func (c *Cluster) listNodes(call *command.Call) error {
	var b []byte
	for _, n := range c.nodes {
		b = append(append(b, c.lineOf(n)...), '\n')
	}
	call.Reply.VerbatimBytes(b)
	return nil
}

func (c *Cluster) listReplicas(call *command.Call) error {
	n, err := c.named(call.Args[2])
	switch {
	case err != nil:
		return err
	case n.isReplica:
		return command.Error("ERR The specified node is not a master")
	}
	call.Reply.Array(len(n.replicas))
	for _, r := range n.replicas {
		call.Reply.Bulk(c.lineOf(r))
	}
	return nil
}

func (c *Cluster) listSlots(call *command.Call) error {
	w, runs := call.Reply, make([]bus.Run, 0, 16)
	for _, n := range c.nodes {
		runs = append(runs, n.slots...)
	}
	slices.SortFunc(runs, func(a, b bus.Run) int { return cmp.Compare(a.First, b.First) })
	w.Array(len(runs))
	for _, run := range runs {
		owner := c.owners[run.First]
		serving := slices.DeleteFunc(slices.Clone(owner.replicas), func(r *node) bool { return c.condition(r) != "online" })
		w.Array(3 + len(serving))
		w.Int(int(run.First))
		w.Int(int(run.Last))
		c.writeEndpoint(w, owner)
		for _, r := range serving {
			c.writeEndpoint(w, r)
		}
	}
	return nil
}

func (c *Cluster) writeEndpoint(w *resp.Writer, n *node) {
	w.Array(4)
	if c.settings.Endpoint == "unknown-endpoint" {
		w.Null()
	} else {
		w.BulkString(c.endpoint(n))
	}
	w.Int(c.port(n, c.world.CallerHasTLS()))
	w.BulkString(string(n.id))
	writeFields(w, func(f *fields) {
		if c.settings.Endpoint != "ip" {
			f.text("ip", n.address.IP)
		}
		if c.settings.Endpoint != "hostname" && n.hostname != "" {
			f.text("hostname", n.hostname)
		}
	})
}

// condition tells clients whether a node is worth reading from.
func (c *Cluster) condition(n *node) string {
	switch {
	case n.health == failed:
		return "fail"
	case n.isReplica && c.offset(n) == 0:
		return "loading"
	}
	return "online"
}

// shards groups the nodes, with each voter at the front of a group of its own. Two voters can have one
// shard ID, since a soft reset keeps that.
func (c *Cluster) shards() (groups [][]*node) {
	byVoter, byID := map[*node]int{}, map[bus.ID]int{}
	for _, n := range c.nodes {
		if n.isVoter() {
			byVoter[n], byID[n.shard] = len(groups), len(groups)
			groups = append(groups, []*node{n})
		}
	}
	for _, n := range c.nodes {
		if n.isVoter() || n.inHandshake() {
			continue
		}
		i, found := byVoter[n.primary]
		if !found {
			i, found = byID[c.shardOf(n)]
		}
		if !found {
			i, byID[c.shardOf(n)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], n)
	}
	return groups
}

func (c *Cluster) listShards(call *command.Call) error {
	w, shards := call.Reply, c.shards()
	w.Array(len(shards))
	for _, members := range shards {
		w.Map(2)
		w.BulkString("slots")
		w.Array(2 * len(members[0].slots))
		for _, r := range members[0].slots {
			w.Int(int(r.First))
			w.Int(int(r.Last))
		}
		w.BulkString("nodes")
		w.Array(len(members))
		for _, n := range members {
			writeFields(w, func(f *fields) { c.describeMember(f, n) })
		}
	}
	return nil
}

func (c *Cluster) describeMember(f *fields, n *node) {
	f.text("id", string(n.id))
	if port := c.port(n, false); port != 0 {
		f.number("port", int64(port))
	}
	if port := c.port(n, true); port != 0 {
		f.number("tls-port", int64(port))
	}
	f.text("ip", n.address.IP)
	f.text("endpoint", c.endpoint(n))
	if n.hostname != "" {
		f.text("hostname", n.hostname)
	}
	f.text("role", map[bool]string{false: "master", true: "replica"}[n.isReplica])
	f.number("replication-offset", c.offset(n))
	f.text("health", c.condition(n))
}

func (c *Cluster) listLinks(call *command.Call) error {
	links := c.links()
	call.Reply.Array(len(links))
	for _, l := range links {
		unsent := int64(l.conn.Unsent())
		writeFields(call.Reply, func(f *fields) {
			f.text("direction", map[bool]string{false: "to", true: "from"}[l.inbound])
			f.text("node", string(l.node.id))
			f.number("create-time", int64(c.unix(l.createdAt)))
			f.text("events", map[bool]string{false: "r", true: "rw"}[unsent > 0])
			f.number("send-buffer-allocated", unsent)
			f.number("send-buffer-used", unsent)
		})
	}
	return nil
}

// fields are a map in a reply, whose size is known only once it is written.
type fields struct {
	w     *resp.Writer
	count int
}

func writeFields(w *resp.Writer, write func(*fields)) {
	w.Counted((*resp.Writer).Map, func() int {
		f := fields{w: w}
		write(&f)
		return f.count
	})
}

func (f *fields) text(name, value string) {
	f.count++
	f.w.BulkString(name)
	f.w.BulkString(value)
}

func (f *fields) number(name string, value int64) {
	f.count++
	f.w.BulkString(name)
	f.w.Int64(value)
}
