package server

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
)

func (s *Server) memoryCommands() command.Family {
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "memory", Arity: -2, Summary: "Look at the use of memory.", Subcommands: []*command.Spec{
			{Name: "usage", Arity: -3, Flags: command.ReadOnly, Keys: command.Inspected(), Run: memoryUsage,
				Syntax: "key [SAMPLES count]", Summary: "Get the bytes that a key takes, judging by 5 of its members, or by all with SAMPLES 0."},
			{Name: "stats", Arity: 2, Run: s.memoryStats,
				Summary: "Get what the memory is used for."},
			{Name: "malloc-stats", Arity: 2, Run: s.mallocStats,
				Summary: "Get a table of the arena's size classes."},
			{Name: "doctor", Arity: 2, Run: s.memoryDoctor,
				Summary: "Get advice on the use of memory."},
			{Name: "purge", Arity: 2, Run: s.memoryPurge,
				Summary: "Give free pages back to the system now."},
		}},
	}}
}

func memoryUsage(call *command.Call) (err error) {
	samples := 5
	for opts := command.Options(call.Args[3:]); opts.More(); {
		if !opts.Take("samples", 1) {
			return command.ErrSyntax
		}
		if samples, err = command.ParseInt(opts.Next()); err != nil {
			return err
		}
		if samples < 0 {
			return command.ErrSyntax
		}
	}
	if k, found := call.DB.Peek(call.Args[2]); found {
		call.Reply.Int(call.DB.Size(k, samples))
	} else {
		call.Reply.Null()
	}
	return nil
}

// memoryFigures are in bytes. Each of the first four takes in the one before.
type memoryFigures struct {
	used, paged, resident, rss int

	peak      int
	tables    int // the databases' buckets
	overhead  int // all of used that is not keys and values
	rehashing int // the buckets that a rehash is about to free
	rehashes  int
	clients   int
}

func (s *Server) notePeak() { s.peakMemory = max(s.peakMemory, s.mem.Used()) }

func (s *Server) memoryFigures() memoryFigures {
	s.notePeak()
	f := memoryFigures{
		used: s.mem.Used(), paged: s.mem.Paged(), resident: s.mem.Resident(), rss: s.process.residentBytes(),
		peak: s.peakMemory, overhead: s.startupMemory + s.keyspace.Evictor.SketchSize(),
	}
	for _, db := range s.keyspace.DBs() {
		main, volatile := db.Overhead()
		f.tables += main
		f.overhead += main + volatile
		if shape := db.Shape(); shape.RehashIdx >= 0 {
			f.rehashing, f.rehashes = f.rehashing+main*shape.Buckets[0]/(shape.Buckets[0]+shape.Buckets[1]), f.rehashes+1
		}
	}
	for _, c := range s.clients {
		f.clients += c.memory()
	}
	return f
}

func (f memoryFigures) dataset() int { return f.used - f.overhead }

func ratio(a, b int) float64 { return float64(a) / float64(max(b, 1)) }

func (s *Server) reportMemory(r *info.Report) {
	f := s.memoryFigures()
	excess := func(name string, outer, inner int) {
		r.Decimal(name+"_ratio", ratio(outer, inner), 2)
		r.Count(name+"_bytes", outer-inner)
	}
	r.Size("used_memory", f.used)
	r.Size("used_memory_rss", f.rss)
	r.Size("used_memory_peak", f.peak)
	r.Percentage("used_memory_peak_perc", 100*ratio(f.used, f.peak))
	r.Count("used_memory_overhead", f.overhead)
	r.Count("used_memory_startup", s.startupMemory)
	r.Count("used_memory_dataset", f.dataset())
	r.Percentage("used_memory_dataset_perc", 100*ratio(f.dataset(), f.used-s.startupMemory))
	r.Count("allocator_allocated", f.used)
	r.Count("allocator_active", f.paged)
	r.Count("allocator_resident", f.resident)
	r.Zeros("allocator_muzzy")
	r.Size("total_system_memory", s.process.systemMemory)
	lua := s.scripts.Stats()
	r.Size("used_memory_lua", lua.ScriptBytes) // what scripts allocate as they run is not told apart in the Go heap
	r.Count("used_memory_vm_eval", lua.ScriptBytes)
	r.Count("used_memory_scripts_eval", lua.ScriptBytes)
	r.Count("number_of_cached_scripts", lua.Scripts)
	r.Count("number_of_functions", lua.Functions)
	r.Count("number_of_libraries", lua.Libraries)
	r.Count("used_memory_vm_functions", lua.FunctionBytes)
	r.Size("used_memory_vm_total", lua.ScriptBytes+lua.FunctionBytes)
	r.Count("used_memory_functions", lua.FunctionBytes)
	r.Size("used_memory_scripts", lua.ScriptBytes+lua.FunctionBytes)
	r.Size("maxmemory", int(s.config.MaxMemory))
	r.Text("maxmemory_policy", s.config.Eviction.Policy.String())
	excess("allocator_frag", f.paged, f.used)
	excess("allocator_rss", f.resident, f.paged)
	excess("rss_overhead", f.rss, f.resident)
	excess("mem_fragmentation", f.rss, f.used)
	r.Count("mem_not_counted_for_evict", 0) // all that is in used_memory counts
	stream, backlog := s.replication.Memory()
	r.Count("mem_replication_backlog", backlog)
	r.Count("mem_total_replication_buffers", stream)
	r.Count("mem_clients_slaves", stream-backlog)
	r.Count("mem_clients_normal", f.clients)
	_, unsent := s.clusterLinks()
	r.Count("mem_cluster_links", unsent)
	r.Count("mem_aof_buffer", s.persister.Buffered())
	r.Count("mem_eviction_sketch", s.keyspace.Evictor.SketchSize())
	r.Text("mem_allocator", "arena")
	r.Count("mem_overhead_db_hashtable_rehashing", f.rehashing)
	r.Count("active_defrag_running", s.defragger.running())
	r.Count("lazyfree_pending_objects", s.keyspace.Unfreed())
	r.Number("lazyfreed_objects", s.keyspace.Stats.LazilyFreed)
}

func (s *Server) memoryStats(call *command.Call) error {
	call.Reply.Counted((*resp.Writer).Map, func() int { return s.writeMemoryStats(call.Reply) })
	return nil
}

func (s *Server) writeMemoryStats(w *resp.Writer) (pairs int) {
	f, keys := s.memoryFigures(), s.keyspace.Len()
	key := func(name string) { w.BulkString(name); pairs++ }
	number := func(name string, n int) { key(name); w.Int(n) }
	fraction := func(name string, x float64) { key(name); w.Double(scalar.Double(x)) }
	excess := func(name string, outer, inner int) {
		fraction(name+".ratio", ratio(outer, inner))
		number(name+".bytes", outer-inner)
	}
	number("peak.allocated", f.peak)
	number("total.allocated", f.used)
	number("startup.allocated", s.startupMemory)
	stream, backlog := s.replication.Memory()
	number("replication.backlog", backlog)
	number("clients.slaves", stream-backlog)
	number("clients.normal", f.clients)
	_, unsent := s.clusterLinks()
	number("cluster.links", unsent)
	number("aof.buffer", s.persister.Buffered())
	lua := s.scripts.Stats()
	number("lua.caches", lua.ScriptBytes)
	number("functions.caches", lua.FunctionBytes)
	for _, db := range s.keyspace.DBs() {
		if main, volatile := db.Overhead(); db.Len() > 0 {
			key("db." + strconv.Itoa(db.ID()))
			w.Map(2)
			w.BulkString("overhead.hashtable.main")
			w.Int(main)
			w.BulkString("overhead.hashtable.expires")
			w.Int(volatile)
		}
	}
	number("overhead.db.hashtable.lut", f.tables)
	number("overhead.db.hashtable.rehashing", f.rehashing)
	number("overhead.total", f.overhead)
	number("db.dict.rehashing.count", f.rehashes)
	number("keys.count", keys)
	number("keys.bytes-per-key", min(keys, 1)*(f.used-s.startupMemory)/max(keys, 1))
	number("dataset.bytes", f.dataset())
	fraction("dataset.percentage", 100*ratio(f.dataset(), f.used-s.startupMemory))
	fraction("peak.percentage", 100*ratio(f.used, f.peak))
	number("allocator.allocated", f.used)
	number("allocator.active", f.paged)
	number("allocator.resident", f.resident)
	number("allocator.muzzy", 0)
	excess("allocator-fragmentation", f.paged, f.used)
	excess("allocator-rss", f.resident, f.paged)
	excess("rss-overhead", f.rss, f.resident)
	fraction("fragmentation", ratio(f.rss, f.used))
	number("fragmentation.bytes", f.rss-f.used)
	return pairs
}

func (s *Server) mallocStats(call *command.Call) error {
	var table strings.Builder
	fmt.Fprintf(&table, "%10s %8s %10s %10s %5s\n", "slot size", "pages", "slots", "live", "full")
	for _, c := range s.mem.Shape() {
		fmt.Fprintf(&table, "%10d %8d %10d %10d %4d%%\n", c.SlotSize, c.Pages, c.Slots, c.Live, 100*c.Live/c.Slots)
	}
	call.Reply.Verbatim(table.String())
	return nil
}

func (s *Server) memoryDoctor(call *command.Call) error {
	const worthMentioning = 10 << 20 // bytes
	f := s.memoryFigures()
	var advice strings.Builder
	if waste := f.paged - f.used; waste > max(f.used/10, worthMentioning) {
		fmt.Fprintf(&advice, "The arena's pages have %s of free slots. MEMORY MALLOC-STATS says where. "+
			"With activedefrag on they are given back, except while a save or a rewrite runs.\n", info.AppendSize(nil, waste))
	}
	if f.clients > max(f.used/10, worthMentioning) {
		fmt.Fprintf(&advice, "Clients' buffers take %s. CLIENT LIST says whose, and maxmemory-clients limits them.\n", info.AppendSize(nil, f.clients))
	}
	if f.used > s.limiter.limit && !s.limiter.behind {
		fmt.Fprintf(&advice, "The data is above maxmemory, and the policy %s lets no key go, so writes are refused.\n", s.config.Eviction.Policy)
	}
	if advice.Len() == 0 {
		advice.WriteString("Nothing is amiss with this server's use of memory.\n")
	}
	call.Reply.Verbatim(advice.String())
	return nil
}

func (s *Server) memoryPurge(call *command.Call) error {
	s.mem.TrimTo(0)
	call.Reply.OK()
	return nil
}
