package script

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command"
)

// A Library is code that has been loaded, and the functions that it has registered. Those share
// its local variables, which last from call to call but are not saved.
type Library struct {
	Name, Code string
	Functions  []*Script

	compiledSize int
}

// A shelf holds libraries. No two have the same name, nor do any two of their functions.
type shelf struct {
	libraries map[string]*Library
	functions map[string]*Script // by the name in lower case
}

func newShelf() shelf { return shelf{map[string]*Library{}, map[string]*Script{}} }

// put adds a library in place of any of its name, or returns an error and changes nothing.
func (s shelf) put(l *Library) error {
	old := s.libraries[l.Name]
	for _, f := range l.Functions {
		if taken := s.functions[strings.ToLower(f.Name)]; taken != nil && (old == nil || !slices.Contains(old.Functions, taken)) {
			return command.Errorf("Function %s already exists", f.Name)
		}
	}
	s.remove(l.Name)
	s.libraries[l.Name] = l
	for _, f := range l.Functions {
		s.functions[strings.ToLower(f.Name)] = f
	}
	return nil
}

func (s shelf) remove(name string) (found bool) {
	l, found := s.libraries[name]
	if found {
		delete(s.libraries, name)
		for _, f := range l.Functions {
			delete(s.functions, strings.ToLower(f.Name))
		}
	}
	return found
}

// Function returns the function of that name in any letter case, or nil.
func (e *Engine) Function(name []byte) *Script {
	var room [64]byte
	lower := append(room[:0], name...)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return e.functions[string(lower)]
}

// Libraries returns them all, in the order of their names.
func (e *Engine) Libraries() []*Library {
	return slices.SortedFunc(maps.Values(e.libraries), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// DeleteLibrary reports whether there was one.
func (e *Engine) DeleteLibrary(name string) bool { return e.remove(name) }

// FlushLibraries deletes them all, and reports whether there were any.
func (e *Engine) FlushLibraries() bool {
	had := len(e.libraries) > 0
	e.shelf = newShelf()
	return had
}

// A Policy says what becomes of the libraries that are there when others come.
type Policy uint8

// The policies of FUNCTION RESTORE.
const (
	Append  Policy = iota // all stay, and one of the same name is an error
	Replace               // one of the same name goes
	Flush                 // all go
)

// LoadLibrary loads one, and returns its name. Its code may run for so long.
func (e *Engine) LoadLibrary(code string, policy Policy, patience time.Duration) (name string, err error) {
	return e.loadOnto(e.shelf, code, policy, patience)
}

// RestoreLibraries loads several: all, or with an error none.
func (e *Engine) RestoreLibraries(codes []string, policy Policy, patience time.Duration) error {
	incoming := newShelf()
	for _, code := range codes {
		if _, err := e.loadOnto(incoming, code, Append, patience); err != nil {
			return err
		}
	}
	for _, l := range e.Libraries() {
		switch replaced := incoming.libraries[l.Name] != nil; {
		case replaced && policy == Append:
			return command.Errorf("Library %s already exists", l.Name)
		case replaced || policy == Flush:
		default:
			if err := incoming.put(l); err != nil {
				return err
			}
		}
	}
	e.shelf = incoming
	return nil
}

// loading is a library whose code is running.
type loading struct {
	*Library
	taken    map[string]bool // the names of its functions
	deadline time.Time
}

func (l *loading) checkTime() error {
	if time.Now().After(l.deadline) {
		return errors.New("FUNCTION LOAD timeout")
	}
	return nil
}

func (e *Engine) loadOnto(s shelf, text string, policy Policy, patience time.Duration) (name string, err error) {
	name, code, err := readHeading([]byte(text))
	if err != nil {
		return "", err
	}
	if s.libraries[name] != nil && policy == Append {
		return "", command.Errorf("Library '%s' already exists", name)
	}
	chunk, err := e.machine.Compile(string(code), "@user_function", e.functionGlobals)
	if err != nil {
		return "", command.Errorf("Error compiling function: %v", err)
	}
	l := &Library{Name: name, Code: text, compiledSize: chunk.Size}
	e.loading = &loading{l, map[string]bool{}, time.Now().Add(patience)}
	e.machine.Link(chunk, e.loadGlobals)
	failure := e.machine.Run(e.loadGlobals, chunk.Main, func(lua.LValue) {})
	e.machine.Link(chunk, e.functionGlobals)
	e.loading = nil
	switch {
	case failure != nil:
		return "", command.Errorf("Error registering functions: %v", errorOf(failure.Value, ""))
	case len(l.Functions) == 0:
		return "", command.Errorf("No functions registered")
	}
	return name, s.put(l)
}

// readHeading reads a library's first line, such as: #!lua name=queues
func readHeading(text []byte) (name string, code []byte, err error) {
	if !bytes.HasPrefix(text, []byte(shebang)) {
		return "", nil, command.Errorf("Missing library metadata")
	}
	words, code := cutShebang(text)
	if words == nil {
		return "", nil, command.Errorf("Invalid library metadata")
	}
	for i, word := range words[1:] {
		key, value, found := strings.Cut(word, "=")
		switch {
		case !found || !strings.EqualFold(key, "name"):
			return "", nil, command.Errorf("Invalid metadata value given: %s", word)
		case i > 0:
			return "", nil, command.Errorf("Invalid metadata value, name argument was given multiple times")
		}
		name = value
	}
	switch engine := words[0][len(shebang):]; {
	case len(words) == 1:
		return "", nil, command.Errorf("Library name was not given")
	case !isName(name):
		return "", nil, command.Errorf(badName)
	case !strings.EqualFold(engine, "lua"):
		return "", nil, command.Errorf("Engine '%s' not found", engine)
	}
	return name, code, nil
}

// badName is what Redis says of a function's name too.
const badName = "Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}
