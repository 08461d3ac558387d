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

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

var shots = flag.String("shots", "", "a folder to save screenshots in")

// newBrowser starts Chromium, and returns its one tab.
func newBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("skipped: ", err)
	}
	require.NoError(t, err)
	// The defaults turn off background networking, and the sandbox only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("force-prefers-reduced-motion", *shots != ""),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(tab))
	return tab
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
			assert.False(s.t, m.IsException() || m.Source == "security" || strings.Contains(m.Text, "404"), "the page says: %s", m.Text)
		}
	}()
	s.t.Cleanup(func() {
		stop()
		<-watched
	})
	p.act(chromedp.Navigate("http://" + s.pageHost + "/#" + topic))
	p.await(`$("#stage > *")`)
	return p
}

func (p *page) act(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.tab, actions...))
}

// eval evaluates an expression, in which $ and $$ are what they are in a browser's console.
func eval[T any](p *page, expression string) T {
	p.t.Helper()
	v, err := chromedp.Run(p.tab, chromedp.Evaluate[T](
		`(($, $$) => `+expression+`)((s) => document.querySelector(s), (s, root = document) => [...root.querySelectorAll(s)])`))
	require.NoError(p.t, err, expression)
	return v
}

func literal(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func (p *page) await(condition string) {
	p.t.Helper()
	came := false
	defer func() {
		if !came {
			p.t.Log(eval[string](p, "document.body.innerText"))
		}
	}()
	servertest.Await(p.t, condition, func() bool { return eval[bool](p, "Boolean("+condition+")") })
	came = true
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
	eval[int](p, `$$("#log > *").map((e) => e.remove()).length`)
	p.enter("#line", line)
	p.awaitText("#log .reply", reply)
}

// play steps through the scenario, and calls check after each step, from 1 on. It returns their number.
func (p *page) play(check func(step int)) (steps int) {
	p.t.Helper()
	for done := false; !done; {
		p.press("#step")
		p.await(fmt.Sprintf(`$("#scenario[data-state=done]") || $('#scenario[data-state=waiting][data-step="%d"]')`, steps+1))
		if done = eval[bool](p, `Boolean($("#scenario[data-state=done]"))`); eval[int](p, `Number($("#scenario").dataset.step)`) > steps {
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
	}{{1280, 720, "light"}, {1280, 720, "dark"}, {375, 1000, "light"}} {
		_, err := chromedp.Call(p.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		require.NoError(p.t, err)
		p.resize(screen.width, screen.height)
		picture, err := chromedp.Run(p.tab, chromedp.CaptureScreenshot())
		require.NoError(p.t, err)
		file := fmt.Sprintf("%s-%s-%d-%s.png", filepath.Base(p.t.Name()), name, screen.width, screen.scheme)
		require.NoError(p.t, os.MkdirAll(*shots, 0o755))
		require.NoError(p.t, os.WriteFile(filepath.Join(*shots, file), picture, 0o644))
	}
	p.resize(1280, 720)
}

func (p *page) resize(width, height int64) {
	p.act(chromedp.EmulateViewport(width, height))
	p.await(fmt.Sprint("innerWidth === ", width))
}
