package command

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

const maxTestBatch = 16

// prefetched calls run for each request of a batch, as the server's dispatcher does.
func (h *harness) prefetched(p *Prefetcher, batch [][][]byte, run func(args [][]byte)) {
	var tickets [maxTestBatch]Ticket
	p.values.MinToRehearse = 0
	for i, args := range batch {
		tickets[i] = NoTicket
		if spec := h.table.Lookup(args); spec != nil {
			tickets[i] = p.Add(h.DB, spec, args)
		}
	}
	p.Run(len(batch))
	for i, args := range batch {
		p.Next(tickets[i])
		run(args)
	}
	p.Reset()
}

// sweepKeys returns commands that make a key of each type and encoding. The name
// starts with the group of the commands that are meant for it.
func sweepKeys() []string {
	long := strings.Repeat("x", 300)
	return slices.Concat(streamSweepKeys(), fieldSweepKeys(), bitSweepKeys(), []string{
		"set string:int 9223372036854775806", "set string:embstr 1.5 px 5", "set string:raw " + long,
		"hset hash:ziplist 1 1 a b", "hset hash:table a " + long + numbered("# #", 150),
		"rpush list:one a", "rpush list:long " + long + numbered("#", 200),
		"sadd set:intset 1 2 100", "sadd set:small a 1", "sadd set:table" + numbered("#", 200),
		"zadd sorted-set:ziplist -inf a 1.5 1 inf 2", "zadd sorted-set:level" + numbered("0 #", 40),
		"zadd sorted-set:skiplist" + numbered("# #", 400),
	})
}

// A generator makes requests that follow a command's syntax, more or less.
type generator struct {
	*rand.Rand
	keys []string
}

var (
	tameWords    = strings.Fields("0 1 1 2 3 -1 -2 100 399")
	boundWords   = strings.Fields("- + [1 (2 [a (399 -inf +inf 0 100")
	extremeWords = append(strings.Fields(`9223372036854775807 -9223372036854775808 -9223372036854775807 9223372036854775808
		4611686018427387904 -4611686018427387904 2147483648 -2147483649 4294967295 18446744073709551615
		inf -inf nan 1e308 -0 1.5 007 ( [ * [a- a NX LIMIT COUNT WITHSCORES`), "", "\r\n\x00", strings.Repeat("y", 70))

	// fittingWords are for the arguments without which a command would seldom get past its checks.
	fittingWords = map[string]string{
		"numkeys": "2", "numfields": "2", "group": "1", "min-idle-time": "0", "encoding": "u4", "error-rate": "0.1",
		"longitude": "1", "latitude": "1",
	}
)

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) key(spec *Spec) string {
	key := pick(g, g.keys)
	for tries := 0; tries < 8 && !strings.HasPrefix(key, spec.Group); tries++ {
		key = pick(g, g.keys)
	}
	return key
}

func (g generator) expand(args []string, spec *Spec, parts ...argument) []string {
	for _, a := range parts {
		times := 1
		if a.flags&multiple != 0 {
			times = 2 // which is what numkeys says
		}
		if a.flags&optional != 0 && g.IntN(5) < 3 {
			continue
		}
		if a.token != "" {
			args = append(args, a.token)
		}
		for range times {
			switch {
			case a.kind == "pure-token":
			case a.kind == "block":
				args = g.expand(args, spec, a.parts...)
			case a.kind == "oneof":
				args = g.expand(args, spec, pick(g, a.parts))
			case a.kind == "key":
				args = append(args, g.key(spec))
			case g.IntN(4) == 0:
				args = append(args, pick(g, extremeWords))
			case fittingWords[a.name] != "":
				args = append(args, fittingWords[a.name])
			case a.name == "min" || a.name == "max" || slices.Contains(args, "BYLEX"):
				args = append(args, pick(g, boundWords))
			default:
				args = append(args, pick(g, tameWords))
			}
		}
	}
	return args
}

func (g generator) request(spec *Spec) (request [][]byte) {
	args := g.expand(strings.Split(spec.Name, "|"), spec, parseSyntax(spec.Syntax)...)
	switch at := 1 + g.IntN(len(args)); g.IntN(12) {
	case 0:
		args = args[:at]
	case 1:
		args = slices.Insert(args, at, pick(g, extremeWords))
	}
	for _, arg := range args {
		request = append(request, []byte(arg))
	}
	return request
}

// isOneReply reports whether wire is exactly one well-formed reply.
func isOneReply(wire []byte, resp3 bool) bool {
	for due := 1; due > 0; due-- {
		line, rest, whole := bytes.Cut(wire, []byte("\r\n"))
		if !whole || len(line) == 0 || !resp3 && bytes.ContainsAny(line[:1], "_,#=%~") {
			return false
		}
		n, isInt := scalar.ParseInt(line[1:])
		switch kind := line[0]; {
		case kind == '+' || kind == '-' || kind == ',' || kind == '#' || string(line) == "_" || kind == ':' && isInt:
		case !resp3 && (string(line) == "$-1" || string(line) == "*-1"):
		case !isInt || n < 0:
			return false
		case kind == '*' || kind == '~':
			due += int(n)
		case kind == '%':
			due += 2 * int(n)
		case (kind == '$' || kind == '=') && n <= int64(len(rest)) && bytes.HasPrefix(rest[n:], []byte("\r\n")):
			rest = rest[n+2:]
		default:
			return false
		}
		wire = rest
	}
	return len(wire) == 0
}

// digest describes each key in a way that does not depend on the order of a dict.
// Of a large collection it takes only the size.
func (h *harness) digest() map[string]string {
	all := map[string]string{}
	for _, db := range h.Keyspace.DBs() {
		for k := range db.All() {
			size, sum := 1, uint32(0)
			hash := func(v scalar.Value) uint32 { return crc32.ChecksumIEEE([]byte(v.String())) }
			switch o := k.Object(); o.Type() {
			case value.TypeString:
				sum = hash(h.Values.String(o).Value())
			case value.TypeList:
				size = h.Values.List(o).Len()
			case value.TypeStream: // which may be empty; changes to its groups are not reported
				sum = uint32(h.Values.Stream(o).Len())
			case value.TypeBloom:
				sum = uint32(h.Values.Bloom(o).Len())
			default:
				if size = h.Values.Collection(o).StoredLen(); size <= 16 {
					for member, v := range h.Values.Collection(o).All() {
						sum += hash(member) * (hash(v) | 1)
					}
				}
			}
			name := strings.TrimSuffix(string(k.Name())+":"+strconv.Itoa(db.ID()), ":0")
			if all[name] = fmt.Sprint(k.Object().Type(), k.Deadline(), size, sum); size == 0 {
				h.t.Fatalf("%q left %s empty", h.Args, name)
			}
		}
	}
	return all
}

// checked runs a request, and holds it to what the package asks of a handler.
func (h *harness) checked(args [][]byte, before map[string]string) (outcome string, after map[string]string) {
	defer func() {
		if cause := recover(); cause != nil {
			h.t.Logf("while running %q", args)
			panic(cause)
		}
	}()
	reply, overflowed, err := h.run(args)
	if err != nil && len(reply) > 0 || err == nil && !overflowed && !isOneReply(reply, h.Reply.RESP3) {
		h.t.Fatalf("%q: replied %.200q, with error %v", args, reply, err)
	}
	events := slices.DeleteFunc(slices.Clone(h.events), func(e string) bool { return strings.Contains(e, "expired ") })
	if len(events) > 0 && (err != nil || h.Spec.Flags&(Write|MayReplicate) == 0) {
		h.t.Fatalf("%q: reported %q, with error %v", args, events, err)
	}
	after = h.digest()
	for _, keys := range []map[string]string{before, after} {
		for name := range keys {
			reports := func(e string) bool { return strings.HasSuffix(e, " "+name) || strings.Contains(e, "db ") }
			if before[name] != after[name] && !slices.ContainsFunc(h.events, reports) {
				h.t.Fatalf("%q: changed %s, but reported %q", args, name, events)
			}
		}
	}
	return fmt.Sprintf("%q: %s %v %q", args, reply, err, events), after
}

// sweep runs every command on two keyspaces, one of them through a Prefetcher. Both
// hash alike and draw the same random numbers, so even SPOP and SCAN must agree.
func sweep(t *testing.T, setup []string, rounds int, include func(*Spec) bool) {
	if invariants.Enabled { // which is many times slower
		rounds /= 2
	}
	random := new(rand.PCG)
	values := newStore(t, random)
	values.Lists.Fill, values.Lists.Depth = 16, 1
	plain, fast := harnessOn(t, values), harnessOn(t, values)
	p := NewPrefetcher(fast.Keyspace)
	g := generator{rand.New(rand.NewPCG(5, 6)), []string{"missing"}}
	var restore [][][]byte
	for _, line := range setup {
		restore = append(restore, words(line))
		g.keys = append(g.keys, strings.Fields(line)[1])
	}
	specs := slices.DeleteFunc(plain.table.runnable(), func(s *Spec) bool { return !include(s) })
	for round := range rounds * len(specs) {
		var batch [][][]byte
		for range maxTestBatch / 2 {
			batch = append(batch, g.request(specs[round%len(specs)]), g.request(pick(g, specs)))
		}
		var outcomes [2][]string
		for i, h := range []*harness{plain, fast} {
			random.Seed(uint64(round), 0)
			h.restore(restore, round%len(specs) == 0)
			h.Reply.RESP3 = round/len(specs)%2 == 1
			h.Keyspace.SetNow(h.Keyspace.Now() + 2)
			keys := h.digest()
			run := func(args [][]byte) {
				var outcome string
				outcome, keys = h.checked(args, keys)
				outcomes[i] = append(outcomes[i], outcome)
			}
			if h == fast {
				h.prefetched(p, batch, run)
				continue
			}
			for _, args := range batch {
				run(args)
			}
		}
		require.Equal(t, outcomes[0], outcomes[1])
	}
}

// restore makes again the keys that have gone, changed type or lost their large size.
func (h *harness) restore(setup [][][]byte, all bool) {
	if h.must("select 0"); all {
		h.must("flushall")
	}
	for _, args := range setup {
		k, found := h.DB.Find(args[1], keyspace.ToInspect)
		if found && !h.damaged(k.Object(), args) {
			continue
		}
		h.remove(args[1], false)
		_, _, err := h.run(args)
		require.NoError(h.t, err)
	}
}

func (h *harness) damaged(o value.Object, made [][]byte) bool {
	switch {
	case len(made) < 20 || o.Type() == value.TypeString || o.Type() >= value.TypeStream:
		return true
	case o.Type() == value.TypeList:
		return string(made[0]) != "rpush" || h.Values.List(o).Len() < len(made)/3
	}
	return o.Type().String()[0] != made[0][0] || h.Values.Collection(o).Len() < len(made)/3
}

func TestEveryCommandWithWildArguments(t *testing.T) {
	sweep(t, sweepKeys(), 4, func(*Spec) bool { return true })
}

func TestHintsOnAHugeSortedSet(t *testing.T) {
	setup := []string{"zadd sorted-set:huge" + numbered("# #", 12_000)}
	sweep(t, setup, 4, func(s *Spec) bool { return s.Group == "sorted-set" && s.Hint != nil })
}
