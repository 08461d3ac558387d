package config

import (
	"fmt"
	"maps"
	"strings"

	"github.com/redglass/redglass/glob"
)

// A Pair is a setting's name and its value as text.
type Pair struct{ Name, Value string }

// Get answers CONFIG GET. A name without wildcards comes back as it was spelled,
// and no name comes back twice.
func (c *Config) Get(patterns ...string) []Pair {
	var pairs []Pair
	settings, index := c.settings(), c.byName()
	add := func(name string) {
		key := strings.ToLower(name)
		if s, found := index[key]; found {
			pairs = append(pairs, Pair{name, s.get()})
			delete(index, key)
		}
	}
	for _, pattern := range patterns {
		if !strings.ContainsAny(pattern, "*?[") {
			add(pattern)
			continue
		}
		wildcard := []byte(pattern)
		for _, s := range settings {
			for name := range strings.FieldsSeq(s.names) {
				if s.flags&hidden == 0 && glob.MatchFold(wildcard, []byte(name)) {
					add(name)
				}
			}
		}
	}
	return pairs
}

// With answers CONFIG SET: it returns a copy of c with every change made, or
// the error that Redis would give, less its "ERR ".
func (c *Config) With(pairs ...Pair) (*Config, error) { return c.with(pairs, fixed|protected) }

// WithProtected is With for a client that may change protected settings too.
func (c *Config) WithProtected(pairs ...Pair) (*Config, error) { return c.with(pairs, fixed) }

func (c *Config) with(pairs []Pair, barred flags) (*Config, error) {
	next := *c
	next.Inert = map[string]string{}
	maps.Copy(next.Inert, c.Inert)
	index := next.byName()

	// Redis reports a bad name before a bad value, wherever each stands.
	if err := checkNames(index, pairs, barred); err != nil {
		return nil, err
	}
	for _, p := range pairs {
		name := strings.ToLower(p.Name)
		if err := index[name].set(p.Value); err != nil {
			return nil, SetFailed(name, err)
		}
		if _, err := next.refusal(); err != nil {
			return nil, SetFailed(name, err)
		}
	}
	if err := next.checkFileNames(); err != nil {
		return nil, SetFailed("dbfilename", err)
	}
	return &next, nil
}

func checkNames(index map[string]setting, pairs []Pair, barred flags) error {
	seen := map[string]bool{}
	for _, p := range pairs {
		name := strings.ToLower(p.Name)
		switch s, known := index[name]; {
		case !known:
			return problem("Unknown option or number of arguments for CONFIG SET - '" + p.Name + "'")
		case s.flags&fixed != 0:
			return SetFailed(p.Name, problem("can't set immutable config"))
		case s.flags&barred != 0:
			return SetFailed(p.Name, problem("can't set protected config"))
		case seen[name]:
			return SetFailed(p.Name, problem("duplicate parameter"))
		}
		seen[name] = true
	}
	return nil
}

// SetFailed is the error of CONFIG SET for a setting that cannot be changed as was asked.
func SetFailed(name string, cause error) error {
	return fmt.Errorf("CONFIG SET failed (possibly related to argument '%s') - %w", name, cause)
}
