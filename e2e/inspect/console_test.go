package inspect

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

func consoleFollows(tab context.Context, t *testing.T) {
	s := start(t)
	s.repeat(20000, `redis.call("ZADD", "big", i, "m" .. i)`)
	p := open(tab, s, "intset")
	p.command("ZRANK big m15000", "(integer) 14999")
	p.await(`$(".term .rank")`)
	p.checkSearch("m15000")
	p.look("search")
	p.checkOnPhone()
	p.hurry()
	assert.Equal(t, []string{"Skip list"}, p.texts("nav [aria-current]"))

	p.enter("#find", "")
	p.await(`!$(".term")`)
	assert.Empty(t, p.texts(".new, .changed"), "nodes that only come into sight are not marked")
	p.press("#next")
	p.await(`$("#from").value === "14" && $('[data-id="node \\"m28\\""]')`)
	p.press("#previous")
	p.await(`$('[data-id="node \\"m1\\""]')`)

	p.command("SELECT 3", "OK")
	p.awaitText("#stage", "There is no key big")
	p.command("HSET pet name Rex", "(integer) 1")
	p.awaitText(".bytes b", "Rex")
	p.command("HSET pet age 7", "(integer) 1")
	p.awaitText(".bytes .new b", "age")
	assert.Equal(t, []string{"age", "7"}, p.texts(".bytes .new b"))

	s.do("SELECT 3\nHSET pet age 8")
	p.awaitText(".bytes .new b", "8")

	// The difference is marked even for a key that was not in sight.
	s.do("SADD numbers 1 3")
	p.scaleTimers(100)
	p.command(`EVAL "return redis.call('SADD', KEYS[1], 2)" 1 numbers`, "(integer) 1")
	p.awaitText(".bytes .new b", "2")
	assert.Equal(t, []string{"2"}, p.texts(".bytes .new b"))
}

func bytesStayText(tab context.Context, t *testing.T) {
	const markup = "<img/src=x><b>"
	s := start(t)
	p := open(tab, s, "dict")
	p.command(`SADD "`+markup+`\xff" '`+markup+`' "\x00\r\n\x1b[2J" "\xe2\x80\xaegnp" 跳表`, "(integer) 4")
	s.Check(":1", "SISMEMBER", markup+"\xff", "\x00\r\n\x1b[2J")
	p.awaitText(".chip", markup)
	assert.ElementsMatch(t, []string{markup, `"\x00\r\n\x1b[2J"`, `"\xe2\x80\xaegnp"`, "跳表"}, p.texts(".chip"))
	assert.Equal(t, `"`+markup+`\xff"`, p.key())
	p.command(`SMEMBERS "`+markup+`\xff"`, `"\xe2\x80\xaegnp"`)
	p.command(markup, "unknown command '"+markup)
	p.look("binary")
	assert.Empty(t, p.texts("main img, main b, aside img, aside b"))

	// Pasted lines are a command each, and are split as redis-cli would split them.
	p.command("RPUSH words 跳\u3000表 a\"b c\" '\\'\\n' \"\\a\" ''\r\n\n  LRANGE words 0 -1\n", `5) ""`)
	s.Check(":5", "LLEN", "words")
	assert.Equal(t, []string{"跳\u3000表", "ab c", `'\n`, "\a", ""}, s.do("LRANGE words 0 -1").Texts())
	p.enter("#line", "DEL words\nECHO 'open\\'")
	p.awaitText("#log", "left open in command 2")
	s.Check(":1", "EXISTS", "words")
}

func loggingIn(tab context.Context, t *testing.T) {
	s := start(t, "--requirepass", "sesame")
	s.do("AUTH sesame\nMSET mine 1 theirs 2\nACL SETUSER ann on >hunter2 ~mine +@all")
	p := open(tab, s, "keyspace")
	p.hurry()
	p.awaitText("#stage", "NOAUTH")
	p.look("locked")
	p.command("GET mine", "NOAUTH")
	p.command("AUTH wrong", "WRONGPASS")
	p.command("AUTH ann hunter2", "OK")
	p.awaitText(".chip", "mine")
	assert.ElementsMatch(t, []string{"mine", "(hidden)"}, p.texts(".chip"))
	p.act(chromedp.KeyEvent(kb.ArrowUp))
	assert.Equal(t, "GET mine", eval[string](p, `$("#line").value`))
	assert.NotContains(t, eval[string](p, "document.body.innerText"), "hunter2")
	assert.Equal(t, 2, strings.Count(s.do("CLIENT LIST").Text, " user=ann "))

	s.Check(":2", "CLIENT", "KILL", "USER", "ann")
	p.awaitText("#log", "closed")
	p.command("ACL WHOAMI", `"ann"`)
	p.command("RESET", "RESET")
	p.awaitText("#stage", "NOAUTH")

	p.act(chromedp.Navigate("about:blank"))
	servertest.Await(t, "the page's clients have gone", func() bool { return s.InfoInt("connected_clients") == 1 })
}

func waitingCommands(tab context.Context, t *testing.T) {
	s := start(t)
	p := open(tab, s, "quicklist")
	blocked := func(n int) { servertest.Await(t, "it is so", func() bool { return s.InfoInt("blocked_clients") == n }) }
	p.enter("#line", "BLPOP jobs 0")
	blocked(1)
	s.do("RPUSH jobs first second")
	p.awaitText("#log", `2) "first"`)
	p.awaitText(".card", "second")

	p.enter("#line", "BLPOP nothing 0\nFLUSHALL")
	blocked(1)
	p.act(chromedp.KeyEvent(kb.Escape))
	blocked(0)
	p.awaitText("#log", "remaining lines were not sent")
	s.Check(":1", "DBSIZE")

	p.command("HELLO 3", `# "mode" => "standalone"`)
	p.command("SUBSCRIBE news weather", `"weather"`)
	assert.Regexp(t, `(?s)"news".*"weather"`, strings.Join(p.texts(".reply"), ""))
	s.Check(":1", "PUBLISH", "news", "extra")
	p.awaitText("#log", `3) "extra"`)
	p.press("#stop")

	p.command("MULTI", "OK")
	p.command("SELECT 1", "QUEUED")
	p.command("LPUSH jobs other", "QUEUED")
	p.command("EXEC", "2) (integer) 1")
	p.awaitText(".card", "other")

	p.command("MONITOR", "OK")
	s.repeat(5000, `redis.call("GET", "k" .. i)`)
	p.awaitText("#log", `"GET" "k5000"`)
	assert.LessOrEqual(t, len(p.texts("#log > *")), 200)
}

func hugeReplies(tab context.Context, t *testing.T) {
	s := start(t)
	s.do("SETRANGE long 9999999 x")
	s.repeat(30000, `redis.call("RPUSH", "many", i)`)
	p := open(tab, s, "string")
	p.command("GET long", "and 9,983,616 more bytes")
	p.command("LRANGE many 0 -1", "and 29,700 more")
	p.command("PING", "PONG")
}

func byKeyboard(tab context.Context, t *testing.T) {
	s := start(t, "--zset-max-ziplist-entries", "0")
	s.do("ZADD z 1 a 2 b 3 c")
	p := open(tab, s, "skiplist")
	p.act(chromedp.KeyEvent("/" + kb.Backspace + "ZCARD z" + kb.Enter)) // chromedp types the slash even if the page says not to
	p.await(`$(".tower") && $(".reply")`)

	var reached []string
	for focused := ""; focused != "line"; reached = append(reached, focused) {
		require.Less(t, len(reached), 100, "the Tab key never comes back")
		p.act(chromedp.KeyEvent(kb.Tab))
		focused = eval[string](p, `((e) => e.id || e.dataset.id || e.hash || "")(document.activeElement)`)
	}
	assert.Subset(t, reached, []string{"#skiplist", "#cluster", "play", "step", "key", "find", "from", "inside", `node "b"`, "live", "log"})

	p.press(`[data-id='node "c"']`)
	p.await(`$(".term .rank")`)
	p.checkSearch("c")
	assert.Equal(t, `node "c"`, eval[string](p, "document.activeElement.dataset.id"), "the focus survives a new picture")
}

func playingByItself(tab context.Context, t *testing.T) {
	s := start(t)
	prefer(tab, t, "dark", "no-preference")
	defer prefer(tab, t, "light", "reduce")
	p := open(tab, s, "ziplist")
	p.hurry()
	p.press("#step")
	p.await(`$('#scenario[data-state=waiting]')`)
	own := p.key()
	p.command("SET mine hello", "OK")
	p.awaitText(".spaced", "hello")
	p.act(chromedp.Click("#play"))
	p.await(`$('#scenario[data-state=done][data-step="4"]')`)
	assert.Equal(t, own, p.key(), "the scenario turns back to its own key")
	s.Check(":2", "DBSIZE")
	p.act(chromedp.Navigate("about:blank"))
	servertest.Await(t, "leaving has cleaned up", func() bool { return s.do("DBSIZE").Text == "1" })
}

func refusedPage(tab context.Context, t *testing.T) {
	s := start(t, "--maxclients", "1")
	p := open(tab, s, "arena")
	p.awaitText("#stage", "max number of clients reached")
	p.command("PING", "max number of clients reached")
}

func startSentinel(t *testing.T) *server {
	file := filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(file, []byte("sentinel monitor shop 127.0.0.1 "+portOf(start(t).running.Addr)+" 1\n"), 0o600))
	return startWith(t, servertest.Setup{File: file, Settings: []string{"--sentinel"}})
}

func sentinelPage(tab context.Context, t *testing.T) {
	p := open(tab, startSentinel(t), "replication")
	assert.Equal(t, "shop", p.rows()[0][0])
	p.press(`nav a[href="#arena"]`)
	p.awaitText("#stage", "a sentinel holds no data")
}
