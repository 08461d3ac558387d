package script

import (
	"bytes"
	"container/list"
	"crypto/sha1" //nolint:gosec // the protocol names scripts so
	"encoding/hex"

	"github.com/redglass/redglass/command"
)

// A cache holds compiled scripts. Those from SCRIPT LOAD stay. A program that puts its data in the
// text of each EVAL would fill the memory, so of the others only the latest are kept.
type cache struct {
	bySHA       map[string]*cached
	byText      map[string]*cached // spares EVAL the SHA-1
	evictable   list.List          // of *cached, the least recently used first
	scriptBytes int
	evicted     int64
}

type cached struct {
	Script
	text  string
	bytes int
	place *list.Element // nil unless it is evictable
}

const maxEvictable = 500

func sha1hex(text string) string {
	sum := sha1.Sum([]byte(text)) //nolint:gosec // as above
	return hex.EncodeToString(sum[:])
}

// Find returns the script with a SHA-1, or nil. That counts as a use.
func (e *Engine) Find(sha []byte) *Script {
	c := e.bySHA[string(sha)]
	if c == nil && len(sha) == 2*sha1.Size {
		c = e.bySHA[string(bytes.ToLower(sha))]
	}
	if c == nil {
		return nil
	}
	return e.use(c)
}

// Has reports whether a script is in the cache.
func (e *Engine) Has(sha []byte) bool { return e.bySHA[string(bytes.ToLower(sha))] != nil }

func (e *Engine) use(c *cached) *Script {
	if c.place != nil {
		e.evictable.MoveToBack(c.place)
	}
	return &c.Script
}

// Compile returns the script with that text, from the cache if it can. With keep it is never evicted.
func (e *Engine) Compile(text []byte, keep bool) (_ *Script, err error) {
	c := e.byText[string(text)]
	if c == nil {
		if c, err = e.add(text); err != nil {
			return nil, err
		}
		c.place = e.evictable.PushBack(c)
	}
	if keep && c.place != nil {
		e.evictable.Remove(c.place)
		c.place = nil
	}
	if e.evictable.Len() > maxEvictable {
		oldest := e.evictable.Remove(e.evictable.Front()).(*cached)
		delete(e.bySHA, oldest.Name)
		delete(e.byText, oldest.text)
		e.scriptBytes -= oldest.bytes
		e.evicted++
	}
	return e.use(c), nil
}

func (e *Engine) add(text []byte) (*cached, error) {
	flags, code, err := Declared(text)
	if err != nil {
		return nil, err
	}
	c := &cached{text: string(text)}
	chunk, err := e.machine.Compile(c.text[len(text)-len(code):], "@user_script", e.evalGlobals, "KEYS", "ARGV")
	if err != nil {
		return nil, command.Errorf("Error compiling script (new function): %v", err)
	}
	c.Script, c.bytes = Script{Name: sha1hex(c.text), Flags: flags, main: chunk.Main}, len(text)+chunk.Size
	e.bySHA[c.Name], e.byText[c.text] = c, c
	e.scriptBytes += c.bytes
	return c, nil
}

// FlushScripts empties the cache.
func (e *Engine) FlushScripts() {
	e.cache = cache{bySHA: map[string]*cached{}, byText: map[string]*cached{}, evicted: e.evicted}
}
