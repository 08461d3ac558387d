package inspect

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var shots = flag.String("shots", "", "a folder to save screenshots in")

// Widths of the screen.
const (
	laptop = 1280
	phone  = 375
)

// newBrowser starts Chromium, and returns its one tab.
func newBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("skipped: ", err)
	}
	require.NoError(t, err)
	// The defaults turn off background networking, and the sandbox only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(tab, chromedp.EmulateViewport(laptop, 720)))
	prefer(tab, t, "light", "reduce")
	return tab
}

// prefer sets the user's colour scheme, and wish for motion. Drawing that in software would take much of the tests' time.
func prefer(tab context.Context, t testing.TB, scheme, motion string) {
	_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: motion}},
	})
	require.NoError(t, err)
}

// A page is a server's, open in the tab.
type page struct {
	*server
	tab context.Context
}

// open fails the test if the page throws, or breaks its own security policy.
func open(tab context.Context, s *server, topic string) *page {
	p := &page{s, tab}
	watching, stop := context.WithCancel(tab)
	messages, watched := chromedp.Console(watching), make(chan struct{})
	go func() {
		defer close(watched)
		for m, err := range messages {
			if err != nil {
				return
			}
			assert.False(s.t, m.IsException() || m.Source == "security" || strings.Contains(m.Text, "status of 404"), "the page says: %s", m.Text)
		}
	}()
	s.t.Cleanup(func() {
		stop()
		<-watched
	})
	// The query has the page loaded anew, even if the last server had the same port.
	p.act(chromedp.Navigate("http://" + s.pageHost + "/?" + s.t.Name() + "#" + topic))
	p.await(`$("#stage > *")`)
	return p
}

// scaleTimers multiplies the delay of each timer that the page sets from now on.
func (p *page) scaleTimers(factor float64) {
	eval[bool](p, fmt.Sprintf(`(window.realTimeout ??= setTimeout, window.setTimeout = (f, ms) => realTimeout(f, ms * %g), true)`, factor))
}

func (p *page) hurry() { p.scaleTimers(0.05) }

func (p *page) act(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.tab, actions...))
}

// eval evaluates an expression, in which $ and $$ are what they are in a browser's console.
func eval[T any](p *page, expression string) T {
	p.t.Helper()
	v, err := chromedp.Run(p.tab, chromedp.Evaluate[T](
		`(($, $$) => `+expression+`)((s) => document.querySelector(s), (s, root = document) => [...root.querySelectorAll(s)])`, chromedp.EvalAwaitPromise))
	require.NoError(p.t, err, expression)
	return v
}

func literal(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func (p *page) await(condition string) {
	p.t.Helper()
	came := eval[bool](p, `new Promise((resolve) => {
		const giveUp = Date.now() + 30000, later = window.realTimeout ?? setTimeout;
		const poll = () => (`+condition+`) ? resolve(true) : Date.now() > giveUp ? resolve(false) : later(poll, 2);
		poll();
	})`)
	if !came {
		p.t.Fatalf("gave up waiting until %s, on this page:\n%s", condition, eval[string](p, "document.body.innerText"))
	}
}

func (p *page) awaitText(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("$$(%s).some((e) => e.textContent.includes(%s))", literal(selector), literal(text)))
}

func (p *page) texts(selector string) []string {
	p.t.Helper()
	return eval[[]string](p, "$$("+literal(selector)+").map((e) => e.textContent)")
}

// rows gives the cells of the picture's tables.
func (p *page) rows() [][]string {
	p.t.Helper()
	return eval[[][]string](p, `$$("#stage tbody tr").map((row) => $$("td", row).map((e) => e.textContent))`)
}

func (p *page) fact(name string) string {
	p.t.Helper()
	return plain(strings.Join(p.texts(`[data-id="fact `+name+`"]`), ""))
}

func plain(number string) string { return strings.ReplaceAll(number, ",", "") }

func (p *page) key() string { return eval[string](p, `$("#key").value`) }

// press works a control by keyboard.
func (p *page) press(selector string) {
	p.t.Helper()
	require.True(p.t, eval[bool](p, fmt.Sprintf("($(%s).focus(), document.activeElement === $(%[1]s))", literal(selector))), "%s takes no focus", selector)
	p.act(chromedp.KeyEvent(kb.Enter))
}

func (p *page) enter(field, text string) {
	p.t.Helper()
	eval[string](p, fmt.Sprintf("$(%s).value = %s", literal(field), literal(text)))
	p.press(field)
}

// command types into the console, and awaits a reply that ends the log with some text.
func (p *page) command(line, reply string) {
	p.t.Helper()
	eval[bool](p, fmt.Sprintf(`($("#log").replaceChildren(), $("#line").value = %s, $("#line").focus(), true)`, literal(line)))
	p.act(chromedp.KeyEvent(kb.Enter))
	p.awaitText("#log .reply", reply)
}

// play steps through the scenario, and calls check after each step, from 1 on. It returns their number.
func (p *page) play(check func(step int)) (steps int) {
	p.t.Helper()
	for done := false; !done; {
		p.press("#step")
		p.await(fmt.Sprintf(`$("#scenario[data-state=done]") || $('#scenario[data-state=waiting][data-step="%d"]')`, steps+1))
		bar := eval[map[string]string](p, `({...$("#scenario").dataset})`)
		if done = bar["state"] == "done"; bar["step"] != fmt.Sprint(steps) {
			steps++
			p.look(fmt.Sprint(steps))
			check(steps)
		}
	}
	return steps
}

// look saves screenshots, if they are wanted.
func (p *page) look(name string) {
	if *shots == "" {
		return
	}
	for _, screen := range []struct {
		width, height int64
		scheme        string
	}{{laptop, 720, "light"}, {laptop, 720, "dark"}, {phone, 1000, "light"}} {
		prefer(p.tab, p.t, screen.scheme, "reduce")
		p.resize(screen.width, screen.height)
		picture, err := chromedp.Run(p.tab, chromedp.CaptureScreenshot())
		require.NoError(p.t, err)
		file := fmt.Sprintf("%s-%s-%d-%s.png", filepath.Base(p.t.Name()), name, screen.width, screen.scheme)
		require.NoError(p.t, os.MkdirAll(*shots, 0o755))
		require.NoError(p.t, os.WriteFile(filepath.Join(*shots, file), picture, 0o644))
	}
	p.resize(laptop, 720)
}

// resize awaits the event, and so the page's own listener, which draws the picture anew. innerWidth changes sooner.
func (p *page) resize(width, height int64) {
	p.t.Helper()
	eval[int](p, `(onresize = () => window.drawnFor = innerWidth, window.drawnFor ??= innerWidth)`)
	p.act(chromedp.EmulateViewport(width, height))
	p.await(fmt.Sprint("drawnFor === ", width))
}

// checkOnPhone fails the test if anything would scroll sideways.
func (p *page) checkOnPhone() {
	p.t.Helper()
	p.resize(phone, 700)
	assert.Empty(p.t, eval[[]string](p, `$$("html, main, #stage, .wide").filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.ariaLabel ?? e.tagName)`),
		"these are wider than a phone")
	p.resize(laptop, 720)
}
