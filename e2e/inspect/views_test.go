package inspect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/server/inspect"
)

// TestPage has all that needs a browser, so that one will do.
//
// Within and past the limit: A reply in the page's console
func TestPage(t *testing.T) {
	tab := newBrowser(t)
	for topic, test := range map[string]func(*page){
		"skiplist": skiplistView, "dict": dictView, "ziplist": ziplistView, "intset": intsetView, "quicklist": quicklistView,
		"stream": streamView, "string": stringView, "bloom": bloomView, "keyspace": keyspaceView, "pool": poolView,
		"arena": arenaView, "hotkeys": hotKeysView, "child": childView, "replication": replicationView, "cluster": slotsView,
	} {
		t.Run(topic, func(t *testing.T) {
			var setup servertest.Setup
			if topic == "pool" || topic == "hotkeys" { // what they show depends on the time
				setup.Clock = new(servertest.Clock)
			}
			withScenario(open(tab, startWith(t, setup), topic), test)
		})
	}
	for name, test := range map[string]func(context.Context, *testing.T){
		"nodes": nodesView, "full": fullServer, "sentinel": sentinelPage, "console": consoleFollows, "text": bytesStayText, "login": loggingIn,
		"waiting": waitingCommands, "huge": hugeReplies, "keyboard": byKeyboard, "playing": playingByItself, "refused": refusedPage,
	} {
		t.Run(name, func(t *testing.T) { test(tab, t) })
	}
}

// withScenario holds a view to what all must do.
func withScenario(p *page, test func(*page)) {
	for _, file := range p.texts(".sources code") {
		assert.FileExists(p.t, "../../"+file)
	}
	p.do("SET scores mine\nHSET user name mine")
	data, settings := p.do("DEBUG DIGEST").Text, p.do("CONFIG GET *").String()
	test(p)
	p.checkOnPhone()

	for _, key := range p.do("KEYS demo:*").Texts() {
		assert.NotEqual(p.t, "-1", p.Do("TTL", key).Text, "%s would outlive a page that is closed", key)
	}
	p.press("#clean")
	servertest.Await(p.t, "its keys are gone", func() bool { return p.do("DBSIZE").Text == "2" })
	assert.Equal(p.t, data, p.do("DEBUG DIGEST").Text)
	assert.Equal(p.t, settings, p.do("CONFIG GET *").String())
}

func (p *page) checkEncoding() string {
	p.t.Helper()
	require.Equal(p.t, p.do("OBJECT ENCODING "+p.key()).Text, p.fact("encoding"))
	return p.fact("encoding")
}

func skiplistView(p *page) {
	require.Equal(p.t, 4, p.play(func(step int) {
		require.Equal(p.t, "skiplist", p.checkEncoding())
		assert.Equal(p.t, append([]string{"head"}, p.do("ZRANGE "+p.key()+" 0 -1").Texts()...), p.texts(".tower .member"))
		var spans []string
		for _, tower := range valueOf[inspect.Skiplist](p.server, p.key()).Towers {
			for _, span := range tower.Spans {
				spans = append(spans, strconv.Itoa(span))
			}
		}
		assert.Equal(p.t, strings.Join(spans, " "), strings.ReplaceAll(strings.Join(p.texts(".link text"), " "), "+", ""))
		if step == 3 {
			assert.Equal(p.t, []string{"max"}, p.texts(".tower.new .member"))
			assert.NotEmpty(p.t, p.texts(".link.changed"))
		} else if step > 1 {
			p.checkSearch("kim")
		}
	}))
}

func (p *page) checkSearch(member string) {
	p.t.Helper()
	rank, sum := p.do("ZRANK "+p.key()+" "+member).Text, 0
	for _, text := range p.texts(".link.taken text") {
		span, _ := strconv.Atoi(text)
		sum += span
	}
	assert.Equal(p.t, rank, strconv.Itoa(sum))
	assert.Equal(p.t, "= "+rank, plain(p.texts(".term .rank")[0]))
	assert.Equal(p.t, []string{member}, p.texts(".sought .member"))
}

// checkTables compares each bucket, and returns the dict.
func (p *page) checkTables(d inspect.Dict) inspect.Dict {
	p.t.Helper()
	var want []string
	for _, table := range d.Tables {
		for _, b := range table.Buckets {
			want = append(want, fmt.Sprint(b.Index, ":", strings.ReplaceAll(strings.Join(b.Chain, ","), `"`, "")))
		}
	}
	assert.Equal(p.t, want, eval[[]string](p, `$$(".buckets li").map((b) => b.firstChild.textContent + ":" + $$(".chip", b).map((e) => e.textContent))`))
	assert.Equal(p.t, strconv.Itoa(d.RehashIdx), p.fact("rehashidx"))
	return d
}

func dictView(p *page) {
	var progress []int
	moved := 0
	p.play(func(int) {
		progress = append(progress, p.checkTables(valueOf[inspect.Dict](p.server, p.key())).RehashIdx)
		assert.Equal(p.t, p.do("SCARD "+p.key()).Text, p.fact("entries"))
		moved += len(p.texts(".chip.changed"))
	})
	last := len(progress) - 1
	assert.Equal(p.t, []int{-1, 0, -1}, []int{progress[0], progress[1], progress[last]})
	assert.IsIncreasing(p.t, progress[:last])
	assert.Equal(p.t, 8, moved, "each of the old table's members is marked as it moves")
}

func ziplistView(p *page) {
	var encodings []string
	p.play(func(step int) {
		if encodings = append(encodings, p.checkEncoding()); step == 4 {
			assert.ElementsMatch(p.t, p.do("HKEYS "+p.key()).Texts(), p.texts(".chip"))
			return
		}
		assert.Equal(p.t, p.do("HGETALL "+p.key()).Texts(), p.texts(".bytes b"))
		if shown := strings.Fields(strings.Join(p.texts(".field code"), " ")); step < 3 { // after that, a value is shortened
			assert.Contains(p.t, fmt.Sprintf("% X", p.do("DUMP "+p.key()).Text), strings.Join(shown[10:], " "))
		}
	})
	assert.Equal(p.t, []string{"ziplist", "ziplist", "ziplist", "hashtable"}, encodings)
}

func intsetView(p *page) {
	var widths []string
	p.play(func(int) {
		if widths = append(widths, p.fact("width")); p.checkEncoding() == "intset" {
			assert.Equal(p.t, p.do("SMEMBERS "+p.key()).Texts(), p.texts(".bytes b"))
		}
	})
	assert.Equal(p.t, []string{"2 bytes", "2 bytes", "4 bytes", "4 bytes", ""}, widths)
}

func quicklistView(p *page) {
	var nodes []int
	p.play(func(int) {
		assert.Equal(p.t, p.do("LLEN "+p.key()).Text, p.fact("length"))
		nodes = append(nodes, len(p.texts(".card")))
		assert.Contains(p.t, p.do("DEBUG OBJECT "+p.key()).Text, fmt.Sprintf(" ql_nodes:%d ", nodes[len(nodes)-1]))
	})
	assert.IsIncreasing(p.t, nodes)
	p.press(".cards li:nth-child(2) .card")
	p.await(`$(".bytes")`)
	assert.Equal(p.t, p.do("LRANGE "+p.key()+" 1 32").Texts(), p.texts(".bytes b"))
}

func streamView(p *page) {
	require.Equal(p.t, 4, p.play(func(step int) {
		info := p.do("XINFO STREAM " + p.key()).Texts()
		assert.Equal(p.t, []string{"length", p.fact("length"), "radix-tree-keys", strconv.Itoa(len(p.texts(".card")))}, info[:4])
		if step == 2 {
			assert.Equal(p.t, [][]string{{"2-0", "shared", "tombstone"}, {"5-0", "its own", `"door"="ajar"`}}, [][]string{p.rows()[1], p.rows()[4]})
		}
	}))
}

func stringView(p *page) {
	var encodings []string
	p.play(func(int) {
		if encodings = append(encodings, p.checkEncoding()); p.fact("encoding") != "int" {
			assert.Equal(p.t, fmt.Sprintf("% X", p.do("GET "+p.key()).Text), strings.Join(p.texts(".dump span"), " "))
		}
		assert.Equal(p.t, p.do("GET "+p.key()).Text, strings.Join(p.texts(".spaced"), ""))
	})
	assert.Equal(p.t, []string{"int", "int", "embstr", "raw"}, encodings)
}

func bloomView(p *page) {
	require.Equal(p.t, 2, p.play(func(int) {
		items := 0
		for _, row := range p.rows() {
			n, _ := strconv.Atoi(row[1])
			items += n
		}
		assert.Equal(p.t, p.do("BF.CARD "+p.key()).Text, strconv.Itoa(items))
	}))
	assert.Len(p.t, p.rows(), 3)
}

func keyspaceView(p *page) {
	require.Equal(p.t, 3, p.play(func(int) {
		assert.Equal(p.t, p.do("DBSIZE").Text, p.fact("keys"))
		assert.ElementsMatch(p.t, p.do("KEYS *").Texts(), p.texts(".chip"))
		assert.Len(p.t, p.texts(".buckets .sought"), 1)
	}))
}

func (p *page) checkPool(request string) {
	p.t.Helper()
	want := []string{}
	for _, c := range view[inspect.Pool](p.server, request).Candidates {
		want = append(want, unquoted(c.Name))
	}
	assert.Equal(p.t, want, p.texts(".pool code"))
}

func poolView(p *page) {
	var sizes []int
	p.play(func(int) {
		sizes = append(sizes, len(p.texts(".pool code")))
		figures := p.texts(".pool .figure")
		for i, key := range p.texts(".pool code") {
			assert.Equal(p.t, p.Do("OBJECT", "IDLETIME", key).Text, figures[i], key)
		}
	})
	assert.Equal(p.t, []int{0, 4, 8, 12, 15, 15}, sizes)
	assert.Zero(p.t, p.InfoInt("evicted_keys"))
}

// On a full server the page shows the real pool, and no scenario has a key evicted.
func fullServer(tab context.Context, t *testing.T) {
	clock := new(servertest.Clock)
	s := startWith(t, servertest.Setup{Clock: clock, Settings: []string{"--maxmemory-policy", "allkeys-lru", "--activedefrag", "no"}})
	for batch := range 25 {
		s.repeat(20, fmt.Sprintf(`redis.call("SET", "k%d:" .. i, string.rep("x", 100))`, batch))
		clock.Advance(time.Second)
	}
	s.do(fmt.Sprintf("CONFIG SET maxmemory %d\nPING", s.InfoInt("used_memory")-5000))
	evicted := s.InfoInt("evicted_keys")
	require.Positive(t, evicted)
	p := open(tab, s, "pool")
	p.checkPool("POOL")
	assert.NotEmpty(t, p.texts(".pool code"))
	assert.Equal(t, strconv.Itoa(evicted), p.fact("evicted"))
	p.hurry()
	assert.Equal(t, 6, p.play(func(int) {}))

	// Idle times grow, but that is no reason to clear the marks.
	marked, before := p.texts(".pool .new code"), p.texts(".pool .figure")[0]
	clock.Advance(time.Second)
	p.await(`$(".pool .figure").textContent !== ` + literal(before))
	assert.Equal(t, marked, p.texts(".pool .new code"))

	p.press(`nav a[href="#arena"]`)
	p.awaitText("#title", "Arena")
	p.play(func(int) {})
	p.awaitText("#caption", "none of your keys is evicted")
	assert.Equal(t, evicted, s.InfoInt("evicted_keys"))
}

func arenaView(p *page) {
	var live []string
	p.play(func(int) {
		// The cron may free an old table, or an empty page, so this is of one class alone.
		shown, reported := "0", "0"
		for _, row := range p.rows() {
			if row[0] == "208 B" {
				shown = plain(row[2])
			}
		}
		for line := range strings.Lines(p.do("MEMORY MALLOC-STATS").Text) {
			if row := strings.Fields(line); row[0] == "208" {
				reported = row[3]
			}
		}
		assert.Equal(p.t, reported, shown)
		live = append(live, shown)
	})
	assert.Equal(p.t, []string{"0", "2000", "500", "0"}, live)
}

func hotKeysView(p *page) {
	require.Equal(p.t, 3, p.play(func(step int) {
		hottest := p.rows()[0][0]
		assert.Equal(p.t, unquoted(view[inspect.HotKeys](p.server, "HOTKEYS").Keys[0].Name), hottest)
		assert.True(p.t, strings.HasSuffix(hottest, []string{":socks", ":phone", ":phone"}[step-1]), hottest)
	}))
}

func childView(p *page) {
	require.Equal(p.t, 3, p.play(func(int) {}))
	servertest.Await(p.t, "the child is done", func() bool { return p.InfoInt("aof_rewrite_in_progress") == 0 })
	assert.Equal(p.t, []int{1, 0}, []int{p.InfoInt("aof_rewrites"), p.InfoInt("rdb_saves")})
	if p.InfoInt("total_forks") == 0 { // a race build does not fork
		return
	}
	p.do("CONFIG SET rdb-key-save-delay 100000")
	defer p.do("CONFIG SET rdb-key-save-delay 0")
	p.command("BGSAVE", "Background saving started")
	p.awaitText(`[data-id="fact child"]`, "saving")
	p.awaitText(".progress", " of "+p.do("DBSIZE").Text)
	assert.Equal(p.t, p.Info()["total_forks"], p.fact("forks"))
	p.await(`!$(".progress").textContent.startsWith("0 ") && $(".copied")`)
	done, _ := strconv.Atoi(strings.Fields(p.texts(".progress")[0])[0])
	assert.LessOrEqual(p.t, done, p.InfoInt("current_save_keys_processed"))
	p.look("slow")
}

func replicationView(p *page) {
	p.hurry()
	offset := 0
	assert.Equal(p.t, 3, p.play(func(step int) {
		grown := p.InfoInt("master_repl_offset") - offset
		offset += grown
		assert.Equal(p.t, strconv.Itoa(offset), p.fact("offset"))
		if step == 2 {
			assert.Contains(p.t, p.texts("#caption")[0], fmt.Sprintf(" %d bytes", grown))
		}
	}))
	assert.Contains(p.t, p.texts(".shell")[0], "--replicaof 127.0.0.1 "+portOf(p.running.Addr))
	replica := p.addReplica()
	p.press("#clean")
	require.Equal(p.t, 5, p.play(func(int) {}))
	servertest.Await(p.t, "the page shows the offsets", func() bool {
		return slices.Equal(strings.Fields(plain(strings.Join(p.texts(".tracks .figure"), " "))),
			[]string{p.Info()["master_repl_offset"], replica.Info()["slave_repl_offset"]})
	})
	assert.Equal(p.t, []string{"this server", replica.running.Addr.String()}, p.texts(".tracks b"))
}

func slotsView(p *page) {
	assert.Equal(p.t, 2, p.play(func(int) {}))
	assert.Equal(p.t, "off", p.fact("cluster"))
	rows := p.rows()
	assert.Equal(p.t, []string{rows[0][1], rows[0][1]}, []string{rows[3][1], rows[4][1]})
}

func nodesView(tab context.Context, t *testing.T) {
	s, _ := startNode(t)
	other, bus := startNode(t)
	s.do("CLUSTER ADDSLOTSRANGE 0 5999\nCLUSTER MEET 127.0.0.1 " + portOf(other.running.Addr) + " " + bus)
	other.do("CLUSTER ADDSLOTSRANGE 6000 16383")
	s.awaitCluster()
	p := open(tab, s, "cluster")
	p.hurry()
	require.Equal(t, 3, p.play(func(int) {}))
	rows, owners := p.rows(), []string{s.running.Addr.String(), other.running.Addr.String()}
	for i, key := range p.texts("td code")[:5] {
		slot, _ := strconv.Atoi(s.Do("CLUSTER", "KEYSLOT", key).Text)
		assert.Equal(t, []string{strconv.Itoa(slot), owners[min(slot/6000, 1)]}, rows[i][1:])
	}
	assert.Equal(t, []string{owners[0] + " this one", "ok", "primary", "6,000"}, rows[5][:4])
	assert.Equal(t, []string{owners[1], "ok", "primary", "10,384"}, rows[6][:4])
	p.checkOnPhone()

	p.press(`nav a[href="#intset"]`) // its keys must be in a slot of this node
	p.awaitText("#title", "Intset")
	intsetView(p)

	p.press(`nav a[href="#cluster"]`)
	other.Write(servertest.Encode("SHUTDOWN", "NOSAVE"))
	s.do("CONFIG SET cluster-node-timeout 100") // only now, or a busy machine would have a living node suspected
	p.awaitText(".health", "suspected")
	p.look("suspected")
	assert.Contains(t, s.do("CLUSTER NODES").Text, "master,fail?")
}
