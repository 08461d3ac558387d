package config

import (
	"slices"
	"strings"
)

// A setting is one line of a table.
type setting struct {
	names string // the name and then its aliases, separated by spaces
	value
	initial string // the default
	flags   flags
	note    string // what an active setting means, or why a refused one is refused
}

type flags uint8

const (
	fixed     flags = 1 << iota // CONFIG SET calls it immutable
	protected                   // CONFIG SET needs enable-protected-configs: it chooses where files are written
	hidden                      // CONFIG GET finds it by its exact name only

	mutable flags = 0
)

func (s setting) name() string {
	name, _, _ := strings.Cut(s.names, " ")
	return name
}

// settings lists every setting, each reading and writing c.
func (c *Config) settings() []setting {
	fieldless := slices.Concat(inert(), refused())
	for i, s := range fieldless {
		fieldless[i].value = c.remembered(s)
	}
	return append(c.active(), fieldless...)
}

// remembered keeps the value of a setting that has no field in c.Inert.
func (c *Config) remembered(s setting) value {
	v := s.value
	v.get = func() string {
		if text, changed := c.Inert[s.name()]; changed {
			return text
		}
		return s.initial
	}
	v.set = func(text string) error {
		if err := s.set(text); err != nil {
			return err
		}
		c.Inert[s.name()] = s.get()
		if s.get() == s.initial {
			delete(c.Inert, s.name())
		}
		return nil
	}
	return v
}

// byName indexes c's settings by every name that they have.
func (c *Config) byName() map[string]setting {
	index := map[string]setting{}
	for _, s := range c.settings() {
		for name := range strings.FieldsSeq(s.names) {
			index[name] = s
		}
	}
	return index
}
