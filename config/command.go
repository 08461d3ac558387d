package config

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"github.com/redglass/redglass/glob"
)

// A Pair is a setting's name and its value as text.
type Pair struct{ Name, Value string }

// A Table answers CONFIG GET and CONFIG SET, for one goroutine.
//
// To tie the settings to a Config takes a hundred times longer than either command. So a Table ties
// them once, to a Config of its own, and each use begins by copying another into that.
type Table struct {
	config  Config
	entries []entry // in the order of the settings
	byName  map[string]*entry
	gets    int // so far
}

// An entry is one name of a setting.
type entry struct {
	setting
	name    []byte
	givenBy int // the latest Get that gave it
}

// NewTable returns a Table.
func NewTable() *Table {
	t := &Table{byName: map[string]*entry{}}
	for _, s := range t.config.settings() {
		for name := range strings.FieldsSeq(s.names) {
			t.entries = append(t.entries, entry{setting: s, name: []byte(name)})
		}
	}
	for i, e := range t.entries {
		t.byName[string(e.name)] = &t.entries[i]
	}
	return t
}

// Get gives those of c's settings whose names match, and counts them. A name without wildcards
// comes back as it was spelled, and no name comes back twice.
func (t *Table) Get(c *Config, patterns [][]byte, give func(name []byte, value string)) (count int) {
	t.config = *c
	t.gets++
	found := func(e *entry, name []byte) {
		if e != nil && e.givenBy != t.gets {
			e.givenBy = t.gets
			give(name, e.get())
			count++
		}
	}
	for _, pattern := range patterns {
		if !bytes.ContainsAny(pattern, "*?[") {
			found(t.named(pattern), pattern)
			continue
		}
		for i := range t.entries {
			if e := &t.entries[i]; e.flags&hidden == 0 && glob.MatchFold(pattern, e.name) {
				found(e, e.name)
			}
		}
	}
	return count
}

// named returns nil for a name that no setting has.
func (t *Table) named(name []byte) *entry {
	if e := t.byName[string(name)]; e != nil {
		return e
	}
	return t.byName[string(bytes.ToLower(name))]
}

// Set returns a copy of c with every change made, or the error that Redis would give, less its "ERR ".
func (t *Table) Set(c *Config, pairs ...Pair) (*Config, error) {
	return t.set(c, pairs, fixed|protected)
}

// SetProtected is Set for a client that may change protected settings too.
func (t *Table) SetProtected(c *Config, pairs ...Pair) (*Config, error) {
	return t.set(c, pairs, fixed)
}

func (t *Table) set(c *Config, pairs []Pair, barred flags) (*Config, error) {
	// Redis reports a bad name before a bad value, wherever each stands.
	if err := t.checkNames(pairs, barred); err != nil {
		return nil, err
	}
	t.config = *c
	t.config.Inert = map[string]string{}
	maps.Copy(t.config.Inert, c.Inert)
	for _, p := range pairs {
		e := t.named([]byte(p.Name))
		if err := e.set(p.Value); err != nil {
			return nil, SetFailed(string(e.name), err)
		}
	}
	if err := t.config.checkFileNames(); err != nil {
		return nil, SetFailed("dbfilename", err)
	}
	return new(t.config), nil
}

func (t *Table) checkNames(pairs []Pair, barred flags) error {
	seen := map[*entry]bool{}
	for _, p := range pairs {
		e := t.named([]byte(p.Name))
		switch {
		case e == nil:
			return problem("Unknown option or number of arguments for CONFIG SET - '" + p.Name + "'")
		case e.flags&fixed != 0:
			return SetFailed(p.Name, problem("can't set immutable config"))
		case e.flags&barred != 0:
			return SetFailed(p.Name, problem("can't set protected config"))
		case seen[e]:
			return SetFailed(p.Name, problem("duplicate parameter"))
		}
		seen[e] = true
	}
	return nil
}

// SetFailed is the error of CONFIG SET for a setting that cannot be changed as was asked.
func SetFailed(name string, cause error) error {
	return fmt.Errorf("CONFIG SET failed (possibly related to argument '%s') - %w", name, cause)
}
