package server

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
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
		used: s.mem.Used(), paged: s.mem.Paged(), resident: s.mem.Resident(), rss: residentBytes(),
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

func (s *Server) reportMemory(r *report) {
	f := s.memoryFigures()
	percentage := func(name string, part, whole int) { r.text(name, fmt.Sprintf("%.2f%%", 100*ratio(part, whole))) }
	excess := func(name string, outer, inner int) {
		r.text(name+"_ratio", fmt.Sprintf("%.2f", ratio(outer, inner)))
		r.count(name+"_bytes", outer-inner)
	}
	r.size("used_memory", f.used)
	r.size("used_memory_rss", f.rss)
	r.size("used_memory_peak", f.peak)
	percentage("used_memory_peak_perc", f.used, f.peak)
	r.count("used_memory_overhead", f.overhead)
	r.count("used_memory_startup", s.startupMemory)
	r.count("used_memory_dataset", f.dataset())
	percentage("used_memory_dataset_perc", f.dataset(), f.used-s.startupMemory)
	r.count("allocator_allocated", f.used)
	r.count("allocator_active", f.paged)
	r.count("allocator_resident", f.resident)
	r.zeros("allocator_muzzy")
	r.size("total_system_memory", systemMemory())
	lua := s.scripts.Stats()
	r.size("used_memory_lua", lua.ScriptBytes) // what scripts allocate as they run is not told apart in the Go heap
	r.count("used_memory_vm_eval", lua.ScriptBytes)
	r.count("used_memory_scripts_eval", lua.ScriptBytes)
	r.count("number_of_cached_scripts", lua.Scripts)
	r.count("number_of_functions", lua.Functions)
	r.count("number_of_libraries", lua.Libraries)
	r.count("used_memory_vm_functions", lua.FunctionBytes)
	r.size("used_memory_vm_total", lua.ScriptBytes+lua.FunctionBytes)
	r.count("used_memory_functions", lua.FunctionBytes)
	r.size("used_memory_scripts", lua.ScriptBytes+lua.FunctionBytes)
	r.size("maxmemory", int(s.config.MaxMemory))
	r.text("maxmemory_policy", s.config.Eviction.Policy.String())
	excess("allocator_frag", f.paged, f.used)
	excess("allocator_rss", f.resident, f.paged)
	excess("rss_overhead", f.rss, f.resident)
	excess("mem_fragmentation", f.rss, f.used)
	r.count("mem_not_counted_for_evict", 0) // all that is in used_memory counts
	stream, backlog := s.replication.Memory()
	r.count("mem_replication_backlog", backlog)
	r.count("mem_total_replication_buffers", stream)
	r.count("mem_clients_slaves", stream-backlog)
	r.count("mem_clients_normal", f.clients)
	_, unsent := s.clusterLinks()
	r.count("mem_cluster_links", unsent)
	r.count("mem_aof_buffer", s.persister.Buffered())
	r.count("mem_eviction_sketch", s.keyspace.Evictor.SketchSize())
	r.text("mem_allocator", "arena")
	r.count("mem_overhead_db_hashtable_rehashing", f.rehashing)
	r.count("active_defrag_running", s.defragger.running())
	r.count("lazyfree_pending_objects", s.keyspace.Unfreed())
	r.number("lazyfreed_objects", s.keyspace.Stats.LazilyFreed)
}

func (s *Server) memoryStats(call *command.Call) error {
	f, keys, w := s.memoryFigures(), s.keyspace.Len(), call.Reply
	var pairs []func()
	pair := func(name string, write func()) { pairs = append(pairs, func() { w.BulkString(name); write() }) }
	number := func(name string, n int) { pair(name, func() { w.Int(n) }) }
	fraction := func(name string, x float64) { pair(name, func() { w.Double(scalar.Double(x)) }) }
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
			pair("db."+strconv.Itoa(db.ID()), func() {
				w.Map(2)
				w.BulkString("overhead.hashtable.main")
				w.Int(main)
				w.BulkString("overhead.hashtable.expires")
				w.Int(volatile)
			})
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

	w.Map(len(pairs))
	for _, write := range pairs {
		write()
	}
	return nil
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
			"With activedefrag on they are given back, except while a save or a rewrite runs.\n", human(waste))
	}
	if f.clients > max(f.used/10, worthMentioning) {
		fmt.Fprintf(&advice, "Clients' buffers take %s. CLIENT LIST says whose, and maxmemory-clients limits them.\n", human(f.clients))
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
